import { testRule } from "../../support/harness.js";
import {
  actor,
  app,
  appEnv,
  APPLICATION,
  AUTOSCALED,
  config,
  deployment,
  GPU_WORKERS,
  job,
  model,
} from "../../support/serve-cases.js";

const DISK = ["worker", `rayStartParams:\n  resources: '"{\\"fast_disk\\": 1}"'`];
const NO_CPUS = 'rayStartParams: {num-cpus: "0"}';
const REQUEST_ONLY = ["workerContainer", 'resources:\n  limits: (left out)\n  requests: {cpu: "2"}'];
const NO_GPU_PODS = [...GPU_WORKERS, "worker", "replicas: 0\nminReplicas: 0"];
const NOT_AUTOSCALED = ["cluster", "enableInTreeAutoscaling: false"];
const OVERWRITTEN = 'metadata: {annotations: {ray.io/overwrite-container-cmd: "true"}}';
const gpuReplicas = (count, rest) => deployment(`num_replicas: ${count}\nray_actor_options:\n  num_gpus: 1`, rest);

testRule("capacity/replica-fits-no-node", {
  reports: {
    "a group that stays empty": actor("num_gpus: 1", {
      cluster: [...NO_GPU_PODS, ...NOT_AUTOSCALED],
      line: "num_gpus: 1",
      severity: "warning",
      message: "stays at zero",
    }),
    "a group that stays empty next to the options of an autoscaler that is disabled": actor("num_gpus: 1", {
      cluster: [...NO_GPU_PODS, ...NOT_AUTOSCALED, "cluster", "autoscalerOptions: {idleTimeoutSeconds: 60}"],
      line: "num_gpus: 1",
      severity: "warning",
    }),
    "a suspended group": actor("num_gpus: 1", {
      cluster: [...GPU_WORKERS, "worker", "suspend: true"],
      line: "num_gpus: 1",
      severity: "warning",
      message: "is suspended",
    }),
    "more CPUs than any one node has": actor("num_cpus: 3", {
      line: "num_cpus: 3",
      message: "largest node offers 2 CPUs",
    }),
    "more memory": actor("memory: 17179869184", { line: "memory: 17179869184", message: "16 GiB" }),
    "more GPUs": actor("num_gpus: 2", {
      cluster: [...GPU_WORKERS, "head", 'rayStartParams: {num-gpus: "0"}'],
      line: "num_gpus: 2",
    }),
    "a GPU where no limit names one": actor("num_gpus: 1", {
      line: "num_gpus: 1",
      severity: "warning",
      message: "GPU limit",
    }),
    "a misspelled custom resource": actor("resources:\n  fast-disk: 1", {
      cluster: DISK,
      line: "fast-disk: 1",
      fixed: "fast_disk: 1",
    }),
    "needs that no one group meets together": actor("num_cpus: 2\nresources: {fast_disk: 1}", {
      cluster: [...DISK, "worker", 'rayStartParams: {num-cpus: "1"}'],
      line: "resources: {fast_disk: 1}",
      message: "all of these",
    }),
    "a bundle with Kubernetes' name for GPUs": deployment(
      "placement_group_bundles:\n  - CPU: 1\n  - nvidia.com/gpu: 1",
      { cluster: GPU_WORKERS, line: "- nvidia.com/gpu: 1", fixed: "- GPU: 1" },
    ),
    "bundles that must share a node": deployment(
      "placement_group_strategy: STRICT_PACK\nplacement_group_bundles:\n  - CPU: 1\n  - CPU: 2",
      { line: "- CPU: 1", message: "3 CPUs" },
    ),
    "a CPU request from KubeRay 1.3": actor("num_cpus: 3", {
      cluster: REQUEST_ONLY,
      kuberay: "1.3",
      line: "num_cpus: 3",
    }),
    "a cluster without CPUs": app("route_prefix: /", {
      cluster: ["head", NO_CPUS, "worker", NO_CPUS],
      line: "- name: search",
      severity: "warning",
    }),
    "a model for GPUs on a cluster without any": model("accelerator_type: L4", {
      line: "accelerator_type: L4",
      severity: "warning",
    }),
  },
  quiet: {
    "a group that the autoscaler fills": actor("num_gpus: 1", { cluster: [...NO_GPU_PODS, ...AUTOSCALED] }),
    "a forgotten autoscaler, which has its own finding": actor("num_gpus: 1", { cluster: NO_GPU_PODS }),
    "an empty group for a deployment at zero": deployment(
      "autoscaling_config: {min_replicas: 0}\nray_actor_options: {num_gpus: 1}",
      { cluster: [...NO_GPU_PODS, ...NOT_AUTOSCALED] },
    ),
    "an exact fit": actor("num_cpus: 2"),
    "a limit that is rounded up": actor("num_cpus: 3", {
      cluster: ["workerContainer", "resources: {limits: {cpu: 2500m}}"],
    }),
    "a start parameter above the limit": actor("num_cpus: 3", {
      cluster: ["worker", 'rayStartParams: {num-cpus: "8"}'],
    }),
    "the group's own resources": actor("num_cpus: 3", { cluster: ["worker", 'resources: {CPU: "8"}'] }),
    "a CPU request before KubeRay 1.3": actor("num_cpus: 3", { cluster: REQUEST_ONLY, kuberay: "1.2" }),
    "an unknown limit": actor("num_cpus: 3", {
      cluster: ["workerContainer", "resources:\n  limits:\n    cpu: ${CPUS}"],
    }),
    "a group that starts Ray itself": actor("num_cpus: 3", {
      cluster: ["workerContainer", 'args: ["ray start --num-cpus=8"]'],
    }),
    "a declared custom resource": actor("resources: {fast_disk: 1}", { cluster: DISK }),
    "a slice of a GPU": actor("num_gpus: 1", {
      cluster: ["workerContainer", "resources: {limits: {nvidia.com/mig-1g.5gb: 1}}"],
    }),
    "a resource that Ray names itself": actor('resources: {"node:__internal_head__": 0.1}'),
    "a model that runs on CPUs": model("use_cpu: true"),
    "a model that spans nodes": model("engine_kwargs: {tensor_parallel_size: 2}", { cluster: GPU_WORKERS }),
  },
});

