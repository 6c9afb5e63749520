import { groupBy } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import type { TextMap } from "../../model/kuberay/metadata.js";
import type { ClusterSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { has } from "../../model/kubernetes/unknown.js";
import { hasKueueKeys } from "../../model/schedulers/kueue-management.js";
import { type PodSet, podSetsOf } from "../../model/schedulers/kueue-pod-sets.js";
import { isKueueGateOn, type Kueue, podSetCount, TOPOLOGY } from "../../model/schedulers/kueue.js";
import type { Context, RuleTable } from "../rule.js";
import { kueueName, QUEUED, rejection, reportQueued } from "./reporting.js";
import { READ_FROM, shortName, topologyFaults } from "./topology-faults.js";

const GATE = "TopologyAwareScheduling";
const RACK = "example.com/rack";

/** Before 0.13 the webhook checks the annotations even with the gate off. It never asks for a queue name. */
function isTopologyChecked(kueue: Kueue): boolean {
  return kueue.version.atLeast("0.9") && (kueue.version.before("0.13") || isKueueGateOn(GATE, kueue));
}

function headAnnotated(...annotations: string[]): string {
  const lines = annotations.map((annotation) => `\n          ${annotation}`).join("");
  return `${QUEUED}spec:\n  headGroupSpec:\n    template:\n      metadata:\n        annotations:${lines}`;
}

type Member = PodSet & { annotations: TextMap };

/** The pod sets that name a group. One that is unknown could belong to any, so it ends the look at all of them. */
function membersOf(spec: ClusterSpec, context: Context): Member[] {
  return podSetsOf(spec, context)
    .map((podSet) => ({ ...podSet, annotations: podSet.template?.metadata?.annotations }))
    .filter((member): member is typeof member & Member => has(member.annotations, TOPOLOGY.group));
}

function requestOf({ annotations }: Member): string | undefined {
  const key = [TOPOLOGY.required, TOPOLOGY.preferred].find((candidate) => has(annotations, candidate));
  return key && `${key} ${annotations[key] ?? ""}`;
}

/** Completes "The pod set group …". */
function groupProblem(members: Member[]): string | undefined {
  const [first, second] = members;
  if (!first || !second || members.length > 2)
    return `has ${counted(members.length, "pod set")}. Give the name to exactly two, such as the head and one worker group.`;
  if (requestOf(first) !== requestOf(second))
    return "has two pod sets that ask for different topologies. Give both the same annotation and level.";
  return first.podCount() === 1 || second.podCount() === 1
    ? undefined
    : `has pod sets of ${first.podCount()} and ${second.podCount()} pods. One of the two must be a single pod, such as the head.`;
}

export const kueueTopology: RuleTable = {
  title: "Kueue's topology annotations",
  references: ["kueue:pkg/controller/jobframework/tas_validation.go"],
  rules: [
    {
      id: "kueue/invalid-topology",
      severity: "error",
      summary: "Kueue refuses a pod template's topology annotations",
      explanation: [
        "Kueue's webhook checks the `kueue.x-k8s.io/podset-…` annotations of the head and worker templates, with or without a queue name. From 0.13 it does so only with the gate `TopologyAwareScheduling`, which is on by default from 0.14.",
        "",
        "| Annotation | From | Must be |",
        "|---|---|---|",
        "| `required-topology`, `preferred-topology` | 0.9 | A label key. Only one of these two and `unconstrained-topology` |",
        "| `unconstrained-topology` | 0.11 | From 0.13, a boolean |",
        "| `slice-required-topology`, `slice-size` | 0.13 | Given together: a label key, and a number from 1 to the group's pods |",
        "| `group-name` | 0.14 | Not a number, and without slices. From 0.14.2, beside a required or preferred topology |",
        "| `slice-required-topology-constraints` | 0.17 | A JSON list of 1 to 3 distinct levels, each with a size that divides the one before. It needs the gate `TASMultiLayerTopology`, and excludes the other slice and group annotations |",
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
        for (const fault of topologyFaults({ annotations, podCount, kueue })) {
          const others = (fault.with ?? []).map((key) => at(annotations, key));
          const counts = fault.isOverCount && group.role === "worker" ? ["replicas", "numOfHosts"] : [];
          reportQueued(context, {
            at: at(annotations, fault.key),
            message: `${rejection(context)}: ${fault.problem}`,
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
      summary: "The pod sets that share a group name don't make a pair",
      explanation:
        "`kueue.x-k8s.io/podset-group-name` places a leader together with its workers. From Kueue 0.14.2 the webhook demands exactly two pod sets of each name, one of them a single pod, and the same required or preferred topology on both.",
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
          // A member without a topology has a finding of its own.
          const problem = members.every(requestOf) ? groupProblem(members) : undefined;
          if (!problem) continue;
          const [first, ...others] = members;
          reportQueued(context, {
            at: at(first.annotations, TOPOLOGY.group),
            message: `${rejection(context)}: the pod set group ${code(name)} ${problem}`,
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
      summary: "This Kueue doesn't act on a topology annotation",
      explanation:
        "A release that predates an annotation ignores it, and so does one with the gate `TopologyAwareScheduling` off, as it is by default before 0.14. The pods then run wherever they fit. If the gate is on, state that under `kueue.featureGates` in the settings.",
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
        const isOn = isKueueGateOn(GATE, kueue);
        for (const { spec } of groups) {
          const annotations = spec.template.metadata?.annotations;
          for (const [key, since] of READ_FROM) {
            const isTooOld = kueue.version.before(since);
            if (!annotations || !has(annotations, key) || (isOn && !isTooOld)) continue;
            const reason = isTooOld
              ? `it is read from ${since}. Upgrade Kueue, or remove it`
              : `the feature gate ${code(GATE)} is off. If you have turned it on, state that under \`kueue.featureGates\``;
            const message = `${kueueName(kueue)} places these pods without regard to ${shortName(key)}: ${reason}.`;
            return reportQueued(context, { at: at(annotations, key), message });
          }
        }
      },
    },
  ],
};
