// Who submits a RayJob's entrypoint, and what that pod has.
import type { Environment } from "../environment.js";
import { hasSubmitterJob } from "../kuberay/pod-additions.js";
import type { JobSpec } from "../kuberay/schema/job-spec.js";
import { hasSelector, rayContainerOf } from "../kuberay/views.js";
import { envNamesOf } from "../kubernetes/containers.js";
import type { Container } from "../kubernetes/generated/kubernetes-types.js";
import { has, known } from "../kubernetes/unknown.js";
import { headContainerOf } from "./containers.js";

/** The operator gives these to every submitter. */
const SUBMITTER_ENV = ["PYTHONUNBUFFERED", "RAY_DASHBOARD_ADDRESS", "RAY_JOB_SUBMISSION_ID"];

/** The operator gives these to the Ray containers only. */
const RAY_CONTAINER_ENV = ["RAY_ADDRESS", "RAY_PORT", "RAY_CLUSTER_NAME", "RAY_NODE_TYPE_NAME"];

/** The variables that a Secret in `envFrom` is likely to contain. */
const CREDENTIAL = /(?:^|_)(?:TOKEN|KEY|KEY_ID|SECRET|PASSWORD)$/;

/** The first container of a `submitterPodTemplate` that is in use. */
export function submitterOf(job: JobSpec): Container | undefined {
  return hasSubmitterJob(job) ? job.submitterPodTemplate?.spec?.containers[0] : undefined;
}

/** Whether the operator writes a `ray job submit` command for the job. */
export function isSubmittedByCommand(job: JobSpec): boolean {
  return job.submissionMode === "SidecarMode" || (hasSubmitterJob(job) && !submitterOf(job)?.command?.length);
}

/** Whether the entrypoint and the runtime environment reach Ray through the operator. Otherwise it only parses them. */
export const isSubmittedByOperator = (job: JobSpec): boolean =>
  job.submissionMode === "HTTPMode" || isSubmittedByCommand(job);

/** Before 1.3 the operator splits the entrypoint into arguments itself, and no shell runs in the submitter. */
export function hasSubmitterShell(job: JobSpec, { kuberay }: Environment): boolean {
  return kuberay.version.atLeast("1.3") && isSubmittedByCommand(job);
}

/** The Ray container of the head that the job creates. */
export function jobHeadOf(job: JobSpec): Container | undefined {
  return job.rayClusterSpec && !hasSelector(job) ? headContainerOf(job.rayClusterSpec) : undefined;
}

/**
 * Tells whether a variable is one that the job has on the cluster and its submitter doesn't. A name that the manifest
 * defines nowhere is more likely a placeholder, or comes from the image.
 */
export function clusterOnlyVariables(job: JobSpec, more: readonly string[] = []): (name: string) => boolean {
  const [submitter, head] = [submitterOf(job), jobHeadOf(job)];
  const mayHaveAny = Boolean(submitter?.envFrom?.length);
  const submitters = new Set([...SUBMITTER_ENV, ...envNamesOf(submitter)]);
  const workers = known(() =>
    job.rayClusterSpec?.workerGroupSpecs?.flatMap((group) => [...envNamesOf(rayContainerOf(group))]),
  );
  const clusters = new Set([...RAY_CONTAINER_ENV, ...envNamesOf(head), ...(workers ?? []), ...more]);
  const hasSecrets = head?.envFrom?.some((source) => has(source, "secretRef")) === true;
  // `{name: REGION, value: $REGION}` shows that the file is a template, which fills this variable in.
  const filledIn = new Set(
    head?.env?.flatMap((entry) => (known(() => entry.value ?? "") === undefined ? entry.name : [])),
  );
  const isOnCluster = (name: string): boolean =>
    !filledIn.has(name) && (clusters.has(name) || (hasSecrets && CREDENTIAL.test(name)));
  return (name) => name.startsWith("RAY_RUNTIME_ENV_") || (!mayHaveAny && isOnCluster(name) && !submitters.has(name));
}

/** The line that `ray job submit` makes of its arguments for the head's shell. It quotes only those with a space. */
export function rejoined(words: readonly string[]): string {
  const escaped = (word: string): string =>
    word.replace(/\\+"?|"/g, (run) => (run.endsWith('"') ? `${run.slice(0, -1)}${run.slice(0, -1)}\\"` : run));
  return words.map((word) => (word === "" || /[ \t]/.test(word) ? `"${escaped(word)}"` : escaped(word))).join(" ");
}
