import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { addedContainer } from "../../model/kuberay/pod-additions.js";
import { containersOf } from "../../model/kuberay/views.js";
import { DNS_LABEL } from "../../model/kubernetes/syntaxes.js";
import { each, has } from "../../model/kubernetes/unknown.js";
import { move, remove, type RuleTable, safeFix, set, unsafeFix, writeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { type BuiltContainer, inContainers, inPods } from "../shared/hooks.js";

function checkOwnRestartPolicy({ role, spec, pod }: BuiltContainer, { context: { report } }: Checks): void {
  const [policy, ref] = [spec.restartPolicy, at(spec, "restartPolicy")];
  // Rules for restarts show that the author counts on a newer Kubernetes.
  if (policy === undefined || has(spec, "restartPolicyRules") || (role === "init" && policy === "Always")) return;
  const outcome = "Kubernetes 1.34 silently drops it, and earlier releases refuse the pod.";
  if (role === "init")
    return report({
      at: ref,
      message: `Before Kubernetes 1.35, an init container's \`restartPolicy\` can only be \`Always\`, not ${code(policy)}. ${outcome}`,
      fix: nearest(policy, ["Always"]) ? writeFix(ref, "Always") : undefined,
    });
  const isMisplaced = !has(pod.spec, "restartPolicy");
  report({
    at: ref,
    message: `Before Kubernetes 1.35, \`restartPolicy\` belongs to the pod, not to a container. ${outcome} ${isMisplaced ? "Move it up beside `containers`." : "Remove it."}`,
    fix: isMisplaced
      ? unsafeFix("Move it to the pod", move(ref, at(pod.spec, "restartPolicy")))
      : unsafeFix("Remove it", remove(ref)),
  });
}

export const podContainers: RuleTable = {
  title: "Containers",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/invalid-container-name",
      severity: "error",
      summary: "A container's name is not a DNS label",
      explanation:
        "A container's name is at most 63 lower-case letters, digits and inner hyphens. The resource is stored with any other, but Kubernetes refuses each pod that the operator builds from it.\n\nThis holds for every `pod/` error. In a worker group that starts with no pods, nothing is refused until it scales up, so there each is a warning.",
      example: {
        in: "workerContainer",
        bad: "name: ray_worker",
        good: "name: ray-worker",
      },
      ...inContainers(({ spec }, check) => check.syntax(spec, "name", DNS_LABEL, "container name", "refused")),
    },
    {
      id: "pod/duplicate-container-name",
      severity: "error",
      summary: "Two containers of a pod have the same name",
      explanation: "Containers and init containers share one set of names.",
      example: {
        in: "headPod",
        bad: "initContainers:\n  - name: ray-head\n    image: busybox:1.37",
        good: "initContainers:\n  - name: fetch-model\n    image: busybox:1.37",
      },
      ...inPods((pod, check) => {
        const containers = containersOf(pod).map(({ spec }) => spec);
        check.unique(containers, "name", "container name");
      }),
    },
    {
      id: "pod/reserved-container-name",
      severity: "error",
      summary: "A container has the name of one that the operator adds",
      explanation:
        "The operator adds `wait-gcs-ready` to every worker, `autoscaler` to the head of an autoscaling cluster, and `ray-job-submitter` to the head of a job in `SidecarMode`. It does not merge them with yours, so the pod has the name twice. Configure the autoscaler through `autoscalerOptions`. If your operator runs with `ENABLE_INIT_CONTAINER_INJECTION=false`, it adds no `wait-gcs-ready`: ignore the finding there.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "workerPod",
        bad: "initContainers:\n  - name: wait-gcs-ready\n    image: busybox:1.37",
        good: "initContainers:\n  - name: wait-for-data\n    image: busybox:1.37",
      },
      ...inContainers(({ spec, pod: { group } }, check) => {
        const { job, kuberay } = check.context;
        const { name } = spec;
        const added = name && group && addedContainer(name, group, job, kuberay.version);
        if (!added) return;
        const { purpose, cause } = added;
        check.reject(at(spec, "name"), `The operator adds its own container ${code(name)}, which ${purpose}`, {
          advice: `Rename or remove this one${name === "autoscaler" ? "; `autoscalerOptions` configures the operator's" : ""}.`,
          also: cause && [{ at: at(cause.owner, cause.key), message: "This makes the operator add it" }],
        });
      }),
    },
    {
      id: "pod/missing-image",
      severity: "error",
      summary: "A container has no image, or white space around it",
      explanation:
        "The CRD doesn't ask for `image`, and the operator has no default, not even in `submitterPodTemplate`. An empty `autoscalerOptions.image` replaces the head's image rather than falling back to it.",
      example: { in: "workerContainer", bad: 'image: ""', good: "image: rayproject/ray:2.56.0" },
      ...inContainers(({ role, spec }, check) => {
        const { image } = spec;
        const ref = at(spec, "image");
        if (image?.trim()) {
          if (image !== image.trim())
            check.reject(ref, "The image has white space before or after it", {
              fix: safeFix("Remove the white space", set(ref, image.trim())),
            });
        } else if (image) check.reject(ref, "The image is blank");
        else if (role !== "added") check.required(spec, "image", "The container");
        else if (image === "" && spec === check.context.cluster?.spec.autoscalerOptions)
          check.reject(ref, "The autoscaler's `image` is empty", {
            advice: "Remove it to use the head's image.",
            fix: unsafeFix("Remove it", remove(ref)),
          });
      }),
    },
    {
      id: "pod/invalid-container-policy",
      severity: "error",
      summary: "A container's pull, termination or resize policy is not one that Kubernetes knows",
      explanation:
        "The CRD takes any text for `imagePullPolicy`, `terminationMessagePolicy` and `resizePolicy`. Kubernetes takes only its own words, in their own case.",
      example: { in: "headContainer", bad: "imagePullPolicy: always", good: "imagePullPolicy: Always" },
      ...inContainers(({ spec, pod }, check) => {
        check.choice(spec, "imagePullPolicy", ["Always", "IfNotPresent", "Never"]);
        check.choice(spec, "terminationMessagePolicy", ["File", "FallbackToLogsOnError"]);
        check.unique(spec.resizePolicy, "resourceName", "resized resource");
        each(spec.resizePolicy, (policy) => {
          check.choice(policy, "resourceName", ["cpu", "memory"], "refused");
          check.choice(policy, "restartPolicy", ["NotRequired", "RestartContainer"], "refused");
          if (policy.restartPolicy === "RestartContainer" && pod.spec.restartPolicy === "Never")
            check.reject(at(policy, "restartPolicy"), "A resize cannot restart a container whose pod never restarts", {
              advice: "Write `NotRequired`.",
              also: [{ at: at(pod.spec, "restartPolicy"), message: "The pod's policy" }],
            });
        });
      }),
    },
    {
      id: "pod/container-restart-policy",
      severity: "warning",
      summary: "`restartPolicy` is on a container rather than on the pod",
      explanation:
        "Up to Kubernetes 1.34 only an init container may have a `restartPolicy`, and only `Always`, which makes it a sidecar. Elsewhere it is usually the pod's, indented too far. Kubernetes 1.34 drops it, earlier releases refuse the pod, and 1.35 allows one on any container. A container with `restartPolicyRules` is taken to count on that.",
      references: ["kubernetes:pkg/api/pod/util.go"],
      example: { in: "workerContainer", bad: "restartPolicy: Never", good: "imagePullPolicy: IfNotPresent" },
      ...inContainers(checkOwnRestartPolicy),
    },
    {
      id: "pod/ephemeral-containers",
      severity: "error",
      summary: "A pod template has ephemeral containers",
      explanation: "Ephemeral containers can only be added to a running pod, as `kubectl debug` does.",
      example: {
        in: "headPod",
        bad: "ephemeralContainers:\n  - name: debug\n    image: busybox:1.37",
        good: "shareProcessNamespace: true",
      },
      ...inPods(({ spec }, check) => {
        if (spec.ephemeralContainers?.length)
          check.reject(at(spec, "ephemeralContainers"), "A pod cannot be created with `ephemeralContainers`", {
            advice: "List them under `containers`, or add them later with `kubectl debug`.",
          });
      }),
    },
  ],
};
