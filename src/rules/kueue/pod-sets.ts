import { at, type Ref } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import { Version } from "../../model/formats/version.js";
import { desiredReplicas, podsPerReplica } from "../../model/kuberay/replicas.js";
import type { Cluster } from "../../model/kuberay/views.js";
import { DNS_LABEL, toDnsLabel } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { isClusterValidated, isElastic, isManaged } from "../../model/schedulers/kueue-management.js";
import { hasSubmitterPodSet } from "../../model/schedulers/kueue-pod-sets.js";
import { maxPodSets, podSetCount } from "../../model/schedulers/kueue.js";
import { type RuleFix, type RuleTable, set, unsafeFix } from "../rule.js";
import { kueueName, QUEUED, rejection, reportQueued } from "./reporting.js";

/** A list of worker groups, one a line, for an example. */
function groupsNamed(indent: string, ...names: string[]): string {
  const template =
    "{spec: {containers: [{name: ray, image: rayproject/ray:2.56.0, resources: {limits: {cpu: 2, memory: 8Gi}}}]}}";
  const lines = names.map(
    (name, index) =>
      `- {groupName: ${name}, replicas: 1, minReplicas: 1, maxReplicas: 1, rayStartParams: {}, template: ${index > 0 ? "*pod" : `${names.length > 1 ? "&pod " : ""}${template}`}}`,
  );
  return ["workerGroupSpecs:", ...lines.map((line) => `  ${line}`)].map((line) => indent + line).join("\n");
}

const POOLS = ["a", "b", "c", "d", "e", "f", "g", "h"].map((letter) => `pool-${letter}`);

function namesIn({ workers }: Cluster): Set<string | undefined> {
  return new Set(workers.map(({ spec }) => known(() => spec.groupName.toLowerCase())));
}

function renameGroup(ref: Ref, name: string, taken: ReadonlySet<string | undefined>): RuleFix | undefined {
  return taken.has(name) ? undefined : unsafeFix(`Rename the group to ${code(name)}`, set(ref, name));
}

