import { groupBy } from "../../data/collections.js";
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { derived } from "../../model/derived.js";
import { containersOf, type Pod } from "../../model/kuberay/views.js";
import type { Volume } from "../../model/kubernetes/generated/kubernetes-types.js";
import { DNS_LABEL, repaired } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type RuleTable, set, unsafeFix } from "../rule.js";
import { type Checks, invalid } from "../shared/checks.js";
import { inPods } from "../shared/hooks.js";
import { checkVolumeSource, filesOf } from "./volume-sources.js";

const LARGEST_MODE = 0o777;

export function inVolumes(visit: (volume: Volume, check: Checks) => void): ReturnType<typeof inPods> {
  return inPods(({ spec }, check) => each(spec.volumes, (volume) => visit(volume, check)));
}

/** Each place where a container of the pod refers to a volume, by that name. */
export const volumeUses = derived((pod: Pod) => {
  const uses: { name: string; ref: Ref }[] = [];
  const collect = (use: { name: string }): number => uses.push({ name: use.name, ref: at(use, "name") });
  each(containersOf(pod), ({ spec }) => {
    each(spec.volumeMounts, collect);
    each(spec.volumeDevices, collect);
  });
  const { group } = pod;
  if (group?.role === "head") known(() => each(group.cluster.spec.autoscalerOptions?.volumeMounts, collect));
  return groupBy(uses, ({ name }) => name);
});

function checkNames(pod: Pod, check: Checks): void {
  check.unique(pod.spec.volumes, "name", "volume name");
  each(pod.spec.volumes, (volume) => {
    const [{ name }, ref] = [volume, at(volume, "name")];
    const error = DNS_LABEL.fault(name);
    if (!error) return;
    const meant = repaired(name, DNS_LABEL);
    const refs = [ref, ...(volumeUses(pod).get(name) ?? []).map((use) => use.ref)];
    check.reject(ref, invalid(name, "volume name", error), {
      fix: meant
        ? unsafeFix(`Rename it and its mounts to ${code(meant)}`, ...refs.map((place) => set(place, meant)))
        : undefined,
    });
  });
}

function checkMode(ref: Ref, mode: number | undefined, check: Checks): void {
  if (mode === undefined || (mode >= 0 && mode <= LARGEST_MODE)) return;
  const meant = /^[0-7]{3}$/.test(String(mode)) ? parseInt(String(mode), 8) : undefined;
  const problem = `The file mode ${mode} is invalid: it must be between 0 and \`0777\` (${LARGEST_MODE} in decimal)`;
  if (!meant) return check.reject(ref, problem);
  check.reject(ref, problem, {
    advice: `Without a leading zero the mode is read as decimal. Use \`0${mode}\` or \`${meant}\`.`,
    fix: unsafeFix(`Use \`${meant}\`, which is octal ${mode}`, set(ref, meant)),
  });
}

export const podVolumes: RuleTable = {
  title: "Volumes",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/invalid-volume-name",
      severity: "error",
      summary: "A volume's name is not a DNS label, or is used twice",
      explanation:
        "A volume's name must be unique in its pod and have at most 63 characters. It must contain only lowercase letters, digits and `-`, and start and end with a letter or digit.",
      example: {
        in: "headPod",
        bad: "volumes:\n  - name: model_cache\n    emptyDir: {}",
        good: "volumes:\n  - name: model-cache\n    emptyDir: {}",
      },
      ...inPods(checkNames),
    },
    {
      id: "pod/invalid-volume-source",
      severity: "error",
      summary: "A volume has two sources, or a source that is incomplete or invalid",
      explanation:
        "A volume has at most one source. Without a source it is an `emptyDir`. Kubernetes checks what the CRD doesn't: that a Secret, ConfigMap or claim is named, that item paths stay inside the volume, that `hostPath.type` is valid, and that an ephemeral volume's claim has access modes and a size.",
      example: {
        in: "headPod",
        bad: "volumes:\n  - name: data\n    hostPath:\n      path: /mnt/data\n      type: directory",
        good: "volumes:\n  - name: data\n    hostPath:\n      path: /mnt/data\n      type: Directory",
      },
      ...inVolumes((volume, check) => {
        // Whether Kubernetes reads `image` at all depends on a feature gate.
        const sources = (Object.keys(volume) as (keyof Volume)[]).filter((key) => key !== "name" && key !== "image");
        check.atMostOne(volume, sources, "The volume");
        if (sources.length === 1) checkVolumeSource(volume, check);
      }),
    },
    {
      id: "pod/invalid-file-mode",
      severity: "error",
      summary: "A file mode is above `0777`, usually because its leading zero is missing",
      explanation: "YAML reads `0755` as octal but `755` as decimal. Decimal 755 is more than the largest mode.",
      example: {
        in: "headPod",
        bad: "volumes:\n  - name: scripts\n    configMap:\n      name: scripts\n      defaultMode: 755",
        good: "volumes:\n  - name: scripts\n    configMap:\n      name: scripts\n      defaultMode: 0755",
      },
      ...inVolumes((volume, check) => {
        each(["secret", "configMap", "downwardAPI", "projected"] as const, (kind) =>
          checkMode(at(volume, kind, "defaultMode"), volume[kind]?.defaultMode, check),
        );
        each(filesOf(volume), (file) => checkMode(at(file, "mode"), file.mode, check));
      }),
    },
  ],
};
