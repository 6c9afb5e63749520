import { testRule } from "../../support/harness.js";
import { autoscaling, deployment, model } from "../../support/serve-cases.js";

testRule("serve/fixed-and-autoscaled", {
  reports: {
    both: deployment("num_replicas: 2\nautoscaling_config:\n  max_replicas: 4", { line: "num_replicas: 2", fixed: "" }),
    "an empty config": deployment("num_replicas: 2\nautoscaling_config: {}", { line: "num_replicas: 2", fixed: "" }),
  },
  quiet: {
    auto: deployment("num_replicas: auto\nautoscaling_config:\n  max_replicas: 4"),
    "a null config": deployment("num_replicas: 2\nautoscaling_config: null"),
  },
});

testRule("serve/replica-bounds", {
  reports: {
    "a minimum alone": autoscaling("min_replicas: 2", { line: "min_replicas: 2", message: "(1 by default)" }),
    "crossed bounds": autoscaling("min_replicas: 3\nmax_replicas: 2", { line: "min_replicas: 3" }),
    "a start above the maximum": autoscaling("initial_replicas: 3\nmax_replicas: 2", { line: "initial_replicas: 3" }),
    "a start below the default minimum": autoscaling("initial_replicas: 0\nmax_replicas: 2", {
      line: "initial_replicas: 0",
    }),
    "a model's bounds": model("deployment_config:\n  autoscaling_config:\n    min_replicas: 3\n    max_replicas: 2", {
      line: "min_replicas: 3",
    }),
  },
  quiet: {
    "a minimum with auto": deployment("num_replicas: auto\nautoscaling_config:\n  min_replicas: 2"),
    "an unknown maximum": autoscaling("min_replicas: 2\nmax_replicas: ${MAX}"),
    "a misspelled maximum": autoscaling("min_replicas: 2\nmaxReplicas: 4"),
  },
});

const ganged = (yaml, rest) =>
  deployment(`gang_scheduling_config: {gang_size: 2}\n${yaml}`, { ray: "2.58.0", ...rest });

testRule("serve/invalid-gang", {
  reports: {
    "half a gang": ganged("num_replicas: 3", { line: "num_replicas: 3", message: "gangs of 2" }),
    "scaling to zero": ganged("num_replicas: auto\nautoscaling_config:\n  min_replicas: 0", {
      line: "min_replicas: 0",
    }),
    "a limit for each node": ganged("max_replicas_per_node: 1", { line: "max_replicas_per_node: 1" }),
    "a release that isn't known": ganged("num_replicas: 3", {
      ray: "2.56.0",
      line: "num_replicas: 3",
      severity: "warning",
    }),
  },
  quiet: { "whole gangs": ganged("num_replicas: 4") },
});

testRule("serve/autoscaling-never-grows", {
  reports: {
    "one request at a time under `auto`": deployment("num_replicas: auto\nmax_ongoing_requests: 1", {
      line: "max_ongoing_requests: 1",
      message: "2 by default",
    }),
    "no maximum": autoscaling("min_replicas: 1", { line: "autoscaling_config:", message: "defaults to 1" }),
    "a target above the default limit": autoscaling("max_replicas: 4\ntarget_ongoing_requests: 10", {
      line: "target_ongoing_requests: 10",
      message: "unless the code raises it",
    }),
    "a limit below the default target": deployment("max_ongoing_requests: 1\nautoscaling_config: {max_replicas: 4}", {
      line: "max_ongoing_requests: 1",
    }),
  },
  quiet: {
    "`auto` alone": deployment("num_replicas: auto"),
    "scaling between none and one": autoscaling("min_replicas: 0"),
    "a target at the limit": autoscaling("max_replicas: 4\ntarget_ongoing_requests: 5"),
    "an old Ray, whose limit is higher": autoscaling("max_replicas: 4\ntarget_ongoing_requests: 10", { ray: "2.20.0" }),
  },
});
