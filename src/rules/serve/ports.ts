import { groupBy } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { type BuiltPorts, portsOf, serveTemplateOf } from "../../model/kuberay/built-services.js";
import type { RayServiceSpec } from "../../model/kuberay/schema/service-spec.js";
import { type Group, rayContainerOf } from "../../model/kuberay/views.js";
import { PROBES } from "../../model/kubernetes/containers.js";
import type { ContainerPort, Service, ServicePort } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { headContainerOf } from "../../model/ray/containers.js";
import { probesServeProxy } from "../../model/ray/probes.js";
import { DEFAULT_HTTP_PORT, probedProxyPort, SERVE_PORT_NAME } from "../../model/ray/serve.js";
import { startCommand } from "../../model/ray/start.js";
import { type Context, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";
import { proxyExample, SIZE, withContainer, withProxy } from "../shared/serve-examples.js";
import { groupNames, grpcListener, httpListener, type Listener, MOST_NAMED, proxyConfigOf } from "./listeners.js";

const GRPC = "grpc_options:\n  grpc_servicer_functions:\n    - search_pb2_grpc.add_SearchServicer_to_server";

const headWith = (ports: string): string =>
  withContainer(
    "head",
    `ports:\n  - name: gcs-server\n    containerPort: 6379\n  - name: dashboard\n    containerPort: 8265\n${ports}\n${SIZE}`,
  );
const portLines = (name: string, port: number): string => `  - name: ${name}\n    containerPort: ${port}`;

const shownPort = ({ port, isDefault }: Listener): string => (isDefault ? `${port} by default` : String(port));
const isServe = ({ name }: { name?: string }): boolean => name === SERVE_PORT_NAME;
const headPortsOf = ({ cluster }: Context): ContainerPort[] => (cluster && headContainerOf(cluster.spec)?.ports) ?? [];

/** The ports of the serve Service that is built from this template, or by the operator alone. */
function servicePorts({ cluster, kuberay }: Context, template?: Service): BuiltPorts | undefined {
  return cluster && portsOf({ role: "serve", head: cluster.spec.headGroupSpec, template }, kuberay.version);
}

/** The container port that a port of `serveService` leads to. Up to KubeRay 1.5 its `targetPort` is dropped. */
function targetOf({ port, targetPort }: ServicePort, context: Context): number | undefined {
  if (!targetPort || context.kuberay.version.before("1.6")) return port;
  return typeof targetPort === "number"
    ? targetPort
    : headPortsOf(context).find(({ name }) => name === targetPort)?.containerPort;
}

function effectOn(groups: Group[]): string {
  return groups.some(({ role }) => role === "head")
    ? "The serve Service and the operator's health check use a port where nothing listens"
    : "These workers never become ready and get no traffic";
}

function checkDeclaredPorts(http: Listener, hasWorkerProxies: boolean, context: Context): void {
  const declared: { group: Group; port: ContainerPort }[] = [];
  const undeclared: Group[] = [];
  each(context.cluster?.groups, (group) => {
    if (group.role === "worker" && !(hasWorkerProxies && probesServeProxy(group))) return;
    const port = rayContainerOf(group.spec)?.ports?.find(isServe);
    if (port && port.containerPort !== http.port) declared.push({ group, port });
    else if (!port && http.port !== DEFAULT_HTTP_PORT) undeclared.push(group);
  });

  for (const [number, [first, ...others]] of groupBy(declared, ({ port }) => port.containerPort)) {
    const groups = [first, ...others].map(({ group }) => group);
    const refs = [first, ...others].map(({ port }) => at(port, "containerPort"));
    context.report({
      at: at(first.port, "containerPort"),
      message: `The port \`serve\` of ${groupNames(groups)} is ${number}, but Serve listens on ${shownPort(http)}. ${effectOn(groups)}. Use ${http.port} here, or set \`http_options.port\` in \`serveConfigV2\`.`,
      also: [
        { at: http.ref, message: "Serve's HTTP port" },
        ...refs.slice(1, MOST_NAMED).map((ref) => ({ at: ref, message: "The same port in another group" })),
      ],
      fix: unsafeFix(`Use ${http.port}`, ...refs.map((ref) => set(ref, http.port))),
    });
  }

  const containers = undeclared.flatMap((group) => rayContainerOf(group.spec) ?? []);
  if (containers.length === 0) return;
  const entry = { name: SERVE_PORT_NAME, containerPort: http.port };
  const additions = containers.map((own) =>
    own.ports?.length ? set(at(own, "ports", own.ports.length), entry) : set(at(own, "ports"), [entry]),
  );
  // A first port on the head would replace all the default ones.
  const canAdd = undeclared.every(({ role }) => role === "worker");
  context.report({
    at: http.ref,
    message: `Serve listens on ${http.port}, but KubeRay expects ${DEFAULT_HTTP_PORT} on ${groupNames(undeclared)}, where no container port is named \`serve\`. ${effectOn(undeclared)}. Declare the port \`serve\` in each Ray container.`,
    also: containers
      .slice(0, MOST_NAMED)
      .map((container) => ({ at: at(container, "ports"), message: "No port is named `serve` here" })),
    fix: canAdd ? unsafeFix("Declare the port on the workers", ...additions) : undefined,
  });
}

function checkOwnProbes(http: Listener, context: Context): void {
  each(context.cluster?.workers, ({ spec }) => {
    const container = rayContainerOf(spec);
    each(PROBES, (key) => {
      const port = container && probedProxyPort(container[key], container);
      if (!container || port === undefined || port === http.port) return;
      context.report({
        at: at(container, key),
        message: `The probe checks the Serve proxy on port ${port}, but Serve listens on ${shownPort(http)}. The probe always fails. Use port ${http.port}.`,
        also: [{ at: http.ref, message: "Serve's HTTP port" }],
        offending: port,
      });
    });
  });
}

function checkServiceTarget(service: RayServiceSpec, http: Listener, context: Context): void {
  const own = servicePorts(context, serveTemplateOf(service, context.kuberay))?.kept.find(isServe);
  const target = own && targetOf(own, context);
  if (!own || target === undefined || target === http.port) return;
  if (target === servicePorts(context)?.generated.find(isServe)?.port) return;
  // Another container may forward requests to Serve.
  const containers = context.cluster?.head?.spec.template.spec?.containers ?? [];
  if (containers.slice(1).some(({ ports }) => ports?.some(({ containerPort }) => containerPort === target))) return;
  const keepsTarget = context.kuberay.version.atLeast("1.6");
  context.report({
    at: at(own, keepsTarget && own.targetPort ? "targetPort" : "port"),
    message: `The serve Service sends requests to port ${target}, but Serve listens on ${shownPort(http)}. ${keepsTarget ? `Set \`targetPort\` to ${http.port}` : `KubeRay before 1.6 ignores \`targetPort\`, so set \`port\` to ${http.port}`}.`,
    also: [{ at: http.ref, message: "Serve's HTTP port" }],
    fix: unsafeFix(`Send requests to port ${http.port}`, set(at(own, keepsTarget ? "targetPort" : "port"), http.port)),
  });
}

function checkTaken({ port, ref, isDefault }: Listener, groups: Group[], { report }: Context): void {
  for (const group of groups) {
    const key = known(() => startCommand(group)?.serverOn(port));
    if (!key) continue;
    const param = at(group.spec, "rayStartParams", key);
    return report({
      at: isDefault ? param : ref,
      message: `Port ${port} is used by both Serve and Ray's ${code(key)} on ${groupNames([group])}. The proxy cannot start. Change one of the ports.`,
      also: [isDefault ? { at: ref, message: "Serve's port" } : { at: param, message: "Ray's port" }],
    });
  }
}

