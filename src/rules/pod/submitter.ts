import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { hasSubmitterJob } from "../../model/kuberay/pod-additions.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type Context, remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { Checks } from "../shared/checks.js";
import { inPods, JOB_REJECTED } from "../shared/hooks.js";

const JOB_POLICIES = ["Never", "OnFailure"];
const JOB_LABELS = ["job-name", "controller-uid"].flatMap((key) => [key, `batch.kubernetes.io/${key}`]);

function checkJob(job: JobSpec, context: Context): void {
  if (!hasSubmitterJob(job)) return;
  const check = new Checks(context, () => JOB_REJECTED);
  known(() => check.range(job.submitterConfig, "backoffLimit", 0));
  const template = job.submitterPodTemplate;
  if (!template) return;
  if (known(() => !template.spec?.containers.length && check.isWhole(template)))
    context.report({
      at: template.spec ? at(template.spec, "containers") : at(template),
      message:
        "`submitterPodTemplate` has no container. It replaces the default template rather than adding to it, so the operator fails on it and the job is never submitted. Add a container with the Ray image, and `restartPolicy: Never`.",
    });
  const labels = template.metadata?.labels;
  each(JOB_LABELS, (key) => {
    const value = labels?.[key];
    if (!labels || value === undefined) return;
    const { kind, metadata } = context.resource;
    if (key.endsWith("job-name") && kind === "RayJob" && value === metadata.name) return;
    check.reject(at(labels, key), `The label ${code(key)} belongs to the Job, which sets it to a different value`, {
      advice: "Remove it, or use another key.",
      fix: unsafeFix("Remove the label", remove(at(labels, key))),
    });
  });
}

const template = (policy: string): string =>
  `submitterPodTemplate:\n  spec:\n${policy}    containers:\n      - name: submitter\n        image: rayproject/ray:2.56.0`;

export const podSubmitter: RuleTable = {
  title: "The submitter Job",
  references: ["kubernetes:pkg/apis/batch/validation/validation.go"],
  rules: [
    {
      id: "pod/submitter-restart-policy",
      severity: "error",
      summary: "`submitterPodTemplate` is missing `restartPolicy: Never`",
      explanation:
        "In `K8sJobMode` the operator creates a Kubernetes Job from the template as it is. A Job's pods require `restartPolicy: Never` or `OnFailure`, and the default is neither. The cluster starts and then idles, because the Job is created only after the cluster is ready. Every other `pod/` rule applies to this template too. In the other modes the template is not used, so no `pod/` rule applies to it.",
      example: { in: "job", bad: template(""), good: template("    restartPolicy: Never\n") },
      ...inPods(({ role, spec }, check) => {
        if (role !== "submitter") return;
        const [policy, ref] = [spec.restartPolicy, at(spec, "restartPolicy")];
        if (policy === undefined ? !check.isWhole(spec) : JOB_POLICIES.includes(policy)) return;
        const meant = nearest(policy ?? "", JOB_POLICIES) ?? "Never";
        const problem = policy
          ? `The submitter's \`restartPolicy\` is ${code(policy)}, but a Job accepts only \`Never\` or \`OnFailure\``
          : "`submitterPodTemplate` has no `restartPolicy`, and the operator does not add one to a custom template";
        check.reject(ref, problem, {
          advice: `Set \`restartPolicy: ${meant}\`.`,
          fix: unsafeFix(`Set \`restartPolicy: ${meant}\``, set(ref, meant)),
        });
      }),
    },
    {
      id: "pod/invalid-submitter-job",
      severity: "error",
      summary: "The submitter's settings produce an invalid Job",
      explanation:
        "`submitterPodTemplate` replaces the default template, so it requires a container even if you only want labels or a node selector. It must not set the Job's own labels, and `submitterConfig.backoffLimit` must not be negative.",
      example: { in: "job", bad: "submitterConfig:\n  backoffLimit: -1", good: "submitterConfig:\n  backoffLimit: 0" },
      job: checkJob,
    },
  ],
};
