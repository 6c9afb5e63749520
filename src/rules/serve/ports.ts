import { groupBy } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import type { RayServiceSpec } from "../../model/kuberay/schema/service-spec.js";
import { type Group, rayContainerOf } from "../../model/kuberay/views.js";
import type { ContainerPort, ServicePort } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type Context, type RuleTable, set, unsafeFix } from "../rule.js";
import { proxyExample, SIZE, withContainer, withProxy } from "../shared/serve-examples.js";
import {
  DEFAULT_HTTP_PORT,
  grpcListener,
  hasDefaultReadiness,
  httpListener,
  type Listener,
  listenerName,
  probedProxyPort,
  proxyConfigOf,
  SERVE_PORT_NAME,
  servePortOf,
  shownPort,
} from "./listeners.js";

const MOST_NAMED = 5;
const GRPC = "grpc_options:\n  grpc_servicer_functions:\n    - search_pb2_grpc.add_SearchServicer_to_server";

/** Ray's own listeners: the start parameter, its default under KubeRay, and whether workers have it too. */
const RAY_PORTS = [
  ["metrics-export-port", 8080, true],
  ["dashboard-agent-listen-port", 52365, true],
  ["dashboard-port", 8265, false],
  ["port", 6379, false],
  ["ray-client-server-port", 10001, false],
] as const;

const headWith = (ports: string): string =>
  withContainer(
    "head",
    `ports:\n  - name: gcs-server\n    containerPort: 6379\n  - name: dashboard\n    containerPort: 8265\n${ports}\n${SIZE}`,
  );
const portLines = (name: string, port: number): string => `  - name: ${name}\n    containerPort: ${port}`;

const isServing = (name: string | undefined, { kuberay }: Context): boolean =>
  name === SERVE_PORT_NAME || (kuberay.version.atLeast("1.6") && name?.startsWith(`${SERVE_PORT_NAME}-`) === true);

function headPortsOf({ cluster }: Context): ContainerPort[] {
  return (cluster?.head && rayContainerOf(cluster.head.spec)?.ports) ?? [];
}

/** The ports that the operator gives the serve Service by itself. */
function automaticPorts(context: Context): Map<string | undefined, number> {
  const ports = headPortsOf(context);
  if (ports.length === 0) return new Map([[SERVE_PORT_NAME, DEFAULT_HTTP_PORT]]);
  return new Map(ports.filter(({ name }) => isServing(name, context)).map((port) => [port.name, port.containerPort]));
}

/** An incremental upgrade makes a Service for each cluster, and doesn't use `serveService`. */
function ownPortsOf({ serveService, upgradeStrategy }: RayServiceSpec): ServicePort[] {
  return upgradeStrategy?.type === "NewClusterWithIncrementalUpgrade" ? [] : (serveService?.spec?.ports ?? []);
}

/** The container port that a port of `serveService` leads to. Up to KubeRay 1.5 its `targetPort` is dropped. */
function targetOf({ port, targetPort }: ServicePort, context: Context): number | undefined {
  if (!targetPort || context.kuberay.version.before("1.6")) return port;
  return typeof targetPort === "number"
    ? targetPort
    : headPortsOf(context).find(({ name }) => name === targetPort)?.containerPort;
}

function isKept({ name }: ServicePort, automatic: Map<string | undefined, number>, { kuberay }: Context): boolean {
  return kuberay.version.atLeast("1.6")
    ? automatic.size === 0 || automatic.has(name)
    : automatic.size === 0 && name === SERVE_PORT_NAME;
}

const namesOf = (groups: Group[]): string => listed(groups.slice(0, MOST_NAMED).map(listenerName));

function effectOn(groups: Group[]): string {
  return groups.some(({ role }) => role === "head")
    ? "the serve Service and the operator's health check go where nothing listens"
    : "these workers never turn ready and get no traffic";
}

