// An app of apps: a chart whose templates make Applications. It is rendered here rather than by helm, so that each
// field keeps the line of the template or of the values that it comes from.
import { type Place, startOf } from "../../data/place.js";
import { isMap, type Path, type Value } from "../../data/value.js";
import { Node } from "../../repo/node.js";
import { inexactOrigin, type WrittenOrigin } from "../../repo/origin.js";
import { inFolder, lastPartOf } from "../../repo/paths.js";
import { withPlaceholdersAsText } from "../../repo/placeholders.js";
import { perTree, Tree } from "../../repo/tree.js";
import { Declaration } from "../declarations.js";
import type { HelmRelease, ValuesLayer } from "../deployers.js";
import { GoTemplates, wholeFile } from "../go-template/render.js";
import { CHART_FILE, ownValuesOf, readChart, VALUES_FILE } from "../helm/charts.js";
import type { Unreadable } from "../source.js";
import { ComposedYaml } from "../terms/composed.js";
import { type SourceText, sourceTextIn, UNKNOWN_TEXT } from "../terms/piece.js";
import { mapTerm, scalarTerm, type Term, termOfNode, unknownTerm } from "../terms/term.js";
import { noValues } from "../values/layers.js";
import { mergeLayers, overDefaults, writerOf } from "../values/merge.js";

export interface RenderedApplications {
  objects: Declaration[];
  /** The templates that were rendered. */
  files: string[];
  faults: Unreadable[];
}

async function textsOf(tree: Tree, paths: readonly string[]): Promise<SourceText[]> {
  await tree.read(paths);
  return (await Promise.all(paths.map((path) => sourceTextIn(tree, path)))).filter((file) => file !== undefined);
}

/** As Helm sees them. A `{{ … }}` in a value is for the chart's `tpl`, or for an ApplicationSet. */
function valuesTerm(layers: readonly ValuesLayer[], defaults: readonly ValuesLayer[]): Term {
  const all = [...defaults, ...layers];
  const writerAt = (path: Path): WrittenOrigin => writerOf(all, path)?.layer.origin ?? inexactOrigin(() => startOf(""));
  const origin: WrittenOrigin = {
    locate: (path, isAboutKey) => writerAt(path).locate(path, isAboutKey),
    edit: (changes) => writerAt(changes[0]?.at ?? []).edit(changes),
  };
  return termOfNode(Node.of(withPlaceholdersAsText(overDefaults(mergeLayers(defaults), mergeLayers(layers))), origin));
}

/** @param templates Those of the chart that make Applications. */
export async function renderApplications(
  tree: Tree,
  folder: string,
  templates: readonly string[],
  release: HelmRelease | undefined,
): Promise<RenderedApplications> {
  const helpers = tree.under(inFolder(folder, "templates")).filter((path) => lastPartOf(path).startsWith("_"));
  const [defaults, given] = [await ownValuesOf(tree, folder), (await release?.values(tree)) ?? noValues()];
  const faults: Unreadable[] = [...defaults.unchecked, ...given.unchecked];
  if (faults.length > 0) return { objects: [], files: [], faults: faults.filter(({ fault }) => fault) };
  const place = (): Place => startOf(inFolder(folder, CHART_FILE));
  const { name, metadata } = await readChart(tree, folder);
  const fields = (map: Record<string, Value | undefined>): Term =>
    mapTerm(
      [...Object.entries(map), [UNKNOWN_TEXT, undefined] as const].map(([key, own]) => [
        key,
        typeof own === "string" ? scalarTerm(own, place) : unknownTerm(place),
      ]),
      place,
    );
  const dot = mapTerm(
    Object.entries({
      Values: valuesTerm(given.layers, defaults.layers),
      Release: fields({ Name: release?.name, Namespace: release?.namespace }),
      Chart: fields({ Name: name, Version: metadata.version, AppVersion: metadata.appVersion }),
      [UNKNOWN_TEXT]: unknownTerm(place),
    }),
    place,
  );
  const engine = new GoTemplates(false);
  for (const file of await textsOf(tree, helpers)) engine.parse(wholeFile(file));
  const found: RenderedApplications = { objects: [], files: [], faults };
  const files = [CHART_FILE, VALUES_FILE].map((own) => inFolder(folder, own)).concat(helpers, release?.inputs ?? []);
  const again = perTree((current) => renderApplications(current, folder, templates, release));
  for (const file of await textsOf(tree, templates)) {
    const pieces = engine.render(wholeFile(file), dot);
    const yaml = Array.isArray(pieces) ? new ComposedYaml(pieces, place) : undefined;
    if (!Array.isArray(pieces)) faults.push(pieces);
    if (!yaml || yaml.fault) continue;
    found.files.push(file.path);
    for (const { document, value, origin } of yaml.documents) {
      const [object, index] = [withPlaceholdersAsText(value), found.objects.length];
      const rendering = {
        instance: release ? `@${release.id}` : "",
        files,
        valuesFiles: release?.valuesFiles ?? [],
        again: async (current: Tree) =>
          current.snapshot === tree.snapshot ? undefined : (await again(current)).objects[index],
      };
      if (isMap(object))
        found.objects.push(Declaration.rendered(file.path, document, { value: object, origin }, rendering));
    }
  }
  return found;
}
