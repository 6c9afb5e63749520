// Whether a namespace's NetworkPolicies let one pod reach another.
import { Field, fieldOf, type Neighbour } from "./neighbour.js";
import { allHold, anyHolds, type Labels, selects, type Verdict } from "./selectors.js";

/** One end of a connection. */
export interface Endpoint {
  labels: Labels;
  namespaceLabels: Labels;
  /** It is in the policies' own namespace. */
  isLocal: Verdict;
}

export interface Port {
  number: number;
  /** The names that the destination's containers give it. */
  names: readonly string[];
}

type Direction = "ingress" | "egress";

function covers(policy: Neighbour, direction: Direction): boolean {
  const types = fieldOf(policy, "spec", "policyTypes").texts.map((type) => type.toLowerCase());
  if (types.length > 0) return types.includes(direction);
  return direction === "ingress" || fieldOf(policy, "spec", "egress").items.length > 0;
}

function isPeer(peer: Field, other: Endpoint): Verdict {
  // Whether a range of addresses takes in pods depends on the network plugin.
  if (peer.at("ipBlock").exists) return undefined;
  const namespaces = peer.at("namespaceSelector");
  const isThere = namespaces.exists ? selects(namespaces, other.namespaceLabels) : other.isLocal;
  return allHold([isThere, selects(peer.at("podSelector"), other.labels)]);
}

function isPort(entry: Field, { number, names }: Port): boolean {
  const port = entry.at("port").text;
  if ((entry.at("protocol").text ?? "TCP") !== "TCP") return false;
  if (port === undefined || names.includes(port)) return true;
  return number >= Number(port) && number <= Number(entry.at("endPort").text ?? port);
}

function admits(rule: Field, direction: Direction, other: Endpoint, port: Port): Verdict {
  const [peers, ports] = [rule.at(direction === "ingress" ? "from" : "to").items, rule.at("ports").items];
  return allHold([
    peers.length === 0 || anyHolds(peers.map((peer) => isPeer(peer, other))),
    ports.length === 0 || ports.some((entry) => isPort(entry, port)),
  ]);
}

/** The policies that isolate a pod, where none that may select it lets the connection through. */
export function blockingPolicies(
  policies: readonly Neighbour[],
  direction: Direction,
  own: Labels,
  other: Endpoint,
  port: Port,
): Neighbour[] {
  const isSelected = (policy: Neighbour): Verdict =>
    covers(policy, direction) && selects(fieldOf(policy, "spec", "podSelector"), own);
  const rules = policies
    .filter((policy) => isSelected(policy) !== false)
    .flatMap((policy) => fieldOf(policy, "spec", direction).items);
  const isAdmitted = anyHolds(rules.map((rule) => admits(rule, direction, other, port)));
  return isAdmitted === false ? policies.filter((policy) => isSelected(policy) === true) : [];
}

const DNS_PORT = 53;

/** Whether a rule with these ports lets a DNS query through. A named port may be the DNS server's. */
export function reachesDns(
  ports: readonly { port?: number | string; endPort?: number; protocol?: string }[] = [],
): boolean {
  const isDns = ({ port = DNS_PORT, endPort, protocol }: (typeof ports)[number]): boolean =>
    protocol === "UDP" &&
    (Number.isNaN(Number(port)) || (Number(port) <= DNS_PORT && DNS_PORT <= Number(endPort ?? port)));
  return ports.length === 0 || ports.some(isDns);
}

export function mayAllowDns(policy: Neighbour): boolean {
  const portOf = (entry: Field): { port?: string; endPort?: number; protocol?: string } => ({
    port: entry.at("port").text,
    endPort: entry.at("endPort").exists ? Number(entry.at("endPort").text) : undefined,
    protocol: entry.at("protocol").text,
  });
  return fieldOf(policy, "spec", "egress").items.some((rule) => reachesDns(rule.at("ports").items.map(portOf)));
}
