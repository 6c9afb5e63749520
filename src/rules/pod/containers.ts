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

function checkRestartPolicy({ role, spec, pod }: BuiltContainer, { context: { report } }: Checks): void {
  const [policy, ref] = [spec.restartPolicy, at(spec, "restartPolicy")];
  // Rules for restarts show that the author counts on a newer Kubernetes.
  if (policy === undefined || has(spec, "restartPolicyRules") || (role === "init" && policy === "Always")) return;
  const outcome = "Kubernetes 1.34 silently drops it, and earlier releases reject the pod.";
  if (role === "init")
    return report({
      at: ref,
      message: `Before Kubernetes 1.35, an init container's \`restartPolicy\` can only be \`Always\`, not ${code(policy)}. ${outcome}`,
      fix: nearest(policy, ["Always"]) ? writeFix(ref, "Always") : undefined,
    });
  const isMisplaced = !has(pod.spec, "restartPolicy");
  report({
    at: ref,
    message: `Before Kubernetes 1.35, \`restartPolicy\` belongs to the pod, not to a container. ${outcome} ${isMisplaced ? "Move it up, next to `containers`." : "Remove it."}`,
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
        "A container's name must have at most 63 characters, contain only lowercase letters, digits and `-`, and start and end with a letter or digit. A resource with an invalid name is stored, but Kubernetes rejects each pod that the operator builds from it.\n\nThe same is true of every `pod/` error. In a worker group that starts with no pods, nothing is rejected until the group scales up, so these errors are only warnings there.",
      example: {
        in: "workerContainer",
        bad: "name: ray_worker",
        good: "name: ray-worker",
      },
      ...inContainers(({ spec }, check) => check.syntax(spec, "name", DNS_LABEL, "container name", "rejected")),
    },
    {
      id: "pod/duplicate-container-name",
      severity: "error",
      summary: "Two containers of a pod have the same name",
      explanation: "A name must be unique among all containers and init containers of a pod.",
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
      summary: "A container has the same name as a container that the operator adds",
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
          advice: `Rename or remove your container${name === "autoscaler" ? ". Use `autoscalerOptions` to configure the operator's autoscaler" : ""}.`,
          also: cause && [{ at: at(cause.owner, cause.key), message: "This makes the operator add it" }],
        });
      }),
    },
    {
      id: "pod/missing-image",
      severity: "error",
      summary: "A container has no image, or has whitespace around its image",
      explanation:
        "The CRD doesn't require `image`, and the operator has no default, not even in `submitterPodTemplate`. An empty `autoscalerOptions.image` replaces the head's image rather than falling back to it.",
      example: { in: "workerContainer", bad: 'image: ""', good: "image: rayproject/ray:2.56.0" },
      ...inContainers(({ role, spec }, check) => {
        const { image } = spec;
        const ref = at(spec, "image");
        if (image?.trim()) {
          if (image !== image.trim())
            check.reject(ref, "The image has leading or trailing whitespace", {
              fix: safeFix("Remove the whitespace", set(ref, image.trim())),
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
      summary: "A container's pull, termination or resize policy is invalid",
      explanation:
        "The CRD accepts any text for `imagePullPolicy`, `terminationMessagePolicy` and `resizePolicy`. Kubernetes accepts only the values that it defines, and case matters.",
      example: { in: "headContainer", bad: "imagePullPolicy: always", good: "imagePullPolicy: Always" },
      ...inContainers(({ spec, pod }, check) => {
        check.choice(spec, "imagePullPolicy", ["Always", "IfNotPresent", "Never"]);
        check.choice(spec, "terminationMessagePolicy", ["File", "FallbackToLogsOnError"]);
        check.unique(spec.resizePolicy, "resourceName", "resized resource");
        each(spec.resizePolicy, (policy) => {
          check.choice(policy, "resourceName", ["cpu", "memory"], "rejected");
          check.choice(policy, "restartPolicy", ["NotRequired", "RestartContainer"], "rejected");
          if (policy.restartPolicy === "RestartContainer" && pod.spec.restartPolicy === "Never")
            check.reject(at(policy, "restartPolicy"), "A resize cannot restart a container if its pod never restarts", {
              advice: "Use `NotRequired`.",
              also: [{ at: at(pod.spec, "restartPolicy"), message: "The pod's restart policy" }],
            });
        });
      }),
    },
    {
      id: "pod/container-restart-policy",
      severity: "warning",
      summary: "`restartPolicy` is on a container rather than on the pod",
      explanation:
        "Up to Kubernetes 1.34 only an init container can have a `restartPolicy`. It must be `Always`, which makes the container a sidecar. On another container it is usually the pod's `restartPolicy`, indented too far. Kubernetes 1.34 drops it, earlier releases reject the pod, and 1.35 allows it on any container. A container with `restartPolicyRules` is assumed to run on a release that allows it.",
      references: ["kubernetes:pkg/api/pod/util.go"],
      example: { in: "workerContainer", bad: "restartPolicy: Never", good: "imagePullPolicy: IfNotPresent" },
      ...inContainers(checkRestartPolicy),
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
