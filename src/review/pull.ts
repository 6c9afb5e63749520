import { counted } from "../data/words.js";
import type { CheckOutput } from "../github/check-run.js";
import { type CommentOutcome, reconcileComments } from "../github/comments.js";
import { RateLimited } from "../github/errors.js";
import { getDiff, getPull, type Pull } from "../github/pulls.js";
import { reconcileSummary, type SummaryRequest } from "../github/summary-comment.js";
import type { Links } from "../report/markdown.js";
import { impactsSection } from "../report/summary.js";
import { reviewChange, type Reviewed } from "./change.js";
import { outputOfError, outputOfResult } from "./check-output.js";
import type { ReviewContext } from "./context.js";
import { type CheckEnforcement, enforcementKey, findEnforcement } from "./enforcement.js";
import { type LabelHints, withOverride } from "./override.js";

export interface PullOutcome {
  output: CheckOutput;
  reviewed?: Reviewed;
  enforcement?: CheckEnforcement;
  /** Why the review could not be made. */
  error?: unknown;
  /** Why its comments could not be brought up to date. */
  commentsError?: unknown;
  /** The pull request got a newer head meanwhile. */
  isSuperseded?: boolean;
  /** Its review was sent again after a failure, so the first may yet appear beside it. */
  wasResent?: boolean;
  /** The commit whose errors its override label covers. */
  labelledCommit?: string;
}

export interface PullOptions extends LabelHints {
  /** False for a pull request from before the installation, whose author didn't ask for comments. */
  mayComment?: boolean;
}

const MAX_SUMMARY_COMMENT_BYTES = 50_000;

function linksOf(context: ReviewContext, { repositoryUrl, headSha }: Pick<Pull, "repositoryUrl" | "headSha">): Links {
  return { files: repositoryUrl && `${repositoryUrl}/blob/${headSha}`, rule: context.ruleUrl };
}

/** The result on a review that failed. */
export async function failedReview(
  context: ReviewContext,
  error: unknown,
  baseRef: string | undefined,
): Promise<PullOutcome> {
  if (error instanceof RateLimited) throw error;
  context.log.error({ err: error }, "A review failed");
  const enforcement = baseRef === undefined ? undefined : await findEnforcement(context, baseRef);
  return { output: outputOfError(error, enforcement), enforcement, error };
}

async function summarise(
  context: ReviewContext,
  pull: Pull,
  { result, enforcement }: Reviewed,
  request: SummaryRequest,
): Promise<void> {
  // For a change that reaches no Ray file the settings are not read, but an earlier push may have left a comment.
  const isOn = (enforcement ?? context.knownEnforcements.get(enforcementKey(context, pull.baseRef)))?.summaryComment;
  if (!isOn && !pull.comments) return;
  const { impacts, notChecked } = result;
  const parts = [
    impacts.length > 0
      ? impactsSection(impacts, { rule: context.ruleUrl }, MAX_SUMMARY_COMMENT_BYTES)
      : "Merging this pull request changes no Ray resource that was checked.",
    ...(notChecked.length > 0
      ? [`This leaves out ${counted(notChecked.length, "place")} that the check lists as not checked.`]
      : []),
  ];
  await reconcileSummary(context.repository, {
    ...request,
    text: isOn === false ? undefined : parts.join("\n\n"),
    mayPost: request.mayPost && impacts.length > 0,
  });
}

async function comment(context: ReviewContext, pull: Pull, reviewed: Reviewed, mayPost: boolean): Promise<PullOutcome> {
  const { repository } = context;
  const { number, headSha } = pull;
  const links = linksOf(context, pull);
  const outcomeWith = (notes: string[]): PullOutcome => ({
    output: outputOfResult(reviewed, links, notes),
    reviewed,
    enforcement: reviewed.enforcement,
  });
  const isStillHead = async (): Promise<boolean> => {
    const now = await getPull(repository, number);
    return now.isOpen && now.headSha === headSha && now.baseRef === pull.baseRef;
  };
  const common = { number, mayPost, author: context.author, isStillHead };
  const update = async (): Promise<CommentOutcome> => {
    const outcome = await reconcileComments(repository, {
      ...common,
      headSha,
      findings: reviewed.result.findings.filter(({ introduced }) => introduced),
      mayHaveReviews: reviewed.head !== undefined,
      links,
      diff: () => getDiff(repository, number, reviewed.files),
    });
    await summarise(context, pull, reviewed, common);
    return outcome;
  };
  try {
    const key = `pull ${repository.name.owner}/${repository.name.repo} ${number}`;
    const { cut, isSuperseded, wasResent } = await context.lock(key, update);
    const note = `${counted(cut, "finding")} got no comment, because the limit is 30 for a review and 50 for a pull request.`;
    return { ...outcomeWith(cut > 0 ? [note] : []), isSuperseded, wasResent };
  } catch (commentsError) {
    context.log.warn({ err: commentsError, pull: number }, "Comments could not be brought up to date");
    return {
      ...outcomeWith([
        "The review comments could not be brought up to date. The check's result and annotations are not affected.",
      ]),
      commentsError,
    };
  }
}

/** Reviews one pull request and brings its comments up to date. A review that fails is an outcome too. */
export async function reviewPull(context: ReviewContext, pull: Pull, options: PullOptions): Promise<PullOutcome> {
  const outcome = await reviewChange(context, pull).then(
    (reviewed) => comment(context, pull, reviewed, options.mayComment ?? true),
    (error: unknown) => failedReview(context, error, pull.baseRef),
  );
  return withOverride(context, outcome, pull, options);
}
