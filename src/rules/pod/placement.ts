import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Pod } from "../../model/kuberay/views.js";
import type * as k8s from "../../model/kubernetes/generated/kubernetes-types.js";
import { DNS_LABEL, LABEL_VALUE, QUALIFIED_NAME, SUBDOMAIN } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { remove, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { checkLabelKeys, checkLabelSelector, checkRequirement, SET_OPERATORS } from "../shared/common-fields.js";
import { inPods } from "../shared/hooks.js";

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const NODE_OPERATORS = [...SET_OPERATORS, "Gt", "Lt"];
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

function checkTolerationMatch(toleration: k8s.Toleration, check: Checks): void {
  const [operator, operatorRef] = [toleration.operator || "Equal", at(toleration, "operator")];
  if (operator === "Exists") {
    if (toleration.value)
      check.reject(at(toleration, "value"), "A toleration with the operator `Exists` must not have a `value`", {
        advice: "Use `Equal` to match the value, or remove the value.",
        also: [{ at: operatorRef, message: "The operator" }],
        fix: toleration.key ? writeFix(operatorRef, "Equal") : undefined,
      });
  } else if (operator !== "Equal") check.choice(toleration, "operator", ["Equal", "Exists"]);
  else if (toleration.key) check.syntax(toleration, "value", LABEL_VALUE, "toleration value");
  else if (check.isWhole(toleration))
    check.reject(at(toleration, "key"), "The toleration has no `key`", {
      advice: "Set `key` to the taint's key, or use `operator: Exists` to tolerate all taints.",
      also: [{ at: operatorRef, message: "The operator" }],
    });
}

function checkToleration(toleration: k8s.Toleration, check: Checks): void {
  check.syntax(toleration, "key", { fault: QUALIFIED_NAME.fault }, "toleration key");
  check.choice(toleration, "effect", EFFECTS);
  known(() => checkTolerationMatch(toleration, check));
  const { effect = "", tolerationSeconds } = toleration;
  if (tolerationSeconds === undefined || !["", "NoSchedule", "PreferNoSchedule"].includes(effect)) return;
  const [ref, effectRef] = [at(toleration, "tolerationSeconds"), at(toleration, "effect")];
  check.reject(ref, "`tolerationSeconds` requires `effect: NoExecute`", {
    also: [{ at: effectRef, message: "The effect" }],
    fix: effect
      ? unsafeFix("Remove `tolerationSeconds`", remove(ref))
      : unsafeFix("Add `effect: NoExecute`", set(effectRef, "NoExecute")),
  });
}

function checkNodeTerm(term: k8s.NodeSelectorTerm, isRequired: boolean, check: Checks): void {
  each(term.matchExpressions, (requirement) => {
    checkRequirement(requirement, NODE_OPERATORS, check);
    if (isRequired) check.eachSyntax(requirement.values, LABEL_VALUE, "label value");
  });
  each(term.matchFields, (requirement) => {
    const { key } = requirement;
    if (key !== "metadata.name")
      return check.reject(at(requirement, "key"), `\`matchFields\` supports only \`metadata.name\`, not ${code(key)}`, {
        advice: "Use `matchExpressions` for labels.",
      });
    check.choice(requirement, "operator", ["In", "NotIn"], "rejected");
    check.eachSyntax(requirement.values, SUBDOMAIN, "node name");
    if (requirement.values?.length !== 1 && check.isWhole(requirement))
      check.reject(at(requirement, "values"), "An item of `matchFields` must have exactly one value");
  });
}

function checkNodeAffinity(affinity: k8s.NodeAffinity | undefined, check: Checks): void {
  known(() => {
    check.required(affinity?.[REQUIRED], "nodeSelectorTerms", "The required node affinity");
    each(affinity?.[REQUIRED]?.nodeSelectorTerms, (term) => checkNodeTerm(term, true, check));
  });
  each(affinity?.[PREFERRED], (term) => {
    check.range(term, "weight", 1, 100);
    checkNodeTerm(term.preference, false, check);
  });
}

function checkPodTerm(term: k8s.PodAffinityTerm, { template }: Pod, check: Checks): void {
  check.syntax(term, "topologyKey", QUALIFIED_NAME, "topology key", "rejected");
  each(["labelSelector", "namespaceSelector"] as const, (key) => checkLabelSelector(term[key], check));
  check.eachSyntax(term.namespaces, DNS_LABEL, "namespace");
  checkLabelKeys(term, () => template.metadata?.labels, check);
}

function checkSpread(constraint: k8s.TopologySpreadConstraint, { template }: Pod, check: Checks): void {
  const skewRef = at(constraint, "maxSkew");
  if (known(() => constraint.maxSkew < 1))
    check.reject(skewRef, "`maxSkew` must be at least 1, which is the most even spread", { fix: writeFix(skewRef, 1) });
  check.required(constraint, "topologyKey", "The constraint");
  check.choice(constraint, "whenUnsatisfiable", ["DoNotSchedule", "ScheduleAnyway"], "rejected");
  check.choice(constraint, "nodeAffinityPolicy", ["Honor", "Ignore"], "rejected");
  check.choice(constraint, "nodeTaintsPolicy", ["Honor", "Ignore"], "rejected");
  check.range(constraint, "minDomains", 1);
  if (known(() => constraint.minDomains && constraint.whenUnsatisfiable === "ScheduleAnyway"))
    check.reject(at(constraint, "minDomains"), "`minDomains` requires `whenUnsatisfiable: DoNotSchedule`", {
      also: [{ at: at(constraint, "whenUnsatisfiable"), message: "The constraint is only a preference" }],
    });
  checkLabelSelector(constraint.labelSelector, check);
  checkLabelKeys(constraint, () => template.metadata?.labels, check);
}

const nodeAffinity = (operator: string): string =>
  `affinity:\n  nodeAffinity:\n    ${REQUIRED}:\n      nodeSelectorTerms:\n        - matchExpressions:\n            - key: pool\n              operator: ${operator}\n              values: [gpu]`;
const spread = (skew: number): string =>
  `topologySpreadConstraints:\n  - maxSkew: ${skew}\n    topologyKey: topology.kubernetes.io/zone\n    whenUnsatisfiable: ScheduleAnyway`;

export const podPlacement: RuleTable = {
  title: "Node selectors, tolerations, affinity and spread",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/invalid-node-selector",
      severity: "error",
      summary: "`nodeSelector` has a key or value that is not a valid label",
      explanation:
        "Its keys and values have the same syntax as labels: at most 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit. Each key accepts one value. To allow several values, use a node affinity.",
      example: {
        in: "workerPod",
        bad: "nodeSelector:\n  example.com/disk: local ssd",
        good: "nodeSelector:\n  example.com/disk: local-ssd",
      },
      ...inPods(({ spec }, check) => check.labels(spec.nodeSelector, "node selector")),
    },
    {
      id: "pod/invalid-toleration",
      severity: "error",
      summary: "A toleration's key, operator, value and effect are invalid or conflict",
      explanation:
        "The operator is `Equal`, which requires a key, or `Exists`, which must not have a value. The effect is `NoSchedule`, `PreferNoSchedule` or `NoExecute`. `tolerationSeconds` requires `NoExecute`.",
      example: {
        in: "workerPod",
        bad: "tolerations:\n  - key: pool\n    operator: Equals\n    value: ray",
        good: "tolerations:\n  - key: pool\n    operator: Equal\n    value: ray",
      },
      ...inPods(({ spec }, check) => each(spec.tolerations, (toleration) => checkToleration(toleration, check))),
    },
    {
      id: "pod/invalid-affinity",
      severity: "error",
      summary: "An affinity has an invalid term or a weight out of range",
      explanation:
        "`In` and `NotIn` require values. `Exists` and `DoesNotExist` must not have values. `Gt` and `Lt` work only for nodes and require exactly one value. A weight must be between 1 and 100, and a term about pods requires a `topologyKey`.",
      example: { in: "workerPod", bad: nodeAffinity("Exists"), good: nodeAffinity("In") },
      ...inPods((pod, check) => {
        const { affinity } = pod.spec;
        if (!affinity) return;
        known(() => checkNodeAffinity(affinity.nodeAffinity, check));
        each(["podAffinity", "podAntiAffinity"] as const, (kind) => {
          each(affinity[kind]?.[REQUIRED], (term) => checkPodTerm(term, pod, check));
          each(affinity[kind]?.[PREFERRED], (term) => {
            check.range(term, "weight", 1, 100);
            checkPodTerm(term.podAffinityTerm, pod, check);
          });
        });
      }),
    },
    {
      id: "pod/invalid-topology-spread",
      severity: "error",
      summary: "A topology spread constraint is invalid",
      explanation:
        "`maxSkew` must be at least 1, and `whenUnsatisfiable` must be `DoNotSchedule` or `ScheduleAnyway`. `minDomains` requires `DoNotSchedule`.",
      example: { in: "workerPod", bad: spread(0), good: spread(1) },
      ...inPods((pod, check) => each(pod.spec.topologySpreadConstraints, (item) => checkSpread(item, pod, check))),
    },
  ],
};
