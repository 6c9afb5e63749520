import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Version } from "../../model/formats/version.js";
import { hasSubmitterJob, submissionModeOf } from "../../model/kuberay/pod-additions.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { isSubmittedByCommand, submitterOf } from "../../model/ray/submitter.js";
import { type Context, type Report, type RuleTable, writeFix } from "../rule.js";
import { alternatives, hasUnknownBlock } from "../shared/checks.js";
import { releaseVersion, requireRayVersion } from "../shared/ray-version.js";
import { reject } from "../shared/rejection.js";
import { selectorOf } from "./selector.js";

const MODES = new Map<string, { since: string; until?: string }>([
  ["K8sJobMode", { since: "1.1" }],
  ["HTTPMode", { since: "1.1" }],
  ["UserMode", { since: "1.2.2", until: "1.3" }],
  ["InteractiveMode", { since: "1.3" }],
  ["SidecarMode", { since: "1.5" }],
]);
const SUBMITTER_FIELDS = ["submitterPodTemplate", "submitterConfig"] as const;

const modeField = (job: JobSpec): Report["also"] => [{ at: at(job, "submissionMode"), message: "The submission mode" }];

function modesOf(version: Version): string[] {
  return [...MODES]
    .filter(([, { since, until }]) => version.atLeast(since) && (!until || version.before(until)))
    .map(([mode]) => mode);
}

/** From 1.5 the operator builds its `ray job submit` line even where the submitter has its own command. */
function buildsCommand(job: JobSpec, { kuberay: { version } }: Context): boolean {
  if (version.before("1.5")) return hasSubmitterJob(job) && isSubmittedByCommand(job);
  return hasSubmitterJob(job) || job.submissionMode === "SidecarMode";
}