export const kueuePodSets: RuleTable = {
  title: "Kueue and worker groups",
  references: ["kueue:pkg/controller/jobs/raycluster/common.go"],
  rules: [
    {
      id: "kueue/too-many-groups",
      severity: "error",
      summary: "A queued resource has more worker groups than a Workload allows",
      explanation:
        "Kueue's webhook rejects more than 7 worker groups up to 0.17, more than 9 in 0.18, and more than 17 from 0.19. If Kueue's version is not set, 8 to 17 groups are reported as a warning. Merge groups with similar pods, or split the cluster.",
      example: {
        settings: 'kueue:\n  version: "0.17"',
        in: "RayCluster",
        bad: `${QUEUED}spec:\n${groupsNamed("  ", ...POOLS)}`,
        good: `${QUEUED}spec:\n${groupsNamed("  ", ...POOLS.slice(0, 7))}`,
      },
      cluster({ spec }, context) {
        if (!isClusterValidated(context)) return;
        const { kueue } = context;
        const count = spec.workerGroupSpecs?.length ?? 0;
        const limit = maxPodSets(kueue.version) - 1;
        const lowestLimit = maxPodSets(Version.of("0.17")) - 1;
        if (count <= (kueue.assumed ? lowestLimit : limit)) return;
        const limits = "7 up to Kueue 0.17, 9 in 0.18 and 17 from 0.19";
        reportQueued(context, {
          at: at(spec, "workerGroupSpecs"),
          offending: count,
          severity: count > limit ? "error" : "warning",
          message:
            count > limit
              ? `There are ${count} worker groups, but the limit is ${limits}. ${rejection(context)}. Merge groups with similar pods, or split the cluster.`
              : `There are ${count} worker groups, which some Kueue releases reject: the limit is ${limits}. Merge groups with similar pods, or set \`kueue.version\` in the settings.`,
        });
      },
    },
    {
      id: "kueue/no-room-for-submitter",
      severity: "warning",
      summary: "A queued RayJob's submitter exceeds the limit on pod sets",
      explanation:
        "From Kueue 0.10 the submitter of a RayJob in `K8sJobMode`, the default, is a separate pod set. The webhook doesn't count it, so it accepts a job with exactly the maximum number of worker groups (7, 9 from 0.18, 17 from 0.19). The job's Workload is then rejected, and the job stays suspended. Remove one group, or use another `submissionMode`.",
      references: ["kueue:pkg/controller/jobs/rayjob/rayjob_controller.go"],
      example: {
        settings: 'kueue:\n  version: "0.17"',
        in: "RayJob",
        bad: `${QUEUED}spec:\n  rayClusterSpec:\n${groupsNamed("    ", ...POOLS.slice(0, 7))}`,
        good: `${QUEUED}spec:\n  rayClusterSpec:\n${groupsNamed("    ", ...POOLS.slice(0, 6))}`,
      },
      cluster({ spec }, context) {
        const { kueue, job } = context;
        if (!job || !isManaged(context) || !isClusterValidated(context)) return;
        const count = spec.workerGroupSpecs?.length ?? 0;
        const room = maxPodSets(kueue.assumed ? Version.of("0.17") : kueue.version);
        if (count + 1 !== room || !hasSubmitterPodSet(context)) return;
        reportQueued(context, {
          at: at(spec, "workerGroupSpecs"),
          offending: count,
          message: `The head, ${count} worker groups and the submitter are ${count + 2} pod sets, but ${kueue.assumed ? "Kueue before 0.18" : kueueName(kueue)} allows only ${room} in a Workload. The job is accepted but stays suspended. Remove one group, or use a \`submissionMode\` without a submitter pod.`,
          also: [{ at: at(job, "submissionMode"), message: "`K8sJobMode` adds a submitter pod." }],
        });
      },
    },
    {
      id: "kueue/group-named-head",
      severity: "error",
      summary: "A queued resource has a worker group named `head`",
      explanation:
        "Kueue names the head's pod set `head`, and its webhook rejects a worker group with that name in every release. Rename the group.",
      example: {
        in: "RayCluster",
        bad: `${QUEUED}spec:\n${groupsNamed("  ", "head")}`,
        good: `${QUEUED}spec:\n${groupsNamed("  ", "workers")}`,
      },
      cluster(cluster, context) {
        if (!isClusterValidated(context)) return;
        const taken = namesIn(cluster);
        each(cluster.workers, ({ spec }) => {
          if (spec.groupName !== "head") return;
          const ref = at(spec, "groupName");
          reportQueued(context, {
            at: ref,
            message: `A worker group must not be named \`head\`, which is reserved for the head group. ${rejection(context)}. Rename the group.`,
            fix: renameGroup(ref, "workers", taken) ?? renameGroup(ref, "head-workers", taken),
          });
        });
      },
    },
    {
      id: "kueue/unusable-group-name",
      severity: "warning",
      summary: "A worker group's name cannot be used as a pod set name",
      explanation:
        "Kueue names each pod set after its worker group, in lowercase. It also uses the name `head` and, from 0.10, the name `submitter` for a RayJob in `K8sJobMode`. The webhook accepts a group named `Head` or `submitter`, two names that differ only in case, and a name with a dot. But the Workload is then rejected, and the resource stays suspended. Rename the group.",
      references: ["kueue:apis/kueue/v1beta2/workload_types.go"],
      example: {
        in: "RayJob",
        bad: `${QUEUED}spec:\n  rayClusterSpec:\n${groupsNamed("    ", "submitter")}`,
        good: `${QUEUED}spec:\n  rayClusterSpec:\n${groupsNamed("    ", "drivers")}`,
      },
      cluster(cluster, context) {
        if (!isManaged(context) || !isClusterValidated(context)) return;
        const owners = new Map([["head", "the head"]]);
        if (known(() => hasSubmitterPodSet(context))) owners.set("submitter", "the job's submitter");
        // An exact repeat, or `head` itself, has another rule's finding.
        const seen = new Set(["head"]);
        const taken = namesIn(cluster);
        each(cluster.workers, ({ spec }) => {
          const { groupName } = spec;
          if (seen.has(groupName)) return;
          seen.add(groupName);
          const name = groupName.toLowerCase();
          const ref = at(spec, "groupName");
          const [owner, error] = [owners.get(name), DNS_LABEL.fault(name)];
          if (!owner) owners.set(name, `the group ${code(groupName)}`);
          if (!owner && !error) return;
          const problem = error ? `is not a valid pod set name: it ${error}` : `is already used for ${owner ?? ""}`;
          const valid = toDnsLabel(name);
          reportQueued(context, {
            at: ref,
            message: `Kueue names this group's pod set ${code(name)}, which ${problem}. Kueue cannot create the Workload, so the resource is never admitted. Rename the group.`,
            fix: error && valid ? renameGroup(ref, valid, taken) : undefined,
          });
        });
      },
    },
    {
      id: "kueue/pods-outside-quota",
      severity: "warning",
      summary: "A queued worker group runs more pods than Kueue counts",
      explanation:
        "Kueue reserves quota for `replicas`, which defaults to 0, but KubeRay runs at least `minReplicas`. Before 0.8.3 Kueue also ignores `numOfHosts`. The extra pods run outside the quota, or wait for nodes that were not reserved. Set `replicas` to the number that will run.",
      references: [
        "kueue:pkg/controller/jobs/raycluster/common.go",
        "kuberay:ray-operator/controllers/ray/utils/util.go",
      ],
      example: {
        in: "RayCluster",
        bad: `${QUEUED}spec:\n${groupsNamed("  ", "workers").replace("replicas: 1, ", "")}`,
        good: `${QUEUED}spec:\n${groupsNamed("  ", "workers")}`,
      },
      group({ role, spec, cluster }, context) {
        const { kueue } = context;
        if (role !== "worker" || !isManaged(context) || !isClusterValidated(context)) return;
        // An autoscaling cluster is either rejected, or counted again as it grows.
        if (cluster.spec.enableInTreeAutoscaling || isElastic(context) || spec.replicas < 0) return;
        if (spec.minReplicas > spec.maxReplicas) return;
        const replicas = desiredReplicas(spec);
        const [reserved, running] = [podSetCount(spec, kueue.version), replicas * podsPerReplica(spec)];
        if (running <= reserved) return;
        const gap = `Kueue reserves quota for ${counted(reserved, "pod")} of this group, but KubeRay runs ${running}`;
        if (replicas <= spec.replicas)
          return reportQueued(context, {
            at: at(spec, "numOfHosts"),
            message: `${gap}. Kueue before 0.8.3 ignores \`numOfHosts\`, so the extra pods run outside the quota. Upgrade Kueue.`,
          });
        const [replicasRef, minimumRef] = [at(spec, "replicas"), at(spec, "minReplicas")];
        const isWritten = context.written(replicasRef) !== undefined;
        reportQueued(context, {
          at: isWritten ? replicasRef : minimumRef,
          message: `${gap}. Kueue counts \`replicas\` and ignores \`minReplicas\`, so the extra pods run outside the quota. Set \`replicas: ${replicas}\`.`,
          fix: unsafeFix(`Set \`replicas\` to ${replicas}`, set(replicasRef, replicas)),
          also: [{ at: isWritten ? minimumRef : replicasRef, message: "`replicas` is less than `minReplicas`." }],
        });
      },
    },
  ],
};
