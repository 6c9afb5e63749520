import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { type BuiltService, portsOf, serveTemplateOf } from "../../model/kuberay/built-services.js";
import { hasStableHeadService, isNamedByChart, serviceNameOf } from "../../model/kuberay/derived-names.js";
import { annotationOf, CLUSTER_LABEL, SERVE_SERVICE } from "../../model/kuberay/metadata.js";
import { isClusterBuilt } from "../../model/kuberay/views.js";
import { each } from "../../model/kubernetes/unknown.js";
import { type NeighbourKind, RAY_OBJECT_KINDS, RAY_SERVICE_NAME } from "../../model/neighbours/kinds.js";
import type { Neighbours } from "../../model/neighbours/lookup.js";
import { Field, type Neighbour } from "../../model/neighbours/neighbour.js";
import {
  type Backend,
  backendsOf,
  clusterSelectorOf,
  ROUTE_KINDS,
  SELECTING_KINDS,
} from "../../model/neighbours/routes.js";
import type { Context, RuleTable } from "../rule.js";
import { beside, objectText } from "../shared/neighbour-examples.js";
import { becauseOf, subjectOf } from "../shared/neighbours.js";

/** The Services that keep their names, by name. */
function stableServicesOf(context: Context, name: string): Map<string, BuiltService> {
  const { resource, cluster, kuberay } = context;
  const head = cluster?.head?.spec;
  if (!head || resource.kind === "RayCronJob" || !isClusterBuilt(context)) return new Map();
  const isCluster = resource.kind === "RayCluster";
  const services: BuiltService[] =
    isCluster || hasStableHeadService(context) ? [{ role: "head", head, template: head.headService }] : [];
  if (resource.kind === "RayService")
    services.push({ role: "serve", head, template: serveTemplateOf(resource.spec, kuberay) });
  else if (isCluster && annotationOf(resource, SERVE_SERVICE) === "true") services.push({ role: "serve", head });
  // A RayService gives its own head Service the usual name, whatever the template says.
  const customOf = ({ role, template }: BuiltService): string | undefined =>
    isCluster || role === "serve" ? template?.metadata?.name : undefined;
  return new Map(services.map((own) => [customOf(own) || serviceNameOf(name, own.role, kuberay.version), own]));
}

const isDefined = (neighbours: Neighbours, kinds: readonly NeighbourKind[], name: string): boolean =>
  kinds.some((kind) => neighbours.lookup(kind, name).is !== "absent");

/** Why a Service that is named for another owner was meant to be this resource's. */
function reasonFor(owner: string, name: string, route: Neighbour, neighbours: Neighbours): string | undefined {
  if (owner === neighbours.earlier?.name) return `this change renames it from ${code(owner)}`;
  if (!route.isBeside) return undefined;
  if (owner === neighbours.writtenName) return "Kustomize renames it, and not the Services that the operator makes";
  // `app-v1` is another release of `app-v2`, and no slip.
  const isSlip = nearest(owner, [name]) !== undefined && owner.replace(/\d/g, "") !== name.replace(/\d/g, "");
  return isSlip && !isNamedByChart(owner) ? "no Ray resource in the repository has that name" : undefined;
}

function checkBackend({ name: wanted, field, port }: Backend, route: Neighbour, name: string, context: Context): void {
  const { neighbours, resource, kuberay } = context;
  const services = stableServicesOf(context, name);
  const report = (witness: Field, message: string): void =>
    context.report({
      at: at(resource, "metadata", "name"),
      message,
      because: becauseOf(witness),
      isOnNeighbour: true,
      offending: `${route.kind} ${route.name} ${witness.text ?? ""}`,
    });
  const service = services.get(wanted);
  if (service) {
    const { generated, kept } = portsOf(service, kuberay.version);
    const ports = [...generated, ...kept];
    if (
      port?.text === undefined ||
      ports.length === 0 ||
      ports.some((own) => [String(own.port), own.name].includes(port.text))
    )
      return;
    const numbers = [...new Set(ports.map((own) => String(own.port)))];
    return report(
      port,
      `${route.kind} ${code(route.name)} routes to the port ${code(port.text)} of ${code(wanted)}, but that Service of ${subjectOf(context)} only has ${listed(numbers)}. No request gets through.`,
    );
  }
  const [, owner = "", role] = [...wanted.matchAll(RAY_SERVICE_NAME)][0] ?? [];
  const meant = [...services].find(([, own]) => own.role === role)?.[0];
  if (!role || isDefined(neighbours, ["Service"], wanted)) return;
  const start = `${route.kind} ${code(route.name)} routes to the Service ${code(wanted)}`;
  if (owner === name && !meant && resource.kind === "RayCluster" && !isDefined(neighbours, ["RayService"], name))
    return report(
      field,
      `${start}, but ${subjectOf(context)} only gets one with the annotation \`${SERVE_SERVICE}: "true"\`. No request gets through.`,
    );
  const reason =
    meant &&
    owner !== name &&
    !isDefined(neighbours, RAY_OBJECT_KINDS, owner) &&
    reasonFor(owner, name, route, neighbours);
  if (reason)
    report(
      field,
      `${start}, but that of ${subjectOf(context)} is ${code(meant)}: ${reason}. No request gets through. Use that name.`,
    );
}