function checkDeclaredPorts(http: Listener, hasWorkerProxies: boolean, context: Context): void {
  const declared: { group: Group; port: ContainerPort }[] = [];
  const silent: Group[] = [];
  each(context.cluster?.groups, (group) => {
    if (group.role === "worker" && !(hasWorkerProxies && hasDefaultReadiness(group))) return;
    const port = servePortOf(rayContainerOf(group.spec));
    if (port && port.containerPort !== http.port) declared.push({ group, port });
    else if (!port && http.port !== DEFAULT_HTTP_PORT) silent.push(group);
  });

  for (const [number, [first, ...others]] of groupBy(declared, ({ port }) => port.containerPort)) {
    const groups = [first, ...others].map(({ group }) => group);
    const refs = [first, ...others].map(({ port }) => at(port, "containerPort"));
    context.report({
      at: at(first.port, "containerPort"),
      message: `The port \`serve\` of ${namesOf(groups)} is ${number}, but Serve listens on ${shownPort(http)}, so ${effectOn(groups)}. Write ${http.port} here, or set \`http_options.port\` in \`serveConfigV2\`.`,
      also: [
        { at: http.ref, message: "Serve's HTTP port" },
        ...refs.slice(1, MOST_NAMED).map((ref) => ({ at: ref, message: "The same port in another group" })),
      ],
      fix: unsafeFix(`Write ${http.port}`, ...refs.map((ref) => set(ref, http.port))),
    });
  }

  const containers = silent.flatMap((group) => rayContainerOf(group.spec) ?? []);
  const entry = { name: SERVE_PORT_NAME, containerPort: http.port };
  if (containers.length === 0) return;
  // A first port on the head would replace all the default ones.
  const canAdd = silent.every(({ role }) => role === "worker");
  context.report({
    at: http.ref,
    message: `Serve listens on ${http.port}, but without a container port named \`serve\` KubeRay expects ${DEFAULT_HTTP_PORT} on ${namesOf(silent)}, so ${effectOn(silent)}. Declare that port in each Ray container.`,
    also: containers
      .slice(0, MOST_NAMED)
      .map((container) => ({ at: at(container, "ports"), message: "No port `serve` here" })),
    fix: canAdd
      ? unsafeFix(
          "Declare the port on the workers",
          ...containers.map((container) =>
            container.ports?.length
              ? set(at(container, "ports", container.ports.length), entry)
              : set(at(container, "ports"), [entry]),
          ),
        )
      : undefined,
  });
}

function checkOwnProbes(http: Listener, context: Context): void {
  each(context.cluster?.workers, ({ spec }) => {
    const container = rayContainerOf(spec);
    each(["readinessProbe", "livenessProbe", "startupProbe"] as const, (key) => {
      const port = container && probedProxyPort(container[key], container);
      if (!container || port === undefined || port === http.port) return;
      context.report({
        at: at(container, key),
        message: `The probe asks the Serve proxy on port ${port}, but Serve listens on ${shownPort(http)}, so it always fails. Probe ${http.port}.`,
        also: [{ at: http.ref, message: "Serve's HTTP port" }],
        offending: port,
      });
    });
  });
}

