// The override label covers the errors that were there when it was set. Each check remembers the commit that had them.
import type { Finding } from "../data/result.js";
import { jobStarts, listRuns, type Run } from "../github/check-run.js";
import { RateLimited } from "../github/errors.js";
import { claim, markerKey } from "../github/markers.js";
import { type Labelling, labelling, listCommits, type Pull } from "../github/pulls.js";
import { reviewChange } from "./change.js";
import { overridden, partlyOverridden } from "./check-output.js";
import type { ReviewContext } from "./context.js";
import { findEnforcement } from "./enforcement.js";
import type { PullOutcome } from "./pull.js";

/** What the event that started a review says. */
export interface LabelHints {
  /** Who set or removed a label, and the head at that time where that is not this one. */
  labelled?: { label: string; by: string; headSha?: string };
  /** The head that a push replaced. */
  previousSha?: string;
}

const NO_COMMIT = "none";
const MAX_EARLIER_HEADS = 10;
const MAX_HEADS_WITH_JOBS = 30;

export const sameLabel = (a: string, b: string | undefined): boolean => a.toLowerCase() === b?.toLowerCase();

const isBefore = (a: string | undefined, b: string | undefined): boolean => Date.parse(a ?? "") < Date.parse(b ?? "");

/** The head at the time of the label, where the label's own event is not at hand. In doubt, an earlier one. */
async function labelledCommit(
  { repository, appId }: ReviewContext,
  { number, headSha }: Pull,
  labelledAt: string | undefined,
  previousSha: string | undefined,
): Promise<string> {
  const answerOf = async (sha: string): Promise<string | undefined> => {
    const runs = (await listRuns(repository, sha, appId)) ?? [];
    // A review that could not read the settings didn't know the label, so it says nothing of it.
    const isRead = ({ isFinished, state }: Run): boolean =>
      isFinished && state?.label !== undefined && state.pulls.includes(number);
    const own = runs.filter(isRead);
    // A commit whose review began before the label, or ended without it, had its errors when the label came.
    if (runs.some(({ startedAt }) => isBefore(startedAt, labelledAt))) return sha;
    return own[0] && (own[0].state?.overrides?.[number] ?? sha);
  };
  const known = (await answerOf(headSha)) ?? (previousSha && (await answerOf(previousSha)));
  if (known) return known;
  const commits = (await listCommits(repository, number))?.toReversed();
  for (const { sha } of commits?.slice(1, MAX_EARLIER_HEADS + 1) ?? []) {
    const answer = await answerOf(sha);
    if (answer) return answer;
  }
  if (!commits) return previousSha ? NO_COMMIT : headSha;
  // No check tells, so the commits' own dates must. A head that was only just pushed came after the label.
  return commits.slice(previousSha ? 1 : 0).find(({ at }) => !isBefore(labelledAt, at))?.sha ?? NO_COMMIT;
}

/** The same where only the jobs' times tell. A push's hint is left out, since later events must agree. */
async function labelledByJobs(
  { repository }: ReviewContext,
  { number }: Pull,
  { at, isRewritten }: Labelling,
): Promise<string> {
  const commits = (await listCommits(repository, number))?.toReversed() ?? [];
  let firstChecked: string | undefined;
  for (const commit of commits.slice(0, MAX_HEADS_WITH_JOBS)) {
    const starts = await jobStarts(repository, commit.sha);
    if (starts.some((start) => isBefore(start, at))) return commit.sha;
    if (starts.length > 0 && !isBefore(at, commit.at)) firstChecked = commit.sha;
  }
  // The label came before any job began, as when a pull request is opened with it, or its commit is gone.
  const byDate = firstChecked ?? commits.find((commit) => !isBefore(at, commit.at))?.sha;
  return isRewritten ? NO_COMMIT : (byDate ?? NO_COMMIT);
}

const blockingOf = (findings: readonly Finding[] = []): Finding[] => findings.filter(({ blocking }) => blocking);

/** The blocking findings of an outcome that a commit didn't have. Undefined where the label covers it all. */
async function uncovered(
  context: ReviewContext,
  outcome: PullOutcome,
  pull: Pull,
  commit: string,
): Promise<Finding[] | undefined> {
  const now = blockingOf(outcome.reviewed?.result.findings);
  if (commit === NO_COMMIT) return now;
  const earlier = await reviewChange(context, { ...pull, headSha: commit, changedFiles: undefined }).catch(
    (error: unknown) => {
      if (error instanceof RateLimited) throw error;
    },
  );
  // An internal error is covered if that commit meets one too.
  if (!outcome.reviewed || !earlier) return outcome.reviewed || earlier ? now : undefined;
  const holder = { keys: blockingOf(earlier.result.findings).map(markerKey) };
  const covered = new Set(claim([holder], now).get(holder));
  const left = now.filter((finding) => !covered.has(finding));
  return left.length > 0 ? left : undefined;
}

/** @param reviewedSha The commit that the outcome is about, where that is not the pull request's head. */
export async function withOverride(
  context: ReviewContext,
  outcome: PullOutcome,
  pull: Pull,
  { labelled, previousSha }: LabelHints = {},
  reviewedSha = pull.headSha,
): Promise<PullOutcome> {
  const enforcement =
    outcome.enforcement ??
    (pull.labels.length > 0 && !outcome.error ? await findEnforcement(context, pull.baseRef) : undefined);
  const label = pull.labels.find((name) => sameLabel(name, enforcement?.overrideLabel));
  if (label === undefined) return { ...outcome, enforcement };
  const event = sameLabel(label, labelled?.label) ? labelled : undefined;
  const asked = labelling(context.repository, pull.number, label);
  // Without the event, only the label's time tells which errors it covers.
  const set = await (event ? asked.catch((): Labelling => ({})) : asked);
  const by = set.by ?? event?.by;
  const commit = event
    ? (event.headSha ?? pull.headSha)
    : await (context.isJob ? labelledByJobs(context, pull, set) : labelledCommit(context, pull, set.at, previousSha));
  const isCovered = commit === reviewedSha || outcome.output.conclusion !== "failure";
  const left = isCovered ? undefined : await uncovered(context, outcome, pull, commit);
  const output = left ? partlyOverridden(outcome.output, label, left.length) : overridden(outcome.output, label, by);
  return { ...outcome, enforcement, output, labelledCommit: commit };
}
