import type { Version } from "./version.js";

const COMPARISON =
  /^(>=|<=|!=|~>|[<>=~^])?v?(\d{1,5}|[x*])(?:\.(\d{1,5}|[x*]))?(?:\.(\d{1,5}|[x*]))?(?:[-+][\w.+-]*)?$/i;
const LONGEST_RANGE = 200;
/** A version is held as one number. These are the steps of its major, minor and patch. */
const [MAJOR, MINOR, PATCH] = [1e10, 1e5, 1];
const STEPS = [MAJOR, MINOR, PATCH];

type Interval = [from: number, below: number];

const numberOf = (parts: readonly number[]): number =>
  STEPS.reduce((sum, step, index) => sum + step * (parts[index] ?? 0), 0);

function intervalsOf(comparison: string): Interval[] {
  const [matched, operator = "=", ...written] = COMPARISON.exec(comparison) ?? [];
  if (!matched) return [];
  const parts = written
    .slice(
      0,
      [...written, "x"].findIndex((part) => !/^\d/.test(part)),
    )
    .map(Number);
  /** The first version that differs in one of the first `length` parts. */
  const past = (length: number): number =>
    numberOf(parts.slice(0, length)) + (STEPS[Math.min(length, parts.length) - 1] ?? Infinity);
  const [from, below] = [numberOf(parts), past(3)];
  const [lower, higher]: [Interval, Interval] = [
    [0, from],
    [below, Infinity],
  ];
  const intervals: Record<string, Interval[]> = {
    "=": [[from, below]],
    "!=": [lower, higher],
    "<": [lower],
    "<=": [[0, below]],
    ">": [higher],
    ">=": [[from, Infinity]],
    "^": [[from, past(parts[0] === 0 ? 2 : 1)]],
  };
  return intervals[operator] ?? [[from, past(2)]];
}

const intersection = (left: Interval[], right: Interval[]): Interval[] =>
  left
    .flatMap((a) => right.map((b): Interval => [Math.max(a[0], b[0]), Math.min(a[1], b[1])]))
    .filter(([from, below]) => from < below);

/** A range as Helm, Argo CD and Flux read it. It is empty where the text is none. */
function parseRange(text: string): Interval[] {
  return text
    .slice(0, LONGEST_RANGE)
    .split("||")
    .flatMap((range) =>
      range
        .replace(/(\S+) - (\S+)/, ">=$1 <=$2")
        .replace(/(?<=[<>=~^]) +/g, "")
        .trim()
        .split(/[ ,]+/)
        .map(intervalsOf)
        .reduce(intersection),
    );
}

export function isInRange({ major, minor, patch = 0 }: Version, range: string): boolean {
  const version = numberOf([major, minor, patch]);
  return parseRange(range).some(([from, below]) => from <= version && version < below);
}

/** The minor version that a range stays within, such as `1.4` for `~1.4.2`. */
export function minorOfRange(range: string): string | undefined {
  const ends = parseRange(range).flatMap(([from, below]) => [from, below - 1].map((end) => Math.floor(end / MINOR)));
  const [first] = ends;
  if (first === undefined || ends.some((end) => end !== first)) return undefined;
  return `${Math.floor((first * MINOR) / MAJOR)}.${first % (MAJOR / MINOR)}`;
}
