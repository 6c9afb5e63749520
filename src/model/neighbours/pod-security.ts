// The Pod Security Standards, as the API server enforces them.
import { at, type Ref } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { type BuiltPod, partsOf, type PodPart } from "../kuberay/built-pods.js";
import { PROBES } from "../kubernetes/containers.js";
import type {
  Container,
  PodSecurityContext,
  PodSpec,
  SecurityContext,
} from "../kubernetes/generated/kubernetes-types.js";
import { each, eachEntry, known } from "../kubernetes/unknown.js";
import { Field, fieldOf, type Neighbour } from "./neighbour.js";

export const ENFORCE_LABEL = "pod-security.kubernetes.io/enforce";

export interface Standard {
  level: "baseline" | "restricted";
  /** The minor release of Kubernetes whose standard it is. Undefined for that of the cluster. */
  minor?: number;
  namespace: Neighbour;
  label: Field;
}

interface Violation {
  ref: Ref;
  /** Completes "forbids". */
  what: string;
  /** Only some releases of Kubernetes forbid it. */
  isRecent?: true;
}

const BASELINE_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const RESTRICTED_VOLUMES =
  "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";
/** Each with the minor release from which it is allowed. */
const SYSCTLS: [minor: number, names: RegExp][] = [
  [0, /^(?:kernel\.shm_rmid_forced|net\.ipv4\.(?:ip_local_port_range|ip_unprivileged_port_start))$/],
  [0, /^net\.ipv4\.(?:tcp_syncookies|ping_group_range)$/],
  [27, /^net\.ipv4\.ip_local_reserved_ports$/],
  [29, /^net\.ipv4\.tcp_(?:keepalive_(?:time|intvl|probes)|fin_timeout)$/],
  [32, /^net\.ipv4\.tcp_[rw]mem$/],
];
const APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/";

const isAmong = (word: string, words: string): boolean => words.split(" ").includes(word);
const since = ({ minor = Infinity }: Standard, first: number): boolean => minor >= first;

export function standardOf(namespaces: readonly Neighbour[]): Standard | undefined {
  const [namespace, ...others] = namespaces.filter((own) => fieldOf(own, "metadata", "labels", ENFORCE_LABEL).exists);
  if (!namespace) return undefined;
  const labelOf = (object: Neighbour, key = ENFORCE_LABEL): Field => fieldOf(object, "metadata", "labels", key);
  const [label, level] = [labelOf(namespace), labelOf(namespace).text];
  if ((level !== "baseline" && level !== "restricted") || others.some((other) => labelOf(other).text !== level))
    return undefined;
  const minor = /^v1\.(\d+)$/.exec(labelOf(namespace, `${ENFORCE_LABEL}-version`).text ?? "")?.[1];
  return { level, minor: minor === undefined ? undefined : Number(minor), namespace, label };
}

type Forbid = (ref: Ref, what: string, isRecent?: true) => void;

/** What a pod and a container can both set. */
function checkShared(
  context: PodSecurityContext | SecurityContext,
  pod: PodSpec,
  standard: Standard,
  forbid: Forbid,
): void {
  const { seccompProfile, appArmorProfile, seLinuxOptions: seLinux, windowsOptions } = context;
  if (seccompProfile?.type === "Unconfined" && since(standard, 19))
    forbid(at(seccompProfile, "type"), "the seccomp profile `Unconfined`");
  if (appArmorProfile?.type === "Unconfined") forbid(at(appArmorProfile, "type"), "the AppArmor profile `Unconfined`");
  if (windowsOptions?.hostProcess) forbid(at(windowsOptions, "hostProcess"), "`hostProcess`");
  const types = `container_t container_init_t container_kvm_t${since(standard, 31) ? " container_engine_t" : ""}`;
  for (const key of ["user", "role", "type"] as const) {
    const value = seLinux?.[key];
    if (seLinux && value && !(key === "type" && isAmong(value, types)))
      forbid(at(seLinux, key), `the SELinux ${key} ${code(value)}`);
  }
  // Newer releases let a pod with its own user namespace be root in it.
  if (standard.level === "baseline" || pod.hostUsers === false) return;
  if (context.runAsUser === 0 && since(standard, 23)) forbid(at(context, "runAsUser"), "running as user 0");
  else if (context.runAsNonRoot === false) forbid(at(context, "runAsNonRoot"), "`runAsNonRoot: false`");
}

