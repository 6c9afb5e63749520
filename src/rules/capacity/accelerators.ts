import { type Ref, under } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { desiredReplicas } from "../../model/kuberay/replicas.js";
import { has } from "../../model/kubernetes/unknown.js";
import { declaredResources } from "../../model/ray/resources.js";
import { type RuleTable, writeFix } from "../rule.js";
import { ACCELERATOR_TYPE } from "../shared/demands.js";
import { eachDeployment, eachModel, serveOf } from "../shared/reading/serve-config.js";
import { SIZE, withContainer, withDeployment } from "../shared/serve-examples.js";
import { nodesIn, sourcesOf } from "./fit.js";
import { deploymentWorkloads } from "./workloads.js";

const GPU_WORKERS = withContainer("worker", `${SIZE}\n    nvidia.com/gpu: 1`);
const ACTOR = "ray_actor_options:\n  num_cpus: 1";
const EMPTY_GPU_WORKERS = `${GPU_WORKERS.replace("replicas: 2\n      minReplicas: 2", "minReplicas: 0")}\n  enableInTreeAutoscaling: true`;
const withGpu = (type?: string, workers = GPU_WORKERS): string =>
  `${withDeployment(`${ACTOR}\n  num_gpus: 1${type ? `\n  accelerator_type: ${type}` : ""}`)}\n${workers}`;

/** Inference engines reserve GPUs for their own workers, outside the replica's options. */
const OWN_GPU_WORKERS = /vllm|sglang|(?:tensor|pipeline)[_-]?parallel/i;
const NVIDIA_MODEL =
  /^(?:nvidia[-_ ])?(?:tesla[-_ ])?(v100|p100|t4|p4|k80|a10g|l4|l40s|a100|h100|h200|b200)(?:[-_ ]\d{2,3}gb)?$/i;

/** Ray's name for a GPU, where it is written as a cloud or a node label has it. */
function rayNameOf(type: string): string | undefined {
  const name = NVIDIA_MODEL.exec(type)?.[1]?.toUpperCase();
  return name === type ? undefined : name;
}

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
        for (const need of deploymentWorkloads(context).flatMap(({ parts }) => parts.flat())) {
          if (!need.resource.startsWith(ACCELERATOR_TYPE)) continue;
          const able = nodes.filter((node) => node.resource(need.resource).most > 0);
          const isUndeclared = able.every((node) => {
            const { role, spec } = node.group;
            if (role === "head" || desiredReplicas(spec) !== 0) return false;
            return !declaredResources(node).includes(need.resource) && !has(spec.labels, "ray.io/accelerator-type");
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
