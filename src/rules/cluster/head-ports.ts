// Any port on the head's Ray container replaces all the default ports of the head Service, except `metrics`.
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { isServePort } from "../../model/kuberay/built-services.js";
import { annotationRef, clusterAnnotation, SERVE_SERVICE } from "../../model/kuberay/metadata.js";
import { isIncremental } from "../../model/kuberay/rollout.js";
import type { Cluster } from "../../model/kuberay/views.js";
import { known } from "../../model/kubernetes/unknown.js";
import { DEFAULT_HTTP_PORT } from "../../model/ray/serve.js";
import { type StartCommand, startCommand } from "../../model/ray/start.js";
import { type Context, type RuleFix, type RuleTable, set, unsafeFix } from "../rule.js";
import { headWith, indented } from "../shared/cluster-examples.js";

const REPLACES = "A port list replaces the Service's default ports";

/** The head, where it lists ports. A sidecar that is listed before the Ray container is not blamed for its ports. */
function listingHead({ head }: Cluster): StartCommand | undefined {
  const start = head && startCommand(head);
  return start?.container.ports?.length ? start : undefined;
}

function portFix({ container }: StartCommand, name: string, number: number | undefined): RuleFix | undefined {
  if (number === undefined) return undefined;
  const { ports = [] } = container;
  const existing = ports.find(({ containerPort }) => containerPort === number);
  return existing
    ? unsafeFix(`Name port ${number} ${code(name)}`, set(at(existing, "name"), name))
    : unsafeFix(
        `Add the ${code(name)} port`,
        set(at(container, "ports", ports.length), { name, containerPort: number }),
      );
}

function needsServePort({ resource, kuberay }: Context): boolean {
  return resource.kind === "RayService" && (!resource.spec.serveService || isIncremental(resource.spec, kuberay));
}

/** Undefined where the Serve config may move it. */
function servePortNumber({ resource }: Context): number | undefined {
  const mayMove = resource.kind === "RayService" && resource.spec.serveConfigV2?.includes("http_options");
  return mayMove ? undefined : DEFAULT_HTTP_PORT;
}

const portsExample = (...ports: string[]): string =>
  headWith(`ports:\n${ports.map((port) => `  - ${port}`).join("\n")}`);
const GCS = "{name: gcs-server, containerPort: 6379}";
const DASHBOARD = "{name: dashboard, containerPort: 8265}";

export const clusterHeadPorts: RuleTable = {
  title: "Ports that the head Service requires",
  references: ["kuberay:ray-operator/controllers/ray/common/service.go"],
  rules: [
    {
      id: "cluster/dashboard-port-missing",
      severity: "error",
      summary: "The head of a job or service lists ports, but none named `dashboard`",
      explanation:
        "Any port on the head's first container replaces all the default ports of the head Service, except `metrics`. The operator reaches Ray through the port named `dashboard`, so without that port a RayJob is never submitted and a RayService never deploys.",
      example: {
        in: "job",
        bad: `rayClusterSpec:\n${indented(portsExample(GCS, "{containerPort: 8265}"), 2)}`,
        good: `rayClusterSpec:\n${indented(portsExample(GCS, DASHBOARD), 2)}`,
      },
      cluster(cluster, context) {
        const start = context.resource.kind === "RayCluster" ? undefined : listingHead(cluster);
        if (!start) return;
        const servicePorts = cluster.spec.headGroupSpec.headService?.spec?.ports ?? [];
        if ([...(start.container.ports ?? []), ...servicePorts].some(({ name }) => name === "dashboard")) return;
        const outcome = context.job ? "the job is never submitted" : "the applications are never deployed";
        context.report({
          at: at(start.container, "ports"),
          message: `No port of the head is named \`dashboard\`. ${REPLACES}, so the operator cannot reach Ray and ${outcome}. Name the dashboard's port \`dashboard\`.`,
          fix: known(() => portFix(start, "dashboard", start.port("dashboard-port"))),
        });
      },
    },
    {
      id: "cluster/serve-port-missing",
      severity: "warning",
      summary: "The head of a service lists ports, but none named `serve`",
      explanation:
        "The Service for Serve traffic gets its ports from the head's first container: the port named `serve`, and from KubeRay 1.6 also ports named `serve-…`. If the head lists only other ports and there is no `serveService`, that Service is never created. With the annotation `ray.io/enable-serve-service`, the operator then stops before it creates any pod, so this is an error.",
      example: {
        in: "service",
        bad: `rayClusterConfig:\n${indented(portsExample(GCS, DASHBOARD), 2)}`,
        good: `rayClusterConfig:\n${indented(portsExample(GCS, DASHBOARD, "{name: serve, containerPort: 8000}"), 2)}`,
      },
      cluster(cluster, context) {
        // The cluster's own Service for Serve is created before its pods.
        const blocksPods = known(() => clusterAnnotation(context, SERVE_SERVICE)) === "true";
        const start = blocksPods || needsServePort(context) ? listingHead(cluster) : undefined;
        if (!start || start.container.ports?.some(({ name }) => isServePort(name, context.kuberay.version))) return;
        context.report({
          at: at(start.container, "ports"),
          severity: blocksPods ? "error" : "warning",
          also: blocksPods ? [{ at: annotationRef(SERVE_SERVICE), message: "Requests the Service" }] : [],
          message: `No port of the head is named \`serve\`. ${REPLACES}, so the Service for Serve traffic is never created${blocksPods ? ", and no pod is created" : ""}. Name Serve's HTTP port \`serve\`.`,
          fix: known(() => portFix(start, "serve", servePortNumber(context))),
        });
      },
    },
    {
      id: "cluster/gcs-port-missing",
      severity: "warning",
      summary: "The head lists ports, but not the GCS port that workers connect to",
      explanation:
        "Workers connect through the head Service. From KubeRay 1.2, this Service is headless by default, so every port works. Only the listed ports work with a `serviceType` of `NodePort` or `LoadBalancer`, with a custom `headService`, or on KubeRay 1.1.",
      example: {
        in: "cluster",
        bad: `${portsExample(DASHBOARD)}\n  serviceType: NodePort`,
        good: `${portsExample(GCS, DASHBOARD)}\n  serviceType: NodePort`,
      },
      cluster(cluster, context) {
        const start = cluster.workers.length > 0 ? listingHead(cluster) : undefined;
        if (!start) return;
        const head = cluster.spec.headGroupSpec;
        const isHeadless = head.headService
          ? head.headService.spec?.clusterIP === "None"
          : context.kuberay.version.atLeast("1.2") &&
            head.serviceType !== "NodePort" &&
            head.serviceType !== "LoadBalancer";
        const gcs = isHeadless ? undefined : start.port("port");
        if (!gcs || start.container.ports?.some(({ containerPort }) => containerPort === gcs)) return;
        if (head.headService?.spec?.ports?.some(({ port }) => port === gcs)) return;
        context.report({
          at: at(start.container, "ports"),
          also: ["serviceType", "headService"].map((field) => ({
            at: at(head, field),
            message: "Gives the Service an IP",
          })),
          message: `The head doesn't list port ${gcs}, which workers connect to. ${REPLACES}, and this Service forwards only the listed ports, so no worker joins. Add the port.`,
          fix: portFix(start, "gcs-server", gcs),
        });
      },
    },
  ],
};
