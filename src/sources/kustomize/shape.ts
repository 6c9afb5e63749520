// Kustomize reads its own file strictly. It gets a rewritten copy here, so what it would reject is found first.
import { nearest } from "../../data/nearest.js";
import { isMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import type { Node } from "../../repo/node.js";
import { isPlaceholder } from "../../repo/placeholders.js";

/** A list stands for a list of its one item. `any` is passed to kustomize as it is written. */
type Shape = "string" | "any" | [Shape] | { [key: string]: Shape };

const having = (shape: Shape, keys: string): Record<string, Shape> =>
  Object.fromEntries(keys.split(" ").map((key) => [key, shape]));

const PATCH = { ...having("string", "path patch"), ...having("any", "target options") };
const GENERATOR = {
  ...having("any", "name namespace behavior literals options"),
  ...having(["string"], "files envs"),
  env: "string",
} as const;
const CHART = {
  ...having("string", "name version repo releaseName namespace valuesFile valuesMerge kubeVersion nameTemplate"),
  ...having(["string"], "additionalValuesFiles apiVersions"),
  ...having("any", "valuesInline includeCRDs skipHooks skipTests debug devel"),
};
const KUSTOMIZATION: Record<string, Shape> = {
  ...having("string", "apiVersion kind namespace namePrefix nameSuffix"),
  ...having(["string"], "resources bases components crds configurations generators transformers validators"),
  ...having(["string"], "patchesStrategicMerge buildMetadata"),
  ...having("any", "openapi commonLabels commonAnnotations generatorOptions sortOptions"),
  ...having(["any"], "labels images imageTags replicas vars helmChartInflationGenerator"),
  ...having([PATCH], "patches patchesJson6902"),
  metadata: having("any", "name namespace labels annotations"),
  replacements: [having("any", "path source sourceValue targets")],
  configMapGenerator: [GENERATOR],
  secretGenerator: [{ ...GENERATOR, type: "any" }],
  helmCharts: [CHART],
  helmGlobals: having("string", "chartHome configHome"),
};
const API_VERSIONS = new Map([
  ["Kustomization", "kustomize.config.k8s.io/v1beta1"],
  ["Component", "kustomize.config.k8s.io/v1alpha1"],
]);

function rejected({ place }: Node, what: string, advice = ""): Unchecked {
  const reason = `${what}, so the overlay cannot be built${advice && `. ${advice}`}`;
  return { place, reason, fault: { rule: "kustomize/build-fails", offending: what } };
}

function unknownKey(node: Node, key: string, known: readonly string[]): Unchecked {
  const near = nearest(key, known);
  const fault = rejected(node, `Kustomize has no field ${code(key)} here`, near && `Use ${code(near)}`);
  const edit = near && node.origin.edit([{ op: "rename", at: [], key: near }]);
  if (edit && fault.fault) fault.fault.fix = { title: `Rename it to ${code(near)}`, safe: false, edits: edit.edits };
  return fault;
}

function mismatchIn(node: Node, shape: Shape): Unchecked | undefined {
  const { value, path } = node;
  const isItem = typeof path.at(-1) === "number";
  if (shape === "any" || (value === null && !isItem) || isPlaceholder(node.string ?? "")) return undefined;
  const field = path.findLast((key) => typeof key === "string");
  const name = field === undefined ? "a kustomization" : `${isItem ? "each item of " : ""}${code(field)}`;
  if (shape === "string") return typeof value === "string" ? undefined : rejected(node, `${name} must be a string`);
  if (Array.isArray(shape)) {
    if (!Array.isArray(value)) return rejected(node, `${name} must be a list`, "Start each item with a dash");
    return node.items.map((item) => mismatchIn(item, shape[0])).find(Boolean);
  }
  if (!isMap(value)) return rejected(node, `${name} must be a map`);
  const fields = new Map(Object.entries(shape).map(([key, own]) => [key.toLowerCase(), own]));
  const inField = ([key, child]: [string, Node]): Unchecked | undefined => {
    const own = fields.get(key.toLowerCase());
    return own ? mismatchIn(child, own) : isPlaceholder(key) ? undefined : unknownKey(child, key, Object.keys(shape));
  };
  return node.entries.map(inField).find(Boolean);
}

/** @param mayBeEmpty Flux fills in an empty one. */
export function shapeFaultOf(kustomization: Node, mayBeEmpty: boolean): Unchecked | undefined {
  const mismatch = mismatchIn(kustomization, KUSTOMIZATION);
  if (mismatch) return mismatch;
  const [kind, apiVersion] = [kustomization.at("kind"), kustomization.at("apiVersion")];
  const wanted = API_VERSIONS.get(kind.string || "Kustomization");
  if (!wanted) return rejected(kind, "`kind` must be `Kustomization` or `Component`");
  if (apiVersion.string && apiVersion.string !== wanted)
    return rejected(apiVersion, `\`apiVersion\` must be ${code(wanted)}`);
  const isEmpty = kustomization.entries.every(([key, { exists }]) => !exists || /^(?:kind|apiVersion)$/i.test(key));
  return isEmpty && !mayBeEmpty
    ? rejected(kustomization, "the kustomization is empty", "Use `resources: []`")
    : undefined;
}
