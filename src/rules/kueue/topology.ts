import { groupBy } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import type { TextMap } from "../../model/kuberay/metadata.js";
import type { ClusterSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { has } from "../../model/kubernetes/unknown.js";
import { hasKueueKeys } from "../../model/schedulers/kueue-management.js";
import { type PodSet, podSetsOf } from "../../model/schedulers/kueue-pod-sets.js";
import { isKueueGateEnabled, type Kueue, podSetCount, TOPOLOGY } from "../../model/schedulers/kueue.js";
import type { Context, RuleTable } from "../rule.js";
import { kueueName, QUEUED, rejection, reportQueued } from "./reporting.js";
import { READ_FROM, shortName, topologyErrors } from "./topology-errors.js";

const GATE = "TopologyAwareScheduling";
const RACK = "example.com/rack";

/** Before 0.13 the webhook checks the annotations even with the gate disabled. It never requires a queue name. */
function isTopologyChecked(kueue: Kueue): boolean {
  return kueue.version.atLeast("0.9") && (kueue.version.before("0.13") || isKueueGateEnabled(GATE, kueue));
}

function headAnnotated(...annotations: string[]): string {
  const lines = annotations.map((annotation) => `\n          ${annotation}`).join("");
  return `${QUEUED}spec:\n  headGroupSpec:\n    template:\n      metadata:\n        annotations:${lines}`;
}

type Member = PodSet & { annotations: TextMap };

/** The pod sets with a group name. An unknown pod set could belong to any group, so it stops the check for all. */
function membersOf(spec: ClusterSpec, context: Context): Member[] {
  return podSetsOf(spec, context)
    .map((podSet) => ({ ...podSet, annotations: podSet.template?.metadata?.annotations }))
    .filter((member): member is typeof member & Member => has(member.annotations, TOPOLOGY.group));
}

function requestOf({ annotations }: Member): string | undefined {
  const key = [TOPOLOGY.required, TOPOLOGY.preferred].find((candidate) => has(annotations, candidate));
  return key && `${key} ${annotations[key] ?? ""}`;
}

/** `problem` completes "The pod set group …". */
function groupError(members: Member[]): [problem: string, advice: string] | undefined {
  const [first, second] = members;
  if (!first || !second || members.length > 2)
    return [
      `has ${counted(members.length, "pod set")}`,
      "Use the name on exactly two pod sets, such as the head and one worker group.",
    ];
  if (requestOf(first) !== requestOf(second))
    return ["has two pod sets that request different topologies", "Use the same annotation and level on both."];
  if (first.podCount() === 1 || second.podCount() === 1) return undefined;
  const problem = `has pod sets of ${first.podCount()} and ${second.podCount()} pods`;
  return [problem, "One of the two pod sets must be a single pod, such as the head."];
}

export const kueueTopology: RuleTable = {
  title: "Kueue's topology annotations",
  references: ["kueue:pkg/controller/jobframework/tas_validation.go"],
  rules: [
    {
      id: "kueue/invalid-topology",
      severity: "error",
      summary: "Kueue rejects a pod template's topology annotations",
      explanation: [
        "Kueue's webhook checks the `kueue.x-k8s.io/podset-…` annotations of the head and worker templates, with or without a queue name. From 0.13 it does so only with the feature gate `TopologyAwareScheduling`, which is enabled by default from 0.14.",
        "",
        "| Annotation | From | Must be |",
        "|---|---|---|",
        "| `required-topology`, `preferred-topology` | 0.9 | A label key. Only one of these two and `unconstrained-topology` can be set |",
        "| `unconstrained-topology` | 0.11 | From 0.13, a boolean |",
        "| `slice-required-topology`, `slice-size` | 0.13 | Set together: a label key, and a number from 1 to the group's pod count |",
        "| `group-name` | 0.14 | Not a number, and not used with slices. From 0.14.2, set together with a required or preferred topology |",
        "| `slice-required-topology-constraints` | 0.17 | A JSON list of 1 to 3 unique levels, each with a size that divides the previous size. It requires the feature gate `TASMultiLayerTopology`, and cannot be used with the other slice and group annotations |",
      ].join("\n"),
      example: {
        in: "RayCluster",
        bad: headAnnotated(`${TOPOLOGY.required}: ${RACK}`, `${TOPOLOGY.preferred}: kubernetes.io/hostname`),
        good: headAnnotated(`${TOPOLOGY.required}: ${RACK}`),
      },
      pod({ group, template }, context) {
        const { kueue } = context;
        const annotations = template.metadata?.annotations;
        if (!group || !annotations || !hasKueueKeys(context) || !isTopologyChecked(kueue)) return;
        const podCount = (): number => (group.role === "head" ? 1 : podSetCount(group.spec, kueue.version));
        for (const error of topologyErrors({ annotations, podCount, kueue })) {
          const others = (error.with ?? []).map((key) => at(annotations, key));
          const counts = error.isOverCount && group.role === "worker" ? ["replicas", "numOfHosts"] : [];
          reportQueued(context, {
            at: at(annotations, error.key),
            message: `${error.problem} ${rejection(context)}. ${error.advice}`,
            also: [
              ...others.map((ref) => ({ at: ref, message: "The two annotations depend on each other." })),
              ...counts.map((key) => ({ at: at(group.spec, key), message: "This sets the number of pods." })),
            ],
          });
        }
      },
    },
    {
      id: "kueue/invalid-pod-set-group",
      severity: "error",
      summary: "The pod sets that share a group name are not a valid pair",
      explanation:
        "`kueue.x-k8s.io/podset-group-name` places a leader together with its workers. From Kueue 0.14.2 the webhook requires exactly two pod sets with each name. One of them must be a single pod, and both must have the same required or preferred topology.",
      example: {
        settings: 'kueue:\n  version: "0.15"',
        in: "RayCluster",
        bad: headAnnotated(`${TOPOLOGY.required}: ${RACK}`, `${TOPOLOGY.group}: training`),
        good: headAnnotated(`${TOPOLOGY.required}: ${RACK}`),
      },
      cluster({ spec }, context) {
        const { kueue } = context;
        if (!hasKueueKeys(context) || kueue.version.before("0.14.2") || !isTopologyChecked(kueue)) return;
        const groups = groupBy(membersOf(spec, context), ({ annotations }) => annotations[TOPOLOGY.group] ?? "");
        for (const [name, members] of groups) {
          // A member without a topology has a separate finding.
          const error = members.every(requestOf) && groupError(members);
          if (!error) continue;
          const [problem, advice] = error;
          const [first, ...others] = members;
          reportQueued(context, {
            at: at(first.annotations, TOPOLOGY.group),
            message: `The pod set group ${code(name)} ${problem}. ${rejection(context)}. ${advice}`,
            also: others
              .slice(0, 2)
              .map(({ annotations }) => ({ at: at(annotations), message: "This pod set is in the group too." })),
          });
        }
      },
    },
    {
      id: "kueue/topology-ignored",
      severity: "warning",
      summary: "The installed Kueue ignores a topology annotation",
      explanation:
        "Kueue ignores an annotation that was added in a later release. It also ignores all of them while the feature gate `TopologyAwareScheduling` is disabled, which is the default before 0.14. The pods then run wherever they fit. If the gate is enabled, set it under `kueue.featureGates` in the settings.",
      references: ["kueue:pkg/controller/jobs/raycluster/common.go"],
      example: {
        settings: 'kueue:\n  version: "0.13"',
        in: "RayCluster",
        bad: headAnnotated(`${TOPOLOGY.required}: ${RACK}`),
        good: QUEUED,
      },
      cluster({ groups }, context) {
        const { kueue } = context;
        if (!hasKueueKeys(context)) return;
        const isEnabled = isKueueGateEnabled(GATE, kueue);
        for (const { spec } of groups) {
          const annotations = spec.template.metadata?.annotations;
          for (const [key, since] of READ_FROM) {
            const isTooOld = kueue.version.before(since);
            if (!annotations || !has(annotations, key) || (isEnabled && !isTooOld)) continue;
            const reason = isTooOld
              ? `the annotation requires Kueue ${since} or later. Upgrade Kueue, or remove the annotation`
              : `the feature gate ${code(GATE)} is disabled. If you have enabled it, set it under \`kueue.featureGates\` in the settings`;
            const message = `${kueueName(kueue)} ignores ${shortName(key)} when it places these pods: ${reason}.`;
            return reportQueued(context, { at: at(annotations, key), message });
          }
        }
      },
    },
  ],
};
