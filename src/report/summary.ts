import type { CheckResult, Finding, Impact } from "../data/result.js";
import { redact } from "../data/secrets.js";
import { code, counted } from "../data/words.js";
import { prefixOf } from "../rules/families.js";
import { effectPhrase, footprintPhrase, totalPhrase } from "./effects.js";
import { type Links, placeLink, plain, prose, rowsWithin, ruleLink, span, tableRow } from "./markdown.js";
import { affects, isListed, resourceLabel, tally, versionPhrase, worstFirst } from "./phrases.js";

/** Each section's share of a summary's bytes, so that a long list of findings cannot push out what was not checked. */
const SHARES = { findings: 0.5, notChecked: 0.12, impacts: 0.1, older: 0.1, ignores: 0.06, versions: 0.05 };

const cut = (count: number): string => `\n…and ${count} more, cut for length.`;

export function findingLine(finding: Finding, links: Links): string {
  const { severity, rule, message } = finding;
  return `**${severity}** ${placeLink(finding, links)} ${prose(`${message} ${affects(finding)}`.trim())} (${ruleLink(rule, links)})`;
}

function conclusion({ failed, findings, checked, notChecked, impacts }: CheckResult): string {
  const blocking = findings.filter((finding) => finding.blocking);
  const scope = `${counted(checked.length, "resource")} checked.`;
  if (failed) return `**Blocked** by ${tally(blocking).join(" and ")} that this change introduces. ${scope}`;
  if ([checked, notChecked, findings, impacts].every(({ length }) => length === 0))
    return "**Passed.** This change reaches no Ray resource.";
  const isForgiven = findings.some(({ introduced, severity }) => introduced && severity === "error");
  return `**Passed**${isForgiven ? ", because `failOn` is `never`" : ""}. ${scope}`;
}

/** "What merging will do", with about `bytes` of rows. */
export function impactsSection(impacts: readonly Impact[], links: Links, bytes: number): string {
  const rows = impacts.map((impact) =>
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
  const total = tableRow(["**Total**", "", counted(impacts.length, "resource"), `**${plain(totalPhrase(impacts))}**`]);
  return [
    "### What merging will do\n",
    "| Resource | From | Effect | Size (minimum–maximum scale) |",
    "|---|---|---|---|",
    ...rowsWithin(rows, bytes, (count) => tableRow([`…and ${count} more`, "", "", ""])),
    ...(impacts.length > 1 ? [total] : []),
  ].join("\n");
}

/** How to merge in spite of an error that is wrong. */
export function wayOut({ findings }: CheckResult, overrideLabel: string | undefined): string {
  const ignorable = findings.find(
    ({ blocking, refusesIgnores, rule, file }) =>
      blocking && !refusesIgnores && prefixOf(rule) !== "settings" && !file.endsWith(".json"),
  );
  const ways = [
    ignorable && `put ${span(`# ray-review-ignore ${ignorable.rule}: REASON`)} on its line or above it`,
    overrideLabel && `add the label ${prose(code(overrideLabel))} to the pull request, which passes the whole check`,
  ].flatMap((way) => way || []);
  const noLabel =
    "No label overrides this check, since the base branch's `.github/ray-review.yml` sets no `overrideLabel`.";
  return [ways.length > 0 && `If a finding is wrong, ${ways.join(", or ")}.`, !overrideLabel && noLabel]
    .filter(Boolean)
    .join(" ");
}

/** A check run's summary, of at most `bytes`. `notes` are sentences in Markdown. */
export function summaryOf(result: CheckResult, links: Links, notes: readonly string[], bytes: number): string {
  const within = (rows: string[], share: keyof typeof SHARES): string[] => rowsWithin(rows, bytes * SHARES[share], cut);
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
    ...(result.impacts.length > 0 ? [impactsSection(result.impacts, links, bytes * SHARES.impacts)] : []),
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
