import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Pod } from "../../model/kuberay/views.js";
import {
  DNS_LABEL,
  IP_ADDRESS,
  MAX_SUBDOMAIN_LENGTH,
  QUALIFIED_NAME,
  SUBDOMAIN,
  type Syntax,
} from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { remove, type RuleTable, unsafeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { inPods } from "../shared/hooks.js";

const MAX_NAMESERVERS = 3;
const MAX_SEARCHES = 32;
const MAX_SEARCH_CHARACTERS = 2048;

const SEARCH_DOMAIN: Syntax = {
  fault(domain) {
    if (domain === ".") return undefined;
    const bare = domain.replace(/\.$/, "");
    if (bare.length > MAX_SUBDOMAIN_LENGTH) return SUBDOMAIN.fault(bare);
    // Unlike other names, each part may start with an underscore or contain one.
    return SUBDOMAIN.fault(bare.replace(/(^|\.)_/g, "$1").replaceAll("_", "-"));
  },
};

function checkDns({ spec }: Pod, check: Checks): void {
  check.choice(spec, "dnsPolicy", ["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]);
  const config = spec.dnsConfig;
  if (known(() => spec.dnsPolicy === "None" && !config?.nameservers?.length && check.isWhole(config ?? spec)))
    check.reject(at(spec, "dnsPolicy"), "`dnsPolicy: None` requires a name server in `dnsConfig`", {
      also: [{ at: at(spec, "dnsConfig", "nameservers"), message: "The name servers" }],
    });
  if (!config) return;
  const { nameservers = [], searches = [] } = config;
  check.eachSyntax(nameservers, IP_ADDRESS, "name server");
  check.eachSyntax(searches, SEARCH_DOMAIN, "search domain");
  each(config.options, (option) => check.required(option, "name", "The DNS option"));
  if (nameservers.length > MAX_NAMESERVERS)
    check.reject(at(nameservers), `A pod must have at most ${MAX_NAMESERVERS} name servers`);
  if (searches.length > MAX_SEARCHES || searches.join(" ").length > MAX_SEARCH_CHARACTERS)
    check.reject(
      at(searches),
      `A pod must have at most ${MAX_SEARCHES} search domains, with at most ${MAX_SEARCH_CHARACTERS} characters in total`,
    );
}

function checkReferences({ spec }: Pod, check: Checks): void {
  // `serviceAccount` is an old name of the field, read only where the new one is empty.
  const account = known(() => !spec.serviceAccountName) ? "serviceAccount" : "serviceAccountName";
  check.syntax(spec, account, SUBDOMAIN, "ServiceAccount name");
  check.syntax(spec, "priorityClassName", SUBDOMAIN, "PriorityClass name");
  check.syntax(spec, "runtimeClassName", SUBDOMAIN, "RuntimeClass name");
  check.syntax(spec, "nodeName", SUBDOMAIN, "node name");
  const ref = at(spec, "runtimeClassName");
  if (spec.runtimeClassName === "")
    check.reject(ref, "`runtimeClassName` is empty", {
      advice: "Remove it.",
      fix: unsafeFix("Remove it", remove(ref)),
    });
}

function checkSettings({ role, spec }: Pod, check: Checks): void {
  if (role !== "submitter") check.choice(spec, "restartPolicy", ["Always", "OnFailure", "Never"]);
  check.choice(spec, "preemptionPolicy", ["PreemptLowerPriority", "Never"], "rejected");
  check.range(spec, "activeDeadlineSeconds", 1, 2 ** 31 - 1);
  check.choice(spec.os, "name", ["linux", "windows"], "rejected");
  each(spec.readinessGates, (gate) =>
    check.syntax(gate, "conditionType", QUALIFIED_NAME, "condition type", "rejected"),
  );
  each(spec.schedulingGates, (gate) => check.syntax(gate, "name", QUALIFIED_NAME, "scheduling gate", "rejected"));
  if (known(() => Object.keys(spec.overhead ?? {}).length > 0 && !spec.runtimeClassName && check.isWhole(spec)))
    check.reject(at(spec, "overhead"), "`overhead` comes from a RuntimeClass, but the pod does not set one", {
      advice: "Add the amounts to a container's requests instead.",
      also: [{ at: at(spec, "runtimeClassName"), message: "No class is set" }],
    });
  if (spec.schedulingGates?.length && spec.nodeName)
    check.reject(at(spec, "nodeName"), "A pod with `schedulingGates` must not set `nodeName`", {
      also: [{ at: at(spec, "schedulingGates"), message: "The scheduling gates" }],
    });
}

export const podSettings: RuleTable = {
  title: "Other settings of a pod",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/invalid-setting",
      severity: "error",
      summary: "A pod's restart policy, deadline, operating system or gate is invalid",
      explanation:
        "The CRD accepts any text or number for `restartPolicy`, `preemptionPolicy`, `activeDeadlineSeconds`, `os.name` and the readiness and scheduling gates. Kubernetes checks them when the operator creates the pod, and accepts `overhead` only from a RuntimeClass.",
      example: { in: "workerPod", bad: "restartPolicy: never", good: "restartPolicy: Never" },
      ...inPods(checkSettings),
    },
    {
      id: "pod/invalid-reference",
      severity: "error",
      summary: "A pod refers to a service account, class or node that cannot exist",
      explanation:
        "These names must contain only lowercase letters, digits, `-` and `.`. Each part between dots must start and end with a letter or digit.",
      example: { in: "workerPod", bad: "serviceAccountName: Ray_Worker", good: "serviceAccountName: ray-worker" },
      ...inPods(checkReferences),
    },
    {
      id: "pod/invalid-dns",
      severity: "error",
      summary: "A pod's DNS policy, DNS settings or host names are invalid",
      explanation:
        "`dnsPolicy` must be `ClusterFirst`, `ClusterFirstWithHostNet`, `Default` or `None`. `None` requires a name server. A pod can have up to three name servers, and each must be an IP address. `hostname` and `subdomain` must be DNS labels. A host alias maps an IP address to lowercase names.",
      example: {
        in: "workerPod",
        bad: "dnsPolicy: ClusterFirstWithHostNetwork",
        good: "dnsPolicy: ClusterFirstWithHostNet",
      },
      ...inPods((pod, check) => {
        const { spec } = pod;
        known(() => checkDns(pod, check));
        check.syntax(spec, "hostname", DNS_LABEL, "host name");
        check.syntax(spec, "subdomain", DNS_LABEL, "subdomain");
        each(spec.hostAliases, (alias) => {
          check.syntax(alias, "ip", IP_ADDRESS, "alias address", "required");
          check.eachSyntax(alias.hostnames, SUBDOMAIN, "host name");
        });
      }),
    },
    {
      id: "pod/set-by-class",
      severity: "warning",
      summary: "A pod sets a field that Kubernetes fills in from a class",
      explanation:
        "Admission copies `priority` and `preemptionPolicy` from the pod's PriorityClass. It rejects a pod that sets a different value. Without a class, the pod is accepted only if the cluster's default has the same value.",
      references: ["kubernetes:plugin/pkg/admission/priority/admission.go"],
      example: { in: "workerPod", bad: "priority: 1000", good: "priorityClassName: high" },
      ...inPods(({ spec }, { context: { report } }) =>
        each(["priority", "preemptionPolicy"] as const, (key) => {
          const isSet = key === "priority" ? spec.priority : spec.preemptionPolicy === "Never";
          if (isSet && !spec.priorityClassName)
            report({
              at: at(spec, key),
              message: `Kubernetes fills in ${code(key)} from the pod's PriorityClass, and rejects a pod that sets a different value. Put the value in a PriorityClass, and set \`priorityClassName\` to its name.`,
              also: [{ at: at(spec, "priorityClassName"), message: "No class is set" }],
            });
        }),
      ),
    },
  ],
};
