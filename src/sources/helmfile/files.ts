// The releases of each helmfile, under each of its environments.
import { uniqueBy } from "../../data/collections.js";
import { Tree } from "../../repo/tree.js";
import { ChartCatalog } from "../catalog.js";
import { leadsToRay } from "../leads.js";
import { mayPin } from "../pins/upstream.js";
import { combineExtractions, type Extraction } from "../source.js";
import { UNKNOWN_TEXT } from "../terms/piece.js";
import { childOfTerm, type Term } from "../terms/term.js";
import { HelmfileRelease } from "./release.js";
import { HelmfileState, itemsOf, pathsNamed } from "./state.js";

const MAX_ENVIRONMENTS = 30;
const MAX_STATES = 500;

export async function releasesOfHelmfiles(
  tree: Tree,
  charts: ChartCatalog,
  paths: readonly string[],
): Promise<Partial<Extraction>> {
  const [texts, leads] = await Promise.all([tree.texts(paths), leadsToRay(tree)]);
  const included = new Set<string>();
  let statesLeft = MAX_STATES;

  const extract = async (state: HelmfileState, above: readonly string[]): Promise<Partial<Extraction>[]> => {
    const releases = state.parts
      .flatMap((part) => itemsOf(part, "releases"))
      .flatMap((entry) => new HelmfileRelease(entry, state).asRelease(charts) ?? [])
      .map((release) => ({ ...release, inputs: [...above, ...release.inputs] }));
    const concernsRay = (await tree.texts([...state.inputs].filter((path) => paths.includes(path)))).some(leads);
    const found: Partial<Extraction>[] = [{ releases, unreadable: concernsRay ? state.faults : [] }];
    for (const path of state.inputs) if (path !== state.path) included.add(path);
    for (const entry of state.parts.flatMap((part) => itemsOf(part, "helmfiles"))) {
      const given = await state.mapsOf(itemsOf(entry, "values"));
      for (const path of pathsNamed(childOfTerm(entry, "path") ?? entry, state.folder, tree) ?? []) {
        if (path === state.path || above.includes(path) || statesLeft-- <= 0) continue;
        included.add(path);
        const own = await new HelmfileState(tree, path, state.environment, given).load();
        const inner = state.environments.length > 0 ? [own] : await underEach(own, given);
        for (const one of inner) found.push(...(await extract(one, [...above, ...state.inputs])));
      }
    }
    return found;
  };

  const underEach = async (first: HelmfileState, given?: Term[]): Promise<HelmfileState[]> => {
    const names = first.environments.filter((name) => name !== UNKNOWN_TEXT).slice(0, MAX_ENVIRONMENTS);
    const load = async (name: string): Promise<HelmfileState> =>
      name === first.environment ? first : new HelmfileState(tree, first.path, name, given).load();
    return names.length > 0 ? Promise.all(names.map(load)) : [first];
  };

  const all = new Map<string, Partial<Extraction>[]>();
  for (const [index, path] of paths.entries()) {
    const text = texts[index] ?? "";
    if (!leads(text) && !mayPin(text) && !/^(?:helmfiles|bases):|chart:.*\{\{/m.test(text)) continue;
    const states = await underEach(await new HelmfileState(tree, path, "default").load());
    all.set(path, (await Promise.all(states.map((state) => extract(state, [])))).flat());
  }
  const found = combineExtractions([...all].flatMap(([path, own]) => (included.has(path) ? [] : own)));
  return { ...found, unreadable: uniqueBy(found.unreadable, (fault) => JSON.stringify(fault)) };
}
