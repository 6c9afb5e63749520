// The objects that a resource's pods name.
import { at, type Ref } from "../../data/ref.js";
import { derived } from "../derived.js";
import { builtPodsOf } from "../kuberay/built-pods.js";
import { embeddedStorageOf, hasAutoscaler } from "../kuberay/pod-additions.js";
import type { ResourceView } from "../kuberay/views.js";
import type {
  ConfigMapVolumeSource,
  Container,
  EnvVarSource,
  KeyToPath,
  PodSpec,
  VolumeMount,
} from "../kubernetes/generated/kubernetes-types.js";
import { each, has, known } from "../kubernetes/unknown.js";
import type { NeighbourKind } from "./kinds.js";
import { Field, fieldOf, type RenderedObject } from "./neighbour.js";

export interface Reference {
  kind: NeighbourKind;
  name: string;
  ref: Ref;
  /** The keys of a ConfigMap or a Secret that must exist. */
  keys: { key: string; ref: Ref }[];
}

/** What every cluster has, or the operator makes. */
const BUILT_IN = /^(?:ServiceAccount default|ConfigMap kube-root-ca\.crt|PriorityClass system-.*)$/;

/** The fields whose values are other objects' names, as the end of their paths. */
export function isNamingField(parent: string, key: string): boolean {
  if (key === "name") return /^(?:clusterSelector|(?:configMap|secret)(?:Ref|KeyRef)?)$/.test(parent);
  return parent === "clusterSelector" || NAMING_KEYS.has(key);
}

const NAMING_KEYS = new Set(["serviceAccount", "serviceAccountName", "claimName", "secretName"]);

interface Keyed {
  optional?: boolean;
  key?: string;
  items?: KeyToPath[];
}

/** Those without which a pod doesn't start. */
export const referencesOf = derived((view: ResourceView): Reference[] => {
  const all: Reference[] = [];
  const add = <Name extends string>(
    kind: NeighbourKind,
    owner: (Partial<Record<Name, string>> & Keyed) | undefined,
    field: Name,
  ): void =>
    known(() => {
      const name = owner?.[field];
      if (!owner || !name || owner.optional || BUILT_IN.test(`${kind} ${name}`)) return;
      const keys: Reference["keys"] = [];
      each([owner, ...(known(() => owner.items) ?? [])], (keyed) => {
        if (keyed.key) keys.push({ key: keyed.key, ref: at(keyed, "key") });
      });
      all.push({ kind, name, ref: at(owner, field), keys });
    });
  const addSource = (source: EnvVarSource | undefined): void => {
    add("Secret", source?.secretKeyRef, "name");
    add("ConfigMap", source?.configMapKeyRef, "name");
  };
  const addEnv = (container: Pick<Container, "env" | "envFrom">): void => {
    each(container.env, ({ valueFrom }) => addSource(valueFrom));
    each(container.envFrom, ({ secretRef, configMapRef }) => {
      add("Secret", secretRef, "name");
      add("ConfigMap", configMapRef, "name");
    });
  };
  each(builtPodsOf(view), ({ spec, group }) => {
    add("ServiceAccount", spec, has(spec, "serviceAccountName") ? "serviceAccountName" : "serviceAccount");
    add("PriorityClass", spec, "priorityClassName");
    add("RuntimeClass", spec, "runtimeClassName");
    each(spec.volumes, ({ secret, configMap, persistentVolumeClaim, projected }) => {
      add("Secret", secret, "secretName");
      add("ConfigMap", configMap, "name");
      add("PersistentVolumeClaim", persistentVolumeClaim, "claimName");
      each(projected?.sources, (source) => {
        add("Secret", source.secret, "name");
        add("ConfigMap", source.configMap, "name");
      });
    });
    each([...spec.containers, ...(spec.initContainers ?? [])], addEnv);
    if (group?.role !== "head") return;
    const { autoscalerOptions, gcsFaultToleranceOptions: storage, authOptions } = group.cluster.spec;
    if (autoscalerOptions && hasAutoscaler(group)) addEnv(autoscalerOptions);
    each([storage?.redisPassword, storage?.redisUsername], (credential) => addSource(credential?.valueFrom));
    add("PersistentVolumeClaim", embeddedStorageOf(group.cluster.spec), "claimName");
    if (authOptions?.mode === "token") add("Secret", authOptions, "secretName");
  });
  return all;
});

type Key = [name: string, field: Field];

const keysIn = (map: Field): Key[] => map.keys.map((key) => [key, map.at(key)]);

function externalKeysOf(spec: Field): Key[] {
  const template = spec.at("target", "template");
  const isOpen = spec.at("target", "creationPolicy").text === "Merge" || template.at("templateFrom").exists;
  const templated = keysIn(template.at("data"));
  if (isOpen) return [];
  if (templated.length > 0 && template.at("mergePolicy").text !== "Merge") return templated;
  const fetched = spec.at("data").items.map((item): Key => [item.at("secretKey").text ?? "", item.at("secretKey")]);
  return spec.at("dataFrom").exists ? [] : [...templated, ...fetched];
}

/** The keys that a ConfigMap or a Secret gets, with where each is written. None where the files don't list them all. */
export function keysOf(object: RenderedObject): Map<string, Field> {
  if (object.kind === "ExternalSecret") return new Map(externalKeysOf(fieldOf(object, "spec")));
  // Kubernetes fills these in.
  if (fieldOf(object, "type").text === "kubernetes.io/service-account-token") return new Map();
  const maps =
    object.kind === "SealedSecret"
      ? ["spec.encryptedData", "spec.template.data"]
      : ["data", "stringData", "binaryData"];
  return new Map(maps.flatMap((path) => keysIn(fieldOf(object, ...path.split(".")))));
}

/** The ConfigMaps that a container mounts. */
export function mountedConfigMaps(
  container: Container,
  pod: PodSpec,
): { mount: VolumeMount; source: ConfigMapVolumeSource }[] {
  return (container.volumeMounts ?? []).flatMap((mount) => {
    const source = pod.volumes?.find(({ name }) => name === mount.name)?.configMap;
    return source ? { mount, source } : [];
  });
}
