import { uniqueBy } from "../../data/collections.js";
import { type Ref, under } from "../../data/ref.js";
import { formatPath } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { desiredReplicas } from "../../model/kuberay/replicas.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { ACCELERATOR_TYPE, gpuModelIn, rayNameOf } from "../../model/ray/accelerator-types.js";
import { ACCELERATOR_LABEL } from "../../model/ray/labels.js";
import { gpusOf } from "../../model/ray/node-gpus.js";
import { declaredResources } from "../../model/ray/resources.js";
import { StartCommand } from "../../model/ray/start.js";
import { type Context, type RuleTable, writeFix } from "../rule.js";
import type { Need } from "../shared/demands.js";
import { eachDeployment, eachModel, serveOf } from "../shared/reading/serve-config.js";
import { SIZE, withContainer, withDeployment } from "../shared/serve-examples.js";
import { nodesIn, sourcesOf } from "./fit.js";
import { workloadsOf } from "./workloads.js";

const GPU_WORKERS = withContainer("worker", `${SIZE}\n    nvidia.com/gpu: 1`);
const ACTOR = "ray_actor_options:\n  num_cpus: 1";
const EMPTY_GPU_WORKERS = `${GPU_WORKERS.replace("replicas: 2\n      minReplicas: 2", "minReplicas: 0")}\n  enableInTreeAutoscaling: true`;
const withGpu = (type?: string, workers = GPU_WORKERS): string =>
  `${withDeployment(`${ACTOR}\n  num_gpus: 1${type ? `\n  accelerator_type: ${type}` : ""}`)}\n${workers}`;

/** Inference engines reserve GPUs for their own workers, outside the replica's options. */
const OWN_GPU_WORKERS = /vllm|sglang|(?:tensor|pipeline)[_-]?parallel/i;

const typeNeedsOf = (context: Context): Need[] =>
  uniqueBy(
    workloadsOf(context).flatMap(({ parts }) =>
      parts.flat().filter(({ resource }) => resource.startsWith(ACCELERATOR_TYPE)),
    ),
    ({ ref }) => formatPath(context.pathOf(ref)),
  );

function checkContradiction({ resource, ref }: Need, nodes: StartCommand[], context: Context): void {
  const type = resource.slice(ACCELERATOR_TYPE.length);
  const wanted = rayNameOf(type) ? undefined : gpuModelIn(type);
  const able = nodes.filter((node) => node.resource(resource).most > 0);
  const stated = able.flatMap((node) => known(() => gpusOf(node, context.neighbours)) ?? []);
  const models = [...new Set(stated.flatMap((own) => own.models))];
  if (!wanted || able.length === 0 || stated.length < able.length || models.includes(wanted)) return;
  const [only] = models.length === 1 ? models : [];
  context.report({
    at: ref,
    message: `The replica requires the accelerator ${code(type)}, but the groups with GPUs only get nodes with ${listed(models.map(code), "or")}. The replica stays pending. ${only ? `Use ${code(only)}` : "Use one of those"}, or select other nodes.`,
    also: stated.slice(0, 5).map((own) => ({ at: own.ref, message: "This selects the group's GPUs" })),
    fix: ref.keys.at(-1) === "accelerator_type" ? writeFix(ref, only) : undefined,
  });
}

const onNodes = (model: string): string =>
  GPU_WORKERS.replace("spec:\n", `spec:\n          nodeSelector: {cloud.google.com/gke-accelerator: ${model}}\n`);

