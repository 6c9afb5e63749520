import { groupBy } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { type BuiltService, type GeneratedPort, portsOf, typeOf } from "../../model/kuberay/built-services.js";
import { hasStableHeadService } from "../../model/kuberay/derived-names.js";
import { METRICS_PORT } from "../../model/kuberay/pod-additions.js";
import type { ServicePort } from "../../model/kubernetes/generated/kubernetes-types.js";
import { DNS_LABEL, MAX_PORT, PROTOCOLS, QUALIFIED_NAME } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type Report, type RuleTable, set, unsafeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { checkPortReference } from "../shared/common-fields.js";
import { inServices } from "../shared/hooks.js";
import { typeRefOf } from "./services.js";

const NODE_PORTS = { first: 30000, last: 32767 };

const origin = ({ source }: GeneratedPort): Report["also"] =>
  source && [{ at: at(source), message: "The container port that the operator adds" }];

/** The template's ports that reach the Service with all their fields. */
function wholePortsOf(service: BuiltService, { context }: Checks): ServicePort[] {
  if (service.role === "head") return service.template?.spec?.ports ?? [];
  const { kept, isStripped } = portsOf(service, context.kuberay.version);
  return isStripped ? [] : kept;
}

function rejectSameNumber(first: GeneratedPort, { name, port, source }: GeneratedPort, check: Checks): void {
  if (!source) return;
  const [ref, nameRef] = [at(source, "containerPort"), at(source, "name")];
  if (first.source) {
    const problem = `The operator adds every port of the head to its Service as TCP, so ${code(first.name)} and ${code(name)} both become port ${port}`;
    const advice = "Remove one of them. A container can listen on a port that it doesn't declare.";
    return check.reject(ref, problem, { advice, also: origin(first) });
  }
  const problem = `The head has no port named \`metrics\`, so the operator adds one on ${METRICS_PORT.port}, but this port already uses that number`;
  const mayBeMetrics = !source.name || /metric|prom|monitor/.test(source.name);
  check.reject(ref, problem, {
    advice: "If this is Ray's metrics port, name it `metrics`. Otherwise use another number.",
    also: [{ at: nameRef, message: "The port's name" }],
    fix: mayBeMetrics ? unsafeFix("Name it `metrics`", set(nameRef, METRICS_PORT.name)) : undefined,
  });
}

function checkDuplicates(service: BuiltService, check: Checks): void {
  const { generated, kept } = portsOf(service, check.context.kuberay.version);
  const byNumber = groupBy(generated, ({ port }) => port);
  if (service.role === "head")
    for (const [first, ...others] of byNumber.values()) for (const port of others) rejectSameNumber(first, port, check);
  check.unique(kept, "name", "Service port name");
  const byName = new Map(generated.map((port) => [port.name, port]));
  each(kept, (port) => {
    const sameName = byName.get(port.name ?? "");
    const clash = sameName ?? ((port.protocol || "TCP") === "TCP" ? byNumber.get(port.port)?.at(-1) : undefined);
    if (!clash) return;
    const problem = `The operator adds the port ${code(clash.name)} (${clash.port}) to the ports listed here, so the Service has that ${sameName ? "name" : "number"} twice`;
    const advice = "List only additional ports here, each with a unique name and number.";
    check.reject(at(port, sameName ? "name" : "port"), problem, { advice, also: origin(clash) });
  });
}

function checkPorts(service: BuiltService, check: Checks): void {
  each(wholePortsOf(service, check), (port) => {
    check.syntax(port, "name", DNS_LABEL, "Service port name");
    check.choice(port, "protocol", PROTOCOLS);
    check.syntax(port, "appProtocol", QUALIFIED_NAME, "application protocol", "rejected");
    if (port.targetPort) checkPortReference(port, "targetPort", check);
  });
  const { generated, kept } = portsOf(service, check.context.kuberay.version);
  each(kept, (port) => {
    check.range(port, "port", 1, MAX_PORT);
    if (generated.length + kept.length > 1) check.required(port, "name", "The Service has several ports, but this one");
  });
}

function checkNodePorts(service: BuiltService, check: Checks): void {
  const { resource, report } = check.context;
  const firsts = new Map<string, ServicePort>();
  let isTypeReported = false;
  each(wholePortsOf(service, check), (port) => {
    const [{ nodePort }, ref, type] = [port, at(port, "nodePort"), typeOf(service)];
    if (!nodePort || isTypeReported) return;
    if (type === "ClusterIP") {
      isTypeReported = true;
      const own = service.template && at(service.template, "spec", "type");
      const problem = "A `nodePort` requires the type `NodePort` or `LoadBalancer`, but the Service is `ClusterIP`";
      return check.reject(ref, problem, {
        also: [{ at: typeRefOf(service), message: "The Service's type" }],
        fix: own && unsafeFix("Set `type: NodePort`, which opens the ports on every node", set(own, "NodePort")),
      });
    }
    if (nodePort < 1 || nodePort > MAX_PORT) return check.range(port, "nodePort", 1, MAX_PORT);
    const identity = `${port.protocol || "TCP"}/${nodePort}`;
    const first = firsts.get(identity);
    if (first)
      return check.reject(ref, `The node port ${nodePort} is used twice`, {
        also: [{ at: at(first, "nodePort"), message: "First used here" }],
      });
    firsts.set(identity, port);
    if (nodePort < NODE_PORTS.first || nodePort > NODE_PORTS.last)
      return report({
        at: ref,
        severity: "warning",
        message: `The node port ${nodePort} is outside the range ${NODE_PORTS.first} to ${NODE_PORTS.last}. Unless your cluster has another range, Kubernetes rejects the Service.`,
      });
    if (service.role === "head" && hasStableHeadService(check.context))
      report({
        at: ref,
        severity: "warning",
        message: `The operator builds two Services from \`headService\`, one for the cluster and one for the ${resource.kind}, and only the first can have the node port ${nodePort}. Omit \`nodePort\`, or expose the port with a separate Service.`,
      });
  });
}

