import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { type BuiltService, typeOf } from "../../model/kuberay/built-services.js";
import { builtClusterName } from "../../model/kuberay/derived-names.js";
import { hasSelector } from "../../model/kuberay/views.js";
import type { ServiceSpec } from "../../model/kubernetes/generated/kubernetes-types.js";
import { SOURCE_RANGES } from "../../model/kubernetes/load-balancers.js";
import {
  CIDR,
  FINALIZER,
  IP_ADDRESS,
  MAX_LABEL_LENGTH,
  MAX_PORT,
  QUALIFIED_NAME,
  SERVICE_NAME,
  SUBDOMAIN,
  type Syntax,
} from "../../model/kubernetes/syntaxes.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { remove, type RuleTable, unsafeFix } from "../rule.js";
import { alternatives, type Checks, invalid } from "../shared/checks.js";
import { inServices } from "../shared/hooks.js";

const TYPES = ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"];
const TRAFFIC_POLICIES = ["Cluster", "Local"];
const TOPOLOGY_MODE = "service.kubernetes.io/topology-mode";
const TOPOLOGY_HINTS = "service.kubernetes.io/topology-aware-hints";
const DAY_SECONDS = 86400;

const CLUSTER_IP: Syntax = {
  fault: (text) => (text === "None" || !IP_ADDRESS.fault(text) ? undefined : "must be `None` or an IP address"),
  repair: (text) => (text.toLowerCase() === "none" ? "None" : text),
};
const LOCAL_ADDRESS = /^(?:0\.0\.0\.0$|127\.|169\.254\.|224\.0\.0\.|::1?$|fe80:|ff02:)/i;
const EXTERNAL_IP: Syntax = {
  fault: (text) =>
    IP_ADDRESS.fault(text) ?? (LOCAL_ADDRESS.test(text) ? "must be reachable from other hosts" : undefined),
};
const CIDR_LIST: Syntax = {
  fault: (text) =>
    text.split(",").some(CIDR.fault) ? "must list address ranges such as `10.0.0.0/8`, separated by commas" : undefined,
};
const EXTERNAL_NAME: Syntax = { fault: (name) => SUBDOMAIN.fault(name.replace(/\.$/, "")) };

/** Where the Service's type is written, or would be. */
export function typeRefOf({ template, head }: BuiltService): Ref {
  return template && (template.spec?.type || !head.serviceType)
    ? at(template, "spec", "type")
    : at(head, "serviceType");
}

/** The types that allow each field. */
function allowedTypes(spec: ServiceSpec): [keyof ServiceSpec, string[]][] {
  const addressed = ["ClusterIP", "NodePort", "LoadBalancer"];
  return [
    ["loadBalancerSourceRanges", ["LoadBalancer"]],
    ["loadBalancerClass", ["LoadBalancer"]],
    ["allocateLoadBalancerNodePorts", ["LoadBalancer"]],
    ["healthCheckNodePort", ["LoadBalancer"]],
    ["externalTrafficPolicy", spec.externalIPs?.length ? addressed : ["NodePort", "LoadBalancer"]],
    ["clusterIP", spec.clusterIP === "None" ? ["ClusterIP"] : addressed],
    ["ipFamilies", addressed],
    ["ipFamilyPolicy", addressed],
  ];
}

function checkFitsType(service: BuiltService, check: Checks): void {
  const [type, typeRef] = [typeOf(service), typeRefOf(service)];
  if (!TYPES.includes(type)) return;
  const { template } = service;
  const spec = template?.spec;
  if (type === "ExternalName" && !spec?.externalName)
    return check.reject(typeRef, "A Service of type `ExternalName` is an alias, and requires an `externalName`", {
      advice: "To reach Ray from outside, use `NodePort` or `LoadBalancer`.",
    });
  const also = [{ at: typeRef, message: "The Service's type" }];
  const ranges = known(() => rangeAnnotations(service, check));
  if (ranges && type !== "LoadBalancer")
    check.reject(at(ranges, SOURCE_RANGES), `Source ranges require the type \`LoadBalancer\`, not ${code(type)}`, {
      also,
    });
  if (!spec) return;
  const [first, ...others] = allowedTypes(spec).filter(([key, types]) => {
    const value = known(() => spec[key]);
    const isUnset = value === undefined || value === "" || value === 0 || (Array.isArray(value) && value.length === 0);
    return !isUnset && !types.includes(type);
  });
  if (first) {
    const [key, types] = first;
    const field = key === "clusterIP" && spec.clusterIP === "None" ? "clusterIP: None" : key;
    const isAlone = others.length === 0;
    check.reject(at(spec, key), `${code(field)} requires the type ${alternatives(types)}, not ${code(type)}`, {
      advice: isAlone ? undefined : `This type also does not allow ${alternatives(others.map(([other]) => other))}.`,
      also: [...also, ...others.map(([other]) => ({ at: at(spec, other), message: "This is not allowed either" }))],
      fix: key === "clusterIP" && isAlone ? unsafeFix("Remove `clusterIP`", remove(at(spec, key))) : undefined,
    });
  }
  if (type === "LoadBalancer" && spec.healthCheckNodePort && (spec.externalTrafficPolicy || "Cluster") === "Cluster")
    check.reject(at(spec, "healthCheckNodePort"), "`healthCheckNodePort` requires `externalTrafficPolicy: Local`", {
      also: [{ at: at(spec, "externalTrafficPolicy"), message: "The traffic policy" }],
    });
}

