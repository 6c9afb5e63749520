import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Pod } from "../../model/kuberay/views.js";
import type {
  PodSecurityContext,
  SeccompProfile,
  SecurityContext,
} from "../../model/kubernetes/generated/kubernetes-types.js";
import { MAX_SUBDOMAIN_LENGTH, RELATIVE_PATH, type Syntax } from "../../model/kubernetes/syntaxes.js";
import { each, has, known, knownField } from "../../model/kubernetes/unknown.js";
import { remove, type Report, type RuleTable, unsafeFix } from "../rule.js";
import { alternatives, type Checks } from "../shared/checks.js";
import { type BuiltContainer, inContainers } from "../shared/hooks.js";

const MAX_ID = 2 ** 31 - 1;
const PROFILE_TYPES = ["RuntimeDefault", "Localhost", "Unconfined"];
const IPC_SYSCTL = /^(?:kernel[./](?:sem$|shm(?:all|max|mni|_rmid_forced)?$|msg(?:max|mnb|mni)?$)|fs[./]mqueue[./])/;
const SHARED_BY_BOTH_SYSTEMS = ["windowsOptions", "runAsNonRoot"];

const SYSCTL_NAME: Syntax = {
  fault: (name) =>
    name.length <= MAX_SUBDOMAIN_LENGTH &&
    name.split(/[./]/).every((part) => /^[a-z\d](?:[-_a-z\d]*[a-z\d])?$/.test(part))
      ? undefined
      : "must be lowercase words separated by dots or slashes",
};

const PROFILE_NAME: Syntax = {
  fault: (name) => (name === "" ? "is empty" : name === name.trim() ? undefined : "has leading or trailing whitespace"),
  repair: (name) => name.trim(),
};

function checkProfile(profile: SeccompProfile | undefined, check: Checks): void {
  if (!profile) return;
  if (!PROFILE_TYPES.includes(profile.type)) return check.choice(profile, "type", PROFILE_TYPES, "rejected");
  if (profile.type === "Localhost") {
    if (!has(profile, "localhostProfile")) check.required(profile, "localhostProfile", "The `Localhost` profile");
  } else if (profile.localhostProfile !== undefined)
    check.reject(at(profile, "localhostProfile"), "`localhostProfile` requires `type: Localhost`", {
      also: [{ at: at(profile, "type"), message: "The type" }],
    });
}

function checkShared(context: SecurityContext | PodSecurityContext, pod: Pod, check: Checks): void {
  check.range(context, "runAsUser", 0, MAX_ID);
  check.range(context, "runAsGroup", 0, MAX_ID);
  each(["seccompProfile", "appArmorProfile"] as const, (key) => checkProfile(context[key], check));
  known(() => check.syntax(context.seccompProfile, "localhostProfile", RELATIVE_PATH, "profile path"));
  known(() => check.syntax(context.appArmorProfile, "localhostProfile", PROFILE_NAME, "profile name", "rejected"));
  const system = known(() => pod.spec.os?.name);
  if (system !== "linux" && system !== "windows") return;
  const foreign = Object.keys(context).filter((key) => {
    const isForeign = system === "windows" ? !SHARED_BY_BOTH_SYSTEMS.includes(key) : key === "windowsOptions";
    const value = knownField(context, key);
    return isForeign && value !== undefined && !(Array.isArray(value) && value.length === 0);
  });
  rejectOnSystem(context, foreign, pod, check);
}

function rejectOnSystem(owner: object, keys: string[], { spec }: Pod, check: Checks): void {
  if (keys[0])
    check.reject(at(owner, keys[0]), `A ${code(spec.os?.name ?? "")} pod must not set ${alternatives(keys)}`, {
      also: [{ at: at(spec, "os"), message: "The pod's operating system" }],
    });
}

function checkPodContext(pod: Pod, check: Checks): void {
  const { spec } = pod;
  if (known(() => spec.os?.name) === "windows") {
    const enabled = (["hostPID", "hostIPC"] as const).filter((key) => known(() => spec[key]));
    const set = ["hostUsers", "shareProcessNamespace", "resources"].filter(
      (key) => knownField(spec, key) !== undefined,
    );
    rejectOnSystem(spec, [...enabled, ...set], pod, check);
  }
  const context = spec.securityContext;
  if (!context) return;
  checkShared(context, pod, check);
  check.range(context, "fsGroup", 0, MAX_ID);
  check.choice(context, "fsGroupChangePolicy", ["OnRootMismatch", "Always"], "rejected");
  check.choice(context, "supplementalGroupsPolicy", ["Merge", "Strict"], "rejected");
  check.choice(context, "seLinuxChangePolicy", ["Recursive", "MountOption"], "rejected");
  each(context.supplementalGroups, (_id, index) => check.range(context.supplementalGroups, index, 0, MAX_ID));
  check.unique(context.sysctls, "name", "sysctl");
  each(context.sysctls, (sysctl) => check.syntax(sysctl, "name", SYSCTL_NAME, "sysctl name", "rejected"));
}

