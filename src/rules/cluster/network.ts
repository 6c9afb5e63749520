import { nearest } from "../../data/nearest.js";
import { at, type Ref } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { TLS_MOUNT } from "../../model/kuberay/pod-additions.js";
import { isClusterBuilt, rayContainerOf } from "../../model/kuberay/views.js";
import { DNS_LABEL, toDnsLabel } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { mayAllowDns, reachesDns } from "../../model/neighbours/network-policies.js";
import { type RuleFix, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";
import { Checks } from "../shared/checks.js";
import { headWith, workerWith } from "../shared/cluster-examples.js";
import { eachClashingMount, envIn } from "../shared/env-and-mounts.js";
import { groupTitle } from "../shared/ray-start.js";
import { reject } from "../shared/rejection.js";
import { checkNetworkRules } from "./network-rules.js";

const POLICY_GATE = "kuberay:\n  featureGates:\n    RayClusterNetworkPolicy: true";
const ALLOWS_DNS = "  worker:\n    egressRules:\n      - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]";
const TLS_ENV = ["RAY_USE_TLS", "RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT"];
/** Each suggestion compares a name with every group's. */
const MAX_SUGGESTIONS = 20;

export const clusterNetwork: RuleTable = {
  title: "Network policy and TLS",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cluster/network-rules-unrestricted",
      severity: "error",
      summary: "`networkPolicy` has rules for a direction that its mode leaves open",
      explanation:
        "Rules are exceptions to what the mode denies. The operator rejects `ingressRules` with `DenyAllEgress`, and `egressRules` with `DenyAllIngress`.",
      example: {
        in: "cluster",
        settings: POLICY_GATE,
        bad: "networkPolicy:\n  mode: DenyAllEgress\n  head:\n    ingressRules:\n      - ports: [{port: 8265}]",
        good: "networkPolicy:\n  mode: DenyAllIngress\n  head:\n    ingressRules:\n      - ports: [{port: 8265}]",
      },
      cluster({ spec: { networkPolicy: policy } }, context) {
        const mode = policy?.mode;
        if (!policy || (mode !== "DenyAllEgress" && mode !== "DenyAllIngress")) return;
        const [field, direction] =
          mode === "DenyAllEgress" ? (["ingressRules", "incoming"] as const) : (["egressRules", "outgoing"] as const);
        const check = (rules: typeof policy.head): void => {
          if (!rules?.[field]?.length) return;
          reject(context, {
            at: at(rules, field),
            also: [{ at: at(policy, "mode"), message: "The mode" }],
            problem: `${code(field)} is set, but ${code(mode)} leaves all ${direction} traffic open.`,
            advice: "Use `DenyAll` to restrict both directions, or remove the rules.",
          });
        };
        each(["head", "worker"] as const, (role) => check(policy[role]));
        each(policy.workerGroups, check);
      },
    },
    {
      id: "cluster/network-policy-group",
      severity: "error",
      summary: "A worker group's name is invalid for `networkPolicy`",
      explanation:
        "With `networkPolicy`, each group's name becomes part of a NetworkPolicy's name. The operator therefore rejects a group name that is not a DNS label, such as `smallGroup`. It also rejects an entry of `networkPolicy.workerGroups` that matches no group.",
      example: {
        in: "cluster",
        settings: POLICY_GATE,
        bad: `networkPolicy:\n  mode: DenyAllIngress\n  workerGroups:\n    - groupName: worker\n${workerWith("replicas: 1")}`,
        good: `networkPolicy:\n  mode: DenyAllIngress\n  workerGroups:\n    - groupName: workers\n${workerWith("replicas: 1")}`,
      },
      cluster({ spec, workers }, context) {
        const policy = spec.networkPolicy;
        if (!policy) return;
        each(workers, ({ spec: group }) => {
          const fault = DNS_LABEL.fault(group.groupName);
          if (!fault) return;
          const [ref, label] = [at(group, "groupName"), toDnsLabel(group.groupName)];
          reject(context, {
            at: ref,
            also: [{ at: at(spec, "networkPolicy"), message: "The network policy" }],
            problem: `With \`networkPolicy\`, the group name ${code(group.groupName)} is invalid: it ${fault}.`,
            advice: label ? `Rename the group, for example to ${code(label)}.` : "Rename the group.",
            fix: label ? unsafeFix(`Rename it to ${code(label)}`, set(ref, label)) : undefined,
          });
        });
        const names = new Set(spec.workerGroupSpecs?.map(({ groupName }) => groupName));
        each(policy.workerGroups, (entry, index) => {
          if (names.has(entry.groupName)) return;
          const ref = at(entry, "groupName");
          const meant = index < MAX_SUGGESTIONS ? nearest(entry.groupName, names) : undefined;
          reject(context, {
            at: ref,
            also: [{ at: at(spec, "workerGroupSpecs"), message: "The worker groups" }],
            problem: `No worker group is named ${code(entry.groupName)}.`,
            advice: meant ? `Did you mean ${code(meant)}?` : "Use a name from `workerGroupSpecs`, or remove the entry.",
            fix: writeFix(ref, meant),
          });
        });
      },
    },
    {
      id: "cluster/invalid-network-rule",
      severity: "error",
      summary: "A rule of `networkPolicy` has a port or peer that Kubernetes rejects",
      explanation:
        "The operator copies these rules into NetworkPolicies without checking them. If Kubernetes rejects a NetworkPolicy, the pods still start, but without its protection.",
      references: [
        "kuberay:ray-operator/controllers/ray/networkpolicy_controller.go",
        "kubernetes:pkg/apis/networking/validation/validation.go",
      ],
      example: {
        in: "cluster",
        settings: POLICY_GATE,
        bad: "networkPolicy:\n  mode: DenyAllIngress\n  head:\n    ingressRules:\n      - from: [{ipBlock: {cidr: 10.0.0.7}}]",
        good: "networkPolicy:\n  mode: DenyAllIngress\n  head:\n    ingressRules:\n      - from: [{ipBlock: {cidr: 10.0.0.7/32}}]",
      },
      cluster({ spec }, context) {
        const sentence = "Kubernetes rejects the NetworkPolicy, so the pods run without it.";
        if (isClusterBuilt(context)) checkNetworkRules(spec, new Checks(context, () => ({ sentence })));
      },
    },
    {
      id: "cluster/network-policy-denies-dns",
      severity: "warning",
      summary: "`networkPolicy` keeps the workers from looking up the head",
      explanation:
        "`DenyAll` and `DenyAllEgress` allow only traffic within the Ray cluster, and that excludes DNS. Workers find the head by its name, so they never join. Allow port 53 with `protocol: UDP` in `egressRules`; a port without a protocol is TCP. This is only a warning because another policy may allow DNS, and it is not reported if a NetworkPolicy in the repository may.",
      references: ["kuberay:ray-operator/controllers/ray/networkpolicy_controller.go"],
      example: {
        in: "cluster",
        settings: POLICY_GATE,
        bad: "networkPolicy:\n  mode: DenyAll",
        good: `networkPolicy:\n  mode: DenyAll\n${ALLOWS_DNS}`,
      },
      waitsForOthers: true,
      cluster({ spec: { networkPolicy: policy }, workers }, context) {
        if (!policy || policy.mode === "DenyAllIngress" || !isClusterBuilt(context)) return;
        const cut = workers.filter(({ spec }) => {
          const rules = policy.workerGroups?.find(({ groupName }) => groupName === spec.groupName) ?? policy.worker;
          return !spec.template.spec?.hostNetwork && !rules?.egressRules?.some(({ ports }) => reachesDns(ports));
        });
        if (cut.length === 0 || context.neighbours.all("NetworkPolicy").some(mayAllowDns)) return;
        context.report({
          at: at(policy, "mode"),
          message: `This mode denies DNS, and no rule allows it for ${listed(cut.slice(0, 3).map(groupTitle))}. The workers cannot look up the head, so they never join. Allow port 53 with \`protocol: UDP\` in their \`egressRules\`.`,
          also: [{ at: at(policy, "worker"), message: "The workers' rules" }],
        });
      },
    },
    {
      id: "cluster/tls-set-by-hand",
      severity: "error",
      summary: "A container configures TLS that the operator already manages",
      explanation:
        "With `tlsOptions.enabled`, the operator mounts certificates as `ray-tls` at `/etc/ray/tls` and sets Ray's four TLS variables. It rejects a Ray container or `autoscalerOptions` that already has any of these. It also requires cert-manager, which cannot be checked from the files.",
      example: {
        in: "cluster",
        settings: "kuberay:\n  featureGates:\n    RayClusterMTLS: true",
        bad: `tlsOptions:\n  enabled: true\n${headWith('env:\n  - name: RAY_USE_TLS\n    value: "1"')}`,
        good: "tlsOptions:\n  enabled: true",
      },
      cluster({ spec, groups }, context) {
        if (!spec.tlsOptions?.enabled) return;
        const taken = (ref: Ref, subject: string, fix?: RuleFix): void =>
          reject(context, {
            at: ref,
            also: [{ at: at(spec, "tlsOptions", "enabled"), message: "The operator manages TLS" }],
            fix,
            problem: `${subject}, which the operator sets up itself with \`tlsOptions\`.`,
            advice: "Remove it, or remove `tlsOptions` to keep your own certificates.",
          });
        const containers = groups.map((group) => known(() => rayContainerOf(group.spec)));
        each([...containers, known(() => spec.autoscalerOptions)], (holder) => {
          each(TLS_ENV, (name) => {
            const env = envIn(holder, name);
            if (env) taken(env.ref, `The container has ${code(name)}`, unsafeFix("Remove the variable", env.removal));
          });
          eachClashingMount(holder, TLS_MOUNT, taken);
        });
      },
    },
  ],
};
