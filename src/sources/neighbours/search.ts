// Which batches may hold what some resources use, going by the files' words alone. This may keep too many.
import { isMap, type Value, type ValueMap } from "../../data/value.js";
import { wordsInText } from "../../data/words.js";
import { isRayKind } from "../../model/kuberay/schema/kinds.js";
import { OBJECT_KINDS, type ObjectKind, RAY_OBJECT_KINDS, RAY_SERVICE_NAME } from "../../model/neighbours/kinds.js";
import { isNamingField } from "../../model/neighbours/references.js";
import { ROUTE_KINDS, SELECTING_KINDS } from "../../model/neighbours/routes.js";
import { QUEUE_NAME } from "../../model/schedulers/kueue.js";
import { folderOf, inFolder } from "../../repo/paths.js";
import { Tree } from "../../repo/tree.js";
import { PREFILTERED } from "../extract.js";
import { VALUES_FILE } from "../helm/charts.js";
import type { Target } from "../source.js";
import { type Batch, Batches } from "./batches.js";
import { kindsByFile } from "./index.js";
import { namespaceOf } from "./objects.js";

/** A Ray resource, with what deploys it. */
export interface Site {
  target: Target;
  value: ValueMap;
  writtenName?: string;
}

const NAME_IN_TEXT = /(?:[nN]amespace|\bname)["']?: *["']?([\w.-]+)/g;

/** The names and namespaces that a file gives. */
export const namesInText = (text: string): string[] => Array.from(text.matchAll(NAME_IN_TEXT), ([, name = ""]) => name);

/** The names of other objects in a resource. */
export function namesUsedBy(resource: ValueMap): string[] {
  const names: string[] = [];
  const visit = (value: Value | undefined, parent: string, key: string): void => {
    if (typeof value === "string") {
      if (isNamingField(parent, key)) names.push(value);
    } else if (Array.isArray(value)) for (const item of value) visit(item, key, "");
    else if (isMap(value)) for (const own of Object.keys(value)) visit(value[own], key, own);
  };
  visit(resource, "", "");
  return names;
}

interface Wants {
  kinds: Set<ObjectKind>;
  /** Those of them of which any in the namespace may matter. */
  byNamespace: Set<ObjectKind>;
  names: Set<string>;
  namespaces: Set<string | undefined>;
  folders: Set<string>;
}

async function wantsOf(tree: Tree, sites: readonly Site[]): Promise<Wants> {
  const byFile = await kindsByFile(tree);
  const textsWith = (...kinds: readonly ObjectKind[]): Promise<string[]> =>
    tree.texts([...byFile].flatMap(([path, own]) => (own.some((kind) => kinds.includes(kind)) ? path : [])));
  const hasDefaultQueue = (await textsWith("LocalQueue")).some((text) => /\bname: *["']?default\b(?![.-])/.test(text));
  const used = sites.map(({ value }) => JSON.stringify(value)).concat(hasDefaultQueue ? QUEUE_NAME : []);
  const present = [...new Set([...byFile.values()].flat())];
  const kinds = present.filter((kind) => used.some((text) => OBJECT_KINDS[kind].usedWith?.test(text) ?? true));
  const owners = (await textsWith(...ROUTE_KINDS)).flatMap((text) => [...text.matchAll(RAY_SERVICE_NAME)]);
  const isNamed = kinds.some((kind) => OBJECT_KINDS[kind].search === "name");
  const selected = (await textsWith(...SELECTING_KINDS)).flatMap((text) => [
    ...text.matchAll(/ray\.io\/cluster["']?: *["']?([\w.-]+)/g),
  ]);
  const named = [...owners, ...selected].map(([, name = ""]) => name);
  return {
    kinds: new Set([...kinds, ...(named.length > 0 ? RAY_OBJECT_KINDS : [])]),
    byNamespace: new Set(kinds.filter((kind) => OBJECT_KINDS[kind].search === "namespace" || isRayKind(kind))),
    names: new Set([...named, ...(isNamed ? sites.flatMap(({ value }) => namesUsedBy(value)) : [])]),
    namespaces: new Set(sites.flatMap(({ value, target }) => namespaceOf(value, target.placement) ?? [])),
    folders: new Set(sites.map(({ target }) => folderOf(target.root))),
  };
}

export interface Found {
  batches: Batch[];
  /** The files that may define something that is wanted, with their texts. */
  files: Map<string, string>;
}

/** @param changed These files are read too, to see what has taken the place of an object. */
export async function searchFor(all: Batches, sites: readonly Site[], changed: ReadonlySet<string>): Promise<Found> {
  const { tree } = all;
  const [byFile, wants] = await Promise.all([kindsByFile(tree), wantsOf(tree, sites)]);
  const candidates = [...byFile.keys()].filter((path) => byFile.get(path)?.some((kind) => wants.kinds.has(kind)));
  const isByNamespace = (path: string): boolean =>
    byFile.get(path)?.some((kind) => wants.byNamespace.has(kind)) === true;
  const files = new Map<string, string>();
  for (const [index, text] of (await tree.texts(candidates)).entries()) {
    const path = candidates[index] ?? "";
    const isWanted =
      changed.has(path) ||
      wants.folders.has(folderOf(path)) ||
      byFile.get(path)?.some((kind) => wants.kinds.has(kind) && OBJECT_KINDS[kind].search === "all") ||
      namesInText(text).some((name) => wants.names.has(name) || (wants.namespaces.has(name) && isByNamespace(path)));
    if (isWanted) files.set(path, text);
  }
  // The namespace is often set elsewhere: by a kustomization, an Application or a chart's values.
  const values = (await tree.withTrait("chart")).map((path) => inFolder(folderOf(path), VALUES_FILE));
  const setters =
    candidates.some(isByNamespace) && wants.namespaces.size > 0
      ? [...(await tree.withTrait(...PREFILTERED)), ...values]
      : [];
  const isValues = new Set(values);
  const naming = (await tree.texts(setters)).flatMap((text, index) => {
    const path = setters[index] ?? "";
    return (isValues.has(path) ? wordsInText : namesInText)(text).some((name) => wants.namespaces.has(name))
      ? path
      : [];
  });
  if (files.size + naming.length === 0 && !candidates.some(isByNamespace)) return { batches: [], files };
  const isNaming = new Set(naming);
  const isWanted = ({ target, files: own }: Batch): boolean =>
    own.some((path) => files.has(path)) ||
    (own.some(isByNamespace) &&
      (wants.namespaces.has(target.placement?.namespace) || own.some((path) => isNaming.has(path)))) ||
    (wants.byNamespace.has("RayCluster") &&
      target.isRelease === true &&
      wants.namespaces.has(target.placement?.namespace));
  const deployers = sites.flatMap(({ target }) => target.delivery?.place.file ?? []);
  const seeds = [...new Set([...files.keys(), ...naming, ...deployers])];
  return { batches: (await all.around(seeds)).filter(isWanted), files };
}
