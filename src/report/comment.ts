import type { Finding } from "../data/result.js";
import { counted } from "../data/words.js";
import { fenced, type Links, placeLink, prose, rowsWithin, ruleLink } from "./markdown.js";
import { affects } from "./phrases.js";
import { findingLine } from "./summary.js";

const MAX_LISTED_BYTES = 30_000;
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

function footer(findings: readonly Finding[], links: Links): string {
  const rules = [...new Set(findings.map(({ rule }) => rule))];
  return `<sub>${rules.map((id) => (links.rule ? ruleLink(id, links) : `More: \`ray-review explain ${id}\``)).join(" · ")}</sub>`;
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
    return `${prose(cause.message)} brings ${counted(findings.length, "new finding")}:\n\n${rows.join("\n")}`;
  }
  const paragraphs = rowsWithin(
    findings.map((finding) => paragraph(finding, standing(finding), links)),
    MAX_LISTED_BYTES,
    cut,
  );
  return [...paragraphs, ...(proposal ? proposalBlock(proposal) : []), footer(findings, links)].join("\n\n");
}
