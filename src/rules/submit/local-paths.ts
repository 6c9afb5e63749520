// The paths in a job's runtime environment, which are read by whoever submits it.
import { posix } from "node:path";
import { at, type Ref } from "../../data/ref.js";
import { isMap, stringAt, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { rayContainerOf } from "../../model/kuberay/views.js";
import { isWithin, mountOf } from "../../model/kubernetes/containers.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { isStockImage, officialImage } from "../../model/ray/image.js";
import { isSubmittedByOperator, jobHeadOf, submitterOf } from "../../model/ray/submitter.js";
import type { Context } from "../rule.js";
import { reportConfigError } from "../shared/ray-releases.js";

const STOCK_HOME = "/home/ray";
/** What the Ray project's images may contain. */
const STOCK_PATH =
  /^\/(?:$|home\/ray\/(?:anaconda3|\.|pip-freeze|requirements_)|(?:home|tmp|opt|mnt|srv|var)$|(?:usr|etc)(?:\/|$))/;
const MOST_GROUPS = 20;

interface LocalPath {
  written: string;
  ref: Ref;
  /** Code is uploaded to the cluster, while a list of packages is only read. */
  isUploaded: boolean;
}

export function parsedRuntimeEnv(job: JobSpec, { embedded }: Context): ValueMap | undefined {
  const block = embedded(at(job, "runtimeEnvYAML"));
  return block && "value" in block && isMap(block.value) ? block.value : undefined;
}

function localPathsOf(env: ValueMap): LocalPath[] {
  const paths: LocalPath[] = [];
  const add = (written: unknown, ref: Ref, isUploaded: boolean): void => {
    if (typeof written !== "string" || written === "" || written.includes("://")) return;
    if (isUploaded || /\.(?:txt|in|lock|ya?ml)$/.test(written)) paths.push({ written, ref, isUploaded });
  };
  each(["working_dir", "pip", "uv", "conda"], (key) => add(env[key], at(env, key), key === "working_dir"));
  const modules = known(() => env.py_modules);
  if (Array.isArray(modules)) each(modules, (path, index) => add(path, at(modules, index), true));
  return paths;
}

export function checkLocalPaths(job: JobSpec, context: Context): void {
  const { cluster, report } = context;
  const env = isSubmittedByOperator(job) && parsedRuntimeEnv(job, context);
  if (!env) return;
  const isRemote = known(() => stringAt(env, ["working_dir"])?.includes("://"));
  const isInArchive = ({ written, isUploaded }: LocalPath): boolean =>
    isRemote === true && !isUploaded && /^[\w.]/.test(written);
  const all = localPathsOf(env);
  for (const { written, ref } of all.filter(isInArchive))
    report({
      at: ref,
      message: `Ray reads ${code(written)} when the job is submitted, before it has fetched \`working_dir\`. Unless the image has that file too, the submission fails. List the packages directly.`,
    });
  const paths = all.filter((path) => !isInArchive(path));
  if (job.submissionMode === "HTTPMode")
    return each(paths, ({ written, ref, isUploaded }) => {
      const message = `In \`HTTPMode\`, nothing uploads ${code(written)}, and Ray accepts only a URI here. The job fails to start. Use a remote URI, or remove this path and refer to the files by their full path.`;
      if (isUploaded) reportConfigError(context, { at: ref, message, severity: "error" });
    });
  const head = jobHeadOf(job);
  if (!head) return;
  const own = submitterOf(job);
  const isStock = known(() => isStockImage(officialImage((own ?? head).image)));
  const containers = cluster?.groups.slice(0, MOST_GROUPS).map(({ spec }) => rayContainerOf(spec)) ?? [];
  each(paths, ({ written, ref }) => {
    const usual = head.workingDir ?? (isStock ? STOCK_HOME : undefined);
    const base = written.startsWith("/") ? "/" : own?.workingDir === undefined ? usual : undefined;
    if (!base?.startsWith("/")) return;
    const path = posix.resolve(base, written);
    if (mountOf(own, path) || own?.volumeMounts?.some(({ mountPath }) => isWithin(mountPath, path))) return;
    const mount = containers.map((container) => mountOf(container, path)).find(Boolean);
    if (mount) {
      const fix =
        job.submissionMode === "SidecarMode" ? "Use" : "Mount the volume in `submitterPodTemplate` too, or use";
      return report({
        at: ref,
        message: `The submitter reads ${code(written)} itself, but only the Ray pods mount ${code(mount.mountPath)}. The submitter cannot find these files. ${fix} a remote URI, or remove this path and refer to the files by their full path.`,
        also: [{ at: at(mount, "mountPath"), message: "The Ray pod's mount." }],
      });
    }
    if (isStock && !STOCK_PATH.test(path))
      report({
        at: ref,
        message: `The submitter reads ${code(written)} in its own pod, not on the machine that applies this manifest. The official Ray image doesn't contain your files. Use a remote URI, or put the files in your own image.`,
      });
  });
}