function checkServiceTarget(service: RayServiceSpec, http: Listener, context: Context): void {
  const automatic = automaticPorts(context);
  const own = ownPortsOf(service).find(({ name }) => name === SERVE_PORT_NAME);
  const target = own && isKept(own, automatic, context) ? targetOf(own, context) : undefined;
  if (!own || target === undefined || target === http.port || target === automatic.get(SERVE_PORT_NAME)) return;
  // Another container may stand in front of Serve.
  const containers = context.cluster?.head?.spec.template.spec?.containers ?? [];
  if (containers.slice(1).some(({ ports }) => ports?.some(({ containerPort }) => containerPort === target))) return;
  const takesTarget = context.kuberay.version.atLeast("1.6");
  context.report({
    at: at(own, takesTarget && own.targetPort ? "targetPort" : "port"),
    message: `The serve Service sends requests to port ${target}, but Serve listens on ${shownPort(http)}. ${takesTarget ? `Set \`targetPort\` to ${http.port}` : `Before 1.6 KubeRay drops \`targetPort\`, so set \`port\` to ${http.port}`}.`,
    also: [{ at: http.ref, message: "Serve's HTTP port" }],
    fix: unsafeFix(`Send them to ${http.port}`, set(at(own, takesTarget ? "targetPort" : "port"), http.port)),
  });
}

export const servePorts: RuleTable = {
  title: "Serve's ports",
  rules: [
    {
      id: "serve/port-mismatch",
      severity: "warning",
      summary: "Serve listens on another port than the one KubeRay uses",
      explanation:
        "Serve listens on `http_options.port`, 8000 by default. KubeRay doesn't read that. It takes the container port named `serve`, or else 8000: the head's for the serve Service and its own health check, and each worker's for that worker's readiness probe. Probes of your own and the ports of `serveService` must agree too.",
      example: { in: "service", bad: headWith(portLines("serve", 8500)), good: headWith(portLines("serve", 8000)) },
      service(service, context) {
        const config = proxyConfigOf(service, context);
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
      summary: "A Serve proxy is given a port that Ray already listens on",
      explanation:
        "KubeRay has Ray export its metrics on 8080, and the dashboard, its agent, the GCS and the client server have ports of their own. A proxy on one of those, or HTTP and gRPC on the same port, cannot start.",
      example: proxyExample("http_options:\n  port: 8080", "http_options:\n  port: 8000"),
      service(service, context) {
        const config = proxyConfigOf(service, context);
        if (!config) return;
        const [http, grpc] = [known(() => httpListener(config)), known(() => grpcListener(config))];
        if (http && grpc?.port === http.port)
          context.report({
            at: grpc.isDefault ? http.ref : grpc.ref,
            message: `The HTTP and the gRPC proxy both have port ${http.port}, so one of them cannot start. Give each its own.`,
            also: [{ at: grpc.isDefault ? grpc.ref : http.ref, message: "The other proxy's port" }],
          });
        const groups = context.cluster?.groups.filter(
          ({ role }) => role === "head" || config.proxy_location !== "HeadOnly",
        );
        for (const listener of [http, grpc]) {
          const clashes = (groups ?? []).flatMap((group) =>
            RAY_PORTS.filter(
              ([key, fallback, isOnWorkers]) =>
                (isOnWorkers || group.role === "head") &&
                known(() => Number(group.spec.rayStartParams?.[key] ?? fallback) === listener?.port),
            ).map(([key]) => ({ group, key, ref: at(group.spec, "rayStartParams", key) })),
          );
          const [clash] = clashes;
          if (!listener || !clash) continue;
          context.report({
            at: listener.isDefault ? clash.ref : listener.ref,
            message: `Port ${listener.port} is both Serve's and Ray's own ${code(clash.key)} on ${listenerName(clash.group)}, so the proxy cannot start. Move one of them.`,
            also: [
              listener.isDefault
                ? { at: listener.ref, message: "Serve's port" }
                : { at: clash.ref, message: "Ray's port" },
            ],
          });
        }
      },
    },
    {
      id: "serve/grpc-not-exposed",
      severity: "warning",
      summary: "The serve Service doesn't carry Serve's gRPC port",
      explanation:
        "From KubeRay 1.6 the serve Service carries the head's container ports whose names start with `serve-`, so name the gRPC port `serve-grpc`. Earlier releases carry only `serve`, and gRPC needs a Service of your own; there, only a port that counts on the prefix is reported.",
      example: {
        in: "service",
        bad: `${withProxy(GRPC)}\n${headWith(`${portLines("serve", 8000)}\n${portLines("grpc", 9000)}`)}`,
        good: `${withProxy(GRPC)}\n${headWith(`${portLines("serve", 8000)}\n${portLines("serve-grpc", 9000)}`)}`,
      },
      service(service, context) {
        const config = proxyConfigOf(service, context);
        const grpc = config && grpcListener(config);
        if (!grpc || [...automaticPorts(context).values()].includes(grpc.port)) return;
        // `service/serve-service-ignored` speaks of those that the operator drops.
        if (ownPortsOf(service).some(({ port, targetPort }) => port === grpc.port || targetPort === grpc.port)) return;
        const declared = headPortsOf(context);
        const same = declared.find(({ containerPort }) => containerPort === grpc.port);
        const named = declared.find(({ name }) => name === "serve-grpc");
        const also = [{ at: grpc.ref, message: "Serve's gRPC port" }];
        if (context.kuberay.version.before("1.6")) {
          if (!same?.name?.startsWith("serve-")) return;
          const message = `Before 1.6 KubeRay puts only the port \`serve\` on the serve Service, so gRPC clients cannot reach ${grpc.port} through it. Add a Service of your own, or upgrade.`;
          return context.report({ at: at(same, "name"), message, also });
        }
        const problem = `Serve takes gRPC on ${shownPort(grpc)}, but the serve Service doesn't carry that port, so clients cannot reach it there.`;
        const [ref, value] = same ? [at(same, "name"), "serve-grpc"] : [named && at(named, "containerPort"), grpc.port];
        context.report({
          at: ref ?? { ...grpc.ref, keys: grpc.ref.keys.slice(0, grpc.isDefault ? -1 : undefined) },
          message: `${problem} Declare ${grpc.port} in the head's Ray container, under the name \`serve-grpc\`.`,
          also,
          fix: ref && unsafeFix(`Write ${code(value)}`, set(ref, value)),
        });
      },
    },
  ],
};
