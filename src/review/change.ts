import { SETTINGS_PATH } from "../config/settings.js";
import { MAX_RESOURCES_IN_A_REVIEW } from "../data/limits.js";
import { type CheckResult, emptyResult } from "../data/result.js";
import { counted } from "../data/words.js";
import type { Reach } from "../engine/compare/reach.js";
import type { ChangedFile } from "../github/diff.js";
import { Downloads } from "../github/downloads.js";
import { ignoringStatus, REFUSED } from "../github/errors.js";
import { type CommitRange, compare, type Comparison } from "../github/pulls.js";
import { CommitSnapshot } from "../github/snapshot.js";
import { decode, type Snapshot } from "../repo/snapshot.js";
import { isReadBySource } from "../sources/index.js";
import { mayChangeNames, python } from "../sources/python/index.js";
import type { ReviewContext } from "./context.js";
import { type CheckEnforcement, enforcementKey, enforcementOf, readOwnerSettings } from "./enforcement.js";

export interface Reviewed {
  result: CheckResult;
  /** The first 300 or so. */
  files: ChangedFile[];
  /** These are undefined where no changed path could affect Ray, so that nothing was read. */
  enforcement?: CheckEnforcement;
  head?: Snapshot;
  /** The base branch's, which it was judged against. */
  tip?: string;
  reach?: Reach;
  /** Some files could not be searched for Ray. A later review gets further. */
  isPartial?: boolean;
}

/** A file of any name may be missed once it is gone, such as a generator's source. */
function mayAffectRay({ files, isComplete }: Comparison): boolean {
  const isRead = ({ filename, status, patch }: ChangedFile): boolean =>
    python.reads(filename) ? status !== "added" && mayChangeNames(patch) : isReadBySource(filename);
  return !isComplete || files.some((file) => isRead(file) || /^(?:removed|renamed)$/.test(file.status));
}

/** Checks a commit against its merge base, under the policy at the base branch's tip. */
export async function reviewChange(context: ReviewContext, change: CommitRange, base?: string): Promise<Reviewed> {
  const { repository, cache } = context;
  const comparison = await compare(repository, change);
  const { tip, mergeBase, files } = comparison;
  if (!mayAffectRay(comparison)) return { result: emptyResult(), files };

  const downloads = new Downloads(repository);
  const open = (commit: string): Promise<CommitSnapshot> => CommitSnapshot.open(downloads, cache, commit);
  const before = base ?? mergeBase;
  const [head, earlier, current, owner] = await Promise.all([
    open(change.headSha),
    open(before),
    tip === before ? undefined : open(tip),
    readOwnerSettings(repository),
  ]);
  await CommitSnapshot.indexAll(earlier, head, current);
  const atTip = current ?? earlier;
  const [settings] = atTip.files.has(SETTINGS_PATH) ? await atTip.read([SETTINGS_PATH]) : [];
  const enforcement = await enforcementOf(settings ? decode(settings) : undefined, owner);
  context.knownEnforcements.set(enforcementKey(context, change.baseRef), enforcement);

  const renames = new Map(
    files.flatMap(({ status, filename, previous_filename: from }) =>
      status === "renamed" && from ? [[filename, from] as const] : [],
    ),
  );
  const { reach, ...result } = await context.engine({
    head,
    base: earlier,
    tip: current,
    // A merge queue's commit is the merge.
    isMerged: base !== undefined,
    reach: "also",
    requiresTools: context.requiresTools,
    owner,
    renames,
    affectedOnly: true,
    maxResources: MAX_RESOURCES_IN_A_REVIEW,
  });
  const [unread] = downloads.skipped.values();
  if (unread !== undefined) {
    const reason = `GitHub's archive did not contain ${counted(downloads.skipped.size, "unchanged file")} like this one, which is too many to fetch one by one, so they were not searched for Ray`;
    result.notChecked.push({ file: unread, line: 1, reason });
  }
  return { result, files, enforcement, head, tip, reach, isPartial: unread !== undefined };
}

/** What a base branch's move from one commit to another reaches. Undefined where GitHub no longer has the first. */
export async function reachOfMove(context: ReviewContext, from: string, to: string): Promise<Reach | undefined> {
  const { repository, cache } = context;
  const comparison = await ignoringStatus(REFUSED, compare(repository, { baseRef: from, baseSha: from, headSha: to }));
  if (comparison?.mergeBase !== from) return undefined;
  if (!mayAffectRay(comparison)) return { reads: [], changes: [] };
  const downloads = new Downloads(repository);
  const [base, head] = await Promise.all([
    CommitSnapshot.open(downloads, cache, from),
    CommitSnapshot.open(downloads, cache, to),
  ]);
  await CommitSnapshot.indexAll(base, head);
  const owner = await readOwnerSettings(repository);
  return (await context.engine({ head, base, owner, affectedOnly: true, reach: "only" })).reach;
}
