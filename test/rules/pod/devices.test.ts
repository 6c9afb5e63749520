import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const limit = (name) => ({ in: "workerContainer", yaml: `resources:\n  limits:\n    ${name}: 1` });
const misspelled = (name, meant) => [name, { ...limit(name), line: `${name}: 1`, fixed: `${meant}: 1` }];

testRule("pod/misspelt-device", {
  reports: Object.fromEntries([
    ...["nvidia.com/gpus", "nvidia.com/GPU", "nvidia/gpu", "nvida.com/gpu"].map((name) =>
      misspelled(name, "nvidia.com/gpu"),
    ),
    misspelled("amd.com/gpus", "amd.com/gpu"),
    misspelled("google.com/TPU", "google.com/tpu"),
  ]),
  quiet: Object.fromEntries(
    ["nvidia.com/vgpu", "nvidia.com/gpu.shared", "nvidia.com/gpumem", "amd.com/npu", "arm.com/gpu", "gpus"].map(
      (name) => [name, limit(name)],
    ),
  ),
});

const slice = (topology, chips, group = "") => ({
  text: manifest(
    "worker",
    group,
    "workerPod",
    `nodeSelector:\n  cloud.google.com/gke-tpu-topology: ${topology}`,
    "workerContainer",
    `resources:\n  limits:\n    google.com/tpu: ${chips}`,
  ),
});

testRule("pod/tpu-hosts-mismatch", {
  reports: {
    "too few hosts": { ...slice("2x2x4", 4, "numOfHosts: 2"), line: "numOfHosts: 2", fixed: "numOfHosts: 4" },
    "a slice of one host": { ...slice("2x4", 8, "numOfHosts: 2"), line: "numOfHosts: 2", fixed: "numOfHosts: 1" },
  },
  quiet: {
    "the right number": slice("2x4", 4, "numOfHosts: 2"),
    "one host by default": slice("2x2", 4),
    "no chips": slice("4x4", 0),
    "a placeholder": slice("${TOPOLOGY}", 4),
    "a part of the slice": slice(
      "4x4",
      4,
      "numOfHosts: 2\ntemplate:\n  metadata:\n    annotations:\n      cloud.google.com/gke-tpu-slice-topology: 2x4",
    ),
  },
});
