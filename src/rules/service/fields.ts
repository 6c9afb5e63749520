import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { parseGoDuration, repairGoDuration } from "../../model/formats/go-duration.js";
import { generatedPorts } from "../../model/kuberay/built-services.js";
import { annotationRef, clusterAnnotation } from "../../model/kuberay/metadata.js";
import { isIncremental } from "../../model/kuberay/rollout.js";
import { each, has } from "../../model/kubernetes/unknown.js";
import { remove, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { hasUnknownBlock } from "../shared/checks.js";
import { fixOfGuess } from "../shared/guess.js";
import { annotationRemoval, withoutKey } from "../shared/metadata.js";
import { reject } from "../shared/rejection.js";

const TIMEOUT = "ray.io/initializing-timeout";
const UNUSED_FIELDS = ["serviceUnhealthySecondThreshold", "deploymentUnhealthySecondThreshold"];

export const serviceFields: RuleTable = {
  title: "A RayService's own fields",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "service/no-cluster",
      severity: "error",
      summary: "A RayService has no cluster to run on",
      explanation:
        "Up to KubeRay 1.3, `rayClusterConfig` is optional in the schema, but the operator cannot create a cluster without it. From 1.4, the API server requires it.",
      references: ["kuberay@v1.3.2:ray-operator/apis/ray/v1/rayservice_types.go"],
      example: {
        in: "service",
        settings: 'kuberay:\n  version: "1.3"',
        bad: "rayClusterConfig: (left out)",
        good: "rayClusterConfig:\n  rayVersion: 2.56.0",
      },
      service(service, context) {
        if (has(service, "rayClusterConfig") || hasUnknownBlock(service, context)) return;
        context.report({
          at: at(service, "rayClusterConfig"),
          message:
            "The RayService has no `rayClusterConfig`. The apply succeeds, but no pod ever starts. Define the cluster in `rayClusterConfig`.",
        });
      },
    },
    {
      id: "service/head-service-named",
      severity: "error",
      summary: "A RayService sets the name of its head Service",
      explanation:
        "During an upgrade, a RayService has two clusters, whose head Services cannot share a name. KubeRay 1.3 and later reject `headService.metadata.name` here. The Service `<name>-head-svc` always points at the active cluster.",
      example: {
        in: "service",
        bad: "rayClusterConfig:\n  headGroupSpec:\n    headService:\n      metadata:\n        name: ray-head",
        good: "rayClusterConfig:\n  headGroupSpec:\n    headService:\n      metadata:\n        labels:\n          team: search",
      },
      service({ rayClusterConfig: cluster }, context) {
        const metadata = cluster?.headGroupSpec.headService?.metadata;
        if (!metadata?.name) return;
        reject(context, {
          at: at(metadata, "name"),
          since: "1.3",
          problem: "The head Service has a fixed name, which two clusters cannot share during an upgrade.",
          advice: "Remove the name, and use the RayService's own `…-head-svc`.",
          // `headService` itself stays even when empty, because without it the Service becomes headless.
          fix: unsafeFix("Remove the name", remove(withoutKey(metadata, "name", context))),
        });
      },
    },
    {
      id: "service/invalid-initializing-timeout",
      severity: "error",
      summary: "`ray.io/initializing-timeout` is not a positive duration",
      explanation:
        "From KubeRay 1.5, the operator reads this annotation as whole seconds or as a Go duration such as `90s` or `1h30m`. It rejects anything else, and any value that is not above zero. There is no unit for days. Earlier releases ignore the annotation.",
      example: {
        in: "RayService",
        bad: `metadata:\n  annotations:\n    ${TIMEOUT}: 10 minutes`,
        good: `metadata:\n  annotations:\n    ${TIMEOUT}: 10m`,
      },
      service(_service, context) {
        const value = clusterAnnotation(context, TIMEOUT);
        if (!value) return;
        const amount = /^[-+]?\d{1,18}$/.test(value) ? Number(value) : parseGoDuration(value);
        if (amount !== undefined && amount > 0) return;
        const [ref, meant] = [annotationRef(TIMEOUT), repairGoDuration(value)];
        reject(context, {
          at: ref,
          since: "1.5",
          problem: `The timeout ${code(value)} is ${amount === undefined ? "neither whole seconds nor a Go duration" : "not above zero"}.`,
          advice: meant
            ? `Use ${code(meant)}.`
            : "Use a duration such as `30m`, or omit the annotation for no timeout.",
          fix: meant
            ? fixOfGuess(value, meant)(`Use ${code(meant)}`, set(ref, meant))
            : amount === 0
              ? unsafeFix("Remove the timeout", annotationRemoval(context, TIMEOUT))
              : undefined,
        });
      },
    },
    {
      id: "service/serve-service-ignored",
      severity: "warning",
      summary: "The operator drops `serveService`, or one of its ports",
      explanation:
        "The ports of the Service for Serve traffic come from the head's first container. Up to KubeRay 1.5, they replace the ports of `serveService`. From 1.6, a port of `serveService` is kept if the head has a Serve port with the same name. With an incremental upgrade, all of `serveService` is ignored.",
      references: ["kuberay:ray-operator/controllers/ray/common/service.go"],
      example: {
        in: "service",
        bad: "serveService:\n  spec:\n    ports:\n      - {name: http, port: 80, targetPort: 8000}",
        good: "serveService:\n  spec:\n    ports:\n      - {name: serve, port: 80, targetPort: 8000}",
      },
      service(service, context) {
        const { serveService, rayClusterConfig: cluster } = service;
        if (!serveService || !cluster) return;
        if (isIncremental(service, context.kuberay))
          return context.report({
            at: at(service, "serveService"),
            also: [{ at: at(service, "upgradeStrategy", "type"), message: "The upgrade is incremental" }],
            message:
              "`serveService` has no effect with an incremental upgrade: traffic goes through a Gateway to each cluster's own Service. Remove it.",
          });
        const generated = generatedPorts({ role: "serve", head: cluster.headGroupSpec }, context.kuberay.version);
        const served = new Map<string | undefined, number>(generated.map(({ name, port }) => [name, port]));
        const numbers = new Set(served.values());
        const isMerged = context.kuberay.version.atLeast("1.6");
        if (served.size === 0) return;
        each(serveService.spec?.ports, (port) => {
          if ((isMerged && served.has(port.name)) || (numbers.has(port.port) && !port.nodePort)) return;
          // `serve` is the HTTP port's name, which the operator's health check depends on.
          const isHttp = [port.port, port.targetPort].some((own) => own === served.get("serve") || own === "serve");
          const advice = isHttp
            ? "Name it `serve`."
            : "Give it a name such as `serve-grpc`, both here and on the head, and keep `serve` for the HTTP port.";
          const lost = numbers.has(port.port) ? "nodePort" : "port";
          context.report({
            at: at(port, lost),
            message: isMerged
              ? `The operator drops this port because the head has no Serve port with this name. Nothing answers on ${port[lost]}. ${advice}`
              : `KubeRay ${context.kuberay.version.toString()} replaces these ports with the head's \`serve\` port, so nothing answers on ${port[lost]}. Create a separate Service. From 1.6, a port named \`serve\` is kept.`,
          });
        });
      },
    },
    {
      id: "service/no-pod-for-traffic",
      severity: "warning",
      summary: "The head is excluded from Serve traffic, and there are no workers",
      explanation:
        "With `excludeHeadPodFromServeSvc`, only workers answer requests. Without a worker group, the Service for Serve traffic has no endpoints.",
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: {
        in: "service",
        bad: "excludeHeadPodFromServeSvc: true\nrayClusterConfig:\n  workerGroupSpecs: []",
        good: "excludeHeadPodFromServeSvc: true",
      },
      service(service, context) {
        const cluster = service.excludeHeadPodFromServeSvc && service.rayClusterConfig;
        if (!cluster || cluster.workerGroupSpecs?.length || hasUnknownBlock(cluster, context)) return;
        const ref = at(service, "excludeHeadPodFromServeSvc");
        context.report({
          at: ref,
          also: [{ at: at(cluster, "workerGroupSpecs"), message: "There is no worker group" }],
          message:
            "The head is the only pod, and it is excluded from Serve traffic, so no request is answered. Remove this field, or add a worker group.",
          fix: unsafeFix("Let the head serve traffic", remove(ref)),
        });
      },
    },
    {
      id: "service/unused-field",
      severity: "notice",
      summary: "A deprecated field has no effect",
      explanation:
        "KubeRay 1.1 and later don't read `serviceUnhealthySecondThreshold` or `deploymentUnhealthySecondThreshold`. An unhealthy application no longer gets a new cluster.",
      references: ["kuberay:ray-operator/apis/ray/v1/rayservice_types.go"],
      example: {
        in: "service",
        bad: "serviceUnhealthySecondThreshold: 900",
        good: "serviceUnhealthySecondThreshold: (left out)",
      },
      service(service, { report }) {
        for (const field of UNUSED_FIELDS.filter((name) => has(service, name)))
          report({
            at: at(service, field),
            message: `${code(field)} is deprecated and has no effect. Remove it.`,
            fix: safeFix("Remove the field", remove(at(service, field))),
          });
      },
    },
  ],
};
