import type { Finding } from "../data/result.js";
import { counted } from "../data/words.js";
import { linkOf } from "../rules/references.js";
import { BUILT_IN_RULES } from "../rules/rule-set.js";
import { fenced, type Links, placeLink, plain, prose, rowsWithin } from "./markdown.js";
import { affects } from "./phrases.js";
import { findingLine } from "./summary.js";

const MAX_LISTED_BYTES = 25_000;
const MAX_EXPLAINED_BYTES = 5000;
const BY_HAND = "GitHub cannot commit a suggestion that spans deleted lines, so make this change by hand:";
const SEVERITY_LABELS = { error: "Error", warning: "Warning", notice: "Notice" };

/** A change shown under a comment. Only a suggestion can be committed from the page; a preview looks like one. */
export interface Proposal {
  form: "suggestion" | "preview" | "listing";
  lines: string[];
  /** The findings whose fixes it holds. */
  fixes: Finding[];
}

/** Where a finding is, seen from its comment. An outdated comment stands on no line of the head. */
export type Standing = "here" | "elsewhere" | "outdated";

function paragraph(finding: Finding, standing: Standing, links: Links): string {
  const where = {
    here: "",
    elsewhere: ` at ${placeLink(finding, links)}, which this line affects`,
    // A link names the commit, so every push would edit the comment.
    outdated: ` at ${placeLink(finding, {})}`,
  }[standing];
  return `**${SEVERITY_LABELS[finding.severity]}**${where}: ${prose(`${finding.message} ${affects(finding)}`.trim())}`;
}

function proposalBlock({ form, lines, fixes }: Proposal): string[] {
  const unsafe = [...new Set(fixes.flatMap(({ fix }) => (fix && !fix.safe ? [`${fix.title}.`] : [])))];
  const caution = unsafe.length > 0 ? [`Suggested: ${prose(unsafe.join(" "))} **This changes behaviour.**`] : [];
  if (form === "listing") return [...caution, "Change it there to:", fenced("yaml", lines)];
  return [...caution, ...(form === "preview" ? [BY_HAND] : []), fenced("suggestion", lines)];
}

function explanationOf(id: string, links: Links): string {
  const rule = BUILT_IN_RULES.get(id);
  const upstream = (rule?.references ?? []).map(linkOf).map(({ label, url }) => `[${plain(label)}](${url})`);
  const page = links.rule?.(id);
  return [
    `<details><summary>About <code>${id}</code></summary>`,
    rule?.explanation ?? "It is one of the `policies` in `.github/ray-review.yml`, of this repository or of its owner.",
    ...(upstream.length > 0 ? [`Upstream: ${upstream.join(", ")}`] : []),
    ...(page ? [`[The rule's page](${page}) has examples.`] : []),
    "</details>",
  ].join("\n\n");
}

function explanations(findings: readonly Finding[], links: Links): string[] {
  const all = [...new Set(findings.map(({ rule }) => rule))].map((id) => explanationOf(id, links));
  return rowsWithin(all, MAX_EXPLAINED_BYTES, (count) => `${counted(count, "more rule")} not explained, for length.`);
}

const cut = (count: number): string => `\n…and ${count} more, in the check's annotations.`;

/** One review comment on findings at or caused by a line. */
export function commentText(
  findings: readonly Finding[],
  standing: (finding: Finding) => Standing,
  proposal: Proposal | undefined,
  links: Links,
): string {
  const cause = findings[0]?.cause;
  if (cause) {
    const rows = rowsWithin(
      findings.map((finding) => `- ${findingLine(finding, links)}`),
      MAX_LISTED_BYTES,
      cut,
    );
    const opening = `${prose(cause.message)} brings ${counted(findings.length, "new finding")}:`;
    return [opening, rows.join("\n"), ...explanations(findings, links)].join("\n\n");
  }
  const paragraphs = rowsWithin(
    findings.map((finding) => paragraph(finding, standing(finding), links)),
    MAX_LISTED_BYTES,
    cut,
  );
  return [...paragraphs, ...(proposal ? proposalBlock(proposal) : []), ...explanations(findings, links)].join("\n\n");
}