testRule("capacity/entrypoint-fits-no-node", {
  reports: {
    "a group that stays empty": job("entrypointNumGpus: 1", {
      cluster: [...NO_GPU_PODS, ...NOT_AUTOSCALED],
      line: "entrypointNumGpus: 1",
      severity: "warning",
    }),
    CPUs: job("entrypointNumCpus: 4", { line: "entrypointNumCpus: 4" }),
    "a GPU": job("entrypointNumGpus: 1", { line: "entrypointNumGpus: 1", severity: "warning" }),
    "a custom resource": job(`entrypointResources: '{"disk": 1}'`, { line: `entrypointResources: '{"disk": 1}'` }),
  },
  quiet: {
    "a GPU on a worker": job("entrypointNumGpus: 1", { cluster: GPU_WORKERS }),
    ...Object.fromEntries(
      Object.entries({ RayJob: OVERWRITTEN, head: `template: {${OVERWRITTEN}}` }).map(([scope, yaml]) => [
        `a start script, with the annotation on the ${scope}`,
        job("entrypointNumCpus: 4", { cluster: ["headContainer", "command: [/opt/start.sh]", scope, yaml] }),
      ]),
    ),
    "an existing cluster": job("entrypointNumCpus: 4\nclusterSelector: {ray.io/cluster: shared}"),
  },
});

