import { at } from "../../data/ref.js";
import { valueAt } from "../../data/value.js";
import { builtLabelsOf, builtPodsOf } from "../../model/kuberay/built-pods.js";
import { podCounts } from "../../model/kuberay/footprint.js";
import { type Cluster, type Group, isClusterBuilt, rayContainerOf } from "../../model/kuberay/views.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import type { Neighbours } from "../../model/neighbours/lookup.js";
import { Field, fieldOf, type Neighbour } from "../../model/neighbours/neighbour.js";
import { blockingPolicies, type Endpoint, type Port } from "../../model/neighbours/network-policies.js";
import { type Labels, namespaceLabels } from "../../model/neighbours/selectors.js";
import { startCommand } from "../../model/ray/start.js";
import type { Context, RuleTable } from "../rule.js";
import { beside, objectText, workersInNamespace } from "../shared/neighbour-examples.js";
import { becauseOf, cited, subjectOf } from "../shared/neighbours.js";

const ISTIO_ROOT = "istio-system";

const policy = (from: string): Record<string, string> =>
  beside(
    objectText(
      "networking.k8s.io/v1",
      "NetworkPolicy",
      "ray",
      `spec:\n  podSelector: {}\n  ingress:\n    - from:\n        - ${from}`,
      "ml",
    ),
  );

function portOf(head: Group, flag: string): Port | undefined {
  const number = startCommand(head)?.port(flag);
  const ports = rayContainerOf(head.spec)?.ports ?? [];
  const names = ports.flatMap(({ name, containerPort }) => (name && containerPort === number ? name : []));
  return number === undefined ? undefined : { number, names };
}

/** Where the repository doesn't show the operator's namespace, it is taken to have one of its own. */
function operatorEndpoint(neighbours: Neighbours): Endpoint {
  const names = new Set(neighbours.all("Operator").map((operator) => known(() => fieldOf(operator, "namespace").text)));
  const [name] = names.size === 1 ? names : [];
  const isLocal = neighbours.namespace === undefined || names.has(neighbours.namespace) ? undefined : false;
  const ofNamespace: Labels = (key) => (key === "kubernetes.io/metadata.name" ? name : undefined);
  return { labels: (key) => (key.startsWith("ray.io/") ? null : undefined), namespaceLabels: ofNamespace, isLocal };
}

/** A peer that names the operator's pods shows that it runs in this namespace. */
const namesOperator = ({ value }: Neighbour): boolean =>
  /"podSelector":\{[^}]*"kuberay(?:-operator)?"/.test(JSON.stringify(valueAt(value, ["spec", "ingress"]) ?? null));

function checkPolicies({ head, workers, spec }: Cluster, context: Context): void {
  const { neighbours, resource } = context;
  const policies = neighbours.all("NetworkPolicy");
  // The operator then adds policies of its own, and none applies to a pod on the host's network.
  if (
    !head ||
    has(spec, "networkPolicy") ||
    head.spec.template.spec?.hostNetwork ||
    !neighbours.isComplete("NetworkPolicy")
  )
    return;
  const ofNamespace = namespaceLabels(neighbours.namespace, []);
  const endpointOf = (group: Group): Endpoint => ({
    labels: builtLabelsOf(group),
    namespaceLabels: ofNamespace,
    isLocal: true,
  });
  const report = ([blocking]: Neighbour[], direction: string, what: string, outcome: string): boolean => {
    if (!blocking) return false;
    const witness = fieldOf(blocking, "spec", direction);
    const message = `${cited(witness)} isolates the pods of ${subjectOf(context)}, and no NetworkPolicy in the repository lets ${what}. ${outcome} Add a rule that does.`;
    context.report({
      at: at(resource, "metadata", "name"),
      message,
      because: becauseOf(witness),
      offending: what.replace(/ on port.*/, ""),
    });
    return true;
  };
  const [gcs, dashboard] = [portOf(head, "port"), portOf(head, "dashboard-port")];
  const isCutOff = (worker: Group, port: Port): boolean => {
    const what = `the workers reach the head on port ${port.number}`;
    const [from, to] = [endpointOf(worker), endpointOf(head)];
    return (
      report(
        blockingPolicies(policies, "ingress", to.labels, from, port),
        "ingress",
        what,
        "They never join the cluster.",
      ) ||
      report(
        blockingPolicies(policies, "egress", from.labels, to, port),
        "egress",
        what,
        "They never join the cluster.",
      )
    );
  };
  if (gcs && workers.some((worker) => podCounts(worker.spec, spec)[1] > 0 && isCutOff(worker, gcs))) return;
  const operator = operatorEndpoint(neighbours);
  if (!dashboard || resource.kind === "RayCluster") return;
  const seen = policies.some(namesOperator) ? { ...operator, isLocal: undefined } : operator;
  const outcome =
    resource.kind === "RayService" ? "It cannot deploy the applications." : "It never learns the job's status.";
  const what = `KubeRay's operator reach the dashboard on port ${dashboard.number}`;
  report(blockingPolicies(policies, "ingress", builtLabelsOf(head), seen, dashboard), "ingress", what, outcome);
}

