// Hooks that visit the pods, containers and Services that the operator really builds.
import { code } from "../../data/words.js";
import { type BuiltService, serveTemplateOf } from "../../model/kuberay/built-services.js";
import { hasAutoscaler, hasSubmitterJob } from "../../model/kuberay/pod-additions.js";
import { desiredReplicas } from "../../model/kuberay/replicas.js";
import { hasSelector, type Pod, type PodContainer } from "../../model/kuberay/views.js";
import type { Container } from "../../model/kubernetes/generated/kubernetes-types.js";
import { known } from "../../model/kubernetes/unknown.js";
import type { Context, Hooks } from "../rule.js";
import { Checks, type Outcome } from "./checks.js";

/** A container of a template, or the options that the operator builds an additional container from. */
export interface BuiltContainer {
  role: PodContainer["role"] | "added";
  spec: Partial<Container>;
  pod: Pod;
}

export const JOB_REJECTED: Outcome = {
  sentence: "Kubernetes rejects the submitter's Job or pod, so the job is never submitted.",
};

export function outcomeFor({ group }: Pick<Pod, "group">): Outcome {
  if (!group) return JOB_REJECTED;
  if (group.role === "head") return { sentence: "Kubernetes rejects the head pod, so the cluster never starts." };
  const name = known(() => group.spec.groupName);
  const pods = name ? `the pods of the group ${code(name)}` : "the group's pods";
  return known(() => desiredReplicas(group.spec) <= 0)
    ? { sentence: `Kubernetes will reject ${pods} once the group is scaled up from zero.`, severity: "warning" }
    : { sentence: `Kubernetes rejects ${pods}, so these workers never start.` };
}

const isBuilt = ({ role }: Pod, { job }: Context): boolean => role !== "submitter" || (!!job && hasSubmitterJob(job));
const checksOf = (pod: Pod, context: Context): Checks => new Checks(context, () => outcomeFor(pod));

export function inPods(visit: (pod: Pod, check: Checks) => void): Pick<Hooks, "pod"> {
  return {
    pod(pod, context) {
      if (isBuilt(pod, context)) visit(pod, checksOf(pod, context));
    },
  };
}

type ContainerVisitor = (container: BuiltContainer, check: Checks) => void;

export function inContainers(
  visit: ContainerVisitor,
  visitPod?: (pod: Pod, check: Checks) => void,
): Pick<Hooks, "pod" | "container"> {
  return {
    container(container, context) {
      if (isBuilt(container.pod, context)) visit(container, checksOf(container.pod, context));
    },
    ...inPods((pod, check) => {
      known(() => visitPod?.(pod, check));
      const { group } = pod;
      if (group?.role !== "head") return;
      const { spec } = group.cluster;
      const added = [
        known(() => (hasAutoscaler(group) ? spec.autoscalerOptions : undefined)),
        known(() => spec.historyServerOptions?.collectorOptions),
      ];
      for (const options of added) if (options) known(() => visit({ role: "added", spec: options, pod }, check));
    }),
  };
}

const SERVICE_REJECTED: Record<BuiltService["role"], Outcome> = {
  head: { sentence: "Kubernetes rejects the head Service, so the cluster never starts." },
  serve: { sentence: "Kubernetes rejects the serve Service, so no request reaches the applications." },
};

export function inServices(visit: (service: BuiltService, check: Checks) => void): Pick<Hooks, "cluster"> {
  return {
    cluster({ head }, context) {
      const { resource, job, kuberay } = context;
      if (!head || hasSelector(job)) return;
      const run = (service: BuiltService): void =>
        visit(service, new Checks(context, () => SERVICE_REJECTED[service.role]));
      known(() => run({ role: "head", head: head.spec, template: head.spec.headService }));
      const template = resource.kind === "RayService" ? serveTemplateOf(resource.spec, kuberay) : undefined;
      if (template) run({ role: "serve", head: head.spec, template });
    },
  };
}
