// What Kueue's webhook requires of the topology annotations of one pod template.
import { uniqueBy } from "../../data/collections.js";
import { code, counted, listed } from "../../data/words.js";
import { isGoBoolean, parseGoInteger, parseGoObjects } from "../../model/formats/go-text.js";
import type { TextMap } from "../../model/kuberay/metadata.js";
import { QUALIFIED_NAME } from "../../model/kubernetes/syntaxes.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import type { PodSet } from "../../model/schedulers/kueue-pod-sets.js";
import { isKueueGateEnabled, type Kueue, TOPOLOGY } from "../../model/schedulers/kueue.js";

const { required, preferred, unconstrained, slice, sliceSize, layers, group } = TOPOLOGY;
const MAX_LAYERS = 3;
const LAYERS_EXAMPLE = '`[{"topology": "kubernetes.io/hostname", "size": 2}]`';

/** The first release that reads each annotation. */
export const READ_FROM = new Map([
  [required, "0.9"],
  [preferred, "0.9"],
  [unconstrained, "0.11"],
  [slice, "0.13"],
  [sliceSize, "0.13"],
  [group, "0.13"],
  [layers, "0.17"],
]);

interface TopologyError {
  key: string;
  problem: string;
  advice: string;
  /** The other annotations that make it an error. */
  with?: string[];
  /** It comes from the number of pods. */
  isOverCount?: true;
}

interface Template extends PodSet {
  annotations: TextMap;
  kueue: Kueue;
}

type Check = (template: Template) => TopologyError | undefined;

export const shortName = (key: string): string => code(key.slice(key.indexOf("/") + 1));

function presentOf(keys: string[], { annotations, kueue }: Template): string[] {
  return keys.filter((key) => has(annotations, key) && kueue.version.atLeast(READ_FROM.get(key) ?? "0.9"));
}

function conflictOf(key: string, others: string[], advice: string): TopologyError {
  const problem = `${shortName(key)} cannot be used with ${listed(others.map(shortName))}.`;
  return { key, with: others, problem, advice };
}

function missingFor(key: string, others: string[], advice: string): TopologyError {
  const problem = `${shortName(key)} requires ${listed(others.map(code), "or")} on the same pod template.`;
  return { key, with: others, problem, advice };
}

const oneMode: Check = (template) => {
  const modes = presentOf([required, preferred, unconstrained], template);
  const [key, ...others] = [...modes].reverse();
  if (!key || others.length === 0) return undefined;
  const problem = `This pod template has ${listed(modes.map(shortName))}.`;
  return { key, with: others, problem, advice: "Keep only one of these annotations." };
};

function levelIsKey(key: string, template: Template): TopologyError | undefined {
  const level = presentOf([key], template).length > 0 ? template.annotations[key] : undefined;
  if (level === undefined || !QUALIFIED_NAME.fault(level)) return undefined;
  const problem = `The topology level ${code(level)} is not a valid label key.`;
  return { key, problem, advice: "Use the key of a node label, such as `kubernetes.io/hostname`." };
}

const unconstrainedIsBoolean: Check = ({ annotations, kueue }) => {
  const value = annotations[unconstrained];
  if (value === undefined || kueue.version.before("0.13") || isGoBoolean(value)) return undefined;
  const problem = `${shortName(unconstrained)} must be a boolean, but is ${code(value)}.`;
  return { key: unconstrained, problem, advice: 'Use `"true"` or `"false"`.' };
};

const sliceHasBoth: Check = (template) => {
  const [key, second] = presentOf([slice, sliceSize], template);
  // Next to an annotation that excludes slices, that conflict is the finding.
  const excluding = template.kueue.version.atLeast("0.14") ? [layers, group] : [layers];
  if (!key || second || presentOf(excluding, template).length > 0) return undefined;
  const missing = key === slice ? sliceSize : slice;
  return missingFor(key, [missing], "Add the missing annotation, or remove this one.");
};

function overCount(key: string, size: number, { podCount }: Template): TopologyError | undefined {
  if (size <= podCount()) return undefined;
  const problem = `A slice of ${size} pods is larger than the group, which has ${counted(podCount(), "pod")}.`;
  return { key, problem, advice: "Make the slice smaller, or make the group larger.", isOverCount: true };
}