function checkClusterIps(spec: ServiceSpec, check: Checks): void {
  const { clusterIP, clusterIPs } = spec;
  if (!clusterIPs?.length || (clusterIP && CLUSTER_IP.fault(clusterIP))) return;
  if (clusterIPs[0] === clusterIP) check.eachSyntax(clusterIPs, CLUSTER_IP, "cluster IP");
  else if (check.isWhole(spec))
    check.reject(at(clusterIPs), "The first item of `clusterIPs` must equal `clusterIP`", {
      advice: "Omit both to have an address assigned.",
      also: [{ at: at(spec, "clusterIP"), message: "The cluster IP" }],
    });
}

function checkTopologyMode(annotations: Record<string, string>, check: Checks): void {
  const [mode, hints] = [annotations[TOPOLOGY_MODE], annotations[TOPOLOGY_HINTS]];
  if (mode !== undefined && hints !== undefined && mode !== hints)
    check.reject(at(annotations, TOPOLOGY_HINTS), `${code(TOPOLOGY_HINTS)} differs from ${code(TOPOLOGY_MODE)}`, {
      advice: "Keep only the second annotation, which replaces the first.",
      also: [{ at: at(annotations, TOPOLOGY_MODE), message: "The newer annotation" }],
    });
}

/** The annotations that give a Service its source ranges. `headServiceAnnotations` win over the template's. */
function rangeAnnotations({ role, template }: BuiltService, { context }: Checks): Record<string, string> | undefined {
  const shared = role === "head" ? context.cluster?.spec.headServiceAnnotations : undefined;
  return [shared, template?.metadata?.annotations].find((annotations) => has(annotations, SOURCE_RANGES));
}

function checkSourceRanges(service: BuiltService, check: Checks): void {
  const annotations = rangeAnnotations(service, check);
  // The field, where it is set, overrides the annotation.
  if (annotations?.[SOURCE_RANGES]?.trim() && !service.template?.spec?.loadBalancerSourceRanges?.length)
    check.syntax(annotations, SOURCE_RANGES, CIDR_LIST, "source ranges annotation");
}

function checkSettings(spec: ServiceSpec, check: Checks): void {
  check.choice(spec, "sessionAffinity", ["None", "ClientIP"]);
  check.choice(spec, "externalTrafficPolicy", TRAFFIC_POLICIES);
  check.choice(spec, "internalTrafficPolicy", TRAFFIC_POLICIES, "rejected");
  check.choice(spec, "ipFamilyPolicy", ["SingleStack", "PreferDualStack", "RequireDualStack"], "rejected");
  check.choice(spec, "trafficDistribution", ["PreferClose", "PreferSameZone", "PreferSameNode"], "rejected");
  check.syntax(spec, "clusterIP", CLUSTER_IP, "cluster IP");
  known(() => checkClusterIps(spec, check));
  check.syntax(spec, "loadBalancerClass", QUALIFIED_NAME, "load balancer class", "rejected");
  known(() => check.eachSyntax(spec.externalIPs, EXTERNAL_IP, "external IP"));
  known(() => check.eachSyntax(spec.loadBalancerSourceRanges, CIDR, "source range"));
  each(spec.ipFamilies, (_family, index) => check.choice(spec.ipFamilies, index, ["IPv4", "IPv6"], "rejected"));
  const families = spec.ipFamilies;
  if (families && known(() => new Set(families).size < families.length))
    check.reject(at(families), "`ipFamilies` lists a family twice");
  check.range(spec, "healthCheckNodePort", 0, MAX_PORT);
  if (spec.type === "ExternalName") check.syntax(spec, "externalName", EXTERNAL_NAME, "external name");
  if (spec.sessionAffinity === "ClientIP")
    check.range(spec.sessionAffinityConfig?.clientIP, "timeoutSeconds", 1, DAY_SECONDS);
}

