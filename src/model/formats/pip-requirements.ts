// The part of pip's requirement syntax that the rules need.
import type * as Pep440 from "@renovatebot/pep440";
import { createRequire } from "node:module";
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

/** What a requirements file accepts, in some release of pip. Its command line accepts many more. */
const OPTIONS_WITH_VALUE =
  `-i -r -c -e -f -C --index-url --pypi-url --extra-index-url --requirement --constraint --editable
  --find-links --no-binary --only-binary --trusted-host --use-feature --hash --config-settings --global-option
  --install-option --all-releases --only-final`.split(/\s+/);
const SWITCHES = ["--no-index", "--pre", "--prefer-binary", "--require-hashes", "--no-require-hashes"];

const VERSION = String.raw`v?(?:\d+!)?\d+(?:\.\d+)*`;
const SUFFIXES = String.raw`(?:[-_.]?(?:a|b|c|rc|alpha|beta|pre|preview|post|rev|r|dev)[-_.]?\d*|-\d+)*`;
const CLAUSE = new RegExp(
  String.raw`^(?:===\s*\S+|[=!]=\s*${VERSION}(?:\.\*|${SUFFIXES}(?:\+[\w.-]+)?)|~=\s*${VERSION}\.\d+${SUFFIXES}|[<>]=?\s*${VERSION}${SUFFIXES})$`,
  "i",
);
/** pip before 24.1 compares such a version as text. No release is named `latest`, so that one fails there too. */
const OLD_CLAUSE = /^(?:(?:[<>]=?|!=)\s*|==\s*(?=\d))[^\s;)]+$/;
const REQUIREMENT = /^[a-z\d](?:[\w.-]*[a-z\d])?(?![\w.-])\s*(?:\[[\w\s,.-]*\])?\s*(?:\((.*)\)|(.*))$/i;
const LOCATION = /[/@\\]|^\.|\.(?:whl|zip|gz|tgz|bz2)$/;

export type LineFault =
  { is: "option"; option: string; lacksValue: boolean } | { is: "requirement"; isAcceptedByOldPip: boolean };

function optionFault(words: readonly string[]): LineFault | undefined {
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    if (!word.startsWith("-") || word === "-") continue;
    const option = word.startsWith("--") ? word.replace(/=.*/, "") : word.slice(0, 2);
    // A long option may be shortened.
    const isAmong = (options: string[]): boolean => options.some((own) => own.startsWith(option));
    if (isAmong(SWITCHES)) continue;
    if (!isAmong(OPTIONS_WITH_VALUE)) return { is: "option", option, lacksValue: false };
    if (option === word && ++index === words.length) return { is: "option", option, lacksValue: true };
  }
  return undefined;
}

function requirementFault(text: string): LineFault | undefined {
  if (text === "" || LOCATION.test(text)) return undefined;
  const [requirement = "", marker] = text.split(";");
  const match = REQUIREMENT.exec(requirement.trim());
  const clauses = (match?.[1] ?? match?.[2] ?? "").split(",").map((clause) => clause.trim());
  const wrong = clauses.filter((clause) => clause !== "" && !CLAUSE.test(clause));
  const isReadable = match !== null && (!marker?.trim() || /["']/.test(marker));
  if (isReadable && wrong.length === 0) return undefined;
  return { is: "requirement", isAcceptedByOldPip: isReadable && wrong.every((clause) => OLD_CLAUSE.test(clause)) };
}

/** Why pip cannot parse a line of a requirements file. */
export function lineFault(line: string): LineFault | undefined {
  if (line.length > LONGEST_REQUIREMENT || /[$\n]/.test(line)) return undefined;
  const words = line
    .replace(/(?:^|\s)#.*/, "")
    .trim()
    .split(/\s+/);
  const first = words.findIndex((word) => word.startsWith("-"));
  const [own, options] = first < 0 ? [words, []] : [words.slice(0, first), words.slice(first)];
  return optionFault(options) ?? requirementFault(own.join(" "));
}
