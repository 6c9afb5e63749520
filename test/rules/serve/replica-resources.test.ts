import { testRule } from "../../support/harness.js";
import { actor, deployment } from "../../support/serve-cases.js";

const BUNDLES = "placement_group_bundles:\n  - CPU: 1\n  - CPU: 2";

testRule("serve/memory-not-in-bytes", {
  reports: { mebibytes: actor("memory: 2048", { line: "memory: 2048" }) },
  quiet: { bytes: actor("memory: 2147483648"), none: actor("memory: 0") },
});

testRule("serve/invalid-placement", {
  reports: {
    "bundles with a limit for each node": deployment(`max_replicas_per_node: 1\n${BUNDLES}`, {
      line: "max_replicas_per_node: 1",
    }),
    "a strategy alone": deployment("placement_group_strategy: SPREAD", {
      line: "placement_group_strategy: SPREAD",
      severity: "warning",
    }),
    "no bundle": deployment("placement_group_bundles: []", { line: "placement_group_bundles: []" }),
    "a bundle of nothing": deployment(`${BUNDLES}\n  - GPU: 0`, { line: "- GPU: 0" }),
    "selectors without bundles": deployment("placement_group_bundle_label_selector:\n  - zone: a", {
      line: "placement_group_bundle_label_selector:",
    }),
  },
  quiet: {
    "a strategy with bundles": deployment(`placement_group_strategy: SPREAD\n${BUNDLES}`),
    "one selector for all": deployment(`${BUNDLES}\nplacement_group_bundle_label_selector:\n  - zone: a`),
  },
});

testRule("serve/actor-exceeds-bundle", {
  reports: {
    memory: deployment(
      "placement_group_bundles: [{CPU: 1, memory: 1073741824}]\nray_actor_options:\n  memory: 2147483648",
      { line: "memory: 2147483648", severity: "warning", message: "which has 1 GiB" },
    ),
    "too many CPUs": deployment(`ray_actor_options:\n  num_cpus: 2\n${BUNDLES}`, {
      line: "num_cpus: 2",
      message: "which has 1",
    }),
    "the default CPU": deployment("ray_actor_options:\n  num_gpus: 1\nplacement_group_bundles:\n  - GPU: 1", {
      line: "- GPU: 1",
      message: "by default",
      fixed: "- GPU: 1\nCPU: 1",
    }),
    "options that the code sets": deployment("placement_group_bundles:\n  - GPU: 1", {
      line: "- GPU: 1",
      severity: "warning",
      fixed: "- GPU: 1\nCPU: 1",
    }),
  },
  quiet: {
    "memory that the bundle has": deployment(
      "placement_group_bundles: [{CPU: 1, memory: 2147483648}]\nray_actor_options: {memory: 2147483648}",
    ),
    "an actor without CPUs": deployment("ray_actor_options:\n  num_cpus: 0\nplacement_group_bundles:\n  - GPU: 1"),
  },
});