const sliceFits: Check = (template) => {
  const text = presentOf([sliceSize], template).length > 0 ? template.annotations[sliceSize] : undefined;
  if (text === undefined) return undefined;
  const size = parseGoInteger(text, 32) ?? 0;
  if (size >= 1) return overCount(sliceSize, size, template);
  const problem = `${code(text)} is not a valid slice size.`;
  return { key: sliceSize, problem, advice: "Use a whole number of pods, at least 1." };
};

const groupStandsAlone: Check = (template) => {
  const { annotations, kueue } = template;
  if (!has(annotations, group) || kueue.version.before("0.14")) return undefined;
  const slices = presentOf([slice, sliceSize, layers], template);
  if (slices.length > 0) return conflictOf(group, slices, "Use either groups or slices.");
  if (kueue.version.atLeast("0.14.2") && presentOf([required, preferred], template).length === 0)
    return missingFor(group, [required, preferred], "Add one of these annotations.");
  const name = annotations[group] ?? "";
  if (!/^\d{1,19}$/.test(name)) return undefined;
  return {
    key: group,
    problem: `The pod set group name ${code(name)} is a number.`,
    advice: "Add a letter to the name.",
  };
};

function layersError(entries: Map<string, unknown>[] | undefined): TopologyError | undefined {
  const invalid = (problem: string, advice: string): TopologyError => ({ key: layers, problem, advice });
  if (!entries) return invalid("The topology layers are not a JSON list.", `Use a list such as ${LAYERS_EXAMPLE}.`);
  if (entries.length === 0 || entries.length > MAX_LAYERS)
    return invalid(`There are ${entries.length} topology layers.`, `Use 1 to ${MAX_LAYERS} layers.`);
  const levels = new Set<string>();
  let outerSize: number | undefined;
  for (const entry of entries) {
    const [level, size] = [entry.get("topology"), entry.get("size")];
    if (typeof level !== "string" || QUALIFIED_NAME.fault(level))
      return invalid("The `topology` of a layer is not a valid label key.", "Use the key of a node label.");
    if (levels.has(level)) return invalid(`Two topology layers use ${code(level)}.`, "Use each level only once.");
    if (typeof size !== "number" || !Number.isInteger(size) || size < 1)
      return invalid(
        `The layer ${code(level)} has no valid \`size\`.`,
        "Use a whole number of at least 1, without quotes.",
      );
    if (outerSize !== undefined && outerSize % size !== 0)
      return invalid(
        `The layer ${code(level)} has a size of ${size}.`,
        `Use a size that divides ${outerSize}, the size of the previous layer.`,
      );
    levels.add(level);
    outerSize = size;
  }
  return undefined;
}

const layersAreValid: Check = (template) => {
  if (presentOf([layers], template).length === 0) return undefined;
  if (!isKueueGateEnabled("TASMultiLayerTopology", template.kueue)) {
    const problem = `${shortName(layers)} requires the feature gate \`TASMultiLayerTopology\`, which is enabled by default from Kueue 0.19.`;
    return {
      key: layers,
      problem,
      advice: "If the gate is enabled, set it under `kueue.featureGates` in the settings.",
    };
  }
  const slices = presentOf([slice, sliceSize], template);
  if (slices.length > 0) return conflictOf(layers, slices, "Keep only one of the two forms.");
  const entries = parseGoObjects(template.annotations[layers] ?? "");
  return layersError(entries) ?? overCount(layers, Number(entries?.[0]?.get("size")), template);
};

const CHECKS = [
  oneMode,
  ...[required, preferred, slice].map((key) => (template: Template) => levelIsKey(key, template)),
  unconstrainedIsBoolean,
  sliceHasBoth,
  sliceFits,
  groupStandsAlone,
  layersAreValid,
];

/** At most one for each annotation. */
export function topologyErrors(template: Template): TopologyError[] {
  const errors = CHECKS.flatMap((check) => known(() => check(template)) ?? []);
  return uniqueBy(errors, ({ key }) => key);
}
