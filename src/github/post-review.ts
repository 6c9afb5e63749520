import type { Finding } from "../data/result.js";
import { messageOf } from "../data/words.js";
import { type Links, rowsWithin } from "../report/markdown.js";
import { findingLine } from "../report/summary.js";
import type { Anchored } from "./anchors.js";
import type { Repository } from "./client.js";
import { ignoringStatus, statusOf } from "./errors.js";
import { markerKey, writeMarker } from "./markers.js";

interface Review {
  number: number;
  headSha: string;
  comments: (Anchored & { body: string })[];
  /** Findings for the review's body. */
  listed: Finding[];
  links: Links;
}

/** It counts nothing, since it stays when the findings are fixed. */
export const OPENING = "ray-review commented on what this change introduces. Its check has the current result.";
const MAX_BODY_BYTES = 60_000;
/** GitHub also answers 422 to what it takes for spam, or while a review is pending. Those pass, and must be tried again. */
const ABOUT_ANCHOR = /\b(?:line|start_line|path|position|side|hunk|diff)\b|diff_hunk|review_thread/i;

/** Whether GitHub took a request. It throws unless the cause is where a comment stands. */
async function isAnchored(request: Promise<unknown>): Promise<boolean> {
  try {
    await request;
    return true;
  } catch (error) {
    if (statusOf(error) === 422 && ABOUT_ANCHOR.test(messageOf(error).replace(/https?:\S+/g, ""))) return false;
    throw error;
  }
}

function reviewBody(listed: readonly Finding[], links: Links): string {
  const rows = listed.map(
    (finding) => `- ${findingLine(finding, links)} ${writeMarker({ keys: [markerKey(finding)] })}`,
  );
  if (rows.length === 0) return OPENING;
  return `${OPENING}\n\nOn lines where GitHub allows no comment:\n\n${rowsWithin(rows, MAX_BODY_BYTES, (count) => `\n…and ${count} more, in the check.`).join("\n")}`;
}

function placement({ file, line, endLine }: Anchored) {
  return {
    path: file,
    line: endLine,
    side: "RIGHT",
    ...(line < endLine && { start_line: line, start_side: "RIGHT" as const }),
  } as const;
}

/**
 * Posts one review. GitHub rejects a whole review for one bad anchor without saying which, so then each comment is
 * tried alone, and those that fail go into the body.
 */
export async function postReview(
  { octokit, name }: Repository,
  { number, headSha, comments, listed, links }: Review,
): Promise<void> {
  const pull = { ...name, pull_number: number, commit_id: headSha };
  const review = (inline: Review["comments"], inBody: Finding[]): Promise<unknown> =>
    octokit.rest.pulls.createReview({
      ...pull,
      event: "COMMENT",
      body: reviewBody(inBody, links),
      comments: inline.map((comment) => ({ ...placement(comment), body: comment.body })),
    });
  if (comments.length === 0) {
    await review(comments, listed);
    return;
  }
  if (await isAnchored(review(comments, listed))) return;

  const refused: Finding[] = [];
  for (const comment of comments) {
    const request = (): Promise<unknown> =>
      octokit.rest.pulls.createReviewComment({ ...pull, ...placement(comment), body: comment.body });
    if (comments.length === 1 || !(await ignoringStatus([404], isAnchored(request()))))
      refused.push(...comment.findings);
  }
  if (refused.length > 0 || listed.length > 0) await review([], [...refused, ...listed]);
}
