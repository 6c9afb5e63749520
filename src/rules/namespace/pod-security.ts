import { uniqueBy } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { type BuiltPod, builtPodsOf, partsOf, type PodPart } from "../../model/kuberay/built-pods.js";
import { SUBMITTER_CONTAINER } from "../../model/kuberay/pod-additions.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import {
  ENFORCE_LABEL,
  omissionsOf,
  type Standard,
  standardOf,
  violationsOf,
} from "../../model/neighbours/pod-security.js";
import type { Context, Rule, RuleTable } from "../rule.js";
import { outcomeFor } from "../shared/hooks.js";
import { beside, objectText, workersInNamespace } from "../shared/neighbour-examples.js";
import { becauseOf, cited, podsOf, provenBy } from "../shared/neighbours.js";

const enforcing = (level: string): Record<string, string> =>
  beside(objectText("v1", "Namespace", "ml", `  labels:\n    ${ENFORCE_LABEL}: ${level}`));

const withCapability = (name: string): string =>
  workersInNamespace(
    "",
    `resources:\n  limits: {cpu: 2, memory: 8Gi}\nsecurityContext:\n  capabilities:\n    add: [${name}]`,
  );

const hardened = (rest: string): string =>
  objectText(
    "ray.io/v1",
    "RayCluster",
    "demo",
    `spec:
  enableInTreeAutoscaling: true
  headGroupSpec:
    template: &pod
      spec:
        containers:
          - name: ray
            image: rayproject/ray:2.56.0
            resources:
              limits: {cpu: 2, memory: 8Gi}
            securityContext: &locked
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
  workerGroupSpecs:
    - {groupName: workers, replicas: 1, minReplicas: 1, maxReplicas: 4, template: *pod}`,
    "ml",
  ) + rest;

function underStandard(
  visit: (pod: BuiltPod, standard: Standard, context: Context) => void,
): Pick<Rule, "needs" | "resource"> {
  return {
    needs: ["Namespace"],
    resource(_resource, context) {
      const standard = standardOf(context.neighbours.all("Namespace"));
      if (standard) each(builtPodsOf(context), (pod) => visit(pod, standard, context));
    },
  };
}

function adviceFor({ written, setBy, name }: PodPart): string {
  if (written) return "Complete its `securityContext`.";
  if (setBy?.securityContext) return `The operator adds it, so set them in ${code(setBy.securityContext)}.`;
  return `The operator adds it, and no field sets them.${name === SUBMITTER_CONTAINER ? " Use another `submissionMode`." : ""}`;
}

export const namespacePodSecurity: RuleTable = {
  title: "Pod Security",
  references: ["kubernetes:staging/src/k8s.io/pod-security-admission/policy/checks.go"],
  rules: [
    {
      id: "namespace/forbidden-by-pod-security",
      severity: "error",
      summary: "The namespace's Pod Security Standard forbids a setting",
      explanation:
        "The label `pod-security.kubernetes.io/enforce` makes the API server reject pods. It doesn't look inside a Ray resource, which is accepted without a warning. `baseline` forbids host namespaces, ports and paths, privileged containers and most capabilities, among them `IPC_LOCK` and `SYS_PTRACE`. `restricted` also forbids user 0 and volumes such as `nfs`. The label is read from a Namespace, or from an Application's `managedNamespaceMetadata`.",
      example: {
        in: "RayCluster",
        beside: enforcing("baseline"),
        bad: withCapability("IPC_LOCK"),
        good: withCapability("CHOWN"),
      },
      ...underStandard((pod, standard, context) => {
        const { sentence, severity } = outcomeFor(pod);
        for (const { ref, what, isRecent } of violationsOf(pod, standard)) {
          const message = `${cited(standard.label)} enforces the ${code(standard.level)} Pod Security Standard, which forbids ${what}${isRecent ? " on some releases of Kubernetes" : ""} in ${podsOf(pod, context)}. ${sentence} Remove it, or use a namespace that allows it.`;
          const report = {
            at: ref,
            message,
            severity: isRecent ? "warning" : severity,
            because: becauseOf(standard.label),
          };
          context.report(provenBy([standard.namespace], report));
        }
      }),
    },
    {
      id: "namespace/required-by-pod-security",
      severity: "warning",
      summary: "A container lacks a setting that the `restricted` standard requires",
      explanation:
        "Under `restricted`, every container needs `allowPrivilegeEscalation: false`, `capabilities.drop: [ALL]`, `runAsNonRoot` and a seccomp profile. That includes those that the operator adds, which have no security context: set the autoscaler's in `autoscalerOptions.securityContext`, and the submitter's in `submitterPodTemplate`. This is only a warning because OpenShift and mutating policies fill these in.",
      example: {
        files: enforcing("restricted"),
        bad: { "ray.yaml": hardened("") },
        good: { "ray.yaml": hardened("  autoscalerOptions:\n    securityContext: *locked\n") },
      },
      ...underStandard((pod, standard, context) => {
        const lacking = partsOf(pod).filter(
          (part) => !part.isCopy && known(() => omissionsOf(part, pod, standard).length),
        );
        // The same advice serves all the containers that are written.
        for (const part of uniqueBy(lacking, ({ written, name }) => (written ? "" : name))) {
          const settings = omissionsOf(part, pod, standard).map((setting) => `\`${setting}\``);
          context.report({
            at: part.written ? at(part.written, "securityContext") : part.ref,
            message: `${cited(standard.label)} enforces the \`restricted\` Pod Security Standard, and the container ${code(part.name)} in ${podsOf(pod, context)} lacks ${listed(settings)}. Unless something fills in what is missing, ${outcomeFor(pod).sentence} ${adviceFor(part)}`,
            because: becauseOf(standard.label),
            offending: "",
          });
        }
      }),
    },
  ],
};
