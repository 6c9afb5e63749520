import { testRule } from "../../support/harness.js";
import { on } from "../cluster/specs.js";

const applied = (apply, item) => ({ ...item, config: { apply } });
const ENV = on("1.7", "workerContainer", "env:");

testRule("schema/null-field", {
  reports: {
    "a list under server-side apply": {
      ...applied("server-side", ENV),
      line: "env:",
      fixed: "env: []",
      message: "applied server-side",
    },
    "a list where the mode is unknown": {
      ...ENV,
      line: "env:",
      fixed: "env: []",
      severity: "warning",
      message: "client-side apply drops it",
    },
    "a map": {
      ...applied("server-side", on("1.7", "workerPod", "nodeSelector: null")),
      line: "nodeSelector: null",
      fixed: "nodeSelector: {}",
    },
    "a probe, which may not be empty": {
      ...applied("server-side", on("1.7", "workerContainer", "livenessProbe: ~")),
      line: "livenessProbe: ~",
      fixed: "",
    },
    "an `emptyDir`": {
      ...applied("server-side", on("1.7", "workerPod", "volumes:\n  - name: logs\n    emptyDir:")),
      line: "emptyDir:",
      fixed: "emptyDir: {}",
    },
    "a required map under client-side apply": {
      ...applied("client-side", on("1.3", "head", "rayStartParams:")),
      line: "rayStartParams:",
      fixed: "rayStartParams: {}",
      message: "is required",
    },
    "a required list, which only the author can fill": {
      ...applied("client-side", on("1.7", "workerPod", "containers:")),
      line: "containers:",
    },
  },
  quiet: {
    "client-side apply": applied("client-side", ENV),
    "a map that is no longer required": applied("client-side", on("1.4", "head", "rayStartParams:")),
    "a field with a default": applied("server-side", on("1.7", "worker", "replicas:")),
    "an empty list": applied("server-side", on("1.7", "workerContainer", "env: []")),
  },
});
