// Wording that the terminal and the check's summary share. Names stand between backticks, as in messages.
import {
  type CheckResult,
  type Finding,
  type ResourceName,
  type Severity,
  SEVERITY_RANK,
  type VersionInForce,
} from "../data/result.js";
import { isRule } from "../data/rule-ids.js";
import { code, counted, listed } from "../data/words.js";
import { largestEffect } from "./effects.js";

const MAX_NAMED_DEPLOYMENTS = 5;
const MAX_FILES_OF_A_VERSION = 3;

export const worstFirst = <Item extends { severity: Severity }>(items: readonly Item[]): Item[] =>
  items.toSorted((a, b) => SEVERITY_RANK[b.severity] - SEVERITY_RANK[a.severity]);

export function tally(findings: readonly Finding[]): string[] {
  return (["error", "warning", "notice"] as const).flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [counted(count, severity)] : [];
  });
}

/** The findings that stand for entries of `notChecked` or of `impacts` are shown there. */
export const isListed = (finding: Finding): boolean =>
  !finding.isEffect &&
  !isRule(finding, "source/not-checked") &&
  !(isRule(finding, "helm/no-ray-by-default") && finding.severity === "notice");

export function headline({ findings, checked, notChecked, impacts }: CheckResult): string {
  const counts = tally(findings.filter((finding) => finding.introduced && isListed(finding)));
  const skipped = notChecked.length > 0 ? [`${notChecked.length} not checked`] : [];
  const hasOlder = findings.some(({ introduced }) => !introduced);
  const clean =
    checked.length > 0 ? [`No ${hasOlder ? "new " : ""}findings in ${counted(checked.length, "resource")}`] : [];
  const parts = [[...(counts.length > 0 ? counts : clean), ...skipped].join(", "), largestEffect(impacts)];
  return parts.filter(Boolean).join("; ") || "No Ray resources to check";
}

export function resourceLabel({ kind, name, namespace }: ResourceName): string {
  return `${/^\w+$/.test(kind) ? kind : code(kind)} ${code(namespace ? `${namespace}/${name}` : name)}`;
}

function someOf(names: readonly string[], most: number): string {
  const rest = names.length - most;
  return listed([...names.slice(0, most).map(code), ...(rest > 0 ? [`${rest} more`] : [])]);
}

const MAX_LABEL_LENGTH = 78;

/** The end of a path says most. */
const shortLabel = (label: string): string =>
  label.length > MAX_LABEL_LENGTH ? `…${label.slice(-MAX_LABEL_LENGTH)}` : label;

function isHomeOf(file: string, label: string): boolean {
  const [, folder] = /^(.*\/|)(?:Chart|kustomization)\.ya?ml$/.exec(label) ?? [];
  return label === file || label.startsWith(`${file} (`) || (folder !== undefined && file.startsWith(folder));
}

/** Says nothing where the only deployment is the finding's own file, or the chart or overlay that it lies in. */
export function affects({ deployments, file }: Finding): string {
  if (deployments.length <= 1 && deployments.every((label) => isHomeOf(file, label))) return "";
  const [, home] = /^(.*?) \(/.exec(deployments[0] ?? "") ?? [];
  if (home === undefined || deployments.length === 1 || !deployments.every((label) => label.startsWith(`${home} (`)))
    return `Affects ${someOf(deployments.map(shortLabel), MAX_NAMED_DEPLOYMENTS)}.`;
  const names = deployments.map((label) => shortLabel(label.slice(home.length + 2, -1)));
  return `Affects ${someOf(names, MAX_NAMED_DEPLOYMENTS)} of ${code(shortLabel(home))}.`;
}

export function versionPhrase(
  { component, version, source, note, files }: VersionInForce,
  where: string | undefined,
): string {
  const origins = {
    settings: `from ${where ?? "the settings"}`,
    option: "from the command line",
    pin: `from the pin ${where ? `at ${where}` : "in the repository"}`,
    assumed: `assumed; set your version as \`${component.toLowerCase()}.version\` in \`.github/ray-review.yml\``,
  };
  return `${component} ${version}${files ? ` for ${someOf(files, MAX_FILES_OF_A_VERSION)}` : ""}, ${origins[source]}${note ? `; ${note}` : ""}`;
}
