// An overlay's patches on an Application or a HelmRelease, without which its values are not the deployed ones.
import { getOrCreate, groupBy, uniqueBy } from "../../data/collections.js";
import { childOf, isMap, listAt, mapValues, stringAt, Unknown, type Value, valueAt } from "../../data/value.js";
import { originAt, type WrittenOrigin } from "../../repo/origin.js";
import { folderOf, resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { splitDocuments } from "../../yaml/document.js";
import type { Address, Declaration, Overlay } from "../declarations.js";
import type { ValuesLayer } from "../deployers.js";
import { pointerOf } from "../kustomize/sites.js";
import { assignedLayer, type Assignment } from "../values/assignments.js";
import { mergeLayers } from "../values/merge.js";

const MAX_OVERLAYS = 200;
const MAX_DEPTH = 30;

/** A kustomization, or a Flux Kustomization. */
interface Layering {
  declaration: Declaration;
  /** The folder that others name it by. */
  folder?: string;
  includes: string[];
  components: string[];
  patches: Patch[];
}

/** The address is that of a file's document, or of a string that contains the patch. */
interface Patch extends Address {
  target?: Value;
}

function layeringOf(declaration: Declaration, isFlux: boolean): Layering {
  const { address } = declaration;
  const options = isFlux ? declaration.at("spec") : declaration;
  const folder = isFlux ? (resolvePath("", options.at("path").string ?? "") ?? "") : folderOf(address.file);
  const paths = (key: string): string[] =>
    options.at(key).items.flatMap(({ string }) => (string === undefined ? [] : (resolvePath(folder, string) ?? [])));
  const patches = ["patchesStrategicMerge", "patches", "patchesJson6902"].flatMap((key) =>
    options.at(key).items.flatMap((entry): Patch[] => {
      const [at, target] = [[...address.path, ...entry.path], entry.at("target").value];
      const named = entry.string ?? entry.at("path").string;
      if (named === undefined) return [{ ...address, path: [...at, "patch"], target }];
      if (named.includes("\n")) return [{ ...address, path: at }];
      const file = resolvePath(folder, named);
      return file === undefined ? [] : [{ file, document: 0, path: [], target }];
    }),
  );
  const includes = isFlux ? [folder] : [...paths("resources"), ...paths("bases")];
  return { declaration, folder: isFlux ? undefined : folder, includes, components: paths("components"), patches };
}

function filesOf({ declaration, includes, patches }: Layering): string[] {
  return [...includes, declaration.address.file, ...patches.map(({ file }) => file)];
}

async function contentsOf(patch: Patch, tree: Tree): Promise<{ value: Value; origin: WrittenOrigin }[]> {
  const file = await tree.yaml(patch.file);
  if (!file) return [];
  if (patch.path.length === 0)
    return file.documents.map((document) => ({ value: document.value ?? null, origin: file.origin(document) }));
  const holder = file.documents[patch.document];
  const text = stringAt(holder?.value, patch.path);
  if (!holder || text === undefined) return [];
  return splitDocuments(text).map(({ value = null }) => ({ value, origin: file.origin(holder, patch.path) }));
}

function isAimedAt({ value: object, name }: Declaration, { target }: Patch, content: Value): boolean {
  if (!isMap(target))
    return childOf(content, "kind") === object.kind && stringAt(content, ["metadata", "name"]) === name;
  const [pattern = name, selector] = [stringAt(target, ["name"]), stringAt(target, ["labelSelector"])];
  // A name is a regular expression, of which only the plain start is compared.
  const [start = ""] = /^[\w-]*/.exec(pattern.replace(/^\^/, "")) ?? [];
  const matches = (term: string): boolean => {
    const [, key = "", wanted] = /^([\w./-]+)==?([\w.-]*)$/.exec(term.trim()) ?? [];
    return wanted === undefined || valueAt(object, ["metadata", "labels", key]) === wanted;
  };
  return (
    (target.kind ?? object.kind) === object.kind &&
    (start === pattern ? name === pattern : name.startsWith(start)) &&
    (selector?.split(",").every(matches) ?? true)
  );
}

/** What a patch removes falls back to an earlier value or a default, which layers cannot express. */
function withoutRemovals(value: Value): Value {
  return isMap(value) ? mapValues(value, withoutRemovals) : (value ?? new Unknown());
}

function assignmentOf(operation: Value, origin: WrittenOrigin, before: Value): Assignment[] {
  const path: (string | number)[] = [];
  for (const step of pointerOf(operation).slice(0, MAX_DEPTH)) {
    const list = valueAt(before, path);
    const index = Array.isArray(list) ? Math.min(step === "-" ? Infinity : Number(step) || 0, list.length) : undefined;
    path.push(index ?? step);
  }
  const [op, value] = [stringAt(operation, ["op"]), childOf(operation, "value")];
  if (op === "test" || path.length === 0) return [];
  const movesItems = typeof path.at(-1) === "number" && op !== "replace" && valueAt(before, path) !== undefined;
  if (movesItems || value === undefined)
    return [{ path: movesItems ? path.slice(0, -1) : path, value: new Unknown(), origin }];
  // A map replaces the one that is there, where layers would merge the two.
  const replaced = valueAt(before, path);
  const whole = isMap(value) && isMap(replaced) ? { ...mapValues(replaced, () => new Unknown()), ...value } : value;
  return [{ path, value: whole, origin: originAt(origin, ["value"]) }];
}

/** What the layerings from a declaration up to one overlay do to it. */
interface Changes {
  patches: Patch[];
  /** The files in which they give it the ConfigMaps and Secrets that it takes values from. */
  holders: string[];
  chain: Layering[];
}

function overlayOf(declaration: Declaration, { patches, holders, chain }: Changes): Overlay {
  const layerings = chain.map((layering) => layering.declaration.address.file);
  return {
    root: layerings.at(-1) ?? declaration.home,
    files: [...layerings, ...patches.map(({ file }) => file), ...holders],
    async layersOver(base, tree) {
      const layers: ValuesLayer[] = [base];
      for (const patch of patches) {
        for (const { value, origin } of await contentsOf(patch, tree)) {
          if (!isAimedAt(declaration, patch, value)) continue;
          if (isMap(value)) layers.push({ value: { spec: withoutRemovals(value.spec ?? {}) }, origin });
          for (const [index, operation] of listAt(value, []).slice(0, MAX_OVERLAYS).entries())
            layers.push(
              ...assignedLayer(assignmentOf(operation, originAt(origin, [index]), mergeLayers(layers)), [...layers]),
            );
        }
      }
      return layers.slice(1);
    },
  };
}

export class Overlays {
  private readonly includers: Map<string, { layering: Layering }[]>;
  private readonly users: Map<string, { file: string }[]>;
  private readonly byFolder: Map<string | undefined, Layering>;
  private readonly fluxFiles: Set<string>;
  private readonly patchFiles: Set<string>;
  private readonly contents = new Map<Patch, ReturnType<typeof contentsOf>>();

  constructor(
    private readonly tree: Tree,
    kustomizations: readonly Declaration[],
    fluxKustomizations: readonly Declaration[],
  ) {
    const all = [
      ...kustomizations.map((declaration) => layeringOf(declaration, false)),
      ...fluxKustomizations.map((declaration) => layeringOf(declaration, true)),
    ];
    const edges = all.flatMap((layering) => layering.includes.map((path) => ({ path, layering })));
    this.includers = groupBy(edges, ({ path }) => path);
    const uses = all
      .filter(({ folder }) => folder !== undefined)
      .flatMap((layering) =>
        [...filesOf(layering), ...layering.components].map((path) => ({
          path,
          file: layering.declaration.address.file,
        })),
      );
    this.users = groupBy(
      uses.filter(({ path, file }) => path !== file),
      ({ path }) => path,
    );
    this.byFolder = new Map(all.map((layering) => [layering.folder, layering]));
    this.fluxFiles = new Set(fluxKustomizations.map(({ address }) => address.file));
    this.patchFiles = new Set(
      all.flatMap(({ patches }) => patches.flatMap(({ file, path }) => (path.length === 0 ? file : []))),
    );
  }

  /**
   * The declaration as each overlay leaves it. None for one that is only a patch itself.
   * @param holderFiles The files that contain or generate a ConfigMap or Secret that it takes values from.
   */
  async variantsOf(declaration: Declaration, holderFiles: readonly string[] = []): Promise<Declaration[]> {
    const { file } = declaration.address;
    if (this.patchFiles.has(file) && !this.includers.has(file)) return [];
    const ends: Changes[] = [];
    let stepsLeft = MAX_OVERLAYS * MAX_DEPTH;
    const climb = async (from: string | undefined, changes: Changes, changedAt: number): Promise<void> => {
      const { patches, holders, chain } = changes;
      const above = from === undefined || chain.length > MAX_DEPTH ? [] : (this.includers.get(from) ?? []);
      if (above.length === 0) ends.push({ ...changes, chain: chain.slice(0, changedAt) });
      for (const { layering } of above) {
        if (chain.includes(layering) || stepsLeft-- < 0) continue;
        const own = await this.patchesOn(declaration, layering);
        const held =
          layering.folder === folderOf(file) ? [] : filesOf(layering).filter((path) => holderFiles.includes(path));
        await climb(
          layering.folder,
          { patches: [...patches, ...own], holders: [...holders, ...held], chain: [...chain, layering] },
          own.length + held.length > 0 ? chain.length + 1 : changedAt,
        );
      }
    };
    await climb(file, { patches: [], holders: [], chain: [] }, 0);
    const distinct = uniqueBy(ends, ({ patches, holders }) => JSON.stringify([patches, holders]));
    const variants = distinct
      .slice(0, MAX_OVERLAYS)
      .map(async (changes) =>
        changes.chain.length === 0 ? declaration : declaration.patchedBy(overlayOf(declaration, changes), this.tree),
      );
    return variants.length > 0 ? Promise.all(variants) : [declaration];
  }

  isFluxKustomization(file: string): boolean {
    return this.fluxFiles.has(file);
  }

  /** The kustomizations that list a file or a folder, or that patch with it. */
  usersOf(path: string): string[] {
    return (this.users.get(path) ?? []).map(({ file }) => file);
  }

  private async patchesOn(declaration: Declaration, { components, patches }: Layering): Promise<Patch[]> {
    const aimed: Patch[] = [];
    for (const patch of [...components.flatMap((folder) => this.byFolder.get(folder)?.patches ?? []), ...patches]) {
      const contents = await getOrCreate(this.contents, patch, () => contentsOf(patch, this.tree));
      if (contents.some(({ value }) => isAimedAt(declaration, patch, value))) aimed.push(patch);
    }
    return aimed;
  }
}
