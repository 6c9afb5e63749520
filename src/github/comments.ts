import type { Finding } from "../data/result.js";
import { isRule, type NamedRuleId } from "../data/rule-ids.js";
import { commentText, type Proposal, type Standing } from "../report/comment.js";
import { type Links, prose } from "../report/markdown.js";
import { worstFirst } from "../report/phrases.js";
import { anchor, listingOf, proposalFor } from "./anchors.js";
import { reconciling, type Repository } from "./client.js";
import type { Diff, LineRange } from "./diff.js";
import { ignoringStatus } from "./errors.js";
import { claim, markerKey, readMarker, writeMarker } from "./markers.js";
import { OPENING, postReview } from "./post-review.js";
import {
  type Author,
  countsFindings,
  listOwnComments,
  listOwnReviews,
  type PostedComment,
  type PostedReview,
} from "./posted.js";
import { listThreads, resolveThread } from "./threads.js";

export interface CommentRequest {
  number: number;
  headSha: string;
  /** All that the pull request introduces, also those that get no comment. */
  findings: readonly Finding[];
  /** False to only tidy the comments that are there. */
  mayPost: boolean;
  /** False for a change that reaches no Ray file, to save the request. What a review's body lists then stays as it is. */
  mayHaveReviews: boolean;
  author: Author;
  links: Links;
  diff: () => Promise<Diff>;
  /** Asked before anything is written. */
  isStillHead: () => Promise<boolean>;
}

export interface CommentOutcome {
  /** How many findings got no comment for the limits. */
  cut: number;
  isSuperseded?: boolean;
  wasResent?: boolean;
}

const MAX_COMMENTS_A_REVIEW = 30;
const MAX_COMMENTS_A_PULL_REQUEST = 50;
const MAX_LISTED_IN_BODIES = 30;
const HIDING_RULES: NamedRuleId[] = ["source/invalid-yaml", "source/coverage-lost", "source/over-limit"];

function bodyOf(
  findings: readonly Finding[],
  range: LineRange | undefined,
  proposal: Proposal | undefined,
  links: Links,
): string {
  const standing = ({ file, line }: Finding): Standing =>
    !range ? "outdated" : file === range.file && line >= range.line && line <= range.endLine ? "here" : "elsewhere";
  return `${commentText(findings, standing, proposal, links)}\n\n${writeMarker({ keys: findings.map(markerKey) })}`;
}

/** A comment cannot be moved, so its suggestion is worked out again for the lines that it now stands on. */
function currentBody(
  { file, range, rangeCommit, keys, body }: PostedComment,
  findings: readonly Finding[],
  diff: Diff,
  { headSha, links }: CommentRequest,
): string {
  const own = worstFirst(findings);
  if (!range) return bodyOf(own, undefined, listingOf(own), links);
  if ((rangeCommit ?? headSha) === headSha)
    return bodyOf(own, { file, ...range }, proposalFor(own, { file, ...range }, diff), links);
  // Where it will stand is not known yet, and a suggestion made for other lines would overwrite these.
  const isTrue = own.length === keys.length && own.every(({ message }) => body.includes(prose(message)));
  return isTrue ? body : bodyOf(own, undefined, listingOf(own), links);
}

/** Whether a comment's findings are only out of sight, as in a file that the newest push made unreadable. */
function isHidden({ file, text }: PostedComment, findings: readonly Finding[]): boolean {
  return (
    findings.some((finding) => finding.file === file && isRule(finding, ...HIDING_RULES)) &&
    !HIDING_RULES.some((rule) => text.includes(rule))
  );
}

