import { uniqueBy } from "../data/collections.js";
import { type CheckOutput, CheckRun, type Run } from "../github/check-run.js";
import type { CheckState } from "../github/check-state.js";
import { ignoringStatus, RateLimited } from "../github/errors.js";
import { getPull, listOpenPulls, type Pull, pullsOfCommit } from "../github/pulls.js";
import { reviewChange } from "./change.js";
import { outputOfResult, worstOf } from "./check-output.js";
import type { ReviewContext } from "./context.js";
import { inputsHash, labelHash } from "./inputs.js";
import { type LabelHints, withOverride } from "./override.js";
import { failedReview, type PullOutcome, reviewPull } from "./pull.js";
import { watchOf } from "./watch.js";

/** A hint that a commit's check may be out of date. All else is read from GitHub. */
export interface CommitRequest extends LabelHints {
  headSha: string;
  /** Pull requests whose head it may be. */
  pulls: number[];
  /** For the policy, where not even the pull request can be read. */
  baseRef?: string;
  group?: CheckState["group"];
  /** A person asked, so a new run is made even for the same result. */
  isRerun?: boolean;
  /** It is another try after a failure, and counts towards the limit of those. */
  isRetry?: boolean;
  /** Pull requests opened before this time get no new comments. */
  commentsFrom?: string;
}

export interface CommitOutcome {
  output?: CheckOutput;
  outcomes: PullOutcome[];
  /** The open pull requests whose head it is. */
  members: Pull[];
  /** Open pull requests of the request that have another head by now. */
  moved: Pull[];
  /** Every pull request that was read for it. */
  found: Pull[];
}

/** A review that takes less than this saves a write by never showing as running. */
const SHOW_AS_RUNNING_AFTER_MS = 1000;
export const MAX_RETRIES = 3;
const MAX_PULLS_OF_A_COMMIT = 20;

const ABANDONED: CheckOutput = {
  conclusion: "failure",
  title: "Not checked",
  summary: "This commit is no longer the head of an open pull request.",
  annotated: [],
};

async function findPulls(
  { repository }: ReviewContext,
  check: CheckRun,
  { headSha, pulls, isRerun }: CommitRequest,
): Promise<Pull[]> {
  const read = async (numbers: number[]): Promise<Pull[]> =>
    (await Promise.all(numbers.map((number) => ignoringStatus([404], getPull(repository, number))))).filter(
      (pull) => pull !== undefined,
    );
  const [named, associated, latest] = await Promise.all([
    read(pulls),
    pullsOfCommit(repository, headSha),
    check.latest(),
  ]);
  const others = [
    ...(latest?.state?.pulls ?? []),
    ...associated.filter((pull) => pull.isOpen && pull.headSha === headSha).map(({ number }) => number),
  ];
  const found = [...named, ...(await read([...new Set(others)].filter((number) => !pulls.includes(number))))];
  // Only an earlier run names the pull requests from forks.
  if (check.isBlind || (isRerun && !found.some((pull) => pull.isOpen && pull.headSha === headSha)))
    found.push(...(await listOpenPulls(repository)).filter((pull) => pull.headSha === headSha));
  return uniqueBy(found, ({ number }) => number);
}

export async function reviewGroup(
  context: ReviewContext,
  headSha: string,
  { baseRef, baseSha, pull: number }: NonNullable<CheckState["group"]>,
): Promise<PullOutcome> {
  const outcome = await reviewChange(context, { baseRef, baseSha, headSha }, baseSha).then(
    (reviewed): PullOutcome => ({
      output: outputOfResult(reviewed, { rule: context.ruleUrl }),
      reviewed,
      enforcement: reviewed.enforcement,
    }),
    (error: unknown) => failedReview(context, error, baseRef),
  );
  // The label that let the pull request into the queue must also let it through.
  const pull =
    number && outcome.output.conclusion === "failure"
      ? await ignoringStatus([404], getPull(context.repository, number))
      : undefined;
  return pull ? withOverride(context, outcome, pull, {}, headSha) : outcome;
}

async function whileRunning<Result>(
  context: ReviewContext,
  check: CheckRun,
  state: CheckState,
  work: () => Promise<Result>,
): Promise<Result> {
  let started: Promise<void> | undefined;
  const timer = setTimeout(() => {
    started = check
      .start(state)
      .catch((error: unknown) => context.log.warn({ err: error }, "The check could not be shown as running"));
  }, SHOW_AS_RUNNING_AFTER_MS);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    await started;
  }
}

function isSettled(latest: Run | undefined, members: readonly Pull[]): boolean {
  if (!latest?.isFinished || !latest.state || latest.state.failures > 0) return false;
  return members.length === 0 || latest.state.inputs === inputsHash(members, latest.state.label);
}

/** What later reviews and sweeps need to know of the members' outcomes. */
function remembered(outcomes: readonly (PullOutcome & { number: number })[]): Partial<CheckState> {
  const overrides = outcomes.flatMap(({ number, labelledCommit }) =>
    labelledCommit ? [[number, labelledCommit] as const] : [],
  );
  return {
    tips: [...new Set(outcomes.flatMap(({ reviewed }) => reviewed?.tip ?? []))],
    watch: watchOf(outcomes.flatMap(({ reviewed }) => reviewed?.reach ?? [])),
    overrides: Object.fromEntries(overrides),
  };
}

