import { testRule } from "../../support/harness.js";
import { actor, job } from "../../support/serve-cases.js";

testRule("capacity/invalid-request", {
  reports: {
    "one and a half GPUs": actor("num_gpus: 1.5", { line: "num_gpus: 1.5", message: "1 or 2" }),
    "the same for an entrypoint": job("entrypointNumGpus: 1.5", { line: "entrypointNumGpus: 1.5" }),
    "CPUs as a custom resource": actor("resources:\n  CPU: 2\n  disk: 1", {
      line: "CPU: 2",
      fixed: "ray_actor_options:\nnum_cpus: 2",
    }),
    "three TPU chips": actor("resources: {TPU: 3}", { line: "resources: {TPU: 3}" }),
  },
  quiet: { "a share of a GPU": actor("num_gpus: 0.25"), "one and a half CPUs": actor("num_cpus: 1.5") },
});