const ingress = (service: string): Record<string, string> =>
  beside(
    objectText(
      "networking.k8s.io/v1",
      "Ingress",
      "search",
      `spec:\n  defaultBackend:\n    service: {name: ${service}, port: {number: 8000}}`,
    ),
  );

const budget = (label: string): Record<string, string> =>
  beside(
    objectText(
      "policy/v1",
      "PodDisruptionBudget",
      "search",
      `spec:\n  minAvailable: 1\n  selector:\n    matchLabels:\n      ${label}`,
    ),
  );

const NAMED = "metadata:\n  name: search";

export const referenceRoutes: RuleTable = {
  title: "Objects that name a Ray resource",
  references: ["kuberay:ray-operator/controllers/ray/common/service.go"],
  rules: [
    {
      id: "reference/route-to-nowhere",
      severity: "warning",
      component: "kuberay",
      summary: "A route names a Service or a port that the Ray resource doesn't get",
      explanation:
        "The operator names its Services `NAME-head-svc` and `NAME-serve-svc`, so renaming the resource renames them. An Ingress, an HTTPRoute, a GRPCRoute, an Istio VirtualService or an OpenShift Route that keeps the old name is accepted and answers with errors. So is one that names a port which the Service lacks. The finding stands on the route.",
      example: {
        in: "RayService",
        beside: ingress("serach-serve-svc"),
        besideGood: ingress("search-serve-svc"),
        bad: NAMED,
        good: NAMED,
      },
      needs: ROUTE_KINDS,
      resource({ metadata: { name } }, context) {
        const routes = ROUTE_KINDS.flatMap((kind) => context.neighbours.all(kind));
        each(routes, (route) =>
          each(backendsOf(route), (backend) => name && checkBackend(backend, route, name, context)),
        );
      },
    },
    {
      id: "reference/selects-no-pod",
      severity: "warning",
      component: "kuberay",
      summary: "A selector takes a RayService's or a RayJob's name for its cluster's",
      explanation:
        "The label `ray.io/cluster` has the name of the RayCluster, and the operator adds a random suffix to that of a RayService or a RayJob. A Service or a PodDisruptionBudget that selects the plain name selects no pod. Select a label of your own on the pod templates. The finding stands on the selector.",
      example: {
        in: "RayService",
        beside: budget(`${CLUSTER_LABEL}: search`),
        besideGood: budget("app: search"),
        bad: NAMED,
        good: NAMED,
      },
      needs: SELECTING_KINDS,
      resource(resource, context) {
        const { neighbours } = context;
        const { name } = resource.metadata;
        const isCluster = resource.kind === "RayCluster";
        const wrong = isCluster
          ? [neighbours.earlier?.name, neighbours.writtenName].filter((own) => own !== name)
          : [name];
        each(
          SELECTING_KINDS.flatMap((kind) => neighbours.all(kind)),
          (object) => {
            const selector = clusterSelectorOf(object);
            const { text } = selector;
            if (
              !text ||
              !wrong.includes(text) ||
              !isClusterBuilt(context) ||
              isDefined(neighbours, ["RayCluster"], text)
            )
              return;
            const reason = isCluster
              ? `${subjectOf(context)} has another name now. Use that.`
              : `the cluster of ${subjectOf(context)} gets a random suffix. Select a label of your own on the pod templates.`;
            context.report({
              at: at(resource, "metadata", "name"),
              message: `${selector.title} selects no pod with ${code(`${CLUSTER_LABEL}: ${text}`)}: ${reason}`,
              because: becauseOf(selector),
              isOnNeighbour: true,
              offending: `${object.kind} ${object.name}`,
            });
          },
        );
      },
    },
  ],
};
