import { hasYuniKornKeys, type ScheduledPod, scheduledPod } from "../../model/schedulers/yunikorn.js";
import type { Hooks, ObjectContext } from "../rule.js";

/** Runs one check on a Ray resource's pods and on a standalone Pod. */
export function onScheduledPods(check: (pod: ScheduledPod, context: ObjectContext) => void): Hooks {
  return {
    pod(pod, context) {
      const scheduled = hasYuniKornKeys(context) && scheduledPod(pod, context);
      if (scheduled) check(scheduled, context);
    },
    barePod: ({ metadata }, context) =>
      check({ labels: [metadata.labels], annotations: metadata.annotations }, context),
  };
}