export const svcServices: RuleTable = {
  title: "The head and serve Services",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "svc/invalid-type",
      severity: "error",
      summary: "A Service's type is invalid",
      explanation:
        "`serviceType`, and `type` in `headService` or `serveService`, must be `ClusterIP`, `NodePort` or `LoadBalancer`. Case matters. The operator creates the head Service before any pod, so nothing starts.",
      example: { in: "head", bad: "serviceType: Nodeport", good: "serviceType: NodePort" },
      ...inServices(({ role, head, template }, check) => {
        if (template?.spec?.type) check.choice(template.spec, "type", TYPES);
        else if (role === "head" || head.headService?.spec?.type) check.choice(head, "serviceType", TYPES);
      }),
    },
    {
      id: "svc/field-needs-other-type",
      severity: "error",
      summary: "A Service has a field that its type does not allow",
      explanation:
        "Load balancer settings require the type `LoadBalancer`. `externalTrafficPolicy` requires a Service that is reachable from outside. `clusterIP: None` requires `ClusterIP`. A `headService` or `serveService` without a `type` uses the head's `serviceType`, or else `ClusterIP`.",
      example: {
        in: "head",
        bad: "headService:\n  spec:\n    externalTrafficPolicy: Local",
        good: "headService:\n  spec:\n    type: NodePort\n    externalTrafficPolicy: Local",
      },
      ...inServices(checkFitsType),
    },
    {
      id: "svc/invalid-setting",
      severity: "error",
      summary: "A Service has a policy, address or range that Kubernetes rejects",
      explanation:
        "The CRD checks only the types of the fields in `headService` and `serveService`. Kubernetes checks their values when the operator creates the Service.",
      example: {
        in: "head",
        bad: "headService:\n  spec:\n    sessionAffinity: clientIP",
        good: "headService:\n  spec:\n    sessionAffinity: ClientIP",
      },
      ...inServices(({ template }, check) => template?.spec && checkSettings(template.spec, check)),
    },
    {
      id: "svc/invalid-metadata",
      severity: "error",
      summary: "A Service's name, label or annotation is invalid",
      explanation:
        "A Service's name must have at most 63 characters and contain only lowercase letters, digits and `-`. It must start with a letter and must not end with `-`. Its labels and annotations, and `headServiceAnnotations`, follow the same rules as a pod's.",
      example: {
        in: "head",
        bad: "headService:\n  metadata:\n    name: ray.head",
        good: "headService:\n  metadata:\n    name: ray-head",
      },
      ...inServices((service, check) => {
        const { role, template } = service;
        if (role === "head") known(() => check.annotations(check.context.cluster?.spec.headServiceAnnotations));
        const metadata = template?.metadata;
        check.syntax(metadata, "name", SERVICE_NAME, "Service name");
        known(() => check.labels(metadata?.labels, "label"));
        known(() => check.eachSyntax(metadata?.finalizers, FINALIZER, "finalizer"));
        known(() => typeOf(service) === "LoadBalancer" && checkSourceRanges(service, check));
        check.annotations(metadata?.annotations);
        if (metadata?.annotations) checkTopologyMode(metadata.annotations, check);
      }),
    },
    {
      id: "svc/invalid-headless-name",
      severity: "error",
      summary: "An old operator gives the Service of a multi-host group an invalid name",
      explanation:
        "With `numOfHosts` above 1, KubeRay 1.1 to 1.3 create a Service named `<cluster>-headless-worker-svc`. They shorten other names, but not this one. So the resource's name must start with a letter, and have at most 43 characters for a RayCluster or 26 for a RayJob or RayService. From KubeRay 1.4, every name that the operator accepts fits.",
      references: ["kuberay@v1.3.2:ray-operator/controllers/ray/common/service.go"],
      example: {
        settings: 'kuberay: {version: "1.3"}',
        in: "RayCluster",
        bad: "metadata:\n  name: 7b-training\nspec:\n  workerGroupSpecs:\n    - groupName: slice\n      numOfHosts: 2\n      replicas: 1\n      rayStartParams: {}\n      template:\n        spec:\n          containers:\n            - name: ray-worker\n              image: rayproject/ray:2.56.0\n              resources:\n                limits: {cpu: 2, memory: 8Gi}",
        good: "metadata:\n  name: training-7b",
      },
      cluster({ workers }, context) {
        const { resource, job, kuberay, report } = context;
        if (kuberay.version.atLeast("1.4") || hasSelector(job)) return;
        const group = workers.find(({ spec }) => known(() => (spec.numOfHosts ?? 1) > 1));
        const cluster = group && builtClusterName(context);
        if (!group || !cluster || cluster.length > MAX_LABEL_LENGTH || cluster.includes(".")) return;
        const name = `${cluster}-headless-worker-svc`;
        const error = SERVICE_NAME.fault(name);
        if (error)
          report({
            at: at(group.spec, "numOfHosts"),
            offending: name,
            message: `For a multi-host group, KubeRay ${kuberay.version.toString()} creates a headless Service. ${invalid(name, "Service name", error)}. Kubernetes rejects the Service, so the cluster never starts. Rename the ${resource.kind}.`,
            also: [{ at: at(resource.metadata, "name"), message: "The Service's name is based on this name" }],
          });
      },
    },
  ],
};
