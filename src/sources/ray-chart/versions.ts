import { Version } from "../../model/formats/version.js";

const NEWEST_RELEASE = "1.7.0";
/** The newest patch of each minor, and the earlier patches whose templates differ from it. Newest first. */
const RELEASES = [NEWEST_RELEASE, "1.6.2", "1.5.2", "1.4.2", "1.3.2", "1.2.2", "1.2.1", "1.1.1"];
export const KNOWN_RANGE = "1.1 to 1.7";
export const NEWEST = Version.of(NEWEST_RELEASE);

export const isOlderThanKnown = (wanted: string): boolean => /^[\s<=~^v]{0,6}(?:0\.|1\.0\b)/.test(wanted);

const COMPARISON = /^(>=|<=|!=|~>|[<>=~^])?v?(\d+|[x*])(?:\.(\d+|[x*]))?(?:\.(\d+|[x*]))?(?:[-+][\w.+-]*)?$/i;

function satisfies({ major, minor, patch = 0 }: Version, comparison: string): boolean {
  const [matched, operator = "=", ...parts] = COMPARISON.exec(comparison) ?? [];
  if (!matched) return false;
  const wildcard = parts.findIndex((part) => !/^\d/.test(part));
  const bound = parts.slice(0, wildcard === -1 ? undefined : wildcard).map(Number);
  const orderIn = (length: number): number =>
    bound
      .slice(0, length)
      .map((part, index) => ([major, minor, patch][index] ?? 0) - part)
      .find((difference) => difference !== 0) ?? 0;
  const order = orderIn(3);
  const outcomes: Record<string, boolean> = {
    "=": order === 0,
    "!=": order !== 0,
    "<": order < 0,
    "<=": order <= 0,
    ">": order > 0,
    ">=": order >= 0,
    "^": order >= 0 && orderIn(1) === 0,
  };
  return outcomes[operator] ?? (order >= 0 && orderIn(2) === 0);
}

/** The release that a version or a range of them stands for. Undefined where the model doesn't cover it. */
export function chartVersionOf(wanted = "*"): Version | undefined {
  const exact = Version.parse(wanted);
  const releases = RELEASES.map((release) => Version.of(release));
  if (exact?.patch !== undefined)
    return releases.some(({ minorOnly }) => minorOnly === exact.minorOnly) ? exact : undefined;
  const alternatives = wanted
    .slice(0, 200)
    .split("||")
    .map((range) =>
      range
        .replace(/(\S+) - (\S+)/, ">=$1 <=$2")
        .replace(/(?<=[<>=~^]) +/g, "")
        .trim()
        .split(/[ ,]+/),
    );
  return releases.find((release) => alternatives.some((range) => range.every((part) => satisfies(release, part))));
}
