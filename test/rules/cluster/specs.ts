import { manifest } from "../../support/manifests.js";

export const AUTOSCALING = "enableInTreeAutoscaling: true\n";
export const SELECTOR = "clusterSelector:\n  ray.io/cluster: shared\n";
export const ONLY_SELECTOR = `rayClusterSpec: (left out)\nshutdownAfterJobFinishes: (left out)\n${SELECTOR}`;

/** A case on one KubeRay version, from pairs of scope and YAML. */
export const on = (kuberay, ...patches) => ({ kuberay, text: manifest(...patches) });

export const withGate = (gate, item, isOn = true) => ({
  ...item,
  config: { kuberay: { featureGates: { [gate]: isOn } } },
});

export const env = (name, value = '"1"') => `env:\n  - name: ${name}\n    value: ${value}\n`;
