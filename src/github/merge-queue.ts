import type { CheckState } from "./check-state.js";
import type { Repository } from "./client.js";
import { ignoringStatus, REFUSED } from "./errors.js";

export type MergeGroup = NonNullable<CheckState["group"]>;

const QUEUE_BRANCH = /(?:^|\/)gh-readonly-queue\/(.+)\/pr-(\d+)-([\da-f]+)$/;

/** A merge queue names each of its branches after the target, the pull request, and the commit that it builds on. */
export function groupOf(ref: string): MergeGroup | undefined {
  const [, baseRef, pull, baseSha] = QUEUE_BRANCH.exec(ref) ?? [];
  return baseRef && baseSha ? { baseSha, baseRef, pull: Number(pull) } : undefined;
}

export async function listQueued({ octokit, name }: Repository): Promise<{ headSha: string; group: MergeGroup }[]> {
  const refs = await ignoringStatus(
    REFUSED,
    octokit.rest.git.listMatchingRefs({ ...name, ref: "heads/gh-readonly-queue/" }),
  );
  return (refs?.data ?? []).flatMap(({ ref, object }) => {
    const group = groupOf(ref);
    return group ? [{ headSha: object.sha, group }] : [];
  });
}
