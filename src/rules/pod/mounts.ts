import type { Change } from "../../data/change.js";
import { nearest } from "../../data/nearest.js";
import { at, type Ref } from "../../data/ref.js";
import type { ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import { derived } from "../../model/derived.js";
import { addsVolume, dropsDanglingMounts, embeddedStorageOf, LOGS } from "../../model/kuberay/pod-additions.js";
import type { Pod } from "../../model/kuberay/views.js";
import type { Volume, VolumeMount } from "../../model/kubernetes/generated/kubernetes-types.js";
import { DNS_LABEL, PATH_WITHOUT_BACKSTEPS, RELATIVE_PATH, repaired } from "../../model/kubernetes/syntaxes.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { type RuleFix, type RuleTable, set, unsafeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { type BuiltContainer, inContainers } from "../shared/hooks.js";
import { volumeUses } from "./volumes.js";

/** Among more unused volumes than this, none is clearly the one that was meant. */
const MAX_CANDIDATES = 20;

/** Whether each declared volume can be a block device, by name. */
const declaredVolumes = derived(({ spec }: Pod) => {
  const isClaim = (volume: Volume): boolean => has(volume, "persistentVolumeClaim") || has(volume, "ephemeral");
  return known(() => new Map(spec.volumes?.map((volume) => [volume.name, isClaim(volume)])));
});

const declaredNames = (pod: Pod): string[] => [...(declaredVolumes(pod)?.keys() ?? [])];

const unusedVolumes = derived((pod: Pod) =>
  declaredNames(pod).filter((name) => !volumeUses(pod).has(name) && !DNS_LABEL.fault(name)),
);

/** The undeclared names that need no further finding. Correcting an invalid name, which is reported separately, declares these. */
const settledNames = derived(
  (pod: Pod) =>
    new Set(declaredNames(pod).flatMap((name) => (DNS_LABEL.fault(name) && repaired(name, DNS_LABEL)) ?? [])),
);

/** The declared volume that nothing uses, and that the name clearly means. */
function meantVolume(name: string, pod: Pod): { meant: string; fix: RuleFix } | undefined {
  const [uses, unused] = [volumeUses(pod), unusedVolumes(pod)];
  if (unused.length > MAX_CANDIDATES) return undefined;
  // `ray-logs` is the operator's name, so it doesn't mean a volume that is named quite differently.
  const meant = unused.length === 1 && name !== LOGS.name ? unused[0] : nearest(name, unused);
  if (!meant) return undefined;
  return { meant, fix: unsafeFix(`Use ${code(meant)}`, ...(uses.get(name) ?? []).map(({ ref }) => set(ref, meant))) };
}

function append(owner: object, key: string, list: unknown[] | undefined, item: ValueMap): Change<Ref> {
  return list ? set(at(owner, key, list.length), item) : set(at(owner, key), [item]);
}

/** Does what the operator does for an autoscaling head. The volume is of no use unless Ray writes its logs there. */
function shareLogsFix({ spec, group }: Pod): RuleFix | undefined {
  const [ray, name] = [spec.containers[0], LOGS.name];
  const own = ray?.volumeMounts?.find((mount) => mount.name === name || mount.mountPath === LOGS.mountPath);
  if (!group || !ray || (own && own.name !== name)) return undefined;
  return unsafeFix(
    "Keep Ray's logs in an `emptyDir` of that name",
    ...(own ? [] : [append(ray, "volumeMounts", ray.volumeMounts, { ...LOGS })]),
    append(spec, "volumes", spec.volumes, { name, emptyDir: {} }),
  );
}

/** One missing volume is one finding, on its first mount. */
function checkVolumeExists(use: { name: string }, { spec, pod }: BuiltContainer, check: Checks): void {
  const { job, kuberay, report } = check.context;
  const [{ name }, ref, volumes, settled] = [use, at(use, "name"), declaredVolumes(pod), settledNames(pod)];
  if (!volumes || volumes.has(name) || settled.has(name) || (!pod.spec.volumes && !check.isWhole(pod.spec))) return;
  const isDropped = has(use, "mountPath") && dropsDanglingMounts(spec, pod, kuberay.version);
  if (!isDropped) settled.add(name);
  if (addsVolume(name, pod, job, kuberay.version)) return void settled.add(name);
  const { meant, fix = name === LOGS.name ? known(() => shareLogsFix(pod)) : undefined } = meantVolume(name, pod) ?? {};
  const problem = `The pod has no volume ${code(name)}`;
  const advice = meant
    ? `Did you mean ${code(meant)}?`
    : name === LOGS.name && pod.group
      ? "The operator adds this volume only to an autoscaling head, so declare it under `volumes`."
      : "Declare it under `volumes`.";
  const details = { fix, also: [{ at: at(pod.spec, "volumes"), message: "The pod's volumes" }] };
  if (isDropped) {
    const message = `${problem}. KubeRay 1.1 silently drops the mount. With KubeRay 1.2 and later, Kubernetes rejects the pod. ${advice}`;
    report({ ...details, at: ref, severity: "warning", message });
  } else check.reject(ref, problem, { ...details, advice });
}

function checkMount(mount: VolumeMount, { spec }: BuiltContainer, check: Checks): void {
  check.required(mount, "mountPath", "The mount");
  check.syntax(mount, "subPath", RELATIVE_PATH, "subpath");
  check.syntax(mount, "subPathExpr", RELATIVE_PATH, "subpath");
  check.choice(mount, "mountPropagation", ["None", "HostToContainer", "Bidirectional"], "rejected");
  check.choice(mount, "recursiveReadOnly", ["Disabled", "IfPossible", "Enabled"], "rejected");
  if (known(() => mount.subPath && mount.subPathExpr)) check.atMostOne(mount, ["subPath", "subPathExpr"], "The mount");
  const { mountPropagation = "None", recursiveReadOnly } = mount;
  if (mountPropagation === "Bidirectional" && !spec.securityContext?.privileged)
    check.reject(at(mount, "mountPropagation"), "Only a privileged container can have a `Bidirectional` mount", {
      advice: "`HostToContainer` is enough to see mounts that others create.",
      also: [{ at: at(spec, "securityContext", "privileged"), message: "The container is not privileged" }],
    });
  if (recursiveReadOnly !== "Enabled" && recursiveReadOnly !== "IfPossible") return;
  if (!mount.readOnly || ["HostToContainer", "Bidirectional"].includes(mountPropagation))
    check.reject(at(mount, "recursiveReadOnly"), "`recursiveReadOnly` requires `readOnly: true` and no propagation", {
      also: [{ at: at(mount, mount.readOnly ? "mountPropagation" : "readOnly"), message: "The conflicting setting" }],
    });
}

function checkDevices({ spec, pod }: BuiltContainer, check: Checks): void {
  const devices = spec.volumeDevices;
  if (!devices) return;
  check.unique(devices, "name", "device volume");
  check.unique(devices, "devicePath", "device path");
  if (devices.length > 0 && known(() => pod.spec.hostUsers) === false)
    return check.reject(at(devices), "A pod with `hostUsers: false` cannot have block devices", {
      also: [{ at: at(pod.spec, "hostUsers"), message: "The pod has its own user namespace" }],
    });
  const mounts = spec.volumeMounts ?? [];
  const [names, paths] = [new Set(mounts.map(({ name }) => name)), new Set(mounts.map(({ mountPath }) => mountPath))];
  const also = [{ at: at(spec, "volumeMounts"), message: "The container's mounts" }];
  each(devices, (device) => {
    check.syntax(device, "devicePath", PATH_WITHOUT_BACKSTEPS, "device path", "rejected");
    const { name, devicePath } = device;
    if (declaredVolumes(pod)?.get(name) === false)
      check.reject(at(device, "name"), `The volume ${code(name)} is not a claim, so it cannot be a block device`, {
        also: [{ at: at(pod.spec, "volumes"), message: "The pod's volumes" }],
      });
    else if (names.has(name))
      check.reject(at(device, "name"), `The volume ${code(name)} is both mounted and used as a device`, { also });
    else if (paths.has(devicePath))
      check.reject(at(device, "devicePath"), `The path ${code(devicePath)} has both a mount and a device`, { also });
  });
}

const mounting = (mount: string): string =>
  `containers:\n  - name: ray-head\n    image: rayproject/ray:2.56.0\n    resources:\n      limits: {cpu: "2", memory: 8Gi}\n    volumeMounts:\n      - ${mount}\nvolumes:\n  - name: models\n    emptyDir: {}`;

export const podMounts: RuleTable = {
  title: "Mounts",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/missing-volume",
      severity: "error",
      summary: "A container mounts a volume that the pod doesn't have",
      explanation:
        "Each mount, including those in `autoscalerOptions.volumeMounts`, requires a volume with the same name in the same template. The volumes that the operator adds also count: `shared-mem`, unless you mount `/dev/shm` yourself; `ray-logs`, on the head of an autoscaling cluster; and the volumes for tokens, TLS and embedded GCS storage. KubeRay 1.1 silently drops a mount without a volume from the Ray container, so that case is only a warning.",
      example: {
        in: "headPod",
        bad: mounting("{name: model, mountPath: /models}"),
        good: mounting("{name: models, mountPath: /models}"),
      },
      ...inContainers((container, check) =>
        each(["volumeMounts", "volumeDevices"] as const, (key) =>
          each<{ name: string }>(container.spec[key], (use) => checkVolumeExists(use, container, check)),
        ),
      ),
    },
    {
      id: "pod/invalid-mount",
      severity: "error",
      summary: "A mount or block device has a path or option that Kubernetes rejects",
      explanation:
        "A container's mount paths must be unique, and a `subPath` must be relative and stay inside its volume. `Bidirectional` propagation requires a privileged container, and a block device requires a claim.",
      example: {
        in: "headPod",
        bad: mounting("{name: models, mountPath: /models, subPath: /llama}"),
        good: mounting("{name: models, mountPath: /models, subPath: llama}"),
      },
      ...inContainers(
        (container, check) => {
          known(() => checkDevices(container, check));
          check.unique(container.spec.volumeMounts, "mountPath", "mount path");
          each(container.spec.volumeMounts, (mount) => checkMount(mount, container, check));
        },
        ({ group }, check) => {
          if (group?.role === "head")
            check.syntax(embeddedStorageOf(group.cluster.spec), "subPath", RELATIVE_PATH, "subpath");
        },
      ),
    },
  ],
};