function checkContainer(container: Partial<Container>, pod: PodSpec, standard: Standard, forbid: Forbid): void {
  each(container.ports, (port) => {
    if (port.hostPort) forbid(at(port, "hostPort"), "a `hostPort`");
  });
  const { postStart, preStop } = container.lifecycle ?? {};
  const handlers = since(standard, 34) ? [...PROBES.map((probe) => container[probe]), postStart, preStop] : [];
  for (const action of handlers.flatMap((handler) => [handler?.httpGet, handler?.tcpSocket]))
    if (action?.host) forbid(at(action, "host"), "a `host` in a probe or a hook", standard.minor ? undefined : true);
  const context = container.securityContext;
  if (!context) return;
  const isRestricted = standard.level === "restricted";
  known(() => checkShared(context, pod, standard, forbid));
  if (context.privileged) forbid(at(context, "privileged"), "a privileged container");
  else if (context.allowPrivilegeEscalation && isRestricted && since(standard, 8))
    forbid(at(context, "allowPrivilegeEscalation"), "`allowPrivilegeEscalation: true`");
  if (context.procMount === "Unmasked") forbid(at(context, "procMount"), "`procMount: Unmasked`", true);
  const allowed = isRestricted && since(standard, 22) ? "NET_BIND_SERVICE" : BASELINE_CAPABILITIES;
  const added = context.capabilities?.add ?? [];
  const refused = added.filter((name) => !isAmong(name, allowed));
  if (refused.length > 0)
    forbid(at(added, added.indexOf(refused[0] ?? "")), `adding ${listed(refused.slice(0, 5).map(code))}`);
}

/** The values in a pod's template that the standard forbids. */
export function violationsOf(pod: BuiltPod, standard: Standard): Violation[] {
  const { spec, template } = pod;
  const found: Violation[] = [];
  const forbid: Forbid = (ref, what, isRecent) => void found.push({ ref, what, isRecent });
  each(["hostNetwork", "hostPID", "hostIPC"] as const, (key) => {
    if (spec[key]) forbid(at(spec, key), code(`${key}: true`));
  });
  each(spec.volumes, (volume) => {
    const isForbidden = (key: string): boolean =>
      standard.level === "restricted" ? !isAmong(key, RESTRICTED_VOLUMES) : key === "hostPath";
    const type = Object.keys(volume).find(isForbidden);
    if (type !== undefined) forbid(at(volume, type), `a volume of the type ${code(type)}`);
  });
  const annotations = template?.metadata?.annotations;
  eachEntry(annotations, (key, value) => {
    if (annotations && key.startsWith(APP_ARMOR) && value === "unconfined")
      forbid(at(annotations, key), "the AppArmor profile `unconfined`");
  });
  known(() => spec.securityContext && checkShared(spec.securityContext, spec, standard, forbid));
  each(spec.securityContext?.sysctls, (sysctl) => {
    if (!SYSCTLS.some(([minor, names]) => since(standard, minor) && names.test(sysctl.name)))
      forbid(at(sysctl, "name"), `the sysctl ${code(sysctl.name)}`);
  });
  each(partsOf(pod), (part) => !part.isCopy && checkContainer(part.written ?? part, spec, standard, forbid));
  return found;
}

/** The settings that `restricted` requires of a container, and that neither it nor its pod has. */
export function omissionsOf({ securityContext: own }: PodPart, { spec }: BuiltPod, standard: Standard): string[] {
  if (standard.level === "baseline" || spec.os?.name === "windows") return [];
  const shared = spec.securityContext;
  const required: [isLacking: boolean, from: number, setting: string][] = [
    [own?.allowPrivilegeEscalation === undefined, 8, "allowPrivilegeEscalation: false"],
    [!own?.capabilities?.drop?.includes("ALL"), 22, "capabilities.drop: [ALL]"],
    [(own?.runAsNonRoot ?? shared?.runAsNonRoot) === undefined && spec.hostUsers !== false, 0, "runAsNonRoot: true"],
    [!(own?.seccompProfile ?? shared?.seccompProfile), 19, "seccompProfile.type: RuntimeDefault"],
  ];
  return required.flatMap(([isLacking, from, setting]) => (isLacking && since(standard, from) ? setting : []));
}
