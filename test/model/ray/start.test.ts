import { describe, expect, test } from "@jest/globals";
import { known } from "../../../src/model/kubernetes/unknown.js";
import { startCommand } from "../../../src/model/ray/start.js";
import { manifest } from "../../support/manifests.js";
import { AUTOSCALING, env, GPU_LIMIT, OVERWRITE, params } from "../../support/ray-cases.js";
import { viewOfText } from "../../support/views.js";

const groupsOf = (parts, kuberay) => viewOfText(manifest(...parts), { kuberay }).cluster.groups;
const head = (...parts) => startCommand(groupsOf(parts)[0]);
const worker = (...parts) => startCommand(groupsOf(parts)[1]);
const workerOn = (kuberay, ...parts) => startCommand(groupsOf(parts, kuberay)[1]);

const shown = (argument) => argument && (argument.text ?? `(${argument.is})`);
const flagsOf = (start) => Object.fromEntries([...start.flags].map(([name, argument]) => [name, shown(argument)]));
const script = (line) => ["workerContainer", `command: [bash, -c, ${JSON.stringify(line)}]`];
const limits = (fields) => ["workerContainer", `resources: {limits: {${fields}}}`];
const ESCAPED = ["worker", params(`resources: '"{\\"licence\\": 1}"'`)];
const COMMON = {
  block: "(bare)",
  "dashboard-agent-listen-port": "52365",
  memory: "8589934592",
  "metrics-export-port": "8080",
  "num-cpus": "2",
};

describe("who starts Ray", () => {
  test.each([
    ["no command", ["RayCluster"], "parsed", false],
    ["a command that runs first", ["workerContainer", "args: [mkdir /tmp/a]"], "parsed", false],
    ["its own `ray start`", script("ray start --block"), "unused", true],
    ["`ray` and `start` as two items", ["workerContainer", "command: [ray, start]"], "unused", false],
    ["a script that is left alone", [...OVERWRITE, ...script("./start.sh")], "unknown", true],
    ["the variable, evaluated", [...OVERWRITE, ...script('eval "$KUBERAY_GEN_RAY_START_CMD"')], "parsed", true],
    ["the variable, expanded", [...OVERWRITE, ...script("$KUBERAY_GEN_RAY_START_CMD")], "expanded", true],
  ])("with %s", (_, parts, line, isOwnCommand) => {
    expect(worker(...parts)).toMatchObject({ line, isOwnCommand });
  });

  test("joins `command` and `args`", () => {
    expect(worker("workerContainer", "command: [a]\nargs: [b, c]").argv).toEqual(["a", "b", "c"]);
  });

  test("is nobody where a job selects a cluster, or a sidecar comes first", () => {
    const containers = "[{name: logs, image: fluent/fluent-bit}, {name: ray-worker, image: rayproject/ray}]";
    expect(worker("job", "clusterSelector: {ray.io/cluster: shared}")).toBeUndefined();
    expect(worker("workerPod", `containers: ${containers}`)).toBeUndefined();
  });

  test("is worked out once for a group", () => {
    const [group] = groupsOf(["RayCluster"]);
    expect(startCommand(group)).toBe(startCommand(group));
  });
});

describe("flags", () => {
  test("are filled in by the operator", () => {
    expect(flagsOf(head("RayCluster"))).toEqual({ ...COMMON, head: "(bare)", "dashboard-host": "0.0.0.0" });
    expect(flagsOf(worker("RayCluster"))).toEqual({ ...COMMON, address: "(unknown)" });
  });

  test.each([
    ["num-cpus", '"1"', "1"],
    ["verbose", '"True"', "(bare)"],
    ["verbose", '"false"', undefined],
    ["block", '"false"', "(bare)"],
    ["include-dashboard", '"false"', "false"],
    ["node-name", `"'a b'"`, "a b"],
    ["node-name", "a b", "(broken)"],
    ["not-a-flag", "a", "a"],
  ])("%s: %s reaches Ray as %s", (name, written, received) => {
    expect(flagsOf(worker("worker", params(`${name}: ${written}`)))[name]).toBe(received);
  });

  test("`include-log-monitor` keeps its value from KubeRay 1.7", () => {
    const on = (kuberay) => workerOn(kuberay, "worker", params('include-log-monitor: "false"'));
    expect(["1.6", "1.7"].map((kuberay) => flagsOf(on(kuberay))["include-log-monitor"])).toEqual([undefined, "false"]);
  });

  test("disable the monitor on an autoscaling head", () => {
    expect(flagsOf(head(...AUTOSCALING))["no-monitor"]).toBe("(bare)");
    expect(flagsOf(worker(...AUTOSCALING))["no-monitor"]).toBeUndefined();
  });

  test("come from the group's `resources` and `labels`", () => {
    const fields = 'resources: {cpu: 500m, nvidia.com/mig-1g.10gb: "2", licence: "3"}\nlabels: {zone: b, pool: a}';
    expect(flagsOf(worker("worker", fields))).toMatchObject({
      "num-cpus": "1",
      "num-gpus": "2",
      resources: '{"licence":3}',
      labels: "pool=a,zone=b",
    });
  });

  test("come from the container's devices, unless the operator cannot read `resources`", () => {
    expect(flagsOf(worker(...GPU_LIMIT))["num-gpus"]).toBe("2");
    expect(flagsOf(worker(...limits("google.com/tpu: 4"))).resources).toBe('{"TPU":4}');
    expect(flagsOf(worker(...GPU_LIMIT, ...ESCAPED))).toEqual({
      ...COMMON,
      address: "(unknown)",
      resources: '{"licence": 1}',
    });
  });

  test("are those of the container's own `ray start`", () => {
    const own = script("ray start --address=$RAY_ADDRESS --num-cpus 4 --block");
    expect(flagsOf(worker(...own, "worker", params('num-gpus: "1"')))).toEqual({
      address: "(unknown)",
      "num-cpus": "4",
      block: "(bare)",
    });
    expect(worker(...script("ray start $FLAGS")).flags).toBeUndefined();
  });

  test("hide only the one whose value is a placeholder", () => {
    const start = worker("worker", params("num-cpus: ${CPUS}"));
    expect(known(() => start.flag("num-cpus"))).toBeUndefined();
    expect(start.paramVariable("num-cpus")).toBe("CPUS");
    expect(shown(start.flag("memory"))).toBe(COMMON.memory);
  });
});

