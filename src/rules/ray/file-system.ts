import { at } from "../../data/ref.js";
import { Unknown } from "../../data/value.js";
import { code } from "../../data/words.js";
import { envEntryOf, isWithin, mayHaveEnv, mountOf } from "../../model/kubernetes/containers.js";
import type { VolumeMount } from "../../model/kubernetes/generated/kubernetes-types.js";
import { has } from "../../model/kubernetes/unknown.js";
import { DEFAULT_TEMP_DIR } from "../../model/ray/flags.js";
import { imageOf, isStockImage } from "../../model/ray/image.js";
import type { StartCommand } from "../../model/ray/start.js";
import type { RuleTable } from "../rule.js";
import { onStart } from "../shared/ray-start.js";

/** Where the Ray project's images keep Python and the `ray` command. */
const PROGRAMS = "/home/ray/anaconda3/bin";
const READ_ONLY_SOURCES = ["configMap", "secret", "downwardAPI", "projected"];

function isReadOnly({ pod }: StartCommand, mount: VolumeMount): boolean {
  const volume = pod.volumes?.find(({ name }) => name === mount.name);
  return mount.readOnly === true || READ_ONLY_SOURCES.some((source) => has(volume, source));
}

/** Undefined where a setting may move it. */
function tempDirOf(start: StartCommand): string | undefined {
  const { group, container } = start;
  if (["RAY_TMPDIR", "TMPDIR"].some((name) => mayHaveEnv(container, name)) || start.line !== "parsed") return undefined;
  if (start.hasParam("temp-dir")) return group.role === "head" ? start.paramText("temp-dir") : undefined;
  const isMoved = has(group.cluster.spec.headGroupSpec.rayStartParams, "temp-dir");
  return isMoved ? undefined : DEFAULT_TEMP_DIR;
}

const mounted = (path: string, fields = ""): string =>
  `containers:\n  - name: ray-worker\n    image: rayproject/ray:2.56.0\n${fields}    volumeMounts:\n      - {name: scratch, mountPath: ${path}}\nvolumes:\n  - name: scratch\n    emptyDir: {}`;
const READ_ONLY = "    securityContext:\n      readOnlyRootFilesystem: true\n";

export const rayFileSystem: RuleTable = {
  title: "The files that Ray needs in its container",
  rules: [
    {
      id: "ray/installation-hidden",
      severity: "warning",
      summary: "A mount or `PATH` hides the image's `ray` command",
      explanation: `The Ray project's images keep Python and Ray in \`${PROGRAMS}\`. A volume at \`/home/ray\` hides them, and a \`PATH\` in \`env\` replaces the image's. Kubernetes expands \`$(PATH)\` only from earlier entries of \`env\`, never from the image.`,
      references: ["ray@00c1d517d7e52cd8bfa59c0a8d40a27ade4dca25:docker/base-deps/Dockerfile"],
      example: { in: "workerPod", bad: mounted("/home/ray"), good: mounted("/home/ray/work") },
      group: onStart((start, { written, report }) => {
        const { group, container } = start;
        if (start.argv.length > 0 || !isStockImage(imageOf(group))) return;
        const mount = mountOf(container, PROGRAMS);
        // An init container may fill the volume with an installation.
        const isFilled = start.pod.initContainers?.some(({ volumeMounts }) =>
          volumeMounts?.some(({ name }) => name === mount?.name),
        );
        if (mount && !isFilled)
          report({
            at: at(mount, "mountPath"),
            message: `A volume at ${code(mount.mountPath)} hides \`${PROGRAMS}\`, where this image keeps Python and Ray. The container cannot find \`ray\` and exits. Mount the volume in a separate directory, such as \`/home/ray/work\`.`,
          });
        const entry = envEntryOf(container, "PATH");
        if (!entry || container.envFrom?.length) return;
        const value = written(at(entry, "value"));
        const path = value instanceof Unknown ? value.text : value;
        if (typeof path !== "string" || path.includes("anaconda3/bin")) return;
        if (value instanceof Unknown && !/\$(?:\(PATH\)|PATH\b)/.test(path)) return;
        report({
          at: at(entry, "value"),
          message: `This replaces the image's \`PATH\`${path.includes("$") ? ", which Kubernetes doesn't expand here" : ""}, so the container cannot find \`ray\` and exits. List every directory, including \`${PROGRAMS}\`.`,
          offending: path,
        });
      }),
    },
    {
      id: "ray/temp-dir-read-only",
      severity: "warning",
      summary: "Ray cannot write to its temporary directory",
      explanation:
        "Every node keeps its sockets and logs in `/tmp/ray`, or in the head's `temp-dir`. With `readOnlyRootFilesystem`, that directory requires a volume, which the operator adds only to an autoscaling head.",
      references: ["ray:python/ray/_private/node.py"],
      example: { in: "workerPod", bad: mounted("/data", READ_ONLY), good: mounted("/tmp", READ_ONLY) },
      group: onStart((start, { report }) => {
        const { group, container } = start;
        const directory = tempDirOf(start);
        if (!directory?.startsWith("/")) return;
        const mount = mountOf(container, directory);
        const { enableInTreeAutoscaling, historyServerOptions } = group.cluster.spec;
        const isOperators =
          ((group.role === "head" && enableInTreeAutoscaling) || historyServerOptions) &&
          isWithin(directory, DEFAULT_TEMP_DIR) &&
          mount?.mountPath !== DEFAULT_TEMP_DIR;
        if (isOperators || isWithin(directory, "/dev/shm")) return;
        const outcome = `so Ray cannot write to ${code(directory)} and \`ray start\` exits`;
        if (mount && isReadOnly(start, mount))
          report({
            at: at(mount, "mountPath"),
            message: `This mount is read-only, ${outcome}. Mount it elsewhere, or add an \`emptyDir\` at ${code(directory)}.`,
          });
        else if (!mount && container.securityContext?.readOnlyRootFilesystem)
          report({
            at: at(container.securityContext, "readOnlyRootFilesystem"),
            message: `The root file system is read-only, ${outcome}. Mount an \`emptyDir\` at ${code(directory === DEFAULT_TEMP_DIR ? "/tmp" : directory)}.`,
            also: [{ at: at(container, "volumeMounts"), message: "The container's mounts." }],
          });
      }),
    },
  ],
};
