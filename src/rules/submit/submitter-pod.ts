import { posix } from "node:path";
import { at, type Ref } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { readScript, scriptIndexOf, textsOf } from "../../model/formats/shell.js";
import { hasSubmitterJob } from "../../model/kuberay/pod-additions.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { type Cluster, type Group, rayContainerOf } from "../../model/kuberay/views.js";
import { mountOf } from "../../model/kubernetes/containers.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { officialImage } from "../../model/ray/image.js";
import { startCommand } from "../../model/ray/start.js";
import { isSubmittedByOperator, jobHeadOf, submitterOf } from "../../model/ray/submitter.js";
import type { RuleTable } from "../rule.js";
import { groupTitle } from "../shared/ray-start.js";
import { checkLocalPaths } from "./local-paths.js";
import { submitterExample } from "./submitter-setup.js";

/** The fields that reach Ray only through the generated command, and the flag that a custom command would need. */
const SUBMITTED_FIELDS = {
  runtimeEnvYAML: "--runtime-env",
  entrypointNumCpus: "--entrypoint-num-cpus",
  entrypointNumGpus: "--entrypoint-num-gpus",
  entrypointResources: "--entrypoint-resources",
};

/** The script that the entrypoint runs, where it is named by an absolute path. */
function scriptPathOf(job: JobSpec): string | undefined {
  const argvOf = (line: string): string[] => readScript(line).commands.slice(0, 1).flatMap(textsOf);
  const outer = argvOf(job.entrypoint?.trim() ?? "");
  const index = scriptIndexOf(outer);
  const script = (index === undefined ? outer : argvOf(outer[index] ?? ""))
    .slice(0, 3)
    .find((word) => /\.(?:py|sh)$/.test(word));
  return script?.startsWith("/") ? script : undefined;
}

/** The groups on which the driver can run, where the manifest shows it. */
function driverGroups(job: JobSpec, { head, workers }: Cluster): Group[] {
  const start = head && startCommand(head);
  if (!start || job.entrypointResources) return [];
  const asked = Object.entries({ CPU: job.entrypointNumCpus, GPU: job.entrypointNumGpus }).filter(([, count]) => count);
  if (asked.length === 0) return [head];
  return asked.some(([resource]) => start.resource(resource).most === 0) ? workers : [];
}

/** The `items` of the ConfigMap that is mounted over a path, where they omit that file. */
function itemsWithout({ spec }: Group, path: string): Ref | undefined {
  const mount = mountOf(rayContainerOf(spec), path);
  const source = spec.template.spec?.volumes?.find(({ name }) => name === mount?.name)?.configMap;
  if (!mount || !source?.items?.length || mount.subPath || mount.subPathExpr) return undefined;
  const file = posix.relative(posix.resolve("/", mount.mountPath), path);
  return source.items.some((item) => posix.normalize(item.path) === file) ? undefined : at(source, "items");
}

const cluster = (fields: string, pod = ""): string =>
  `rayClusterSpec:\n  headGroupSpec:\n    template:\n      spec:\n        containers:\n          - name: ray-head\n            ${fields}${pod}`;
const MOUNTED = cluster(
  "image: rayproject/ray:2.56.0\n            volumeMounts:\n              - {name: code, mountPath: /code}",
  "\n        volumes:\n          - name: code\n            configMap: {name: code}",
);
const PRIVATE = cluster(
  "image: registry.example.com/trainer:7",
  "\n        imagePullSecrets:\n          - name: registry",
);
const ownCommand = (flags: string): string =>
  submitterExample(
    `rayproject/ray:2.56.0\n        command: [bash, -c]\n        args:\n          - ray job submit --address http://$RAY_DASHBOARD_ADDRESS ${flags}-- python -m train`,
  );

