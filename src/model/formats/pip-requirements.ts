// The part of pip's requirement syntax that the rules need.
import { createRequire } from "node:module";
import type * as Pep440 from "@renovatebot/pep440";
import type { Version } from "./version.js";

const LONGEST_REQUIREMENT = 500;
const RAY = /^ray\s*(?:\[[\w\s,-]*\]\s*)?((?:[<>]=?|[=!~]=|===)[^;#@]*)(?:#.*)?$/i;
const RAY_WHEEL = /\/ray-(\d[\w.]*)-cp\d[\w.-]*\.whl/;
const NAME = /^[a-z\d][\w.-]*(?:\[[\w, -]*\])?/i;
const PLAIN = /^[a-z\d][\w.-]*(?:\[[\w,-]*\])?(?:[=<>~!]=[\w.*+]+)?$/i;

/** Other package managers' operators, and pip's own in reverse order. */
const MEANT_OPERATORS: Readonly<Record<string, string>> = { "=>": ">=", "=<": "<=", "^": "~=", "~": "~=" };

/** Loaded on first use, since few lists of packages pin Ray itself. */
const pep440 = (): typeof Pep440 => createRequire(import.meta.url)("@renovatebot/pep440") as typeof Pep440;

/** Where the requirement is for Ray itself and rules out this version: its version clauses. */
export function rayClausesExcluding(requirement: string, version: Version): string | undefined {
  const clauses = requirement.length > LONGEST_REQUIREMENT ? undefined : RAY.exec(requirement.trim())?.[1]?.trim();
  if (!clauses) return undefined;
  const { satisfies, validRange } = pep440();
  // The library says that 2.9.0 fails `>2.9.0rc1`. For a final release, that clause is the same as `>=2.9.0rc1`.
  const parts = clauses.replace(/([<>])(?=\s*[\d.]+[a-z])/gi, "$1=").split(",");
  const isExcluded = parts.some((clause) => validRange(clause) && !satisfies(version.toString(), clause));
  return isExcluded ? clauses : undefined;
}

/** The release in the name of a Ray wheel that the requirement installs. */
export function rayWheelVersion(requirement: string): string | undefined {
  return requirement.length > LONGEST_REQUIREMENT ? undefined : RAY_WHEEL.exec(requirement)?.[1];
}

/** The requirements that a line which pip cannot parse clearly means. Undefined for a line that it may parse. */
export function intendedRequirements(requirement: string): string[] | undefined {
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