function hasIstioSidecar(group: Group, namespace: Labels): boolean {
  const { annotations } = group.spec.template.metadata ?? {};
  const own = builtLabelsOf(group)("sidecar.istio.io/inject") ?? annotations?.["sidecar.istio.io/inject"];
  const isBypassed = Object.keys(annotations ?? {}).some((key) => key.startsWith("traffic.sidecar.istio.io/"));
  if (own === "false" || isBypassed || namespace("istio-injection") === "disabled") return false;
  return own === "true" || namespace("istio-injection") === "enabled" || Boolean(namespace("istio.io/rev"));
}

/** The namespace's own policy overrides the mesh's. One for some pods may loosen either. */
function strictPolicy(neighbours: Neighbours): Field | undefined {
  const own = neighbours.all("PeerAuthentication");
  const modeOf = (object: Neighbour): Field => fieldOf(object, "spec", "mtls", "mode");
  const isForAll = (object: Neighbour): boolean => !fieldOf(object, "spec", "selector").exists;
  if (!own.every(isForAll) || !neighbours.isComplete("PeerAuthentication")) return undefined;
  const modes = [...own, ...neighbours.all("PeerAuthentication", ISTIO_ROOT).filter(isForAll)].map(modeOf);
  const mode = modes.find(({ text }) => text !== undefined && text !== "UNSET");
  return mode?.text === "STRICT" ? mode : undefined;
}

export const namespaceNetwork: RuleTable = {
  title: "NetworkPolicies and meshes",
  rules: [
    {
      id: "namespace/network-policy-blocks",
      severity: "warning",
      summary: "NetworkPolicies shut out the workers or the operator",
      explanation:
        "Once a NetworkPolicy selects a pod, only what some policy admits gets through. Workers must reach the head's GCS port, 6379. For a RayService or a RayJob, KubeRay's operator must reach the dashboard, 8265, from its own namespace. This is only a warning because a policy outside the repository may admit them.",
      references: ["kuberay:ray-operator/controllers/ray/utils/dashboardclient/dashboard_httpclient.go"],
      example: {
        in: "RayCluster",
        beside: policy("podSelector: {matchLabels: {team: search}}"),
        bad: workersInNamespace(""),
        good: workersInNamespace("").replace(
          "template:",
          "template:\n        metadata:\n          labels: {team: search}",
        ),
      },
      needs: ["NetworkPolicy"],
      cluster(cluster, context) {
        if (builtPodsOf(context).some(({ group }) => group)) checkPolicies(cluster, context);
      },
    },
    {
      id: "namespace/strict-mesh",
      severity: "warning",
      summary: "Istio's strict mutual TLS blocks Ray's random ports",
      explanation:
        "Istio's sidecar only uses mutual TLS on ports that a Service lists, and under `STRICT` the other end refuses everything else. Ray's nodes and workers talk on random ports. Fix those with `node-manager-port`, `object-manager-port`, `min-worker-port` and the like, and list them in a headless Service, or keep the sidecar out of Ray's pods.",
      references: ["ray:doc/source/cluster/kubernetes/k8s-ecosystem/istio.md"],
      example: {
        in: "RayCluster",
        beside: beside(
          objectText("v1", "Namespace", "ml", "  labels:\n    istio-injection: enabled"),
          objectText("security.istio.io/v1", "PeerAuthentication", "default", "spec:\n  mtls: {mode: STRICT}", "ml"),
        ),
        bad: workersInNamespace(""),
        good: workersInNamespace("").replace(
          "template:",
          'template:\n        metadata:\n          labels: {sidecar.istio.io/inject: "false"}',
        ),
      },
      needs: ["PeerAuthentication"],
      cluster({ workers }, context) {
        const { neighbours } = context;
        const strict = isClusterBuilt(context) && strictPolicy(neighbours);
        const namespace = namespaceLabels(neighbours.namespace, neighbours.all("Namespace"));
        const group = workers.find(
          (own) => hasIstioSidecar(own, namespace) && !startCommand(own)?.flag("node-manager-port"),
        );
        if (!strict || !group) return;
        context.report({
          at: at(group.spec, "groupName"),
          message: `${cited(strict)} requires mutual TLS, and the workers of ${subjectOf(context)} get Istio's sidecar. Ray's nodes talk on random ports, which the sidecar doesn't encrypt, so their connections are refused. Label the pods \`sidecar.istio.io/inject: "false"\`, or fix Ray's ports and list them in a headless Service.`,
          because: becauseOf(strict),
        });
      },
    },
  ],
};
