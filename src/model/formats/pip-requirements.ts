// The little of pip's requirement syntax that the rules need.
import type { Version } from "./version.js";

const LONGEST_REQUIREMENT = 500;
const RAY = /^ray\s*(?:\[[\w\s,-]*\]\s*)?((?:[<>]=?|[=!~]=|===)[^;#@]*)(?:#.*)?$/i;
const RAY_WHEEL = /\/ray-(\d[\w.]*)-cp\d[\w.-]*\.whl/;
const CLAUSE = /^(===|[=!~<>]=|[<>])\s*(\d{1,6}(?:\.\d{1,6}){0,2})(\.\*)?$/;
const NAME = /^[a-z\d][\w.-]*(?:\[[\w, -]*\])?/i;
const PLAIN = /^[a-z\d][\w.-]*(?:\[[\w,-]*\])?(?:[=<>~!]=[\w.*+]+)?$/i;

/** Other package managers' operators, and pip's own back to front. */
const MEANT_OPERATORS: Readonly<Record<string, string>> = { "=>": ">=", "=<": "<=", "^": "~=", "~": "~=" };

/** Undefined for a clause that is not understood, such as one with a pre-release. */
function satisfies({ major, minor, patch = 0 }: Version, clause: string): boolean | undefined {
  const [, operator, number, wildcard] = CLAUSE.exec(clause.trim()) ?? [];
  if (!number) return undefined;
  const [actual, wanted] = [[major, minor, patch], number.split(".").map(Number)];
  const order = actual.map((part, index) => part - (wanted[index] ?? 0)).find(Boolean) ?? 0;
  const shares = (count: number): boolean => wanted.slice(0, count).every((part, index) => part === actual[index]);
  const isEqual = wildcard ? shares(wanted.length) : order === 0;
  if (operator === "~=") return order >= 0 && shares(wanted.length - 1);
  if (operator === "!=") return !isEqual;
  if (operator?.startsWith("=")) return isEqual;
  return (order === 0 && operator?.endsWith("=")) || (operator?.startsWith("<") ? order < 0 : order > 0);
}

/** Where the requirement is for Ray itself and rules out this version: its version clauses. */
export function rayClausesExcluding(requirement: string, version: Version): string | undefined {
  const clauses = requirement.length > LONGEST_REQUIREMENT ? undefined : RAY.exec(requirement.trim())?.[1]?.trim();
  return clauses?.split(",").some((clause) => satisfies(version, clause) === false) ? clauses : undefined;
}

/** The release in the name of a Ray wheel that the requirement installs. */
export function rayWheelVersion(requirement: string): string | undefined {
  return requirement.length > LONGEST_REQUIREMENT ? undefined : RAY_WHEEL.exec(requirement)?.[1];
}

/** The requirements that a line which pip cannot parse evidently means. Undefined for a line that it may parse. */
export function mendedRequirement(requirement: string): string[] | undefined {
  const line = requirement.trim();
  const name = line.length > LONGEST_REQUIREMENT ? undefined : NAME.exec(line)?.[0];
  if (!name) return undefined;
  const [, operator = "", version] = /^ ?(=[<>]?|[:^~]) ?(\d[\w.*+]*)$/.exec(line.slice(name.length)) ?? [];
  if (version) return [`${name}${MEANT_OPERATORS[operator] ?? "=="}${version}`];
  const words = line.replace(/^pip3? install /, "").split(/[ ,]+/);
  if (words.length === 2 && /^\d[\d.]*$/.test(words[1] ?? "") && words[0] === name) return [words.join("==")];
  const isSeveral = words.length > 1 || words[0] !== line;
  return isSeveral && words.every((word) => PLAIN.test(word) && /^[a-z]/i.test(word)) ? words : undefined;
}
