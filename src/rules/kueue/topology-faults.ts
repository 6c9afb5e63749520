// What Kueue's webhook demands of the topology annotations of one pod template.
import { uniqueBy } from "../../data/collections.js";
import { code, counted, listed } from "../../data/words.js";
import { isGoBoolean, parseGoInteger, parseGoObjects } from "../../model/formats/go-text.js";
import type { TextMap } from "../../model/kuberay/metadata.js";
import { QUALIFIED_NAME } from "../../model/kubernetes/syntaxes.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import type { PodSet } from "../../model/schedulers/kueue-pod-sets.js";
import { isKueueGateOn, type Kueue, TOPOLOGY } from "../../model/schedulers/kueue.js";

const { required, preferred, unconstrained, slice, sliceSize, layers, group } = TOPOLOGY;
const MAX_LAYERS = 3;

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

interface TopologyFault {
  key: string;
  /** Completes "Kueue refuses this RayJob:", and says what to write. */
  problem: string;
  /** The other annotations that make it a fault. */
  with?: string[];
  /** It comes from the number of pods. */
  isOverCount?: true;
}

interface Template extends PodSet {
  annotations: TextMap;
  kueue: Kueue;
}

type Check = (template: Template) => TopologyFault | undefined;

export const shortName = (key: string): string => code(key.slice(key.indexOf("/") + 1));

function presentOf(keys: string[], { annotations, kueue }: Template): string[] {
  return keys.filter((key) => has(annotations, key) && kueue.version.atLeast(READ_FROM.get(key) ?? "0.9"));
}

function conflictOf(key: string, others: string[], advice: string): TopologyFault {
  return { key, with: others, problem: `${shortName(key)} cannot go with ${listed(others.map(shortName))}. ${advice}` };
}

function missingFor(key: string, others: string[], advice: string): TopologyFault {
  const problem = `${shortName(key)} needs ${listed(others.map(code), "or")} beside it. ${advice}`;
  return { key, with: others, problem };
}

const oneMode: Check = (template) => {
  const modes = presentOf([required, preferred, unconstrained], template);
  const [key, ...others] = [...modes].reverse();
  if (!key || others.length === 0) return undefined;
  return { key, with: others, problem: `a pod template has ${listed(modes.map(shortName))}. Keep one of them.` };
};

function levelIsKey(key: string, template: Template): TopologyFault | undefined {
  const level = presentOf([key], template).length > 0 ? template.annotations[key] : undefined;
  if (level === undefined || !QUALIFIED_NAME.fault(level)) return undefined;
  const problem = `the topology level ${code(level)} is not a label key. Write the key of a node label, such as \`kubernetes.io/hostname\`.`;
  return { key, problem };
}

const unconstrainedIsBoolean: Check = ({ annotations, kueue }) => {
  const value = annotations[unconstrained];
  if (value === undefined || kueue.version.before("0.13") || isGoBoolean(value)) return undefined;
  return {
    key: unconstrained,
    problem: `${shortName(unconstrained)} is ${code(value)}. Write \`"true"\` or \`"false"\`.`,
  };
};

const sliceHasBoth: Check = (template) => {
  const [key, second] = presentOf([slice, sliceSize], template);
  // Beside an annotation that excludes slices, that conflict is the finding.
  const excluding = template.kueue.version.atLeast("0.14") ? [layers, group] : [layers];
  if (!key || second || presentOf(excluding, template).length > 0) return undefined;
  const missing = key === slice ? sliceSize : slice;
  return missingFor(key, [missing], "Add that, or remove this.");
};

function overCount(key: string, size: number, { podCount }: Template): TopologyFault | undefined {
  if (size <= podCount()) return undefined;
  const problem = `a slice of ${size} pods is larger than the group, which has ${counted(podCount(), "pod")}. Make the slice smaller, or the group larger.`;
  return { key, problem, isOverCount: true };
}

const sliceFits: Check = (template) => {
  const text = presentOf([sliceSize], template).length > 0 ? template.annotations[sliceSize] : undefined;
  if (text === undefined) return undefined;
  const size = parseGoInteger(text, 32) ?? 0;
  if (size >= 1) return overCount(sliceSize, size, template);
  return { key: sliceSize, problem: `the slice size is ${code(text)}. Write a whole number of pods, at least 1.` };
};

const groupStandsAlone: Check = (template) => {
  const { annotations, kueue } = template;
  if (!has(annotations, group) || kueue.version.before("0.14")) return undefined;
  const slices = presentOf([slice, sliceSize, layers], template);
  if (slices.length > 0) return conflictOf(group, slices, "Use groups or slices.");
  if (kueue.version.atLeast("0.14.2") && presentOf([required, preferred], template).length === 0)
    return missingFor(group, [required, preferred], "Add one.");
  const name = annotations[group] ?? "";
  return /^\d{1,19}$/.test(name)
    ? { key: group, problem: `the pod set group's name ${code(name)} is a number. Put a letter in it.` }
    : undefined;
};

function layersProblem(entries: Map<string, unknown>[]): string | undefined {
  if (entries.length === 0 || entries.length > MAX_LAYERS)
    return `there are ${entries.length} topology layers. Give 1 to ${MAX_LAYERS}.`;
  const levels = new Set<string>();
  let outerSize: number | undefined;
  for (const entry of entries) {
    const [level, size] = [entry.get("topology"), entry.get("size")];
    if (typeof level !== "string" || QUALIFIED_NAME.fault(level))
      return "a topology layer has no label key as its `topology`. Write the key of a node label.";
    if (levels.has(level)) return `two topology layers name ${code(level)}. Give each level once.`;
    if (typeof size !== "number" || !Number.isInteger(size) || size < 1)
      return `the layer ${code(level)} needs a \`size\` that is a whole number, at least 1, without quotes.`;
    if (outerSize !== undefined && outerSize % size !== 0)
      return `the layer ${code(level)} has a size of ${size}. Write one that divides ${outerSize}, the size of the layer before it.`;
    levels.add(level);
    outerSize = size;
  }
  return undefined;
}

const layersAreValid: Check = (template) => {
  if (presentOf([layers], template).length === 0) return undefined;
  if (!isKueueGateOn("TASMultiLayerTopology", template.kueue)) {
    const problem = `${shortName(layers)} needs the feature gate \`TASMultiLayerTopology\`, which is on by default from 0.19. If it is on, state that under \`kueue.featureGates\`.`;
    return { key: layers, problem };
  }
  const slices = presentOf([slice, sliceSize], template);
  if (slices.length > 0) return conflictOf(layers, slices, "Keep one form.");
  const entries = parseGoObjects(template.annotations[layers] ?? "");
  const problem = entries
    ? layersProblem(entries)
    : 'the topology layers are not a JSON list. Write one such as `[{"topology": "kubernetes.io/hostname", "size": 2}]`.';
  return problem ? { key: layers, problem } : overCount(layers, Number(entries?.[0]?.get("size")), template);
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
export function topologyFaults(template: Template): TopologyFault[] {
  const faults = CHECKS.flatMap((check) => known(() => check(template)) ?? []);
  return uniqueBy(faults, ({ key }) => key);
}
