// What a kustomization refers to. This is for finding overlays; `plan.ts` decides what kustomize gets to see.
import type { Value } from "../../data/value.js";
import { Node } from "../../repo/node.js";
import type { WrittenOrigin } from "../../repo/origin.js";
import { folderOf, inFolder, lastPartOf, resolveInTree } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { YamlFile } from "../../repo/yaml-file.js";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export interface KustomizeReference {
  text: string;
  role: "resource" | "patch" | "plugin" | "chart" | "data";
}

export function kustomizationIn(tree: Tree, folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => inFolder(folder, name)).find((path) => tree.has(path));
}

/** Some lists take a file's name or its text. */
export const isInline = (entry: string): boolean => /\n|: |^\s*\{/.test(entry.trim());

/** kustomize reads keys without regard to case. */
export const kustomizeNode = ({ value, origin }: { value?: Value; origin: WrittenOrigin }): Node =>
  Node.of(value, origin, { ignoresCase: true });

/** An entry of a generator's `files` is `path` or `key=path`. */
export function generatorFileOf({ string = "" }: Node): { key: string; reference: string } {
  const split = string.indexOf("=");
  return { key: split === -1 ? lastPartOf(string) : string.slice(0, split), reference: string.slice(split + 1) };
}

export function chartFolderOf(kustomization: Node, entry: Node): string {
  const home = kustomization.at("helmGlobals", "chartHome").string ?? "charts";
  const [name = "", repo, version] = ["name", "repo", "version"].map((key) => entry.at(key).string);
  // This is where kustomize looks before it downloads.
  return `${home}/${repo && version ? `${name}-${version}/` : ""}${name}`;
}

const as = (role: KustomizeReference["role"], entries: readonly (Node | string)[]): KustomizeReference[] =>
  entries.flatMap((entry) => {
    const text = typeof entry === "string" ? entry : entry.string;
    return text && !isInline(text) ? [{ text, role }] : [];
  });
const pathsOf = (entries: readonly Node[]): Node[] => entries.map((entry) => entry.at("path"));

function generatorReferences(generator: Node): KustomizeReference[] {
  const files = generator.at("files").items.map((entry) => generatorFileOf(entry).reference);
  return as("data", [...files, ...generator.at("envs").items, generator.at("env")]);
}

/** For the configuration of a generator or transformer. Its paths start from the kustomization that lists it. */
export function pluginReferences(text: string): KustomizeReference[] {
  const file = new YamlFile("", text);
  return file.documents
    .map((document) => kustomizeNode({ value: document.value, origin: file.origin(document) }))
    .flatMap((config) => [
      ...as("patch", [config.at("path"), ...config.at("paths").items]),
      ...as("data", pathsOf(config.at("replacements").items)),
      ...generatorReferences(config),
    ]);
}

function chartReferences(kustomization: Node): KustomizeReference[] {
  return kustomization
    .at("helmCharts")
    .items.flatMap((entry) => [
      ...as("chart", [chartFolderOf(kustomization, entry)]),
      ...as("data", [entry.at("valuesFile"), ...entry.at("additionalValuesFiles").items]),
    ]);
}

/** The charts' folders and the values files that any kustomization's `helmCharts` names. */
export async function usedByHelmCharts(tree: Tree): Promise<string[]> {
  return (await tree.yamlWithTrait("kustomization")).flatMap(({ path, node }) =>
    chartReferences(kustomizeNode(node)).flatMap(({ text }) => resolveInTree(folderOf(path), text) ?? []),
  );
}

export function referencesOf(kustomization: Node): KustomizeReference[] {
  const items = (...keys: string[]): Node[] => keys.flatMap((key) => kustomization.at(key).items);
  const plugins = items("generators", "transformers");
  return [
    ...as("resource", items("resources", "bases", "components")),
    ...as("patch", [...items("patchesStrategicMerge"), ...pathsOf(items("patches", "patchesJson6902"))]),
    ...as("plugin", plugins),
    ...plugins.flatMap(({ string = "" }) => (isInline(string) ? pluginReferences(string) : [])),
    ...as("data", [
      ...items("crds", "configurations"),
      ...pathsOf([...items("replacements"), kustomization.at("openapi")]),
    ]),
    ...items("configMapGenerator", "secretGenerator").flatMap(generatorReferences),
    ...chartReferences(kustomization),
  ];
}
