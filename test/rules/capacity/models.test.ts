import { testRule } from "../../support/harness.js";
import { gpus } from "../../support/neighbours.js";
import { model } from "../../support/serve-cases.js";

// The cluster has two workers.
const bundles = (list, more = "") => `placement_group_config:\n  bundles: ${list}${more}`;
const NO_GPUS_ON_HEAD = ["head", 'rayStartParams:\n  num-gpus: "0"'];
const NO_CPUS = [...gpus(1), "worker", 'rayStartParams:\n  num-cpus: "0"', ...NO_GPUS_ON_HEAD];

testRule("capacity/replica-fits-no-node", {
  reports: {
    "a model on a cluster without GPUs": model("engine_kwargs: {}", {
      line: "- model_loading_config:",
      severity: "warning",
    }),
    "a bundle that is larger than any node": model(bundles("[{GPU: 2}]"), {
      cluster: [...gpus(1), ...NO_GPUS_ON_HEAD],
      line: "bundles: [{GPU: 2}]",
    }),
    "the same where the image shows no release": model(bundles("[{GPU: 2}]"), {
      cluster: [...gpus(1), ...NO_GPUS_ON_HEAD],
      custom: true,
      line: "bundles: [{GPU: 2}]",
      severity: "warning",
    }),
    "a bundle's default GPU": model(bundles("[{CPU: 1}]"), {
      line: "bundles: [{CPU: 1}]",
      severity: "warning",
      message: "1 GPU by default",
    }),
    "the replica's CPU in the first bundle": model("engine_kwargs: {}", {
      cluster: NO_CPUS,
      line: "- model_loading_config:",
      message: "1 GPU and 1 CPU",
    }),
    "`STRICT_PACK` over two nodes": model(bundles("[{GPU: 1}, {GPU: 1}]", "\n  strategy: STRICT_PACK"), {
      cluster: [...gpus(1), ...NO_GPUS_ON_HEAD],
      line: "bundles: [{GPU: 1}, {GPU: 1}]",
    }),
  },
  quiet: {
    "a replica that needs no CPU": model("deployment_config:\n  ray_actor_options: {num_cpus: 0}", {
      cluster: NO_CPUS,
    }),
    "a release on which the replica has its own bundle": model("engine_kwargs: {}", {
      cluster: NO_CPUS,
      ray: "2.46.0",
    }),
    "a later release, where a bundle has no default GPU": model(bundles("[{CPU: 1}]"), { ray: "2.58.0" }),
    "a model on TPUs": model("accelerator_type: TPU-V6E"),
    "a server of the team's own": model("server_cls: team.Server"),
  },
});

testRule("capacity/replicas-exceed-cluster", {
  reports: {
    "ranks that the cluster never has, from zero replicas": model(
      "deployment_config:\n  autoscaling_config: {min_replicas: 0}\nengine_kwargs:\n  tensor_parallel_size: 4",
      { cluster: gpus(1), line: "tensor_parallel_size: 4", message: "needs 4 bundles with 1 GPU" },
    ),
    "bundles that leave each node a remainder": model(bundles("[{GPU: 2}, {GPU: 2}, {GPU: 2}]"), {
      cluster: gpus(3),
      line: "bundles: [{GPU: 2}, {GPU: 2}, {GPU: 2}]",
      message: "room for more than 2",
    }),
    "a bundle for each worker": model(
      "engine_kwargs: {tensor_parallel_size: 4}\nplacement_group_config:\n  bundle_per_worker: {GPU: 1}",
      { cluster: gpus(1), ray: "2.59.0", line: "bundle_per_worker: {GPU: 1}" },
    ),
  },
  quiet: {
    "fractions that share a GPU": model(`deployment_config: {num_replicas: 4}\n${bundles("[{GPU: 0.5}]")}`, {
      cluster: gpus(1),
    }),
  },
});

const onNodes = (type, pod, rest) =>
  model(`accelerator_type: ${type}`, { cluster: [...gpus(1), "workerPod", pod], ...rest });
const selecting = (label) => `nodeSelector:\n  ${label}`;
const anyOf = (values) =>
  `affinity:\n  nodeAffinity:\n    requiredDuringSchedulingIgnoredDuringExecution:\n      nodeSelectorTerms:\n        - matchExpressions:\n            - {key: node.kubernetes.io/instance-type, operator: In, values: [${values}]}`;
const A100 = { line: "accelerator_type: A100" };

testRule("capacity/accelerator-type-contradicted", {
  reports: {
    "a GPU's name": onNodes("A100", selecting("nvidia.com/gpu.product: Tesla-T4"), {
      ...A100,
      fixed: "accelerator_type: T4",
    }),
    "instance types": onNodes("A100", anyOf("g5.xlarge, g6e.2xlarge"), { ...A100, message: "`A10G` or `L40S`" }),
  },
  quiet: {
    "one of the instance types": onNodes("L40S", anyOf("g5.xlarge, g6e.2xlarge")),
    "an instance type that is not known": onNodes("A100", anyOf("g5.xlarge, z9.large")),
    "a size of the same model": onNodes("A100-80G", selecting("cloud.google.com/gke-accelerator: nvidia-a100-80gb")),
    "a label of the team's own": onNodes("A100", selecting("example.com/pool: l4")),
  },
});
