// The frames of the manual's examples, so that each rule gives only the lines that matter.
import type { Example } from "../rule.js";
import { indented } from "./cluster-examples.js";

export const inServeConfig = (yaml: string): string => `serveConfigV2: |\n${indented(yaml, 2)}`;

export const APPLICATION = "applications:\n  - name: search\n    import_path: search:app";

function framed(scope: "service" | "job", frame: (yaml: string) => string): (bad: string, good: string) => Example {
  return (bad, good) => ({ in: scope, bad: frame(bad), good: frame(good) });
}

export const withProxy = (yaml: string): string => inServeConfig(`${yaml}\n${APPLICATION}`);
export const withDeployment = (yaml: string): string =>
  inServeConfig(`${APPLICATION}\n    deployments:\n      - name: Ranker\n${indented(yaml, 8)}`);

export const configExample = framed("service", inServeConfig);
export const proxyExample = framed("service", withProxy);
export const applicationExample = framed("service", (yaml) => inServeConfig(`${APPLICATION}\n${indented(yaml, 4)}`));
export const deploymentExample = framed("service", withDeployment);
export const jobEnvironmentExample = framed("job", (yaml) => `runtimeEnvYAML: |\n${indented(yaml, 2)}`);

/** A Ray container with these lines, in the head or in a worker group of a RayService. */
export function withContainer(role: "head" | "worker", yaml: string): string {
  const template = `template:\n  spec:\n    containers:\n      - name: ray-${role}\n        image: rayproject/ray:2.56.0\n${indented(yaml, 8)}`;
  return role === "head"
    ? `rayClusterConfig:\n  headGroupSpec:\n${indented(template, 4)}`
    : `rayClusterConfig:\n  workerGroupSpecs:\n    - groupName: workers\n      replicas: 2\n      minReplicas: 2\n      maxReplicas: 2\n      rayStartParams: {}\n${indented(template, 6)}`;
}

export const SIZE = 'resources:\n  limits:\n    cpu: "2"\n    memory: 8Gi';

const LLM_IMAGE = "rayproject/ray-llm:2.54.0-py311-cu128";

/** An application with these lines, on a cluster of one node with two GPUs. */
export function withLlm(yaml: string, image = LLM_IMAGE): string {
  const head = withContainer("head", `${SIZE}\n    nvidia.com/gpu: 2`).replace("rayproject/ray:2.56.0", image);
  const cluster = head.replace("\n", "\n  rayVersion: 2.54.0\n  workerGroupSpecs: (left out)\n");
  return `${inServeConfig(`applications:\n  - name: llm\n${indented(yaml, 4)}`)}\n${cluster}`;
}

export const withModels = (ids: string[], image?: string): string =>
  withLlm(
    `import_path: ray.serve.llm:build_openai_app\nargs:\n  llm_configs:${ids.map((id) => `\n    - model_loading_config:\n        model_id: ${id}`).join("")}`,
    image,
  );
