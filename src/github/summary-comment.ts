import { reconciling, type Repository } from "./client.js";
import { ignoringStatus } from "./errors.js";
import { type Author, ownAmong } from "./posted.js";

const MARKER = "<!-- ray-review:1 summary -->";

export interface SummaryRequest {
  number: number;
  /** Undefined to remove the comment. */
  text?: string;
  /** False to only edit a comment that is there. */
  mayPost: boolean;
  author: Author;
  isStillHead: () => Promise<boolean>;
}

/** Keeps a pull request's one comment on what merging will do up to date. It can be repeated at any time. */
export function reconcileSummary(
  repository: Repository,
  { number, text, mayPost, author, isStillHead }: SummaryRequest,
): Promise<void> {
  const { octokit, name } = repository;
  const { issues } = octokit.rest;
  return reconciling(repository, async () => {
    const all = await octokit.paginate(issues.listComments, { ...name, issue_number: number, per_page: 100 });
    const own = await ownAmong(
      all.filter(({ body }) => body?.trimEnd().endsWith(MARKER)),
      author,
    );
    const body = text && `${text}\n\n${MARKER}`;
    const kept = body ? own.shift() : undefined;
    const isCurrent = kept ? kept.body === body : !body || !mayPost;
    if ((isCurrent && own.length === 0) || !(await isStillHead())) return;
    for (const { id } of own) await ignoringStatus([404], issues.deleteComment({ ...name, comment_id: id }));
    if (!body || isCurrent) return;
    if (kept) await issues.updateComment({ ...name, comment_id: kept.id, body });
    else await issues.createComment({ ...name, issue_number: number, body });
  });
}