export const servePorts: RuleTable = {
  title: "Serve's ports",
  rules: [
    {
      id: "serve/port-mismatch",
      severity: "warning",
      summary: "Serve listens on a different port from the one that KubeRay uses",
      explanation:
        "Serve listens on `http_options.port`, 8000 by default. KubeRay doesn't read that field. It uses the container port named `serve`, or 8000 if there is none. The head's port is used for the serve Service and the operator's health check, and each worker's port is used for that worker's readiness probe. Your own probes and the ports of `serveService` must match too.",
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: { in: "service", bad: headWith(portLines("serve", 8500)), good: headWith(portLines("serve", 8000)) },
      service(service, context) {
        const config = proxyConfigOf(context);
        if (!config) return;
        const http = httpListener(config);
        known(() => checkDeclaredPorts(http, config.proxy_location !== "HeadOnly", context));
        checkOwnProbes(http, context);
        checkServiceTarget(service, http, context);
      },
    },
    {
      id: "serve/port-taken",
      severity: "warning",
      summary: "A Serve proxy uses a port that Ray already listens on",
      explanation:
        "KubeRay configures Ray to export its metrics on 8080. The dashboard, its agent, the GCS and the client server have their own ports. A proxy cannot start on one of these ports, and the HTTP and gRPC proxies cannot share a port.",
      references: ["ray:python/ray/serve/_private/http_util.py"],
      example: proxyExample("http_options:\n  port: 8080", "http_options:\n  port: 8000"),
      service(_service, context) {
        const config = proxyConfigOf(context);
        if (!config) return;
        const [http, grpc] = [known(() => httpListener(config)), known(() => grpcListener(config))];
        if (http && grpc?.port === http.port)
          context.report({
            at: grpc.isDefault ? http.ref : grpc.ref,
            message: `The HTTP and gRPC proxies both use port ${http.port}, so one of them cannot start. Use a different port for each.`,
            also: [{ at: grpc.isDefault ? grpc.ref : http.ref, message: "The other proxy's port" }],
          });
        const groups = context.cluster?.groups ?? [];
        const withProxies = groups.filter(({ role }) => role === "head" || config.proxy_location !== "HeadOnly");
        for (const listener of [http, grpc]) if (listener) checkTaken(listener, withProxies, context);
      },
    },
    {
      id: "serve/grpc-not-exposed",
      severity: "warning",
      summary: "The serve Service doesn't expose Serve's gRPC port",
      explanation:
        "In KubeRay 1.6 and later, the serve Service exposes the head's container ports whose names start with `serve-`, so name the gRPC port `serve-grpc`. Earlier releases expose only `serve`, so gRPC requires a separate Service. On those releases, only a port that relies on the prefix is reported.",
      references: ["kuberay:ray-operator/controllers/ray/common/service.go"],
      example: {
        in: "service",
        bad: `${withProxy(GRPC)}\n${headWith(`${portLines("serve", 8000)}\n${portLines("grpc", 9000)}`)}`,
        good: `${withProxy(GRPC)}\n${headWith(`${portLines("serve", 8000)}\n${portLines("serve-grpc", 9000)}`)}`,
      },
      service(service, context) {
        const config = proxyConfigOf(context);
        const grpc = config && grpcListener(config);
        if (!grpc || servicePorts(context)?.generated.some(({ port }) => port === grpc.port)) return;
        // `service/serve-service-ignored` reports the ports that the operator drops.
        const own = serveTemplateOf(service, context.kuberay)?.spec?.ports;
        if (own?.some(({ port, targetPort }) => port === grpc.port || targetPort === grpc.port)) return;
        const declared = headPortsOf(context);
        const same = declared.find(({ containerPort }) => containerPort === grpc.port);
        const named = declared.find(({ name }) => name === "serve-grpc");
        const also = [{ at: grpc.ref, message: "Serve's gRPC port" }];
        if (context.kuberay.version.before("1.6")) {
          if (!same?.name?.startsWith("serve-")) return;
          const message = `KubeRay before 1.6 exposes only the port \`serve\` on the serve Service, so gRPC clients cannot reach port ${grpc.port} through it. Add a separate Service, or upgrade KubeRay.`;
          return context.report({ at: at(same, "name"), message, also });
        }
        const problem = `Serve listens for gRPC on ${shownPort(grpc)}, but the serve Service doesn't expose that port. Clients cannot reach it through the Service.`;
        const [ref, value] = same ? [at(same, "name"), "serve-grpc"] : [named && at(named, "containerPort"), grpc.port];
        const others =
          declared.length > 0
            ? ""
            : " A port list replaces the default ports, so also declare `serve`, `dashboard` and `gcs-server`.";
        context.report({
          at: ref ?? { ...grpc.ref, keys: grpc.ref.keys.slice(0, grpc.isDefault ? -1 : undefined) },
          message: `${problem} Declare port ${grpc.port} in the head's Ray container, with the name \`serve-grpc\`.${others}`,
          also,
          fix: ref && writeFix(ref, value),
        });
      },
    },
  ],
};
