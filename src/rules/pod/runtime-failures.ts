// Pods that the API server accepts and the node cannot run. Something may still rewrite them on the way, so these warn.
import { nearest } from "../../data/nearest.js";
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { METRICS_PORT } from "../../model/kuberay/pod-additions.js";
import { PROBES } from "../../model/kubernetes/containers.js";
import { PORT_NAME, repaired, SUBDOMAIN } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type Context, type RuleTable, safeFix, set, writeFix } from "../rule.js";
import { invalid } from "../shared/checks.js";
import { inContainers, inPods } from "../shared/hooks.js";
import { inVolumes } from "./volumes.js";

/** A word in capitals or brackets is there to be replaced by a script. */
const PLACEHOLDER = /[A-Z]{3}|[<{[$%]/;
const MEDIUM = /^(?:Memory|HugePages(?:-.+)?)$/;

const LONGEST_IMAGE = 500;

function imageError(image: string): string | undefined {
  if (image.includes("://")) return "starts with a URL scheme";
  const [named = "", digest] = image.split("@");
  const parts = named.split("/");
  const [name = "", ...tags] = (parts.pop() ?? "").split(":");
  if (tags.length > 1) return "has two tags";
  if (tags[0] !== undefined && !/^\w[\w.-]{0,127}$/.test(tags[0]))
    return tags[0] ? "has an invalid tag (use only letters, digits, `.`, `-` and `_`)" : "has an empty tag";
  if (digest !== undefined && !/^[a-z\d]+:[\da-f]{32,}$/.test(digest)) return "has an invalid digest";
  // A first part with a dot, a colon or a capital is the registry's host.
  const path = [...parts.slice(/[.:A-Z]/.test(parts[0] ?? "") ? 1 : 0), name];
  return path.every((part) => /^[a-z\d](?:[a-z\d._-]*[a-z\d])?$/.test(part))
    ? undefined
    : "has an invalid repository (use lowercase words separated by single slashes)";
}

function checkObjectName(ref: Ref, name: string | undefined, kind: string, { report }: Context): void {
  const error = name && !PLACEHOLDER.test(name) && SUBDOMAIN.fault(name);
  if (!error) return;
  const message = `${invalid(name, `${kind} name`, error)}. Kubernetes creates the pod, but the pod never gets the ${kind}.`;
  report({ at: ref, message, fix: writeFix(ref, repaired(name, SUBDOMAIN)) });
}

export const podRuntimeFailures: RuleTable = {
  title: "Pods that are created but cannot run",
  rules: [
    {
      id: "pod/malformed-image",
      severity: "warning",
      summary: "An image reference cannot be parsed",
      explanation:
        "The API server accepts any text as an image. But the kubelet cannot pull an image with a URL scheme, uppercase letters in its repository, or an empty or second tag, which can come from a template with a missing value. The pod stays in `InvalidImageName`.",
      references: ["kubernetes:pkg/kubelet/images/image_manager.go"],
      example: {
        in: "workerContainer",
        bad: "image: https://docker.io/rayproject/ray:2.56.0",
        good: "image: docker.io/rayproject/ray:2.56.0",
      },
      ...inContainers(({ spec }, { context: { report } }) => {
        const image = spec.image?.trim();
        const error = image && image.length <= LONGEST_IMAGE && !PLACEHOLDER.test(image) && imageError(image);
        if (!error) return;
        const [ref, bare] = [at(spec, "image"), image.replace(/^[a-z]+:\/\//, "")];
        // The reference itself stays out of the message: one written as a URL may contain credentials.
        report({
          at: ref,
          message: `The image ${error}, so the kubelet cannot pull it and the pod stays in \`InvalidImageName\`.`,
          fix: imageError(bare) ? undefined : safeFix("Remove the scheme", set(ref, bare)),
        });
      }),
    },
    {
      id: "pod/unknown-volume-medium",
      severity: "warning",
      summary: "An `emptyDir` has an unknown medium",
      explanation:
        "The API server doesn't check `medium`, but the kubelet supports only `Memory` and `HugePages`. With any other value, the pod stays in `ContainerCreating`.",
      references: ["kubernetes:pkg/volume/emptydir/empty_dir.go"],
      example: {
        in: "headPod",
        bad: "volumes:\n  - name: scratch\n    emptyDir:\n      medium: memory",
        good: "volumes:\n  - name: scratch\n    emptyDir:\n      medium: Memory",
      },
      ...inVolumes(({ emptyDir }, { context: { report } }) => {
        if (!emptyDir?.medium || MEDIUM.test(emptyDir.medium)) return;
        const [ref, meant] = [at(emptyDir, "medium"), nearest(emptyDir.medium, ["Memory", "HugePages"])];
        report({
          at: ref,
          message: `The kubelet does not support the medium ${code(emptyDir.medium)}, so a pod that mounts this volume stays in \`ContainerCreating\`. Use \`Memory\`, or omit \`medium\` to use the node's disk.`,
          fix: writeFix(ref, meant),
        });
      }),
    },
    {
      id: "pod/impossible-object-name",
      severity: "warning",
      summary: "A volume or pull secret refers to an object that cannot exist",
      explanation:
        "Secrets, ConfigMaps and claims have lowercase names without underscores. The API server doesn't check these references, so the pod is created and then waits for the volume, or pulls without the secret.",
      references: ["kubernetes:pkg/apis/core/validation/validation.go"],
      example: {
        in: "headPod",
        bad: "volumes:\n  - name: data\n    persistentVolumeClaim:\n      claimName: training_data",
        good: "volumes:\n  - name: data\n    persistentVolumeClaim:\n      claimName: training-data",
      },
      ...inPods(({ spec }, { context }) => {
        each(spec.volumes, ({ secret, configMap, persistentVolumeClaim: claim }) => {
          if (secret) checkObjectName(at(secret, "secretName"), secret.secretName, "Secret", context);
          if (configMap) checkObjectName(at(configMap, "name"), configMap.name, "ConfigMap", context);
          if (claim) checkObjectName(at(claim, "claimName"), claim.claimName, "claim", context);
        });
        each(spec.imagePullSecrets, (secret) => checkObjectName(at(secret, "name"), secret.name, "Secret", context));
      }),
    },
    {
      id: "pod/unknown-probe-port",
      severity: "warning",
      summary: "A probe uses a port name that its container doesn't declare",
      explanation:
        "The kubelet looks up a port name in the container's own `ports`. The operator adds only `metrics` there: `dashboard` and `serve` are defaults of the head Service, not of the container. A probe that cannot run never succeeds, so a readiness or startup probe keeps the pod from becoming ready.",
      references: ["kubernetes:pkg/probe/util.go"],
      example: {
        in: "headContainer",
        bad: "readinessProbe:\n  httpGet:\n    path: /api/gcs_healthz\n    port: dashboard",
        good: "readinessProbe:\n  httpGet:\n    path: /api/gcs_healthz\n    port: 8265",
      },
      ...inContainers(({ role, spec, pod }, check) =>
        each(PROBES, (kind) => {
          const action = spec[kind]?.httpGet ?? spec[kind]?.tcpSocket;
          const name = action?.port;
          if (!action || typeof name !== "string" || PORT_NAME.fault(name)) return;
          const names = (spec.ports ?? []).flatMap((port) => port.name ?? []);
          if (role === "main" && pod.group) names.push(METRICS_PORT.name);
          if (names.includes(name) || !check.isWhole(spec)) return;
          const [ref, meant] = [at(action, "port"), nearest(name, names)];
          check.context.report({
            at: ref,
            message: `The container has no port named ${code(name)}, so the kubelet cannot run this probe and it never succeeds. Use the port's number, or declare the name under \`ports\`.`,
            also: [{ at: at(spec, "ports"), message: "The container's ports" }],
            fix: writeFix(ref, meant),
          });
        }),
      ),
    },
    {
      id: "pod/root-forbidden",
      severity: "warning",
      summary: "A container runs as user 0 under `runAsNonRoot`",
      explanation:
        "A container gets each setting from its own security context, or else from the pod's. If the result is `runAsNonRoot: true` and `runAsUser: 0`, the kubelet does not start the container.",
      references: ["kubernetes:pkg/kubelet/kuberuntime/security_context_others.go"],
      example: {
        in: "workerPod",
        bad: "securityContext:\n  runAsNonRoot: true\n  runAsUser: 0",
        good: "securityContext:\n  runAsNonRoot: true\n  runAsUser: 1000",
      },
      ...inContainers(({ spec, pod }, { context: { report } }) => {
        const contexts = [spec.securityContext, known(() => pod.spec.securityContext)];
        const user = contexts.find((context) => context?.runAsUser !== undefined);
        const guard = contexts.find((context) => context?.runAsNonRoot !== undefined);
        if (user?.runAsUser === 0 && guard?.runAsNonRoot)
          report({
            at: at(user, "runAsUser"),
            message:
              "`runAsUser: 0` conflicts with `runAsNonRoot: true`, so the kubelet does not start the container. Use another user, or set `runAsNonRoot: false` on the container that needs root.",
            also: [{ at: at(guard, "runAsNonRoot"), message: "This forbids root" }],
          });
      }),
    },
  ],
};
