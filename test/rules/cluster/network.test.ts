import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { env, on, withGate } from "./specs.js";

const policy = (fields, ...more) =>
  withGate("RayClusterNetworkPolicy", on("1.7", "cluster", `networkPolicy:\n  ${fields}`, ...more));
const tls = (enabled, ...more) =>
  withGate("RayClusterMTLS", on("1.7", "cluster", `tlsOptions:\n  enabled: ${enabled}`, ...more));

testRule("cluster/network-rules-unrestricted", {
  reports: {
    "the head's": { ...policy("mode: DenyAllEgress\n  head:\n    ingressRules: [{}]"), line: "ingressRules: [{}]" },
    "a group's": {
      ...policy("mode: DenyAllIngress\n  workerGroups:\n    - groupName: workers\n      egressRules: [{}]"),
      line: "egressRules: [{}]",
    },
  },
  quiet: {
    "the default mode": policy("worker:\n    ingressRules: [{}]"),
    "an empty list": policy("mode: DenyAllEgress\n  head:\n    ingressRules: []"),
  },
});

testRule("cluster/network-policy-group", {
  reports: {
    "a capital": {
      ...policy("mode: DenyAll", "worker", "groupName: smallGroup"),
      line: "- groupName: smallGroup",
      fixed: "- groupName: small-group",
    },
    "a misspelled group": {
      ...policy("workerGroups:\n    - groupName: worker"),
      line: "- groupName: worker",
      fixed: "- groupName: workers",
    },
  },
  quiet: { "a group of unknown name": policy("workerGroups:\n    - groupName: gpu", "worker", "groupName: ${GROUP}") },
});

testRule("cluster/tls-set-by-hand", {
  reports: {
    "a worker's variable": {
      ...tls(true, "workerContainer", env("RAY_USE_TLS")),
      line: "- name: RAY_USE_TLS",
      fixed: "",
    },
    "the autoscaler's mount": {
      ...tls(true, "cluster", "autoscalerOptions:\n  volumeMounts:\n    - name: ray-tls\n      mountPath: /certs"),
      line: "- name: ray-tls",
    },
  },
  quiet: { "disabled options": tls(false, "headContainer", env("RAY_USE_TLS")) },
});

const rule = (line) => policy(`head:\n    ingressRules:\n      - ${line}`);
const badRule = (line, fixed) => ({ ...rule(line), line: `- ${line}`, fixed: fixed && `- ${fixed}` });
const BAD_EGRESS = "egressRules: [{ports: [{port: 0}]}]";

testRule("cluster/invalid-network-rule", {
  reports: {
    "a protocol in lower case": badRule("ports: [{protocol: tcp}]", "ports: [{protocol: TCP}]"),
    "a port past the last": badRule("ports: [{port: 70000}]"),
    "a quoted number": badRule('ports: [{port: "8265"}]'),
    "a range that runs backwards": badRule("ports: [{port: 9000, endPort: 8000}]"),
    "a range from a name": badRule("ports: [{port: serve, endPort: 8000}]"),
    "an empty peer": badRule("from: [{}]"),
    "a selector next to a range": badRule("from: [{podSelector: {}, ipBlock: {cidr: 10.0.0.0/8}}]"),
    "a bare address": badRule("from: [{ipBlock: {cidr: 10.0.0.7}}]", "from: [{ipBlock: {cidr: 10.0.0.7/32}}]"),
    "an exception outside the range": badRule("from: [{ipBlock: {cidr: 10.0.0.0/8, except: [192.168.0.0/16]}}]"),
    "an exception of the whole range": badRule("from: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.0.0.0/8]}}]"),
    "an exception of the other family": badRule('from: [{ipBlock: {cidr: "::/0", except: [10.0.0.0/8]}}]'),
    "a space before a range": badRule('from: [{ipBlock: {cidr: " 10.0.0.0/8"}}]'),
    "a selector without values": badRule("from: [{podSelector: {matchExpressions: [{key: app, operator: In}]}}]"),
    "the workers' rules": { ...policy(`worker:\n    ${BAD_EGRESS}`), line: BAD_EGRESS },
    "a group's rules": { ...policy(`workerGroups:\n    - groupName: workers\n      ${BAD_EGRESS}`), line: BAD_EGRESS },
  },
  quiet: {
    "both selectors": rule("from: [{podSelector: {}, namespaceSelector: {}}]"),
    "an exception inside the range": rule("from: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8]}}]"),
    "a named port and a range": rule("ports: [{port: dashboard}, {port: 8000, endPort: 8000}]"),
    "rules that every group replaces": policy(`worker:\n    ${BAD_EGRESS}\n  workerGroups: [{groupName: workers}]`),
    "rules that the mode rejects": policy(`mode: DenyAllIngress\n  head:\n    ${BAD_EGRESS}`),
  },
});

const denying = (rules, rest) => ({
  in: "cluster",
  yaml: `networkPolicy:\n  mode: DenyAllEgress\n${rules}`,
  config: { kuberay: { version: "1.7", featureGates: { RayClusterNetworkPolicy: true } } },
  line: "mode: DenyAllEgress",
  ...rest,
});
const DNS = "egressRules: [{ports: [{port: 53, protocol: UDP}]}]";
testRule("cluster/network-policy-denies-dns", {
  reports: {
    "port 53 without a protocol": denying("  worker: {egressRules: [{ports: [{port: 53}]}]}"),
    "a rule for the head only": denying(`  head: {${DNS}}`),
    "a group's own rules, which replace the others": denying(
      `  worker: {${DNS}}\n  workerGroups: [{groupName: workers, egressRules: [{ports: [{port: 443}]}]}]`,
    ),
  },
  quiet: {
    "a rule for every port": denying("  worker: {egressRules: [{to: [{namespaceSelector: {}}]}]}"),
    "another policy that allows it": denying("", {
      text: `${manifest("cluster", "networkPolicy: {mode: DenyAll}")}---\napiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: dns}\nspec:\n  podSelector: {}\n  egress: [{ports: [{port: 53, protocol: UDP}]}]\n`,
    }),
  },
});
