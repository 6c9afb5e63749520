// What a kustomization refers to. This is for finding overlays; `plan.ts` decides what kustomize gets to see.
import { childOf, isMap, listAt, stringAt, type Value, type ValueMap } from "../../data/value.js";
import { folderOf, inFolder, resolveInTree } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { splitDocuments } from "../../yaml/document.js";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export interface Reference {
  text: string;
  role: "resource" | "patch" | "plugin" | "chart" | "data";
}

export function kustomizationIn(tree: Tree, folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => inFolder(folder, name)).find((path) => tree.has(path));
}

/** Some lists take a file's name or its text. */
export const isInline = (entry: string): boolean => /\n|: |^\s*\{/.test(entry.trim());

/** kustomize reads keys without regard to case. */
export function keyIn(map: Value | undefined, key: string): string {
  if (!isMap(map) || Object.hasOwn(map, key)) return key;
  return Object.keys(map).find((other) => other.toLowerCase() === key.toLowerCase()) ?? key;
}

export const fieldOf = (map: Value | undefined, key: string): Value | undefined => childOf(map, keyIn(map, key));
export const itemsOf = (map: Value | undefined, key: string): Value[] => listAt(map, [keyIn(map, key)]);

/** An entry of a generator's `files` is `path` or `key=path`. */
export const sourceOfFile = (entry: string): string => entry.slice(entry.indexOf("=") + 1);

export function chartFolderOf(kustomization: Value | undefined, entry: Value): string {
  const home = fieldOf(fieldOf(kustomization, "helmGlobals"), "chartHome");
  const [name = "", repo, version] = ["name", "repo", "version"].map((key) => stringAt(entry, [key]));
  // This is where kustomize looks before it downloads.
  return `${typeof home === "string" ? home : "charts"}/${repo && version ? `${name}-${version}/` : ""}${name}`;
}

const as = (role: Reference["role"], values: readonly (Value | undefined)[]): Reference[] =>
  values.flatMap((text) => (typeof text === "string" && text !== "" && !isInline(text) ? [{ text, role }] : []));
const pathsOf = (entries: readonly Value[]): (Value | undefined)[] => entries.map((entry) => fieldOf(entry, "path"));

function generatorReferences(generator: Value): Reference[] {
  const files = itemsOf(generator, "files").map((entry) => (typeof entry === "string" ? sourceOfFile(entry) : entry));
  return as("data", [...files, ...itemsOf(generator, "envs"), fieldOf(generator, "env")]);
}

/** For the configuration of a generator or transformer. Its paths start from the kustomization that lists it. */
export function pluginReferences(text: string): Reference[] {
  return splitDocuments(text).flatMap(({ value = null }) => [
    ...as("patch", [fieldOf(value, "path"), ...itemsOf(value, "paths")]),
    ...as("data", pathsOf(itemsOf(value, "replacements"))),
    ...generatorReferences(value),
  ]);
}

function chartReferences(kustomization: Value | undefined): Reference[] {
  return itemsOf(kustomization, "helmCharts").flatMap((entry) => [
    ...as("chart", [chartFolderOf(kustomization, entry)]),
    ...as("data", [fieldOf(entry, "valuesFile"), ...itemsOf(entry, "additionalValuesFiles")]),
  ]);
}

/** The charts' folders and the values files that any kustomization's `helmCharts` names. */
export async function usedByHelmCharts(tree: Tree): Promise<string[]> {
  return (await tree.yamlWithTrait("kustomization")).flatMap(({ path, first }) =>
    chartReferences(first?.value).flatMap(({ text }) => resolveInTree(folderOf(path), text) ?? []),
  );
}

export function referencesOf(kustomization: ValueMap): Reference[] {
  const items = (...keys: string[]): Value[] => keys.flatMap((key) => itemsOf(kustomization, key));
  const plugins = items("generators", "transformers");
  return [
    ...as("resource", items("resources", "bases", "components")),
    ...as("patch", [...items("patchesStrategicMerge"), ...pathsOf(items("patches", "patchesJson6902"))]),
    ...as("plugin", plugins),
    ...plugins.flatMap((entry) => (typeof entry === "string" && isInline(entry) ? pluginReferences(entry) : [])),
    ...as("data", [
      ...items("crds", "configurations"),
      ...pathsOf([...items("replacements"), fieldOf(kustomization, "openapi") ?? null]),
    ]),
    ...items("configMapGenerator", "secretGenerator").flatMap(generatorReferences),
    ...chartReferences(kustomization),
  ];
}
