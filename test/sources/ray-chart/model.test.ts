import { expect, test } from "@jest/globals";
import { chartVersionOf } from "../../../src/sources/ray-chart/versions.js";
import { FRACTION, fractionIn, inline, reviewed, SERVER_SIDE, WHOLE } from "../gitops.js";

const BAD_ENV = "containerEnv:\n    - name: B\n      value: 2";

test.each([
  ["a variable of `common`, once for all groups", `common:\n  ${BAD_ENV}`, "value: 2", 'value: "2"'],
  [
    "a group's variable, after those of `common`",
    `common:\n  containerEnv: [{name: A, value: a}]\nworker:\n  ${BAD_ENV}`,
    "value: 2",
    'value: "2"',
  ],
  [
    "a sidecar",
    "head:\n  sidecarContainers:\n    - name: log\n      image: busybox:1\n      comand: [sh]",
    "comand: [sh]",
    "command: [sh]",
  ],
  ["the pod's security context", 'head:\n  podSecurityContext:\n    fsGroup: "100"', 'fsGroup: "100"', "fsGroup: 100"],
  [
    "a new group",
    "additionalWorkerGroups:\n  b: {replicas: 1}\n  a:\n    replicas: 1\n    nodeSelector:\n      spot: true",
    "spot: true",
    'spot: "true"',
  ],
  ["the Service's type", "service:\n  type: Nodeport", "type: Nodeport", "type: NodePort"],
  [
    "the autoscaler's options",
    'head:\n  enableInTreeAutoscaling: true\n  autoscalerOptions:\n    idleTimeoutSeconds: "60"',
    'idleTimeoutSeconds: "60"',
    "idleTimeoutSeconds: 60",
  ],
  [
    "a minimum above the default maximum",
    "worker:\n  replicas: 8\n  minReplicas: 8",
    "minReplicas: 8",
    "maxReplicas: 8",
  ],
  [
    "a request above the default limit",
    "worker:\n  resources:\n    requests:\n      memory: 4Gi",
    "memory: 4Gi",
    "limits:",
  ],
])("%s is traced to its line", async (_name, values, line, fixed) => {
  const { found, fixes } = await reviewed(inline("1.7.0", values));
  const errors = found.filter((text) => text.startsWith("error"));
  expect(errors.map((text) => text.replace(/^\S+ \S+ /, ""))).toEqual([`app.yaml: ${line}`]);
  expect(fixes[found.indexOf(errors[0])]).toContain(`app.yaml: ${fixed}`);
});

test.each(["1.1.1", "1.2.2", "1.3.2", "1.4.2", "1.5.2", "1.6.2", "1.7.0"])(
  "the defaults of %s get no comment",
  async (version) => {
    const { found, names } = await reviewed(inline(version, "nameOverride: ray"), { config: { kuberay: { version } } });
    expect({ found, names }).toEqual({ found: [], names: ["demo-ray"] });
  },
);

test.each([
  ["the head's tolerations", "1.7.0", "head:\n  tolerations: {key: spot}", "tolerations: {key: spot}"],
  ["a worker's tolerations before 1.4", "1.3.2", "worker:\n  tolerations: {key: spot}", "tolerations: {key: spot}"],
  ["arguments of several lines", "1.7.0", 'head:\n  args: "a\\nb"', 'args: "a\\nb"'],
  ["the variables on 1.1", "1.1.1", "head:\n  containerEnv: {A: b}", "containerEnv: {A: b}"],
  [
    "the head's spread on 1.3",
    "1.3.2",
    "head:\n  topologySpreadConstraints: {enabled: true}",
    "topologySpreadConstraints: {enabled: true}",
  ],
])("what is no list still renders, and is rejected by the API server: %s", async (_name, version, values, line) => {
  const { found } = await reviewed(inline(version, values));
  expect(found.filter((text) => text.startsWith("error"))).toEqual([`error schema/wrong-type app.yaml: ${line}`]);
});

test("the chart's own labels are not called defaults of the values", async () => {
  const { findings } = await reviewed(inline("1.5.2", WHOLE), { base: inline("1.4.2", WHOLE) });
  expect(findings.map(({ rule }) => rule)).toContain("edit/pods-not-updated");
  expect(findings.map(({ message }) => message).join()).not.toContain("labels.helm.sh");
});

test("a chart that leaves out `rayStartParams` is rejected by an operator that requires it", async () => {
  const { failed, messages } = await reviewed(inline("1.5.2", WHOLE), { config: { kuberay: { version: "1.3" } } });
  expect(failed).toBe(true);
  expect(messages[0]).toContain("`rayStartParams`");
});

test.each([
  ["1.2.0", "1.2.0"],
  ["v1.4.1", "1.4.1"],
  ["1.2", "1.2.2"],
  ["1.3.x", "1.3.2"],
  ["~1.1.0", "1.1.1"],
  ["^1.1.0", "1.7.0"],
  [">= 1.2, < 1.5", "1.4.2"],
  ["1.1.0 - 1.2.1", "1.2.1"],
  ["*", "1.7.0"],
  ["1.8.0", undefined],
  ["main", undefined],
])("version %s stands for %s", (wanted, release) => {
  expect(chartVersionOf(wanted)?.toString()).toBe(release);
});

test.each(["1.9.0", "master", '"{{version}}"'])(
  "on chart %s, what the values write is checked and no default is assumed",
  async (version) => {
    const { found, reasons } = await reviewed(inline(version, `${FRACTION}  minReplicas: 8`, SERVER_SIDE));
    expect({ found, reasons }).toEqual({
      found: [fractionIn("app.yaml")],
      reasons: [expect.stringContaining("defaults are unknown")],
    });
  },
);

test("an upgrade to a chart that is newer than any known does not block", async () => {
  expect((await reviewed(inline("1.9.0", WHOLE), { base: inline("1.7.0", WHOLE) })).found).toEqual([]);
});

test("a chart that is older than any known is not checked", async () => {
  const { found, reasons } = await reviewed(inline("1.0.0", FRACTION));
  expect({ found, reasons }).toEqual({ found: [], reasons: [expect.stringContaining("1.1 to 1.7")] });
});
