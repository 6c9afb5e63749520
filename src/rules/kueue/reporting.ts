import { samePath } from "../../data/value.js";
import { known } from "../../model/kubernetes/unknown.js";
import { queueRef } from "../../model/schedulers/kueue-management.js";
import { type Kueue, QUEUE_NAME } from "../../model/schedulers/kueue.js";
import type { Context, Report } from "../rule.js";

/** The start of an example. */
export const QUEUED = `metadata:\n  labels:\n    ${QUEUE_NAME}: team-a\n`;

export function kueueName({ assumed, version }: Kueue): string {
  return assumed ? "Kueue" : `Kueue ${version.toString()}`;
}

/** "Kueue 0.15 rejects this RayJob", or what it rejects instead where it has no webhook for the kind. */
export function rejection({ resource: { kind }, kueue }: Context): string {
  if (kind === "RayCronJob") return `${kueueName(kueue)} rejects every RayJob that this RayCronJob creates`;
  return kind === "RayService" && kueue.version.before("0.17")
    ? `${kueueName(kueue)} rejects the RayCluster that this RayService creates`
    : `${kueueName(kueue)} rejects this ${kind}`;
}

/** Reports with the queue's name as a cause, so that the pull request which adds it gets the comment. */
export function reportQueued(context: Context, finding: Report): void {
  const { kueue, pathOf, report } = context;
  const queue = known(() => queueRef(context));
  const isImplicit = !queue && kueue.manageJobsWithoutQueueName;
  const isElsewhere = queue && !samePath(pathOf(queue), pathOf(finding.at));
  report({
    ...finding,
    message: isImplicit
      ? `${finding.message} Kueue manages this resource without a queue name because \`manageJobsWithoutQueueName\` is enabled.`
      : finding.message,
    also: [
      ...(isElsewhere ? [{ at: queue, message: "This makes Kueue manage the resource." }] : []),
      ...(finding.also ?? []),
    ],
  });
}
