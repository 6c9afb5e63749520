// What merging will do, in words. Names stand between backticks, as in messages.
import type { Footprint, Impact, Range } from "../data/result.js";
import { code, counted } from "../data/words.js";

interface Measure {
  key: keyof Footprint;
  label: string;
  scale: number;
  unit: string;
}

const CPUS: Measure = { key: "cpus", label: "CPUs", scale: 1, unit: "" };
const MEMORY: Measure = { key: "memory", label: "memory", scale: 2 ** 30, unit: " GiB" };
const GPUS: Measure = { key: "gpus", label: "GPUs", scale: 1, unit: "" };
const NOTHING: Range = { min: 0, max: 0 };
/** The effects that stop or double what is running, gravest first. */
const DISRUPTIONS = { deleted: "deleted", replaced: "replaced", "second-cluster": "rolled out as a second cluster" };

export function effectPhrase({ effect, replaces }: Impact): string {
  const phrases = {
    created: "created",
    deleted: "deleted",
    replaced: `replaces ${code(replaces ?? "")}`,
    updated: "updated in place",
    "second-cluster": "rolled out as a second cluster next to the first",
  };
  return phrases[effect];
}

function rangeText(range: Range | undefined, { scale, unit }: Measure): string {
  if (!range) return "unknown";
  const { min, max } = range;
  const shown = (amount: number): string => String(Math.round((amount / scale) * 100) / 100);
  if (max === null) return `${shown(min)}${min === 0 ? "" : unit}–unlimited`;
  return `${shown(min)}${max === min ? "" : `–${shown(max)}`}${min === 0 && max === 0 ? "" : unit}`;
}

const sum = (a: Range, b: Range): Range => ({
  min: a.min + b.min,
  max: a.max === null || b.max === null ? null : a.max + b.max,
});

/** Such as "GPUs 8 → 32", over the resources in which the measure changes. */
function changeOf(impacts: readonly Impact[], measure: Measure): string[] {
  const pairs = impacts
    .map(({ before, after }) => [before, after].map((footprint) => (footprint ? footprint[measure.key] : NOTHING)))
    .filter(([from, to]) => rangeText(from, measure) !== rangeText(to, measure));
  const complete = pairs.filter((pair) => pair.every(Boolean));
  const [from, to] = [0, 1].map((side) => {
    const ranges = (complete.length > 0 ? complete : pairs).map((pair) => pair[side]);
    return rangeText(ranges.every((range) => range !== undefined) ? ranges.reduce(sum, NOTHING) : undefined, measure);
  });
  const left = complete.length > 0 ? pairs.length - complete.length : 0;
  if (from === to && left === 0) return [];
  return [`${measure.label} ${from ?? ""} → ${to ?? ""}${left > 0 ? ` (and ${left} of unknown size)` : ""}`];
}

function typeChanges(impacts: readonly Impact[]): string[] {
  const changes = impacts.flatMap(({ gpuTypes }) =>
    gpuTypes ? `GPU type ${gpuTypes.before.join(" and ")} → ${gpuTypes.after.join(" and ")}` : [],
  );
  return [...new Set(changes)];
}

const sizeChanges = (impacts: readonly Impact[]): string[] =>
  [CPUS, MEMORY, GPUS].flatMap((measure) => changeOf(impacts, measure));

/** A range runs from minimum to maximum scale. */
export const footprintPhrase = (impact: Impact): string =>
  [...sizeChanges([impact]), ...typeChanges([impact])].join(", ") || "no change in size";

export const totalPhrase = (impacts: readonly Impact[]): string =>
  sizeChanges(impacts).join(", ") || "no change in size";

/** For a title: the gravest disruption, and the costliest change of size. Empty where there is neither. */
export function largestEffect(impacts: readonly Impact[]): string {
  const [disruption] = Object.entries(DISRUPTIONS).flatMap(([effect, phrase]) => {
    const kinds = impacts.filter((impact) => impact.effect === effect).map(({ resource }) => resource.kind);
    const noun = new Set(kinds).size === 1 ? kinds[0] : undefined;
    return kinds.length > 0 ? `${counted(kinds.length, noun ?? "resource")} ${phrase}` : [];
  });
  const knownChangeOf = (measure: Measure): string[] =>
    impacts.some(({ before, after }) => [before, after].every((own) => !own || own[measure.key]))
      ? changeOf(impacts, measure)
      : [];
  const ofGpus = [...knownChangeOf(GPUS), ...typeChanges(impacts).slice(0, 1)];
  const sizes = ofGpus.length > 0 ? ofGpus : [CPUS, MEMORY].flatMap(knownChangeOf).slice(0, 1);
  return [disruption ?? [], sizes].flat().join(", ");
}