function fixedBody({ text, keys }: PostedComment, resolved: boolean): string {
  const history = text.replace(/^(`{3,})suggestion$/m, "$1yaml");
  return `**Fixed.**\n\n<details><summary>What this said</summary>\n\n${history}\n\n</details>\n\n${writeMarker({ keys, fixed: true, resolved })}`;
}

/** Updates the comments whose findings changed, and retires those whose findings are gone. */
async function updateComments(
  repository: Repository,
  request: CommentRequest,
  stale: readonly PostedComment[],
  updates: Map<PostedComment, string>,
): Promise<void> {
  const { octokit, name } = repository;
  if (stale.length === 0 && updates.size === 0) return;
  const threads = await listThreads(repository, request.number);
  const threadOf = ({ id, nodeId }: PostedComment) => threads.get(nodeId) ?? threads.get(id);
  const update = ({ id }: PostedComment, body: string): Promise<unknown> =>
    ignoringStatus([404], octokit.rest.pulls.updateReviewComment({ ...name, comment_id: id, body }));

  for (const [comment, body] of updates) if (!threadOf(comment)?.isResolved) await update(comment, body);
  for (const comment of stale) {
    const thread = threadOf(comment);
    if (!comment.hasReplies && !thread?.isResolved) {
      await ignoringStatus([404], octokit.rest.pulls.deleteReviewComment({ ...name, comment_id: comment.id }));
      continue;
    }
    const resolves = thread !== undefined && !thread.isResolved && (await request.author.mayResolveThreads());
    // The mark comes last, since a marked comment is never looked at again.
    await update(comment, fixedBody(comment, resolves && (await resolveThread(repository, thread.id))));
  }
}

interface ListedRow {
  keys: string[];
  review: PostedReview;
  index: number;
  text: string;
}

function listedRows(reviews: readonly PostedReview[]): ListedRow[] {
  return reviews.flatMap((review) =>
    review.rows.flatMap((row, index) => {
      const marker = readMarker(row);
      return marker && !marker.fixed && marker.keys.length > 0
        ? [{ keys: marker.keys, text: marker.text, review, index }]
        : [];
    }),
  );
}

/** @param reviews Those whose opening may count a finding that is fixed. */
async function strikeOut(
  { octokit, name }: Repository,
  number: number,
  rows: readonly ListedRow[],
  reviews: readonly PostedReview[],
): Promise<void> {
  for (const { review, index, text, keys } of rows)
    review.rows[index] = `- Fixed: ~~${text.replace(/^- /, "")}~~ ${writeMarker({ keys, fixed: true })}`;
  const counting = reviews.filter((review) => countsFindings(review.rows[0] ?? ""));
  for (const review of counting) review.rows[0] = OPENING;
  for (const { id, rows: lines } of new Set([...rows.map(({ review }) => review), ...counting])) {
    await ignoringStatus(
      [404, 422],
      octokit.rest.pulls.updateReview({ ...name, pull_number: number, review_id: id, body: lines.join("\n") }),
    );
  }
}

async function reconcileOnce(
  repository: Repository,
  request: CommentRequest,
  isRepeat: boolean,
): Promise<CommentOutcome> {
  const { number, headSha, findings, author, links } = request;
  const [all, reviews] = await Promise.all([
    listOwnComments(repository, number, author),
    request.mayHaveReviews ? listOwnReviews(repository, number, author) : [],
  ]);
  // A finding that comes back gets a new comment: the old one says "Fixed", and is outdated or resolved.
  const posted = all.filter(({ fixed }) => !fixed);
  const rows = listedRows(reviews);
  const claimed = claim<PostedComment | ListedRow>([...posted, ...rows], findings);
  const taken = new Set([...claimed.values()].flat());
  const ofComments = new Map(posted.map((comment) => [comment, claimed.get(comment) ?? []]));
  const live = [...ofComments].filter(([, own]) => own.length > 0);
  const stale = posted.filter((comment) => ofComments.get(comment)?.length === 0 && !isHidden(comment, findings));
  const fixedRows = rows.filter((row) => claimed.get(row)?.length === 0);
  const unposted = request.mayPost ? findings.filter((finding) => finding.comment && !taken.has(finding)) : [];
  if (unposted.length === 0 && fixedRows.length === 0 && live.length === 0 && stale.length === 0) return { cut: 0 };

  const diff = await request.diff();
  if (!(await request.isStillHead())) return { cut: 0, isSuperseded: true };
  const { anchored, outside } = anchor(unposted, diff);
  // What a version change brings stays in one comment, also when a later push adds to it.
  const fresh = anchored.filter(({ findings: added }) => {
    const host =
      added[0]?.cause &&
      live.find(
        ([, own]) =>
          own[0]?.cause?.message === added[0]?.cause?.message && own[0]?.cause?.file === added[0]?.cause?.file,
      );
    host?.[1].push(...added);
    return !host;
  });
  const bodies = live.map(([comment, own]) => [comment, currentBody(comment, own, diff, request)] as const);
  const updates = new Map(bodies.filter(([comment, body]) => body !== comment.body));

  const room = Math.max(
    0,
    Math.min(
      MAX_COMMENTS_A_REVIEW - live.filter(([{ commit }]) => commit === headSha).length,
      MAX_COMMENTS_A_PULL_REQUEST - (posted.length - stale.length),
    ),
  );
  const listed = outside.slice(0, Math.max(0, MAX_LISTED_IN_BODIES - (rows.length - fixedRows.length)));
  const comments = fresh
    .slice(0, room)
    .map((comment) => ({ ...comment, body: bodyOf(comment.findings, comment, comment.proposal, links) }));
  const posts = comments.length > 0 || listed.length > 0;
  try {
    await updateComments(repository, request, stale, updates);
    await strikeOut(repository, number, fixedRows, stale.length + fixedRows.length > 0 ? reviews : []);
  } finally {
    // An old comment that cannot be tidied must not hold back the new ones.
    if (posts) await postReview(repository, { number, headSha, comments, listed, links });
  }
  const cut = fresh.slice(room).flatMap((comment) => comment.findings).length + outside.length - listed.length;
  return { cut, wasResent: posts && isRepeat };
}

/** Brings a pull request's comments to the wanted state. It reads before it writes, so it can be repeated at any time. */
export function reconcileComments(repository: Repository, request: CommentRequest): Promise<CommentOutcome> {
  return reconciling(repository, (attempt) => reconcileOnce(repository, request, attempt > 0));
}
