import { at } from "../../data/ref.js";
import { capitalised, listed } from "../../data/words.js";
import { type BuiltService, portsOf, typeOf } from "../../model/kuberay/built-services.js";
import { envEntryOf } from "../../model/kubernetes/containers.js";
import { isOpenToAll } from "../../model/kubernetes/load-balancers.js";
import { schemaAt } from "../../model/kubernetes/schema/schema.js";
import { has, hasUnknownKeys } from "../../model/kubernetes/unknown.js";
import { isLoopback, StartCommand, startCommand } from "../../model/ray/start.js";
import type { Context, RuleTable } from "../rule.js";
import { inServices } from "../shared/hooks.js";
import { typeRefOf } from "./services.js";

const SERVERS = { "dashboard-port": "dashboard", "ray-client-server-port": "client server" };

/** Ray's servers that run what they are sent, and that the head Service leads to. */
function serversBehind(service: BuiltService, start: StartCommand, { kuberay }: Context): string[] {
  const { generated, kept } = portsOf(service, kuberay.version);
  const named = (name: string): number | undefined =>
    start.container.ports?.find((port) => port.name === name)?.containerPort;
  const targets = [
    ...generated.map(({ port }) => port),
    ...kept.map(({ port, targetPort }) => (typeof targetPort === "string" ? named(targetPort) : targetPort || port)),
  ];
  const hasNoDashboard =
    isLoopback(start.paramText("dashboard-host")) || start.paramText("include-dashboard")?.toLowerCase() === "false";
  return Object.entries(SERVERS).flatMap(([flag, name]) => {
    const port = start.port(flag);
    return port && targets.includes(port) && !(name === "dashboard" && hasNoDashboard) ? `${name} (port ${port})` : [];
  });
}

function mayAuthenticate({ container, group }: StartCommand): boolean {
  const mode = envEntryOf(container, "RAY_AUTH_MODE");
  return group.cluster.spec.authOptions?.mode === "token" || (mode !== undefined && mode.value !== "disabled");
}

export const svcExposure: RuleTable = {
  title: "Who can reach the head",
  references: ["ray:doc/source/ray-security/index.md", "kuberay:ray-operator/controllers/ray/common/service.go"],
  rules: [
    {
      id: "svc/public-without-auth",
      severity: "warning",
      summary: "Ray's dashboard or client port is on a public load balancer without authentication",
      explanation:
        "The dashboard accepts jobs and the client server runs functions, so whoever reaches either can run code with the pods' credentials. On the usual clouds a `LoadBalancer` is public unless it says otherwise. This is not reported with token authentication, source ranges, a `networkPolicy`, an annotation for an internal load balancer, or a `loadBalancerClass`. It is a warning, since a firewall or the cluster's own load balancer may keep it private. To publish only Serve's port, use a RayService's `serveService`.",
      example: { in: "head", bad: "serviceType: LoadBalancer", good: "serviceType: ClusterIP" },
      ...inServices((service, { context }) => {
        const { cluster, report } = context;
        if (service.role !== "head" || typeOf(service) !== "LoadBalancer" || !cluster?.head) return;
        const { spec, metadata } = service.template ?? {};
        const own = [metadata?.annotations, cluster.spec.headServiceAnnotations];
        if (own.some((annotations) => annotations && hasUnknownKeys(annotations))) return;
        const start = startCommand(cluster.head);
        if (!start || mayAuthenticate(start) || has(cluster.spec, "networkPolicy")) return;
        const servers = isOpenToAll(spec, { ...own[0], ...own[1] }) ? serversBehind(service, start, context) : [];
        if (servers.length === 0) return;
        const remedies = ["use `ClusterIP`", "make the load balancer internal", "limit its source ranges"];
        if (schemaAt(context.schema, context.pathOf(at(cluster.spec, "authOptions"))))
          remedies.push("set `authOptions.mode: token`");
        report({
          at: typeRefOf(service),
          message: `This load balancer publishes Ray's ${listed(servers)} without authentication. Unless your network keeps it private, anyone can run code on the cluster. ${capitalised(listed(remedies, "or"))}.`,
        });
      }),
    },
  ],
};