async function reviewMembers(
  context: ReviewContext,
  check: CheckRun,
  request: CommitRequest,
): Promise<CommitOutcome & { state: CheckState }> {
  const { headSha, commentsFrom = "", labelled, previousSha } = request;
  const isOnlyQueued = request.group && !(await check.latest())?.state?.pulls.length;
  const found = isOnlyQueued ? [] : await findPulls(context, check, request);
  const latest = await check.latest();
  const members = found.filter((pull) => pull.isOpen && pull.headSha === headSha).sort((a, b) => a.number - b.number);
  const moved = found.filter((pull) => pull.isOpen && pull.headSha !== headSha && request.pulls.includes(pull.number));
  const group = members.length > 0 ? undefined : (request.group ?? latest?.state?.group);
  const state: CheckState = {
    // One past the limit shows the next review that there are too many.
    pulls: members.slice(0, MAX_PULLS_OF_A_COMMIT + 1).map(({ number }) => number),
    group,
    failures: request.isRetry ? (latest?.state?.failures ?? 0) : 0,
  };
  if (!group && members.length === 0)
    return { output: latest?.isFinished === false ? ABANDONED : undefined, outcomes: [], members, moved, found, state };
  // A sweep that saw the last try running has queued one more.
  if (request.isRetry && latest?.isFinished && state.failures > MAX_RETRIES)
    return { outcomes: [], members, moved, found, state };
  if (request.isRerun) await check.forceNewRun();

  const reviewAll = async (): Promise<CommitOutcome & { state: CheckState }> => {
    if (group) {
      const outcome = await reviewGroup(context, headSha, group);
      return { output: outcome.output, outcomes: [outcome], members, moved, found, state };
    }
    const outcomes: (PullOutcome & { number: number })[] = [];
    for (const pull of members.slice(0, MAX_PULLS_OF_A_COMMIT)) {
      const mayComment = !(Date.parse(pull.createdAt) < Date.parse(commentsFrom));
      const hints = request.pulls.includes(pull.number) && { labelled, previousSha };
      outcomes.push({ number: pull.number, ...(await reviewPull(context, pull, { mayComment, ...hints })) });
    }
    const unread = members[MAX_PULLS_OF_A_COMMIT];
    if (unread) {
      const error = new Error(`More than ${MAX_PULLS_OF_A_COMMIT} open pull requests have this commit as their head`);
      outcomes.push({ number: unread.number, ...(await failedReview(context, error, unread.baseRef)) });
    }
    const overrideLabel = outcomes.find(({ enforcement }) => enforcement?.overrideLabel)?.enforcement?.overrideLabel;
    const label = overrideLabel && labelHash(overrideLabel);
    return {
      output: worstOf(outcomes),
      outcomes,
      members,
      moved,
      found,
      state: { ...state, label, inputs: inputsHash(members, label), ...remembered(outcomes) },
    };
  };
  // A repeated delivery must not turn a finished check back into a running one.
  return !request.isRerun && isSettled(latest, members) ? reviewAll() : whileRunning(context, check, state, reviewAll);
}

/** Reviews a commit for every open pull request that has it as its head, or for its merge queue, and finishes its check. */
export function reviewCommit(context: ReviewContext, request: CommitRequest): Promise<CommitOutcome> {
  const { repository, appId } = context;
  return context.lock(`commit ${repository.name.owner}/${repository.name.repo} ${request.headSha}`, async () => {
    const check = new CheckRun(repository, request.headSha, appId);
    const { state, ...outcome } = await reviewMembers(context, check, request).catch(async (error: unknown) => {
      const [failure, latest] = [
        await failedReview(context, error, request.group?.baseRef ?? request.baseRef),
        await check.latest(),
      ];
      // Without knowing what the commit is the head of, a finished result is better left standing until the next try.
      if (latest?.isFinished && !latest.state?.failures && !request.isRerun) throw error;
      const known: CheckState = {
        pulls: [...new Set([...request.pulls, ...(latest?.state?.pulls ?? [])])],
        group: request.group ?? latest?.state?.group,
        failures: request.isRetry ? (latest?.state?.failures ?? 0) : 0,
      };
      return { output: failure.output, outcomes: [failure], members: [], moved: [], found: [], state: known };
    });
    const problems = outcome.outcomes.flatMap(({ error, commentsError }) => error ?? commentsError ?? []);
    const needsAnotherLook =
      problems.length > 0 || outcome.outcomes.some(({ wasResent, reviewed }) => wasResent || reviewed?.isPartial);
    if (outcome.output)
      await check.finish(outcome.output, { ...state, failures: needsAnotherLook ? state.failures + 1 : 0 });
    const limit = problems.find((problem) => problem instanceof RateLimited);
    if (limit) throw limit;
    return outcome;
  });
}
