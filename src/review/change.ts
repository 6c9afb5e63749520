import { SETTINGS_PATH } from "../config/settings.js";
import { MAX_RESOURCES_IN_A_REVIEW } from "../data/limits.js";
import type { CheckResult } from "../data/result.js";
import type { ChangedFile } from "../github/diff.js";
import { type CommitRange, compare } from "../github/pulls.js";
import { CommitSnapshot } from "../github/snapshot.js";
import { decode, type Snapshot } from "../repo/snapshot.js";
import { isReadBySource } from "../sources/index.js";
import type { ReviewContext } from "./context.js";
import { type CheckEnforcement, enforcementOf, readOwnerSettings } from "./enforcement.js";

export interface Reviewed {
  result: CheckResult;
  /** The first 300 or so. */
  files: ChangedFile[];
  /** These are undefined where no changed path could affect Ray, so that nothing was read. */
  enforcement?: CheckEnforcement;
  head?: Snapshot;
}

const NOTHING: CheckResult = {
  failed: false,
  findings: [],
  checked: [],
  notChecked: [],
  versions: [],
  impacts: [],
  addedIgnores: [],
};

const mayAffectRay = (path: string | undefined): boolean => path !== undefined && isReadBySource(path);

export const enforcementKey = ({ repository: { name } }: ReviewContext, baseRef: string): string =>
  `${name.owner}/${name.repo} ${baseRef}`;

/** Checks a commit against its merge base, under the policy at the base branch's tip. */
export async function reviewChange(context: ReviewContext, change: CommitRange, base?: string): Promise<Reviewed> {
  const { repository, cache } = context;
  const { tip, mergeBase, files, isComplete } = await compare(repository, change);
  if (isComplete && !files.some((file) => mayAffectRay(file.filename) || mayAffectRay(file.previous_filename)))
    return { result: NOTHING, files };

  const open = (commit: string): Promise<CommitSnapshot> => CommitSnapshot.open(repository, cache, commit);
  const before = base ?? mergeBase;
  const [head, earlier, current, owner] = await Promise.all([
    open(change.headSha),
    open(before),
    tip === before ? undefined : open(tip),
    readOwnerSettings(repository),
  ]);
  // The base comes first: the others then differ from what is cached by only a few files.
  await earlier.index();
  await Promise.all([head.index(), current?.index()]);
  const atTip = current ?? earlier;
  const [settings] = atTip.files.has(SETTINGS_PATH) ? await atTip.read([SETTINGS_PATH]) : [];
  const enforcement = await enforcementOf(settings ? decode(settings) : undefined, owner);
  context.knownEnforcements.set(enforcementKey(context, change.baseRef), enforcement);

  const renames = new Map(
    files.flatMap(({ status, filename, previous_filename: from }) =>
      status === "renamed" && from ? [[filename, from] as const] : [],
    ),
  );
  const result = await context.engine({
    head,
    base: earlier,
    tip: current,
    owner,
    renames,
    affectedOnly: true,
    maxResources: MAX_RESOURCES_IN_A_REVIEW,
  });
  return { result, files, enforcement, head };
}
