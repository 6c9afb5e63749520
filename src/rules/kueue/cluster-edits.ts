import { at, atPath } from "../../data/ref.js";
import { liveEditOf } from "../../model/kuberay/edits.js";
import { known } from "../../model/kubernetes/unknown.js";
import { isElastic, isManaged, prebuiltWorkloadOf } from "../../model/schedulers/kueue-management.js";
import { requeuingChange } from "../../model/schedulers/kueue-pod-sets.js";
import { ELASTIC_JOB } from "../../model/schedulers/kueue.js";
import { type RuleTable, set, unsafeFix } from "../rule.js";
import { indented, workerWith } from "../shared/cluster-examples.js";
import { kueueName, QUEUED, reportQueued } from "./reporting.js";

const GATED = `\n          schedulingGates:\n            - name: ${ELASTIC_JOB}`;

const elasticWith = (replicas: number, gates: string): string =>
  `${QUEUED}  annotations:\n    ${ELASTIC_JOB}: "true"\nspec:\n${indented(workerWith(`replicas: ${replicas}\nrayStartParams: {}`), 2)}${gates}`;

export const kueueClusterEdits: RuleTable = {
  title: "Editing the cluster of a queued resource",
  rules: [
    {
      id: "kueue/elastic-gate-lost",
      severity: "warning",
      summary: "An edit of an elastic RayCluster removes Kueue's scheduling gate",
      explanation:
        "Kueue adds the scheduling gate `kueue.x-k8s.io/elastic-job` to the pod templates of an elastic RayCluster when the cluster is created. Kueue 0.14 and later reject any update in which the gate is missing. Applying any change with kubectl, Argo CD or Flux replaces the whole list of worker groups, including their gates. Add the gate to each worker template, and to the head's template if it lists other gates.",
      references: ["kueue:pkg/controller/jobs/raycluster/raycluster_webhook.go"],
      example: {
        in: "RayCluster",
        before: elasticWith(2, GATED),
        bad: elasticWith(3, ""),
        good: elasticWith(3, GATED),
      },
      edit(before, context) {
        const { resource, kueue } = context;
        if (resource.kind !== "RayCluster" || kueue.version.before("0.14")) return;
        if (!isManaged(context) || !isElastic(before) || !isElastic(context)) return;
        const { headGroupSpec, workerGroupSpecs = [] } = resource.spec;
        const [change] = liveEditOf(context)?.changes ?? [];
        // The head's template is merged with the live one, so the gate is lost only if it has its own list.
        const head = headGroupSpec.template.spec?.schedulingGates ? [headGroupSpec] : [];
        const ungated = [...head, ...workerGroupSpecs]
          .flatMap(({ template }) => template.spec ?? [])
          .filter(({ schedulingGates = [] }) => !schedulingGates.some(({ name }) => name === ELASTIC_JOB));
        if (!change || ungated.length === 0) return;
        const gate = { name: ELASTIC_JOB };
        reportQueued(context, {
          at: atPath(change.path),
          message: `Applying this change removes the scheduling gate that Kueue added to the pod templates. If the RayCluster already exists, ${kueueName(kueue)} rejects the update. Set \`schedulingGates: [{name: ${ELASTIC_JOB}}]\` in each worker's pod spec${head.length > 0 ? ", and add the gate to the head's list" : ""}.`,
          fix: unsafeFix(
            "Add Kueue's scheduling gate",
            ...ungated.map((pod) =>
              pod.schedulingGates
                ? set(at(pod, "schedulingGates", pod.schedulingGates.length), gate)
                : set(at(pod, "schedulingGates"), [gate]),
            ),
          ),
        });
      },
    },
    {
      id: "kueue/edit-requeues",
      severity: "notice",
      summary: "An edit sends a running resource back to its queue",
      explanation:
        "Kueue admits a Workload with specific containers and pod counts. When these change, or when a worker group or a job's submitter pod is added or removed, Kueue suspends the resource and queues it again. This deletes all its pods. Merge the change when the work can be interrupted. An elastic job is only requeued when a group is added, removed or renamed.",
      references: ["kueue:pkg/controller/jobframework/reconciler.go"],
      example: {
        in: "RayCluster",
        before: QUEUED,
        bad: `${QUEUED}spec:\n  workerGroupSpecs: []`,
        good: QUEUED,
      },
      edit(_before, context) {
        const { resource } = context;
        const ref = requeuingChange(context);
        if (!ref) return;
        const outcome = known(() => prebuiltWorkloadOf(context).name)
          ? "Kueue never admits it again with this prebuilt Workload. Use a new Workload that matches."
          : "Kueue then queues it again. Merge this when its work can be interrupted.";
        const finished =
          resource.kind === "RayJob" ? " A job that has finished doesn't run again, unless it gets a new name." : "";
        reportQueued(context, {
          at: ref,
          message: `After this change the ${resource.kind} no longer matches the Workload that Kueue admitted. If it is running, Kueue suspends it, which deletes all its pods. ${outcome}${finished}`,
        });
      },
    },
  ],
};