testRule("capacity/replicas-exceed-cluster", {
  reports: {
    "more GPUs than the fixed workers have": gpuReplicas(3, {
      cluster: GPU_WORKERS,
      line: "num_replicas: 3",
      message: "Autoscaling is disabled",
    }),
    "more than the autoscaler may add": gpuReplicas(5, {
      cluster: [...GPU_WORKERS, ...AUTOSCALED],
      line: "num_replicas: 5",
      message: "more than 4",
    }),
    "a limit for each node": deployment("num_replicas: 4\nmax_replicas_per_node: 1", {
      line: "num_replicas: 4",
      message: "at most 1 per node",
    }),
    "two deployments together": app(
      "deployments:\n  - {name: A, num_replicas: 2, ray_actor_options: {num_gpus: 1}}\n  - {name: B, ray_actor_options: {num_gpus: 1}}",
      {
        cluster: GPU_WORKERS,
        line: "- {name: A, num_replicas: 2, ray_actor_options: {num_gpus: 1}}",
        message: "3 GPUs in total",
      },
    ),
    "bundles that each need a node": deployment(
      "placement_group_strategy: STRICT_SPREAD\nplacement_group_bundles: [{CPU: 1}, {CPU: 1}, {CPU: 1}, {CPU: 1}]",
      { line: "placement_group_bundles: [{CPU: 1}, {CPU: 1}, {CPU: 1}, {CPU: 1}]", message: "at most 3 nodes" },
    ),
    "a model's parallelism": model("engine_kwargs:\n  tensor_parallel_size: 4", {
      cluster: GPU_WORKERS,
      line: "tensor_parallel_size: 4",
    }),
  },
  quiet: {
    "room under the autoscaler": gpuReplicas(4, { cluster: [...GPU_WORKERS, ...AUTOSCALED] }),
    "several hosts for each replica": gpuReplicas(4, { cluster: [...GPU_WORKERS, "worker", "numOfHosts: 2"] }),
    "shares that add up exactly": deployment("num_replicas: 60\nray_actor_options: {num_cpus: 0.1}"),
    "a maximum beyond the cluster": deployment(
      "autoscaling_config: {max_replicas: 50}\nray_actor_options: {num_cpus: 1}",
    ),
    "a replica that fits no node, which has its own finding": deployment(
      "num_replicas: 9\nray_actor_options: {num_cpus: 3}",
    ),
    "a lowered target capacity": config(
      `target_capacity: 10\n${APPLICATION}\n    deployments: [{name: A, num_replicas: 9, ray_actor_options: {num_cpus: 1}}]`,
    ),
  },
});

const EMPTY_GPU_GROUP = [...GPU_WORKERS, ...AUTOSCALED, "worker", "replicas: 0\nminReplicas: 0"];
const declaring = (type) => ["worker", `resources: {"accelerator_type:${type}": "1"}`];

testRule("capacity/accelerator-type-misspelt", {
  reports: {
    "a node label's value": actor("accelerator_type: nvidia-tesla-t4", {
      cluster: GPU_WORKERS,
      line: "accelerator_type: nvidia-tesla-t4",
      fixed: "accelerator_type: T4",
    }),
    "a model's, in lowercase": model("accelerator_type: l4", {
      ray: "2.56.0",
      cluster: GPU_WORKERS,
      line: "accelerator_type: l4",
      fixed: "accelerator_type: L4",
    }),
  },
  quiet: {
    "Ray's names": actor("accelerator_type: A100-80G", { cluster: GPU_WORKERS }),
    "a name that a group declares": actor("accelerator_type: l4", { cluster: [...GPU_WORKERS, ...declaring("l4")] }),
  },
});

testRule("capacity/accelerator-type-undeclared", {
  reports: {
    "a group that starts empty": actor("accelerator_type: L4", {
      cluster: EMPTY_GPU_GROUP,
      line: "accelerator_type: L4",
    }),
  },
  quiet: {
    "a running worker": actor("accelerator_type: L4", { cluster: [...GPU_WORKERS, ...AUTOSCALED] }),
    "a declared type": actor("accelerator_type: L4", { cluster: [...EMPTY_GPU_GROUP, ...declaring("L4")] }),
  },
});

testRule("capacity/gpus-not-requested", {
  reports: { "options without GPUs": actor("num_cpus: 1", { cluster: GPU_WORKERS, line: "ray_actor_options:" }) },
  quiet: {
    "a cluster without GPUs": actor("num_cpus: 1"),
    "an explicit zero": actor("num_gpus: 0", { cluster: GPU_WORKERS }),
    "options that the code sets": appEnv("pip: [torch]", { cluster: GPU_WORKERS }),
    "an engine with its own GPU workers": actor('runtime_env: {env_vars: {TENSOR_PARALLELISM: "2"}}', {
      cluster: GPU_WORKERS,
    }),
  },
});
