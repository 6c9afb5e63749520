// The annotations that chose AppArmor and seccomp profiles before security contexts could.
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { derived } from "../../model/derived.js";
import { addedContainer } from "../../model/kuberay/pod-additions.js";
import type { Pod } from "../../model/kuberay/views.js";
import type { SeccompProfile } from "../../model/kubernetes/generated/kubernetes-types.js";
import { eachEntry } from "../../model/kubernetes/unknown.js";
import type { Checks } from "../shared/checks.js";

const APPARMOR_PREFIX = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP_PREFIX = "container.seccomp.security.alpha.kubernetes.io/";
const POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod";
const PROFILE = /^(?:runtime\/default$|unconfined$|localhost\/)/;
const CHOICES = "`runtime/default`, `unconfined` or `localhost/<profile>`";

const containersByName = derived(
  ({ spec }: Pod) => new Map([...spec.containers, ...(spec.initContainers ?? [])].map((item) => [item.name, item])),
);

function checkAgreement(ref: Ref, value: string, profile: SeccompProfile | undefined, check: Checks): void {
  if (!profile) return;
  const expected = new Map([
    ["RuntimeDefault", "runtime/default"],
    ["Unconfined", "unconfined"],
    ["Localhost", profile.localhostProfile && `localhost/${profile.localhostProfile}`],
  ]).get(profile.type);
  if (expected && expected !== value)
    check.reject(ref, `The annotation sets a different profile from the security context's ${code(profile.type)}`, {
      advice: "Keep the security context, which has replaced the annotation.",
      also: [{ at: at(profile), message: "The other profile" }],
    });
}

export function checkProfileAnnotations(pod: Pod, annotations: Record<string, string>, check: Checks): void {
  const { job, kuberay } = check.context;
  const { spec, group } = pod;
  eachEntry(annotations, (key, value) => {
    const [ref, name] = [at(annotations, key), key.slice(key.indexOf("/") + 1)];
    if (key === POD_SECCOMP || key.startsWith(SECCOMP_PREFIX)) {
      const profile = value === "docker/default" ? "runtime/default" : value;
      if (!PROFILE.test(profile)) return check.reject(ref, `A seccomp annotation must be ${CHOICES}`);
      const owner = key === POD_SECCOMP ? spec : containersByName(pod).get(name);
      checkAgreement(ref, profile, owner?.securityContext?.seccompProfile, check);
    } else if (key.startsWith(APPARMOR_PREFIX)) {
      if (value && !PROFILE.test(value)) return check.reject(ref, `An AppArmor annotation must be ${CHOICES}`);
      const container = containersByName(pod).get(name);
      // In a Pod, but not in a Job's template, the annotation overrides the pod's profile.
      const inherited = group ? undefined : spec.securityContext?.appArmorProfile;
      if (container) checkAgreement(ref, value, container.securityContext?.appArmorProfile ?? inherited, check);
      else if (!group || !addedContainer(name, group, job, kuberay.version))
        check.reject(ref, `The AppArmor annotation refers to the container ${code(name)}, which is not in the pod`, {
          also: [{ at: at(spec, "containers"), message: "The pod's containers" }],
        });
    }
  });
}
