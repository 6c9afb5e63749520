import { manifest } from "./manifests.js";

/** A release whose flags are known, so that what Ray refuses is an error. */
export const KNOWN = "2.54.0";

export const onRelease = (release, ...scopes) => ({ text: manifest(...scopes).replaceAll("2.56.0", release) });
export const known = (...scopes) => onRelease(KNOWN, ...scopes);
export const params = (...lines) => `rayStartParams:\n${lines.map((line) => `  ${line}`).join("\n")}`;
export const OVERWRITE = ["RayCluster", 'metadata:\n  annotations:\n    ray.io/overwrite-container-cmd: "true"'];
export const AUTOSCALING = ["cluster", "enableInTreeAutoscaling: true"];
export const GPU_LIMIT = ["workerContainer", "resources:\n  limits:\n    nvidia.com/gpu: 2"];

/** The container list of a pod with one more container after Ray's. */
export const withSidecar = (sidecar, ray = "") =>
  `containers:\n  - name: ray\n    image: rayproject/ray:2.56.0\n    ${ray}\n  - name: proxy\n    image: nginx:1.27\n    ${sidecar}`;

export const env = (variables) =>
  `env:${Object.entries(variables)
    .map(([name, value]) => `\n  - name: ${name}\n    value: "${value}"`)
    .join("")}`;

/** A `submitterPodTemplate`, with text after its first container's image. */
export const submitterWith = (more = "", image = "rayproject/ray:2.56.0") =>
  `submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submitter\n        image: ${image}${more}`;
