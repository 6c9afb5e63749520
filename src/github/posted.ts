import type { Repository } from "./client.js";
import { ignoringStatus } from "./errors.js";
import { type Marker, readMarker } from "./markers.js";

/** Who we are to GitHub. A marker in anyone else's comment means nothing. */
export interface Author {
  /** Undefined for an App that GitHub won't name. Any bot then counts. */
  login(): Promise<string | undefined>;
  mayResolveThreads(): Promise<boolean>;
}

export interface PostedComment extends Marker {
  id: number;
  nodeId: string;
  body: string;
  /** The body without its marker. */
  text: string;
  file: string;
  /** Undefined once GitHub counts the comment as outdated. */
  range?: { line: number; endLine: number };
  /** The commit that `range` counts lines in. GitHub moves it to a new head some time after the push. */
  rangeCommit?: string;
  /** The commit that it was posted on. */
  commit: string;
  hasReplies: boolean;
}

/** A review of ours whose body lists findings, one to a line, or counts them as those of 0.1 did. */
export interface PostedReview {
  id: number;
  rows: string[];
}

export const countsFindings = (body: string): boolean => body.startsWith("ray-review found ");

/** The author of a deleted account is null, whatever the types say. */
export async function ownAmong<Item extends { user: { login: string; type?: string } | null }>(
  items: readonly Item[],
  author: Author,
): Promise<Item[]> {
  const login = items.length > 0 ? await author.login() : undefined;
  return items.filter(({ user }) => (login === undefined ? user?.type === "Bot" : user?.login === login));
}

export async function listOwnComments(
  { octokit, name }: Repository,
  number: number,
  author: Author,
): Promise<PostedComment[]> {
  const all = await octokit.paginate(octokit.rest.pulls.listReviewComments, {
    ...name,
    pull_number: number,
    per_page: 100,
  });
  const marked = all.flatMap((comment) => {
    const marker = comment.in_reply_to_id ? undefined : readMarker(comment.body);
    return marker ? [{ comment, marker, user: comment.user }] : [];
  });
  const answered = new Set(all.map((comment) => comment.in_reply_to_id));
  return (await ownAmong(marked, author))
    .map(({ comment, marker }) => ({
      ...marker,
      id: comment.id,
      nodeId: comment.node_id,
      body: comment.body,
      file: comment.path,
      range: comment.line ? { line: comment.start_line ?? comment.line, endLine: comment.line } : undefined,
      rangeCommit: comment.commit_id,
      commit: comment.original_commit_id,
      hasReplies: answered.has(comment.id),
    }))
    .sort((a, b) => a.id - b.id);
}

/** Also deletes a pending review of ours, since one left behind makes GitHub reject every later one. */
export async function listOwnReviews(
  { octokit, name }: Repository,
  number: number,
  author: Author,
): Promise<PostedReview[]> {
  const all = await octokit.paginate(octokit.rest.pulls.listReviews, { ...name, pull_number: number, per_page: 100 });
  const isRelevant = ({ state, body }: { state: string; body: string | null }): boolean =>
    state === "PENDING" || countsFindings(body ?? "") || (body ?? "").includes("<!-- ray-review:");
  const own = await ownAmong(all.filter(isRelevant), author);
  // A person who runs the command with their own token may be drafting a review of their own.
  for (const { id } of own.filter(({ state, user }) => state === "PENDING" && user?.type !== "User")) {
    await ignoringStatus(
      [404],
      octokit.rest.pulls.deletePendingReview({ ...name, pull_number: number, review_id: id }),
    );
  }
  return own.filter(({ state }) => state !== "PENDING").map(({ id, body }) => ({ id, rows: body.split(/\r?\n/) }));
}