describe("ports", () => {
  test.each([
    [undefined, 6379],
    ['"6380"', 6380],
    [`"'6380'"`, 6380],
    ['"0"', undefined],
    ['"70000"', undefined],
  ])("`port: %s` gives %s", (written, port) => {
    expect(head("head", written ? params(`port: ${written}`) : "").port("port")).toBe(port);
  });

  test("follow the container's own `ray start`, which gets none of the operator's defaults", () => {
    const own = "command: [bash, -c, ray start --head --port=6380 --block]";
    const start = head("headContainer", own, "head", params('dashboard-port: "9000"'));
    const ports = ["port", "dashboard-port", "metrics-export-port"].map((name) => start.port(name));
    expect(ports).toEqual([6380, 8265, undefined]);
  });

  test("are open on a worker only for the servers that every node runs", () => {
    const servers = (start) => [6379, 8080, 8000].map((port) => start.serverOn(port));
    expect(servers(head("RayCluster"))).toEqual(["port", "metrics-export-port", undefined]);
    expect(servers(worker("RayCluster"))).toEqual([undefined, "metrics-export-port", undefined]);
  });
});

describe("resources", () => {
  const REQUEST = ["workerContainer", "resources: {limits: (left out), requests: {cpu: 1500m}}"];
  const MIG = limits("nvidia.com/mig-1g.10gb: 3");

  test.each([
    ["the limit", "CPU", ["RayCluster"], 2],
    ["the request, rounded up", "CPU", REQUEST, 2],
    ["a start parameter", "CPU", ["worker", params('num-cpus: "0"')], 0],
    ["a start parameter in the shell's quotes", "CPU", ["worker", params(`num-cpus: "'1'"`)], 1],
    ["the group's `resources`", "memory", ["worker", "resources: {Memory: 1Ki}"], 1024],
    ["MIG slices", "GPU", MIG, 3],
    ["the devices that Ray detects", "GPU", [...GPU_LIMIT, ...ESCAPED], 2],
    ["escaped JSON", "licence", ESCAPED, 1],
    ["a TPU limit", "TPU", limits("google.com/tpu: 4"), 4],
    ["nothing", "licence", ["RayCluster"], 0],
  ])("come from %s", (_, name, parts, most) => {
    expect(worker(...parts).resource(name)).toEqual({ most, isCertain: true });
  });

  test.each([
    ["its own `ray start`", script("ray start --block")],
    ["a script that edits the generated line", [...OVERWRITE, ...script("run.sh $KUBERAY_GEN_RAY_START_CMD")]],
    ["an override", ["workerContainer", env({ RAY_OVERRIDE_RESOURCES: "{}" })]],
    ["a placeholder", ["worker", params("num-cpus: ${CPUS}")]],
  ])("are not bounded with %s", (_, parts) => {
    expect(worker(...parts).resource("CPU").most).toBe(Infinity);
  });

  test("are not bounded by what an older operator doesn't pass on", () => {
    expect(workerOn("1.2", ...REQUEST).resource("CPU").most).toBe(Infinity);
    expect(workerOn("1.3", ...MIG).resource("GPU").most).toBe(Infinity);
  });

  test("may include a GPU that no limit names", () => {
    expect(worker("RayCluster").resource("GPU")).toEqual({ most: 0, isCertain: false });
  });
});
