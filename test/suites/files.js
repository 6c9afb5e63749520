// Which test files `npm test` runs, and how. `npm run test:long` runs the rest.
import fs from "node:fs";

/** Fuzzing, hostile sizes, and whatever waits for timers or starts many processes. */
export const LONG = [
  "app/base-moves",
  "app/big",
  "app/fault-injection",
  "app/faults",
  "app/machine-faults",
  "app/network",
  "app/process",
  "app/redis",
  "cli/action",
  "cli/doctor",
  "cli/first-day",
  "cli/lazy-loading",
  "cli/pr",
  "engine/hostile-files",
  "engine/large-repositories",
  "model/formats/cel",
  "model/kuberay/prove-schema",
  "property/admission",
  "property/kubectl",
  "property/manifests",
  "property/repositories",
  "ray/differential",
  "sources/helm/tracing",
  "sources/kustomize/tracing",
  "sources/pins/odd-input",
].map((name) => `${name}.test.ts`);

/** Their hooks would apply to every test of a suite. */
export const ALONE = ["sources/sandbox/run.test.ts", "sources/sandbox/vetting.test.ts"];

/** The folders of each suite. Any other is in `others`. */
const SUITES = { app: ["app"], cli: ["cli"], rules: ["rules", "released"], sources: ["sources"] };

const suiteOf = (path) => Object.keys(SUITES).find((name) => SUITES[name].includes(path.split("/")[0])) ?? "others";

/** Jest loads the product afresh for each test file, which takes longer than most files' tests. A suite loads it once. */
export function filesOf(suite) {
  return fs
    .readdirSync(new URL("..", import.meta.url), { recursive: true })
    .filter((path) => path.endsWith(".test.ts") && ![...LONG, ...ALONE].includes(path) && suiteOf(path) === suite)
    .sort();
}