export const jobSubmission: RuleTable = {
  title: "Submission modes",
  references: ["kuberay:ray-operator/controllers/ray/common/job.go"],
  rules: [
    {
      id: "job/unknown-submission-mode",
      severity: "warning",
      summary: "The operator doesn't know the `submissionMode`",
      explanation:
        "KubeRay doesn't validate `submissionMode`. With an unknown value, the cluster starts but the job is never submitted. `K8sJobMode` (the default) and `HTTPMode` work on all versions. `InteractiveMode` requires KubeRay 1.3 (it is `UserMode` in 1.2.2), and `SidecarMode` requires 1.5.",
      references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
      example: { in: "job", bad: "submissionMode: HttpMode", good: "submissionMode: HTTPMode" },
      job(job, { kuberay: { version, newerThanKnown }, report }) {
        const [mode, modes] = [submissionModeOf(job), modesOf(version)];
        if (modes.includes(mode)) return;
        const since = MODES.get(mode)?.since;
        const guess = mode === "UserMode" ? "InteractiveMode" : (nearest(mode, modes) ?? nearest(`${mode}Mode`, modes));
        const meant = guess && modes.includes(guess) ? guess : undefined;
        if (newerThanKnown && !meant) return;
        const problem =
          since && version.before(since)
            ? `${code(mode)} requires KubeRay ${since} or later.`
            : `${code(mode)} is not a valid submission mode in KubeRay ${version.toString()}.`;
        const ref = at(job, "submissionMode");
        report({
          at: ref,
          message: `${problem} The apply succeeds, but the job is never submitted. Use ${alternatives(meant ? [meant] : modes)}.`,
          fix: writeFix(ref, meant),
        });
      },
    },
    {
      id: "job/submission-mode-conflict",
      severity: "error",
      summary: "A field conflicts with the job's `submissionMode`",
      explanation:
        "In `SidecarMode`, the submitter runs in the head pod, so the operator rejects `submitterPodTemplate`, `submitterConfig`, and a head `restartPolicy` other than `Never`. KubeRay 1.4 and later also reject a `backoffLimit` above 0 in `InteractiveMode`.",
      references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
      example: {
        in: "job",
        bad: "submissionMode: SidecarMode\nsubmitterConfig:\n  backoffLimit: 1",
        good: "submissionMode: SidecarMode",
      },
      job(job, context) {
        const [mode, also] = [submissionModeOf(job), modeField(job)];
        if (!modesOf(context.kuberay.version).includes(mode)) return;
        if (mode === "InteractiveMode" && (job.backoffLimit ?? 0) > 0)
          reject(context, {
            at: at(job, "backoffLimit"),
            also,
            since: "1.4",
            problem: "A job in `InteractiveMode` cannot be retried.",
            advice: "Remove `backoffLimit`, or use another mode.",
          });
        if (mode !== "SidecarMode" || known(() => hasSelector(job))) return;
        each(SUBMITTER_FIELDS, (field) => {
          if (!job[field]) return;
          reject(context, {
            at: at(job, field),
            also,
            problem: `${code(field)} cannot be used in \`SidecarMode\`, which has no submitter pod.`,
            advice: "Remove it, or use `K8sJobMode`.",
          });
        });
        const head = job.rayClusterSpec?.headGroupSpec.template.spec;
        if (!head?.restartPolicy || head.restartPolicy === "Never") return;
        reject(context, {
          at: at(head, "restartPolicy"),
          also,
          problem: `The head has ${code(`restartPolicy: ${head.restartPolicy}`)}, but in \`SidecarMode\` it also runs the submitter.`,
          advice: "Use `Never`.",
          fix: writeFix(at(head, "restartPolicy"), "Never"),
        });
      },
    },
    {
      id: "job/submitter-unused",
      severity: "warning",
      summary: "A submitter is configured in a mode that has none",
      explanation:
        "Only `K8sJobMode` runs a submitter pod. In `HTTPMode` and `InteractiveMode`, `submitterPodTemplate` and `submitterConfig` have no effect.",
      references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
      example: {
        in: "job",
        bad: "submissionMode: HTTPMode\nsubmitterConfig:\n  backoffLimit: 1",
        good: "submitterConfig:\n  backoffLimit: 1",
      },
      job(job, { report }) {
        const mode = submissionModeOf(job);
        if (mode !== "HTTPMode" && mode !== "InteractiveMode") return;
        each(SUBMITTER_FIELDS, (field) => {
          if (Object.keys(job[field] ?? {}).length === 0) return;
          report({
            at: at(job, field),
            also: modeField(job),
            message: `${code(field)} has no effect, because ${code(mode)} runs no submitter pod. Remove it, or use \`K8sJobMode\`.`,
          });
        });
      },
    },
    {
      id: "job/no-entrypoint",
      severity: "warning",
      summary: "A job has nothing to run",
      explanation:
        "From KubeRay 1.2.2, `entrypoint` is optional in the schema, because `InteractiveMode` and a submitter with its own command don't need it. In any other job without it, the cluster starts and the submission fails.",
      example: { in: "job", bad: "entrypoint: (left out)", good: "entrypoint: python -m train" },
      job(job, context) {
        if (job.entrypoint?.trim() || submitterOf(job)?.command?.length || hasUnknownBlock(job, context)) return;
        if (!["K8sJobMode", "HTTPMode", "SidecarMode"].includes(submissionModeOf(job))) return;
        context.report({
          at: at(job, "entrypoint"),
          also: modeField(job),
          message:
            "The job has no `entrypoint`, so there is nothing to submit. Set it to the command to run, or use `InteractiveMode` to submit it yourself.",
        });
      },
    },
    {
      id: "job/metadata-not-submitted",
      severity: "error",
      summary: "The operator cannot pass the job's `metadata` to Ray",
      explanation:
        "To pass `spec.metadata` to `ray job submit`, the operator requires `rayClusterSpec.rayVersion` to be a release number, 2.6.0 or later. KubeRay 1.7 also accepts an unset version. Otherwise the job is never submitted. With only `clusterSelector`, releases up to 1.4 crash. Releases 1.5 and 1.6 drop the metadata instead, which is a warning. `HTTPMode` has none of these limits.",
      example: {
        in: "job",
        bad: "metadata:\n  team: search\nrayClusterSpec:\n  rayVersion: nightly",
        good: "metadata:\n  team: search\nrayClusterSpec:\n  rayVersion: 2.56.0",
      },
      job(job, context) {
        if (Object.keys(job.metadata ?? {}).length === 0 || !buildsCommand(job, context)) return;
        const { cluster, kuberay, report } = context;
        const ref = at(job, "metadata");
        if (kuberay.version.atLeast("1.7") && !job.rayClusterSpec?.rayVersion) return;
        if (cluster) {
          const [feature, outcome] = ["A job's `metadata`", "The operator then never submits the job."];
          requireRayVersion(context, cluster, { feature, ref, minimum: "2.6.0", read: releaseVersion, outcome });
        } else if (!job.rayClusterSpec && hasSelector(job)) {
          const crashes = kuberay.version.before("1.5");
          report({
            at: ref,
            also: selectorOf(job),
            severity: crashes ? "error" : "warning",
            message: `With \`clusterSelector\`, KubeRay ${kuberay.version.toString()} ${crashes ? "crashes on a job's `metadata` and never submits the job" : "drops a job's `metadata`"}. Remove it, or use \`submissionMode: HTTPMode\`. KubeRay 1.7 passes it to Ray.`,
          });
        }
      },
    },
  ],
};
