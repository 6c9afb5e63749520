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

export function groupOfEvent(event: { head_ref: string; base_sha: string; base_ref: string }): MergeGroup {
  const baseRef = event.base_ref.replace(/^refs\/heads\//, "");
  return { baseSha: event.base_sha, baseRef, pull: groupOf(event.head_ref)?.pull };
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
