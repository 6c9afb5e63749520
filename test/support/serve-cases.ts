import { manifest } from "./manifests.js";

const indented = (text, by) => text.replace(/^/gm, " ".repeat(by));
const block = (key, yaml) => `${key}: |\n${indented(yaml, 2)}`;

export const APPLICATION = "applications:\n  - name: search\n    import_path: search:app";

/** The release that the images show. With `custom` they show none, and only `rayVersion` names one. */
function running(text, { ray = "2.54.0", custom }) {
  return text.replaceAll("2.56.0", ray).replaceAll("rayproject/ray:", custom ? "example.com/team:" : "rayproject/ray:");
}

function framed(scope, frame) {
  return (yaml, { cluster = [], ray, custom, ...rest } = {}) => ({
    text: running(manifest(scope, frame(yaml), ...cluster), { ray, custom }),
    kuberay: "1.7",
    ...rest,
  });
}

// Each makes a case for `testRule` from the lines at its level. `cluster` holds further pairs of scope and YAML.
export const service = framed("service", (yaml) => yaml);
export const job = framed("job", (yaml) => yaml);
export const jobEnv = framed("job", (yaml) => block("runtimeEnvYAML", yaml));
export const config = framed("service", (yaml) => block("serveConfigV2", yaml));
export const proxy = (yaml, rest) => config(`${yaml}\n${APPLICATION}`, rest);
export const app = (yaml, rest) => config(`${APPLICATION}\n${indented(yaml, 4)}`, rest);
export const appEnv = (yaml, rest) => app(`runtime_env:\n${indented(yaml, 2)}`, rest);
export const deployment = (yaml, rest) => app(`deployments:\n  - name: Ranker\n${indented(yaml, 4)}`, rest);
export const actor = (yaml, rest) => deployment(`ray_actor_options:\n${indented(yaml, 2)}`, rest);
export const autoscaling = (yaml, rest) => deployment(`autoscaling_config:\n${indented(yaml, 2)}`, rest);
export const model = (yaml, rest) =>
  config(
    `applications:\n  - import_path: ray.serve.llm:build_openai_app\n    args:\n      llm_configs:\n        - model_loading_config:\n            model_id: chat\n${indented(yaml, 10)}`,
    rest,
  );

export const GPU_WORKERS = ["workerContainer", "resources:\n  limits:\n    nvidia.com/gpu: 1"];
export const AUTOSCALED = ["cluster", "enableInTreeAutoscaling: true"];
export const probing = (scope, port) => [scope, `readinessProbe:\n  httpGet: {path: /-/healthz, port: ${port}}`];
export const OWN_PROBE = ["workerContainer", 'readinessProbe: {exec: {command: ["true"]}}'];
