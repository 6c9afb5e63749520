import { counted } from "../data/words.js";
import type { CheckOutput } from "../github/check-run.js";
import { reconcileComments } from "../github/comments.js";
import { RateLimited } from "../github/errors.js";
import { getDiff, getPull, type Pull, whoLabelled } from "../github/pulls.js";
import type { Links } from "../report/markdown.js";
import { enforcementKey, reviewChange, type Reviewed } from "./change.js";
import { outputOfError, outputOfResult, overridden } from "./check-output.js";
import type { ReviewContext } from "./context.js";
import { type CheckEnforcement, readEnforcement } from "./enforcement.js";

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
}

export interface PullOptions {
  /** False for a pull request from before the installation, whose author didn't ask for comments. */
  mayComment?: boolean;
  /** Who set a label, where the event says. */
  labelled?: { label: string; by: string };
}

export const sameLabel = (a: string, b: string | undefined): boolean => a.toLowerCase() === b?.toLowerCase();

function linksOf(context: ReviewContext, { repositoryUrl, headSha }: Pick<Pull, "repositoryUrl" | "headSha">): Links {
  return { files: repositoryUrl && `${repositoryUrl}/blob/${headSha}`, rule: context.ruleUrl };
}

/** The policy as far as it can still be read. */
function findEnforcement(context: ReviewContext, baseRef: string): Promise<CheckEnforcement | undefined> {
  return readEnforcement(context.repository, baseRef).catch((error: unknown) => {
    if (error instanceof RateLimited) throw error;
    return context.knownEnforcements.get(enforcementKey(context, baseRef));
  });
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

export async function withOverride(
  context: ReviewContext,
  outcome: PullOutcome,
  pull: Pull,
  { labelled }: PullOptions = {},
): Promise<PullOutcome> {
  const enforcement =
    outcome.enforcement ??
    (pull.labels.length > 0 && !outcome.error ? await findEnforcement(context, pull.baseRef) : undefined);
  const label = pull.labels.find((name) => sameLabel(name, enforcement?.overrideLabel));
  if (label === undefined) return { ...outcome, enforcement };
  const by =
    (await whoLabelled(context.repository, pull.number, label).catch(() => undefined)) ??
    (sameLabel(label, labelled?.label) ? labelled?.by : undefined);
  return { ...outcome, enforcement, output: overridden(outcome.output, label, by) };
}

async function comment(context: ReviewContext, pull: Pull, reviewed: Reviewed, mayPost: boolean): Promise<PullOutcome> {
  const { repository } = context;
  const { number, headSha } = pull;
  const links = linksOf(context, pull);
  const outcomeWith = (notes: string[]): PullOutcome => ({
    output: outputOfResult(reviewed.result, links, notes),
    reviewed,
    enforcement: reviewed.enforcement,
  });
  try {
    const { cut, isSuperseded, wasResent } = await context.lock(
      `pull ${repository.name.owner}/${repository.name.repo} ${number}`,
      () =>
        reconcileComments(repository, {
          number,
          headSha,
          findings: reviewed.result.findings.filter(({ introduced }) => introduced),
          mayPost,
          mayHaveReviews: reviewed.head !== undefined,
          author: context.author,
          links,
          diff: () => getDiff(repository, number, reviewed.files),
          isStillHead: async () => {
            const now = await getPull(repository, number);
            return now.isOpen && now.headSha === headSha && now.baseRef === pull.baseRef;
          },
        }),
    );
    const note = `${counted(cut, "finding")} got no comment, because the limit is 30 for a review and 50 for a pull request. All are annotated.`;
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

/** Reviews one pull request and brings its comments up to date. Only a rate limit makes it throw. */
export async function reviewPull(context: ReviewContext, pull: Pull, options: PullOptions): Promise<PullOutcome> {
  try {
    return await withOverride(
      context,
      await comment(context, pull, await reviewChange(context, pull), options.mayComment ?? true),
      pull,
      options,
    );
  } catch (error) {
    return withOverride(context, await failedReview(context, error, pull.baseRef), pull, options);
  }
}
