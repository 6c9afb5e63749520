import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { builtClusterName, RANDOM_SUFFIX, workerPodName } from "../../model/kuberay/derived-names.js";
import { isGateEnabled } from "../../model/kuberay/gates.js";
import { RESERVED_LABELS } from "../../model/kuberay/metadata.js";
import type { WorkerGroupSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { FINALIZER, LABEL_VALUE, MAX_LABEL_LENGTH, SUBDOMAIN, toDnsLabel } from "../../model/kubernetes/syntaxes.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { type RuleTable, writeFix } from "../rule.js";
import { type Checks, invalid } from "../shared/checks.js";
import { inPods } from "../shared/hooks.js";
import { checkProfileAnnotations } from "./profile-annotations.js";

const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";

function checkGroupName(group: WorkerGroupSpec, check: Checks): void {
  const { kuberay } = check.context;
  const [{ groupName: name }, ref] = [group, at(group, "groupName")];
  const reject = (problem: string, severity?: "warning"): void => {
    const meant = toDnsLabel(name, Infinity);
    const fix = meant && meant !== name && meant.length <= MAX_LABEL_LENGTH ? writeFix(ref, meant) : undefined;
    check.reject(ref, problem, { fix, severity, advice: fix && `Did you mean ${code(meant)}?` });
  };
  const labelError = LABEL_VALUE.fault(name);
  if (labelError) return reject(`The group name is used in a label. ${invalid(name, "label value", labelError)}`);

  // Only a part of a long name reaches the pod's, so without the cluster's name nothing is certain.
  const cluster = builtClusterName(check.context);
  const isValid = (candidate: string): boolean =>
    !SUBDOMAIN.fault(workerPodName(cluster ?? "a", candidate, kuberay.version));
  if (!isValid(name) && isValid("a".repeat(name.length)))
    return reject(
      `The group name ${code(name)} becomes part of each pod's name, where underscores are not allowed and a dot must be between letters or digits`,
      cluster ? undefined : "warning",
    );

  const room = MAX_LABEL_LENGTH - RANDOM_SUFFIX.length - 1;
  if (name.length > room && (group.numOfHosts ?? 1) > 1 && isGateEnabled("RayMultiHostIndexing", kuberay))
    check.reject(
      ref,
      `A multi-host group's name gets a suffix in a label, so it must have at most ${room} characters`,
      {
        also: [{ at: at(group, "numOfHosts"), message: "The group is multi-host" }],
      },
    );
}

function checkDeletionCost(annotations: Record<string, string>, check: Checks): void {
  const cost = annotations[DELETION_COST];
  if (cost !== undefined && !(/^(?:0|-\d+|[1-9]\d*)$/.test(cost) && (Number(cost) | 0) === Number(cost)))
    check.reject(at(annotations, DELETION_COST), `${code(DELETION_COST)} must be a whole number that fits in 32 bits`);
}

export const podMetadata: RuleTable = {
  title: "Names, labels and annotations of pods",
  rules: [
    {
      id: "pod/invalid-group-name",
      severity: "error",
      summary: "A `groupName` makes the name or a label of its pods invalid",
      explanation:
        "The operator puts `groupName` into the label `ray.io/group` as it is, and into each pod's name in lowercase. So uppercase letters are allowed, but underscores, spaces and names longer than 63 characters are not. With `RayMultiHostIndexing`, a multi-host group's name must have at most 57 characters.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: { in: "worker", bad: "groupName: cpu_workers", good: "groupName: cpu-workers" },
      ...inPods(({ group }, check) => {
        if (group?.role === "worker") checkGroupName(group.spec, check);
      }),
    },
    {
      id: "pod/invalid-label",
      severity: "error",
      summary: "A label of a pod template has an invalid key or value",
      explanation:
        "The API server checks the resource's own labels, but not a template's. A value must have at most 63 characters, contain only letters, digits, `-`, `_` and `.`, and start and end with a letter or digit. The same applies to a key, after its optional DNS prefix. Put anything else, such as a model's path, in an annotation.",
      references: ["apimachinery:pkg/apis/meta/v1/validation/validation.go"],
      example: {
        in: "worker",
        bad: "template:\n  metadata:\n    labels:\n      model: meta-llama/Llama-3",
        good: "template:\n  metadata:\n    annotations:\n      model: meta-llama/Llama-3",
      },
      ...inPods(({ template, group }, check) => {
        const replacesOwn = group !== undefined && check.context.kuberay.version.atLeast("1.3");
        const isReplaced = (key: string): boolean =>
          has(group?.spec.labels, key) || (replacesOwn && RESERVED_LABELS.includes(key));
        check.labels(template.metadata?.labels, "label", isReplaced);
      }),
    },
    {
      id: "pod/invalid-metadata",
      severity: "error",
      summary: "An annotation, finalizer or name in a pod template is invalid",
      explanation:
        "An annotation's key has the same syntax as a label's key. All annotations together must not exceed 256 KiB. Kubernetes also checks the values of its own annotations for AppArmor, seccomp and the deletion cost. A `name` in the head's template becomes the pod's name. In a worker's template it is ignored.",
      references: ["kubernetes:pkg/apis/core/validation/validation.go"],
      example: {
        in: "head",
        bad: "template:\n  metadata:\n    annotations:\n      example.com/ml/owner: vision",
        good: "template:\n  metadata:\n    annotations:\n      example.com/owner: vision",
      },
      ...inPods((pod, check) => {
        const own = pod.template.metadata;
        if (!own) return;
        if (pod.role === "head") check.syntax(own, "name", SUBDOMAIN, "pod name");
        known(() => check.eachSyntax(own.finalizers, FINALIZER, "finalizer"));
        if (!own.annotations) return;
        check.annotations(own.annotations);
        checkProfileAnnotations(pod, own.annotations, check);
        checkDeletionCost(own.annotations, check);
      }),
    },
  ],
};
