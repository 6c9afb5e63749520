// A kustomization's patches and transformers, in the order that kustomize runs them.
import { stringAt, type Value, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Node } from "../../repo/node.js";
import type { LayerReader, WrittenDocument } from "./layer-reader.js";
import type { Effect, Step } from "./model.js";
import { isInline } from "./references.js";

export const STEP_KEYS =
  "patchesStrategicMerge patches namespace namePrefix nameSuffix labels commonLabels commonAnnotations patchesJson6902 replicas images imageTags replacements transformers".split(
    " ",
  );

/** The built-in transformers that read no file, with their keys. */
const PLAIN_TRANSFORMERS = new Map<string, [Effect, ...string[]]>([
  ["LabelTransformer", ["labels", "labels"]],
  ["AnnotationsTransformer", ["annotations", "annotations"]],
  ["NamespaceTransformer", ["namespace", "namespace", "unsetOnly", "setRoleBindingSubjects"]],
  ["PrefixTransformer", ["name", "prefix"]],
  ["SuffixTransformer", ["name", "suffix"]],
  ["PrefixSuffixTransformer", ["name", "prefix", "suffix"]],
  ["ImageTagTransformer", ["images", "imageTag"]],
  ["ReplicaCountTransformer", ["replacement", "replica"]],
]);

/** A selector's kind is a regular expression. */
function kindsOf(selectors: readonly Value[]): string[] | undefined {
  const kinds = selectors.map((selector) => stringAt(selector, ["kind"]) ?? "");
  return kinds.every((kind) => /^\w+$/.test(kind)) ? kinds : undefined;
}

/** Patches run as transformers too, which keeps them in their turn. */
function asTransformer(reader: LayerReader, kind: string, config: ValueMap, entry: Node, own?: Value): string {
  const namespace = stringAt(own, ["metadata", "namespace"]);
  const metadata = { name: `step-${reader.plan.files.size}`, ...(namespace !== undefined && { namespace }) };
  return reader.write(JSON.stringify({ ...config, apiVersion: "builtin", kind, metadata }), entry);
}

function patchSteps(
  reader: LayerReader,
  key: string,
  entry: Node,
  patches: WrittenDocument[],
  selection: ValueMap,
): Step[] {
  const { target } = selection;
  const valueOf = (config: ValueMap): Value => [
    key === "transformers" ? asTransformer(reader, "PatchTransformer", config, entry) : config,
  ];
  return patches.map(({ node: patch, text }) => {
    const path = reader.write(text, patch);
    const step: Step = {
      key,
      value: valueOf({ ...selection, path }),
      effect: "patch",
      entry,
      patch,
      kinds: kindsOf([target ?? patch.value]),
    };
    const [kind, name] = [stringAt(patch.value, ["kind"]), stringAt(patch.value, ["metadata", "name"])];
    if (target !== undefined || kind === undefined || name === undefined) return step;
    const own = { kind, name: name.replace(/[^\w-]/g, "\\$&") };
    return { ...step, lenient: valueOf({ ...selection, path, target: own }) };
  });
}

async function patchEntry(reader: LayerReader, key: string, entry: Node, handled: string[] = []): Promise<Step[]> {
  const selection = reader.only(entry, ["target", "options"], ["path", "patch", "jsonOp", ...handled]);
  const inline = [entry.at("patch"), entry.at("jsonOp")].find(({ string }) => string);
  const patches = inline ? reader.inlineDocuments(inline) : await reader.documentsIn(entry.at("path"));
  return patchSteps(reader, key, entry, patches, selection);
}

async function mergePatches(reader: LayerReader, key: string, entries: readonly Node[]): Promise<Step[]> {
  const steps: Step[] = [];
  for (const entry of entries) steps.push(...patchSteps(reader, key, entry, await inlineOrFile(reader, entry), {}));
  return steps;
}

export async function inlineOrFile(reader: LayerReader, entry: Node, onlyAdds = false): Promise<WrittenDocument[]> {
  return isInline(entry.string ?? "") ? reader.inlineDocuments(entry) : reader.documentsIn(entry, onlyAdds);
}

async function replacements(reader: LayerReader, key: string, holder: Node): Promise<Step[]> {
  const entries: Node[] = [];
  for (const entry of holder.at("replacements").items) {
    const path = entry.at("path");
    for (const { node } of path.exists ? await reader.documentsIn(path) : [{ node: entry }])
      entries.push(...(Array.isArray(node.value) ? node.items : [node]));
  }
  return entries.map((entry) => {
    const list = [reader.only(entry, ["source", "sourceValue", "targets"])];
    const value =
      key === "transformers" ? [asTransformer(reader, "ReplacementTransformer", { replacements: list }, entry)] : list;
    const selectors = entry.at("targets").items.map((target) => target.at("select").value);
    return { key, value, effect: "replacement", entry, kinds: kindsOf(selectors) };
  });
}

async function transformer(reader: LayerReader, entry: Node): Promise<Step[]> {
  const [key, header] = ["transformers", ["apiVersion", "kind", "metadata"]];
  const kind = stringAt(entry.value, ["kind"]) ?? "";
  const builtIn = stringAt(entry.value, ["apiVersion"]) === "builtin" ? kind : "";
  if (builtIn === "PatchTransformer" || builtIn === "PatchJson6902Transformer")
    return patchEntry(reader, key, entry, header);
  if (builtIn === "ReplacementTransformer") return replacements(reader, key, entry);
  if (builtIn === "PatchStrategicMergeTransformer")
    return mergePatches(reader, key, [
      ...entry.at("paths").items,
      ...[entry.at("patches")].filter(({ string }) => string),
    ]);
  const [effect, ...keys] = PLAIN_TRANSFORMERS.get(builtIn) ?? [];
  if (!effect) {
    reader.reject(entry, `the transformer ${code(kind)} is a plugin, or one that is not known to be safe to run`);
    return [];
  }
  const config = reader.only(entry, [...keys, "fieldSpecs"], header);
  return [{ key, value: [asTransformer(reader, kind, config, entry, entry.value)], effect, entry }];
}

export async function readSteps(reader: LayerReader, kustomization: Node): Promise<Step[]> {
  const whole = (key: string, effect: Effect): Step[] => {
    const entry = kustomization.at(key);
    return entry.value === null ? [] : [{ key, value: entry.value, effect, entry }];
  };
  const each = (key: string, effect: Effect, as = key): Step[] =>
    kustomization.at(key).items.map((entry) => ({ key: as, value: [entry.value], effect, entry }));
  const patches = async (key: string): Promise<Step[]> => {
    const steps: Step[] = [];
    for (const entry of kustomization.at(key).items) steps.push(...(await patchEntry(reader, key, entry)));
    return steps;
  };
  const steps = [
    ...(await mergePatches(reader, "patches", kustomization.at("patchesStrategicMerge").items)),
    ...(await patches("patches")),
    ...whole("namespace", "namespace"),
    ...whole("namePrefix", "name"),
    ...whole("nameSuffix", "name"),
    ...each("labels", "labels"),
    ...whole("commonLabels", "labels"),
    ...whole("commonAnnotations", "annotations"),
    ...(await patches("patchesJson6902")),
    ...each("replicas", "replacement"),
    ...each("images", "images"),
    ...each("imageTags", "images", "images"),
    ...(await replacements(reader, "replacements", kustomization)),
  ];
  for (const entry of kustomization.at("transformers").items)
    for (const { node } of await inlineOrFile(reader, entry)) steps.push(...(await transformer(reader, node)));
  return steps;
}
