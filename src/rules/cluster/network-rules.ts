// What Kubernetes requires of the rules that the operator copies into its NetworkPolicies.
import { BlockList, isIP } from "node:net";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { ClusterSpec } from "../../model/kuberay/schema/cluster-spec.js";
import type {
  IPBlock,
  NetworkPolicyPeer,
  NetworkPolicyPort,
} from "../../model/kubernetes/generated/kubernetes-types.js";
import { CIDR, MAX_PORT, PORT_NAME, PROTOCOLS, type Syntax } from "../../model/kubernetes/syntaxes.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import type { Checks } from "../shared/checks.js";
import { checkLabelSelector } from "../shared/common-fields.js";

type Policy = NonNullable<ClusterSpec["networkPolicy"]>;

const SELECTORS = ["podSelector", "namespaceSelector"] as const;
/** Unlike a Service, a NetworkPolicy accepts no whitespace around a range. */
const RANGE: Syntax = { ...CIDR, fault: (text) => (text === text.trim() ? CIDR.fault(text) : "has spaces around it") };

function checkPort(entry: NetworkPolicyPort, check: Checks): void {
  check.choice(entry, "protocol", PROTOCOLS, "rejected");
  check.range(entry, "port", 1, MAX_PORT);
  check.syntax(entry, "port", PORT_NAME, "port name", "rejected");
  const { port } = entry;
  if (typeof port === "number") check.range(entry, "endPort", Math.min(Math.max(port, 1), MAX_PORT), MAX_PORT);
  else if (has(entry, "endPort")) check.reject(at(entry, "endPort"), "`endPort` requires a numeric `port`");
}

function rangeOf(cidr: string): { address: string; length: number; family: "ipv4" | "ipv6" } | undefined {
  const [address = "", length] = cidr.split("/");
  const version = RANGE.fault(cidr) ? 0 : isIP(address);
  return version ? { address, length: Number(length), family: version === 4 ? "ipv4" : "ipv6" } : undefined;
}

function checkBlock(block: IPBlock, check: Checks): void {
  check.syntax(block, "cidr", RANGE, "value", "rejected");
  const { except = [] } = block;
  check.eachSyntax(except, RANGE, "exception");
  const outer = rangeOf(block.cidr);
  if (!outer) return;
  const covered = new BlockList();
  covered.addSubnet(outer.address, outer.length, outer.family);
  each(except, (cidr, index) => {
    const inner = rangeOf(cidr);
    if (
      inner &&
      (inner.family !== outer.family || inner.length <= outer.length || !covered.check(inner.address, inner.family))
    )
      check.reject(at(except, index), `The exception ${code(cidr)} must be a smaller range inside ${code(block.cidr)}`);
  });
}

function checkPeer(peer: NetworkPolicyPeer, check: Checks): void {
  each(SELECTORS, (key) => checkLabelSelector(peer[key], check));
  // The two selectors can be combined, but not with an address range.
  const selector = SELECTORS.find((key) => has(peer, key));
  check.exactlyOne(peer, selector ? [selector, "ipBlock"] : [...SELECTORS, "ipBlock"], "The peer");
  if (peer.ipBlock) checkBlock(peer.ipBlock, check);
}

function checkRules(rules: Policy["head"], mode: Policy["mode"], check: Checks): void {
  const checkRule = (rule: { ports?: NetworkPolicyPort[] }, peers: NetworkPolicyPeer[] | undefined): void => {
    each(peers, (peer) => checkPeer(peer, check));
    each(rule.ports, (port) => checkPort(port, check));
  };
  // Rules for a direction that the mode leaves open get a separate finding.
  if (mode !== "DenyAllEgress") known(() => each(rules?.ingressRules, (rule) => checkRule(rule, rule.from)));
  if (mode !== "DenyAllIngress") each(rules?.egressRules, (rule) => checkRule(rule, rule.to));
}

export function checkNetworkRules({ networkPolicy: policy, workerGroupSpecs }: ClusterSpec, check: Checks): void {
  if (!policy) return;
  known(() => checkRules(policy.head, policy.mode, check));
  each(policy.workerGroups, (rules) => checkRules(rules, policy.mode, check));
  // A group's own rules replace those of `worker`.
  const withOwnRules = new Set(policy.workerGroups?.map(({ groupName }) => groupName));
  if (workerGroupSpecs?.some(({ groupName }) => !withOwnRules.has(groupName)))
    checkRules(policy.worker, policy.mode, check);
}
