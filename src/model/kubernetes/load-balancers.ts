import type { ServiceSpec } from "./generated/kubernetes-types.js";

export const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const AWS = "service.beta.kubernetes.io/aws-load-balancer";
/** Each provider has its own annotation for an internal load balancer, but all use one of these words. */
const INTERNAL = /internal|private|intranet/i;
/** These hand the choice of address, or of who may connect, to something that the files don't show. */
const RESTRICTED_ELSEWHERE =
  /metallb|security-groups|prefix-lists|allowed-(?:ip-ranges|service-tags)|firewall|tailscale/;
const PRIVATE_ADDRESS = /^(?:10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|f[cd])/i;

/** Whether a Service of type `LoadBalancer` gets a public address that anyone may connect to, on the usual clouds. */
export function isOpenToAll(spec: ServiceSpec | undefined, annotations: Readonly<Record<string, string>>): boolean {
  const ranges = spec?.loadBalancerSourceRanges?.length
    ? spec.loadBalancerSourceRanges
    : (annotations[SOURCE_RANGES]?.split(",") ?? []);
  if (ranges.length > 0 && !ranges.some((range) => range.trim().endsWith("/0"))) return false;
  if (Object.keys(annotations).some((key) => RESTRICTED_ELSEWHERE.test(key))) return false;
  if (annotations[`${AWS}-scheme`] === "internet-facing") return true;
  // AWS's own controller makes internal load balancers by default. What another class does is not known.
  if (spec?.loadBalancerClass || /^(?:external|nlb-ip)$/.test(annotations[`${AWS}-type`] ?? "")) return false;
  const isInternal = Object.entries(annotations).some(
    ([key, value]) => /balancer|lb/i.test(key) && (INTERNAL.test(value) || (INTERNAL.test(key) && value !== "false")),
  );
  return !isInternal && !PRIVATE_ADDRESS.test(spec?.loadBalancerIP ?? "");
}