function checkPrivileges({ spec: { securityContext: context }, pod }: BuiltContainer, check: Checks): void {
  if (!context) return;
  if (known(() => context.procMount === "Unmasked" && pod.spec.hostUsers !== false))
    check.reject(at(context, "procMount"), "`procMount: Unmasked` requires `hostUsers: false` on the pod", {
      also: [{ at: at(pod.spec, "hostUsers"), message: "The pod shares the host's user namespace" }],
    });
  if (context.allowPrivilegeEscalation !== false) return;
  const key = context.privileged
    ? "privileged"
    : context.capabilities?.add?.includes("CAP_SYS_ADMIN") && "capabilities";
  if (!key) return;
  const ref = at(context, "allowPrivilegeEscalation");
  const grant = key === "privileged" ? "`privileged: true`" : "the capability `CAP_SYS_ADMIN`";
  check.reject(ref, `\`allowPrivilegeEscalation: false\` conflicts with ${grant}`, {
    advice: "Keep only one of them.",
    also: [{ at: at(context, key), message: "The privilege" }],
  });
}

function checkNamespaces({ spec }: Pod, check: Checks): void {
  const sharing = (key: string): Report["also"] => [
    { at: at(spec, key), message: "The pod shares this with the host" },
  ];
  const shared = (["hostNetwork", "hostPID", "hostIPC"] as const).find((key) => known(() => spec[key]));
  if (shared && known(() => spec.hostUsers) === false)
    check.reject(at(spec, "hostUsers"), `\`hostUsers: false\` cannot be used with ${code(shared)}`, {
      also: sharing(shared),
    });
  if (known(() => spec.shareProcessNamespace && spec.hostPID)) {
    const ref = at(spec, "shareProcessNamespace");
    check.reject(ref, "`shareProcessNamespace` cannot be used with `hostPID`, which already shares every process", {
      also: sharing("hostPID"),
      fix: unsafeFix("Remove `shareProcessNamespace`", remove(ref)),
    });
  }
  each(spec.securityContext?.sysctls, (sysctl) => {
    const { name } = sysctl;
    const key = /^net[./]/.test(name) ? "hostNetwork" : IPC_SYSCTL.test(name) ? "hostIPC" : undefined;
    if (key && spec[key])
      check.reject(at(sysctl, "name"), `With ${code(key)}, the sysctl ${code(name)} would change the node itself`, {
        also: sharing(key),
      });
  });
}

export const podSecurity: RuleTable = {
  title: "Security contexts",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/invalid-security-context",
      severity: "error",
      summary: "A security context has an ID, profile, policy or sysctl that Kubernetes rejects",
      explanation:
        "User and group IDs must be between 0 and 2147483647. A seccomp or AppArmor profile must be `RuntimeDefault`, `Unconfined`, or `Localhost` with a `localhostProfile`. A pod that sets `os` must not use the settings of the other operating system.",
      example: {
        in: "headPod",
        bad: "securityContext:\n  seccompProfile:\n    type: runtime/default",
        good: "securityContext:\n  seccompProfile:\n    type: RuntimeDefault",
      },
      ...inContainers(({ spec: { securityContext: context }, pod }, check) => {
        if (!context) return;
        checkShared(context, pod, check);
        check.choice(context, "procMount", ["Default", "Unmasked"], "rejected");
      }, checkPodContext),
    },
    {
      id: "pod/conflicting-privileges",
      severity: "error",
      summary: "Two security settings conflict",
      explanation:
        "A privileged container cannot forbid privilege escalation. A pod with its own user namespace must not share any other namespace with the host. A pod that shares the host's network or IPC namespace must not set a sysctl for that namespace.",
      example: {
        in: "workerContainer",
        bad: "securityContext:\n  privileged: true\n  allowPrivilegeEscalation: false",
        good: "securityContext:\n  allowPrivilegeEscalation: false",
      },
      ...inContainers(checkPrivileges, checkNamespaces),
    },
  ],
};