export const capacityAccelerators: RuleTable = {
  title: "GPUs of Serve replicas",
  rules: [
    {
      id: "capacity/accelerator-type-misspelt",
      severity: "warning",
      summary: "`accelerator_type` is not Ray's name for that GPU",
      explanation:
        "Ray identifies a GPU only by its model, in uppercase: `L4`, `A100`. No node has the type `nvidia-l4` unless its group declares it, so the replica stays pending. `ray.serve.llm` rejects these names.",
      references: ["ray:python/ray/util/accelerators/accelerators.py"],
      example: { in: "service", bad: withGpu("nvidia-l4"), good: withGpu("L4") },
      service(_service, context) {
        const nodes = nodesIn(context);
        const declared = new Set(nodes?.flatMap(declaredResources));
        const check = (owner: { ref: Ref; accelerator_type?: string } | undefined): void => {
          const type = owner?.accelerator_type;
          const meant = type && rayNameOf(type);
          if (!meant || !nodes || declared.has(ACCELERATOR_TYPE + type)) return;
          const at = under(owner.ref, "accelerator_type");
          context.report({
            at,
            message: `Ray calls this GPU ${code(meant)}, so no node has the type ${code(type)}. The replica never starts. Use ${code(meant)}.`,
            fix: writeFix(at, meant),
          });
        };
        eachModel(context, check);
        eachDeployment(context, (deployment) => check(deployment.ray_actor_options));
      },
    },
    {
      id: "capacity/accelerator-type-contradicted",
      severity: "warning",
      summary: "No group can get a node with a replica's `accelerator_type`",
      explanation:
        "Ray gives a node the type of the GPU that it finds there. This is reported where every group with GPUs is tied to other models: by a node selector or affinity on a GPU's name or an instance type, by a Karpenter NodePool with such requirements, or by the type that the group declares. It is only a warning because the nodes are not seen.",
      references: ["ray:python/ray/_private/accelerators/nvidia_gpu.py"],
      example: { in: "service", bad: withGpu("A100", onNodes("nvidia-l4")), good: withGpu("L4", onNodes("nvidia-l4")) },
      service(_service, context) {
        const needs = typeNeedsOf(context);
        const nodes = needs.length > 0 ? nodesIn(context) : undefined;
        if (nodes) for (const need of needs) checkContradiction(need, nodes, context);
      },
    },
    {
      id: "capacity/accelerator-type-undeclared",
      severity: "warning",
      summary: "The autoscaler cannot tell which group has a replica's `accelerator_type`",
      explanation:
        "Ray learns a node's accelerator type once the node is running. Before that, the autoscaler knows only what the group declares, so it does not add a node to an empty group for a replica that requests the type. Declare `accelerator_type:NAME` in the group's Ray `resources`, or keep one worker running.",
      references: ["ray:python/ray/autoscaler/_private/kuberay/autoscaling_config.py"],
      example: { in: "service", bad: withGpu("L4", EMPTY_GPU_WORKERS), good: withGpu(undefined, EMPTY_GPU_WORKERS) },
      service(_service, context) {
        const nodes = context.cluster?.spec.enableInTreeAutoscaling ? nodesIn(context) : undefined;
        if (!nodes) return;
        for (const need of typeNeedsOf(context)) {
          const able = nodes.filter((node) => node.resource(need.resource).most > 0);
          const isUndeclared = able.every((node) => {
            const { role, spec } = node.group;
            if (role === "head" || desiredReplicas(spec) !== 0) return false;
            return !declaredResources(node).includes(need.resource) && !has(spec.labels, ACCELERATOR_LABEL);
          });
          if (able.length === 0 || !isUndeclared || rayNameOf(need.resource.slice(ACCELERATOR_TYPE.length))) continue;
          context.report({
            at: need.ref,
            message: `Every group with accelerators starts with zero pods, and no group declares ${code(need.resource)}. The autoscaler does not add a node for this replica. Declare the type in the group's Ray \`resources\`, or remove the option.`,
            also: sourcesOf(able, need.resource, true),
          });
        }
      },
    },
    {
      id: "capacity/gpus-not-requested",
      severity: "warning",
      summary: "A RayService has GPU workers, but its actor options do not request a GPU",
      explanation:
        "`ray_actor_options` in the config completely replaces the options in the code, so a `num_gpus` in the decorator is lost, and Ray hides the GPUs from the replica. Repeat `num_gpus` in the config. If a deployment needs no GPU, or starts its own GPU actors, set `num_gpus: 0`. A config that mentions vLLM or a parallelism setting is assumed to start its own GPU actors.",
      references: ["ray:python/ray/serve/_private/application_state.py"],
      example: { in: "service", bad: `${withDeployment(ACTOR)}\n${GPU_WORKERS}`, good: withGpu() },
      service(service, context) {
        const { config, reader } = serveOf(context);
        if (OWN_GPU_WORKERS.test(service.serveConfigV2 ?? "")) return;
        const lists = config?.applications?.map(({ deployments = [] }) => deployments) ?? [];
        if (reader.meant.size > 0 || lists.some((list) => list.length === 0)) return;
        const options = lists.flat().map((item) => !item.placement_group_bundles && item.ray_actor_options);
        const [first] = options;
        const omitsGpus = options.every((one) => one && !has(one, "num_gpus") && !has(one, "resources"));
        if (!first || !omitsGpus) return;
        const withGpus = nodesIn(context)?.filter(
          (node) => node.resource("GPU").isCertain && node.resource("GPU").most > 0,
        );
        if (!withGpus?.length) return;
        context.report({
          at: first.ref,
          message:
            "The cluster has GPUs, but no `ray_actor_options` in the config requests a GPU. These options completely replace the options in the code, so a `num_gpus` in the code is lost and the replica sees no GPU. Set `num_gpus` here. Use 0 if the replica needs no GPU.",
          also: sourcesOf(withGpus, "GPU"),
        });
      },
    },
  ],
};
