import type { CheckResult, Finding } from "../data/result.js";
import { redact } from "../data/secrets.js";
import { counted } from "../data/words.js";
import { type Links, placeLink, plain, prose, rowsWithin, ruleLink, span, tableRow } from "./markdown.js";
import {
  affects,
  effectPhrase,
  footprintPhrase,
  isListed,
  resourceLabel,
  tally,
  versionPhrase,
  worstFirst,
} from "./phrases.js";

/** Each section's share of a summary's bytes, so that a long list of findings cannot push out what was not checked. */
const SHARES = { findings: 0.5, notChecked: 0.12, impacts: 0.1, older: 0.1, ignores: 0.06, versions: 0.05 };

export function findingLine(finding: Finding, links: Links): string {
  const { severity, rule, message } = finding;
  return `**${severity}** ${placeLink(finding, links)} ${prose(`${message} ${affects(finding)}`.trim())} (${ruleLink(rule, links)})`;
}

function conclusion({ failed, findings, checked, notChecked }: CheckResult): string {
  const blocking = findings.filter((finding) => finding.blocking);
  const scope = `${counted(checked.length, "resource")} checked.`;
  if (failed) return `**Blocked** by ${tally(blocking).join(" and ")} that this change introduces. ${scope}`;
  if (checked.length === 0 && notChecked.length === 0 && findings.length === 0)
    return "**Passed.** This change reaches no Ray resource.";
  const isForgiven = findings.some(({ introduced, severity }) => introduced && severity === "error");
  return `**Passed**${isForgiven ? ", because `failOn` is `never`" : ""}. ${scope}`;
}

/** A check run's summary, of at most `bytes`. `notes` are sentences in Markdown. */
export function summaryOf(result: CheckResult, links: Links, notes: readonly string[], bytes: number): string {
  const within = (rows: string[], share: keyof typeof SHARES): string[] =>
    rowsWithin(rows, bytes * SHARES[share], (count) => `\n…and ${count} more, cut for length.`);
  const list = (title: string, rows: string[], share: keyof typeof SHARES): string[] =>
    rows.length > 0
      ? [
          `### ${title}`,
          within(
            rows.map((row) => `- ${row}`),
            share,
          ).join("\n"),
        ]
      : [];
  const findings = worstFirst(result.findings.filter(isListed));
  const older = findings.filter(({ introduced }) => !introduced);
  const impacts = result.impacts.map((impact) =>
    tableRow([
      prose(resourceLabel(impact.resource)),
      span(impact.deployment ?? impact.file),
      [
        prose(effectPhrase(impact)),
        ...(impact.notices ?? []).map(({ rule, message }) => `${prose(message)} (${ruleLink(rule, links)})`),
      ].join("<br>"),
      plain(footprintPhrase(impact)),
    ]),
  );
  const olderRows = within(
    older.map((finding) => `- ${findingLine(finding, links)}`),
    "older",
  ).join("\n");
  return [
    conclusion(result),
    ...notes,
    ...list(
      "Findings",
      findings.filter(({ introduced }) => introduced).map((finding) => findingLine(finding, links)),
      "findings",
    ),
    ...list(
      "Not checked",
      result.notChecked.map((item) => `${placeLink(item, links)}: ${prose(item.reason)}.`),
      "notChecked",
    ),
    ...(impacts.length > 0
      ? [
          "### What merging will do",
          [
            "| Resource | From | Effect | Size (minimum–maximum scale) |",
            "|---|---|---|---|",
            ...within(impacts, "impacts"),
          ].join("\n"),
        ]
      : []),
    ...list(
      "Inline ignores added",
      result.addedIgnores.map(
        (ignore) =>
          `${placeLink(ignore, links)} ${ruleLink(ignore.rule, links)}: ${plain(redact(ignore.reason).slice(0, 200))}`,
      ),
      "ignores",
    ),
    ...list(
      "Versions",
      result.versions.map((version) => versionPhrase(version, version.place && placeLink(version.place, links))),
      "versions",
    ),
    ...(older.length > 0
      ? [
          `<details><summary>${counted(older.length, "older finding")}, not from this change: ${tally(older).join(", ")}</summary>\n\n${olderRows}\n\n</details>`,
        ]
      : []),
  ].join("\n\n");
}
