import { testRule } from "../../support/harness.js";
import { on } from "../cluster/specs.js";

const NO_ENTRYPOINT = ["job", "entrypoint: (left out)"];
const claim = (field) => ["workerPod", `resourceClaims:\n  - name: gpu\n    ${field}`];
const [NESTED, FLAT] = ["source: {resourceClaimName: gpu}", "resourceClaimName: gpu"];

testRule("schema/missing-field", {
  reports: { "no entrypoint in 1.2.1": { ...on("1.2.1", ...NO_ENTRYPOINT), line: "spec:" } },
  quiet: { "no entrypoint in 1.2.2": on("1.2.2", ...NO_ENTRYPOINT) },
});

testRule("schema/unknown-field", {
  reports: {
    "a pod field that 1.3.1 added": { ...on("1.3.0", ...claim(FLAT)), line: FLAT, message: "a later patch" },
    "a pod field that 1.3.1 removed": {
      ...on("1.3.1", ...claim(NESTED)),
      line: NESTED,
      message: "up to KubeRay 1.3.0",
    },
  },
  quiet: {
    "the old pod field in 1.3.0": on("1.3.0", ...claim(NESTED)),
    "the new pod field in 1.3.1": on("1.3.1", ...claim(FLAT)),
  },
});
