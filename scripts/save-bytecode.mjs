// V8 compiles a function when it is first called, so this runs a typical check before it saves the bytecode.
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { BYTECODE, loadCheck } from "../dist/precompiled.js";

const CONTAINER = {
  name: "ray",
  image: "rayproject/ray:2.46.0",
  env: [
    { name: "A", value: "b" },
    { name: "B", valueFrom: { configMapKeyRef: { name: "a", key: "b" } } },
  ],
  lifecycle: { preStop: { exec: { command: ["/bin/sh", "-c", "ray stop"] } } },
  ports: [{ name: "dashboard", containerPort: 8265 }],
  resources: { requests: { cpu: "2" }, limits: { cpu: "2", memory: "8Gi", "nvidia.com/gpu": 1 } },
  volumeMounts: [{ name: "logs", mountPath: "/tmp/ray" }],
};
const template = { spec: { containers: [CONTAINER], volumes: [{ name: "logs", emptyDir: {} }] } };
const cluster = {
  enableInTreeAutoscaling: true,
  headGroupSpec: { rayStartParams: { "num-cpus": "0" }, template },
  workerGroupSpecs: [{ groupName: "workers", replicas: 1, maxReplicas: 2, rayStartParams: {}, template }],
};
const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { b: "c" } };
const RUNTIME_ENV = { pip: ["torch==2.5.0"], working_dir: "https://example.com/a.zip", env_vars: { A: "b" } };
const DEPLOYMENT = {
  name: "A",
  autoscaling_config: { min_replicas: 1, max_replicas: 2 },
  ray_actor_options: { num_gpus: 1 },
};
const APPLICATION = {
  name: "a",
  import_path: "app:entry",
  route_prefix: "/",
  runtime_env: RUNTIME_ENV,
  deployments: [DEPLOYMENT],
};
const SPECS = {
  RayCluster: { ...cluster, suspend: "false", rayversion: "2.46.0" },
  RayJob: { entrypoint: "python -m train", runtimeEnvYAML: stringify(RUNTIME_ENV), rayClusterSpec: cluster },
  RayService: { serveConfigV2: stringify({ applications: [APPLICATION] }), rayClusterConfig: cluster },
};

const folder = fs.mkdtempSync(join(tmpdir(), "ray-review-build-"));
try {
  fs.mkdirSync(join(folder, ".github"));
  fs.writeFileSync(join(folder, ".github/ray-review.yml"), 'kuberay:\n  version: "1.5"\n');
  for (const [kind, spec] of Object.entries(SPECS)) {
    const resource = { apiVersion: "ray.io/v1", kind, metadata: { name: "a", labels: { a: "b" } }, spec };
    fs.writeFileSync(join(folder, `${kind}.yaml`), stringify(resource, { aliasDuplicateObjects: false }));
  }
  const { command, script } = loadCheck();
  await command.run([folder]);
  // Without settings the version is assumed, and other objects are looked up.
  fs.rmSync(join(folder, ".github"), { recursive: true });
  fs.appendFileSync(join(folder, "RayJob.yaml"), `---\n${stringify(CONFIG_MAP)}`);
  await command.run([folder]);
  fs.writeFileSync(BYTECODE, script.createCachedData());
} finally {
  fs.rmSync(folder, { recursive: true });
}