export const submitterPod: RuleTable = {
  title: "A job's submitter",
  rules: [
    {
      id: "submit/path-not-in-submitter",
      severity: "warning",
      summary: "The runtime environment refers to a path that the submitter doesn't have",
      explanation:
        "`ray job submit` reads a local `working_dir`, `py_modules` or requirements file where it runs, and uploads it. The default submitter has the head's image and none of its volumes, so the submission fails. It also cannot read files on the machine that applies the manifest, or inside a remote `working_dir`. In `HTTPMode`, nothing uploads files at all.",
      references: ["ray:python/ray/dashboard/modules/job/sdk.py", "kuberay:ray-operator/controllers/ray/common/job.go"],
      example: {
        in: "job",
        bad: `entrypoint: python train.py\nruntimeEnvYAML: |\n  working_dir: /code\n${MOUNTED}`,
        good: `entrypoint: python /code/train.py\n${MOUNTED}`,
      },
      job: checkLocalPaths,
    },
    {
      id: "submit/script-not-on-driver",
      severity: "warning",
      summary: "The entrypoint's script is not mounted where the driver runs",
      explanation:
        "The entrypoint runs on the head, not in the submitter. With `entrypointNumCpus` or `entrypointNumGpus` it runs on a node that has them, which may be only a worker. The script must be there, and must be listed in the `items` of its ConfigMap volume if `items` is set.",
      references: ["ray:python/ray/dashboard/modules/job/job_manager.py"],
      example: {
        in: "job",
        bad: `entrypoint: python /code/train.py\nentrypointNumCpus: 1\n${MOUNTED}\n    rayStartParams:\n      num-cpus: "0"`,
        good: `entrypoint: python /code/train.py\n${MOUNTED}\n    rayStartParams:\n      num-cpus: "0"`,
      },
      job(job, { cluster: view, report }) {
        const path = view && jobHeadOf(job) && scriptPathOf(job);
        if (!view || !path || !isSubmittedByOperator(job)) return;
        const drivers = driverGroups(job, view);
        const [driver] = drivers;
        if (!driver) return;
        const fields = { at: at(job, "entrypoint"), offending: path };
        if (drivers.some(({ spec }) => mountOf(rayContainerOf(spec), path))) {
          const items = drivers.length === 1 ? itemsWithout(driver, path) : undefined;
          const message = `${code(path)} is not listed in the \`items\` of its volume, so the file is not found. Correct the name, or list the file.`;
          return items && report({ ...fields, message, also: [{ at: items, message: "The volume's files." }] });
        }
        const mount = [submitterOf(job), ...view.groups.map(({ spec }) => rayContainerOf(spec))]
          .map((container) => mountOf(container, path))
          .find(Boolean);
        if (!mount) return;
        const where = driver.role === "head" ? groupTitle(driver) : "a worker (the head can't meet its requests)";
        report({
          ...fields,
          message: `The entrypoint runs on ${where}, but ${code(mount.mountPath)} is mounted only in other pods, so ${code(path)} is not found. Mount it there too.`,
          also: [{ at: at(mount, "mountPath"), message: "The mount in another pod." }],
        });
      },
    },
    {
      id: "submit/pull-secrets-missing",
      severity: "warning",
      summary: "The submitter gets the head's private image, but not its pull secrets",
      explanation:
        "The default submitter uses the head's image and nothing else from its pod. Unless the namespace's default service account has the pull secret, the cluster starts and then waits for a submitter that cannot pull its image.",
      references: ["kuberay:ray-operator/controllers/ray/common/job.go"],
      example: {
        in: "job",
        bad: PRIVATE,
        good: `${PRIVATE}\n${submitterExample("registry.example.com/trainer:7")}\n    imagePullSecrets:\n      - name: registry`,
      },
      job(job, { report }) {
        const head = jobHeadOf(job);
        const pod = job.rayClusterSpec?.headGroupSpec.template.spec;
        if (!head || !pod?.imagePullSecrets?.length || !hasSubmitterJob(job)) return;
        const own = job.submitterPodTemplate?.spec;
        if (known(() => officialImage(head.image)) || has(own, "imagePullSecrets") || has(own, "serviceAccountName"))
          return;
        if (own && own.containers[0]?.image !== head.image) return;
        const secrets = at(pod, "imagePullSecrets");
        report({
          at: own ? at(own, "containers", 0, "image") : secrets,
          message: `The submitter runs the head's image without the head's \`imagePullSecrets\`, so it may fail to pull the image, and the cluster keeps waiting. List the secrets in ${own ? "the" : "a"} \`submitterPodTemplate\`${own ? "" : ", or use `submissionMode: HTTPMode`"}.`,
          also: own && [{ at: secrets, message: "The head's pull secrets." }],
        });
      },
    },
    {
      id: "submit/own-command",
      severity: "warning",
      summary: "The submitter's own command drops part of the job",
      explanation:
        "With a `command` in `submitterPodTemplate`, the operator generates none, so the runtime environment and the entrypoint's resources reach Ray only if that command passes them. It must also submit under `$RAY_JOB_SUBMISSION_ID`, the id that the operator watches. Without a `command`, KubeRay 1.3 and later overwrite `args`.",
      references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
      example: { in: "job", bad: ownCommand(""), good: ownCommand("--submission-id $RAY_JOB_SUBMISSION_ID ") },
      job(job, { kuberay, report }) {
        const own = submitterOf(job);
        if (!own) return;
        if (!own.command?.length) {
          if (!own.args?.length) return;
          const fate = kuberay.version.atLeast("1.3")
            ? "overwrites these `args`"
            : "appends these `args` to the entrypoint";
          return report({
            at: at(own, "args"),
            message: `Without a \`command\`, KubeRay generates the submitter's command and ${fate}. Put the job's arguments in \`entrypoint\`, or add a \`command\`.`,
          });
        }
        const line = [...own.command, ...(own.args ?? [])].join(" ");
        const ref = at(own, "command");
        if (line.includes("ray job submit") && !/--(?:submission|job)-id/.test(line))
          return report({
            at: ref,
            also: [{ at: at(own, "args"), message: "Its arguments." }],
            message:
              "This `ray job submit` lets Ray choose the job's id, so KubeRay never finds the job and the RayJob never completes. Add `--submission-id $RAY_JOB_SUBMISSION_ID`.",
          });
        const dropped = Object.entries(SUBMITTED_FIELDS)
          .filter(([field, flag]) => has(job, field) && !line.includes(flag))
          .map(([field]) => field);
        const [first] = dropped;
        if (first === undefined) return;
        report({
          at: at(job, first),
          also: [{ at: ref, message: "The submitter's own command." }],
          message: `The submitter has its own \`command\`, so KubeRay doesn't pass ${listed(dropped.map(code))} to Ray. Pass the same values in that command, or remove the command.`,
          offending: first,
        });
      },
    },
  ],
};