function checkServePort(service: BuiltService, check: Checks): void {
  const { role, head, template } = service;
  if (role !== "serve" || !template) return;
  const { generated, kept } = portsOf(service, check.context.kuberay.version);
  const { spec } = template;
  if (generated.length + kept.length > 0 || spec?.clusterIP === "None" || typeOf(service) === "ExternalName") return;
  if (!check.isWhole(spec ?? template)) return;
  const only = known(() => (spec?.ports?.length === 1 ? spec.ports[0] : undefined));
  const ref = at(template, "spec", "ports");
  check.reject(ref, "Neither the head container nor `serveService` has a port named `serve`", {
    advice: "Add this port to the head container. Its number is usually 8000.",
    also: [{ at: at(head, "template", "spec", "containers", 0, "ports"), message: "The head's ports" }],
    fix: only && unsafeFix("Name the port `serve`", set(at(only, "name"), "serve")),
  });
}

const headPorts = (name: string): string =>
  `ports:\n  - {name: gcs-server, containerPort: 6379}\n  - {name: dashboard, containerPort: 8265}\n  - {name: client, containerPort: 10001}\n  - {name: ${name}, containerPort: 8080}`;
const headService = (port: string, type = ""): string => `headService:\n  spec:\n${type}    ports:\n      - ${port}`;

export const svcPorts: RuleTable = {
  title: "Ports of the head and serve Services",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "svc/duplicate-port",
      severity: "error",
      summary: "A Service gets the same port twice",
      explanation:
        "The head Service has the ports of the head's Ray container, all as TCP, or five defaults if it lists none. The operator adds `metrics` on 8080 unless a port has that name. It appends all these ports to the ports in `headService` without merging them, so repeating `dashboard` there is a duplicate.",
      references: [
        "kuberay:ray-operator/controllers/ray/common/service.go",
        "kubernetes:pkg/apis/core/validation/validation.go",
      ],
      example: { in: "headContainer", bad: headPorts("prometheus"), good: headPorts("metrics") },
      ...inServices(checkDuplicates),
    },
    {
      id: "svc/invalid-port",
      severity: "error",
      summary: "A Service port has no name, or an invalid name, number or protocol",
      explanation:
        "If a Service has several ports, each port requires a name. The head Service always has several, because the operator adds its own.",
      example: { in: "head", bad: headService("{port: 9090}"), good: headService("{name: exporter, port: 9090}") },
      ...inServices(checkPorts),
    },
    {
      id: "svc/invalid-node-port",
      severity: "error",
      summary: "A `nodePort` cannot be assigned to the Service",
      explanation:
        "A node port requires the type `NodePort` or `LoadBalancer`, and must be unique. Two cases are only warnings. The first is a number outside the usual range. The second is a node port in the `headService` of a RayService or (from KubeRay 1.5) a RayJob, because the operator builds two Services from that template.",
      example: {
        in: "head",
        bad: headService("{name: exporter, port: 9090, nodePort: 30090}"),
        good: headService("{name: exporter, port: 9090, nodePort: 30090}", "    type: NodePort\n"),
      },
      ...inServices(checkNodePorts),
    },
    {
      id: "svc/no-serve-port",
      severity: "error",
      summary: "The serve Service has no port",
      explanation:
        "The serve Service gets its port from the head's port named `serve`. If the head lists ports but none is named `serve`, the operator uses the ports in `serveService`. KubeRay 1.5 and earlier use only the port named `serve`. KubeRay 1.6 and later use all of them.",
      references: ["kuberay:ray-operator/controllers/ray/common/service.go"],
      example: {
        in: "service",
        bad: "serveService:\n  metadata: {name: chat}\nrayClusterConfig:\n  headGroupSpec:\n    template:\n      spec:\n        containers:\n          - name: ray-head\n            image: rayproject/ray:2.56.0\n            resources:\n              limits: {cpu: 2, memory: 8Gi}\n            ports:\n              - {name: gcs-server, containerPort: 6379}\n              - {name: dashboard, containerPort: 8265}",
        good: "serveService:\n  metadata: {name: chat}",
      },
      ...inServices(checkServePort),
    },
  ],
};
