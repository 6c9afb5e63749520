import { groupBy } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { ContainerPort } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import {
  DEFAULT_PORTS,
  flagText,
  HEAD_SERVERS,
  numberOf,
  paramOf,
  portOf,
  wholeNumber,
} from "../../model/ray/flags.js";
import { groupTitle, onParams, paramRef, refused, type Start } from "../../model/ray/start.js";
import { type Context, type RuleTable, set, unsafeFix } from "../rule.js";

/** Ray reserves the dashboard's and the client server's ports on workers too. */
const FIXED = [
  "port",
  "dashboard-port",
  "ray-client-server-port",
  "metrics-export-port",
  "dashboard-agent-listen-port",
  "dashboard-agent-grpc-port",
  "runtime-env-agent-port",
  "node-manager-port",
  "object-manager-port",
];
const UNPRIVILEGED = ["min-worker-port", "max-worker-port", "ray-client-server-port", "runtime-env-agent-port"];
const FLAG_OF_PORT = new Map([
  ["gcs", "port"],
  ["gcs-server", "port"],
  ["redis", "port"],
  ["dashboard", "dashboard-port"],
  ["client", "ray-client-server-port"],
  ["metrics", "metrics-export-port"],
  ["dashboard-agent", "dashboard-agent-listen-port"],
]);

const isSet = ({ group }: Start, key: string): boolean => has(group.spec.rayStartParams, key);
const listensOn = ({ group }: Start, key: string): boolean => group.role === "head" || !HEAD_SERVERS.has(key);

function sidecarPorts({ group }: Start): ContainerPort[] {
  const pod = group.spec.template.spec;
  const running = pod?.initContainers?.filter(({ restartPolicy }) => restartPolicy === "Always") ?? [];
  return [...(pod?.containers.slice(1) ?? []), ...running].flatMap(({ ports }) => ports ?? []);
}

function workerPorts(start: Start): { title: string; key: string; includes: (port: number) => boolean } | undefined {
  if (isSet(start, "worker-port-list")) {
    const ports = new Set(flagText(start, "worker-port-list")?.split(",").map(wholeNumber));
    return { title: "`worker-port-list`", key: "worker-port-list", includes: (port) => ports.has(port) };
  }
  const min = isSet(start, "min-worker-port") ? numberOf(start, "min-worker-port") : 10002;
  const max = isSet(start, "max-worker-port") ? numberOf(start, "max-worker-port") : 19999;
  if (min === undefined || max === undefined) return undefined;
  return {
    title: `${min}-${max}, the range for worker processes`,
    key: isSet(start, "max-worker-port") && min === 10002 ? "max-worker-port" : "min-worker-port",
    includes: (port) => port >= min && port <= max,
  };
}

function checkCollisions(start: Start, { report }: Context): void {
  const owners = new Map<number, string>();
  const keys = FIXED.filter((key) => key !== "port" || start.group.role === "head");
  // Defaults come first, so that a clash with one is reported on the line that the author wrote.
  each([...keys.filter((key) => !isSet(start, key)), ...keys.filter((key) => isSet(start, key))], (key) => {
    const port = portOf(start, key);
    if (port === undefined) return;
    const other = owners.get(port);
    if (other === undefined) return void owners.set(port, key);
    const whose = isSet(start, other) ? code(other) : `the default of ${code(other)}`;
    report({
      at: paramRef(start, key),
      also: [{ at: paramRef(start, other), message: "The same port." }],
      ...refused(start, `${code(key)} is ${port}, and so is ${whose}, so \`ray start\` exits. Give each its own port.`),
    });
  });
  const range = workerPorts(start);
  const inside = [...owners].filter(([port]) => range?.includes(port));
  const [covered] = inside.filter(([, key]) => !isSet(start, key));
  for (const [port, key] of inside) {
    if (!range || (!isSet(start, key) && port !== covered?.[0])) continue;
    const [here, there] = isSet(start, key) ? [key, range.key] : [range.key, key];
    const message = `${code(key)} is ${port}${isSet(start, key) ? "" : " by default"}, which lies in ${range.title}, so \`ray start\` exits. Move the port or the range.`;
    const also = [{ at: paramRef(start, there), message: "These overlap." }];
    report({ at: paramRef(start, here), also, ...refused(start, message) });
  }
}

function checkDeclared(start: Start, declared: ContainerPort, { report }: Context): void {
  const key = FLAG_OF_PORT.get(declared.name ?? "");
  const actual = key !== undefined && listensOn(start, key) ? portOf(start, key) : undefined;
  const { name = "", containerPort } = declared;
  if (key === undefined || actual === undefined || actual === containerPort) return;
  // The autoscaler needs the GCS back on its usual port, which has a finding of its own.
  if (key === "port" && containerPort === DEFAULT_PORTS.port && start.group.cluster.spec.enableInTreeAutoscaling)
    return;
  // A sidecar may serve the declared port, as a proxy that guards the dashboard does.
  const hasSidecar = (start.group.spec.template.spec?.containers.length ?? 0) > 1;
  if ((hasSidecar && name === "dashboard") || sidecarPorts(start).some((port) => port.containerPort === containerPort))
    return;
  const ref = at(declared, "containerPort");
  report({
    at: ref,
    message: `The port ${code(name)} is ${containerPort}, but Ray listens on ${actual}${isSet(start, key) ? ` (${code(key)})` : ""}, so whatever uses the named port gets no answer. Write ${actual} here, or ${code(`${key}: "${containerPort}"`)} in \`rayStartParams\`.`,
    also: [{ at: paramRef(start, key), message: "This decides where Ray listens." }],
    fix: unsafeFix(`Declare port ${actual}`, set(ref, actual)),
  });
}

/** A moved port that the operator goes on declaring under its default number. */
function checkUndeclared(start: Start, name: string, { report }: Context): void {
  const key = FLAG_OF_PORT.get(name) ?? "";
  const actual = listensOn(start, key) ? portOf(start, key) : undefined;
  const ports = start.container.ports ?? [];
  if (actual === undefined || actual === DEFAULT_PORTS[key]) return;
  const isDefaulted =
    name === "metrics"
      ? !ports.some((port) => port.name === name || port.containerPort === actual)
      : ports.length === 0 &&
        start.group.spec.template.spec?.containers.length === 1 &&
        !has(start.group.spec, "headService");
  if (!isDefaulted) return;
  report({
    at: paramRef(start, key),
    message: `${code(key)} moves Ray to port ${actual}, but KubeRay still declares ${DEFAULT_PORTS[key] ?? ""} as ${code(name)}, where nothing answers. List port ${actual} under that name in the \`ports\` of ${groupTitle(start.group)}.`,
  });
}

const container = (ports: string): string =>
  `template:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        ports:\n          - ${ports}`;

export const rayPorts: RuleTable = {
  title: "Ray's ports",
  rules: [
    {
      id: "ray/port-out-of-range",
      severity: "error",
      summary: "A port or the worker port range is out of bounds",
      explanation:
        "Ray takes the worker ports, the client server's port and the runtime environment agent's only from 1024 to 65535, and `max-worker-port` (19999 by default) must be above `min-worker-port` (10002).",
      example: {
        in: "worker",
        bad: 'rayStartParams:\n  min-worker-port: "30000"',
        good: 'rayStartParams:\n  min-worker-port: "30000"\n  max-worker-port: "30999"',
      },
      group: onParams((start, { report }) => {
        const low = UNPRIVILEGED.filter((key) => isSet(start, key) && (portOf(start, key) ?? 1024) < 1024);
        for (const key of low)
          report({
            at: paramRef(start, key),
            ...refused(start, `${code(key)} is below 1024, so \`ray start\` exits. Use a port from 1024 to 65535.`),
          });
        const list = flagText(start, "worker-port-list")?.split(",").map(wholeNumber);
        if (list?.some((port) => port === undefined || port < 1024 || port > 65535)) {
          const message =
            "`worker-port-list` takes ports from 1024 to 65535 with commas between them, and no ranges. On this value `ray start` exits.";
          report({ at: paramRef(start, "worker-port-list"), ...refused(start, message) });
        }
        const min = paramOf(start, "min-worker-port") === undefined ? 10002 : portOf(start, "min-worker-port");
        const max = paramOf(start, "max-worker-port") === undefined ? 19999 : portOf(start, "max-worker-port");
        if (low.length > 0 || min === undefined || max === undefined || max > min) return;
        const message = `The range for worker processes runs from ${min} to ${max}, so \`ray start\` exits. Set \`max-worker-port\` above \`min-worker-port\`.`;
        report({
          at: paramRef(start, isSet(start, "max-worker-port") ? "max-worker-port" : "min-worker-port"),
          also: [{ at: paramRef(start, "min-worker-port"), message: "The start of the range." }],
          ...refused(start, message),
        });
      }),
    },
    {
      id: "ray/port-collision",
      severity: "error",
      summary: "Two parts of a Ray pod want the same port",
      explanation:
        "`ray start` exits when two of its fixed ports are equal, or when one lies in the range for worker processes, 10002-19999 by default. Defaults count, also the dashboard's 8265 and the client server's 10001 on a worker. A sidecar that declares one of Ray's ports gets a warning: containers of a pod share their ports.",
      example: {
        in: "worker",
        bad: 'rayStartParams:\n  node-manager-port: "12345"',
        good: 'rayStartParams:\n  node-manager-port: "6380"',
      },
      group: onParams((start, context) => {
        each(sidecarPorts(start), (declared) => {
          const key = FIXED.find((flag) => listensOn(start, flag) && portOf(start, flag) === declared.containerPort);
          // A port under one of Ray's own names is only declared in the wrong container.
          if (key === undefined || FLAG_OF_PORT.get(declared.name ?? "") === key || declared.protocol === "UDP") return;
          context.report({
            at: at(declared, "containerPort"),
            severity: "warning",
            message: `Ray listens on ${declared.containerPort} too (${code(key)}), and a pod's containers share their ports, so whichever starts second cannot bind it. Move one of them.`,
            also: [{ at: paramRef(start, key), message: "Ray's port." }],
          });
        });
        checkCollisions(start, context);
      }),
    },
    {
      id: "ray/port-mismatch",
      severity: "warning",
      summary: "A container port is not where Ray listens",
      explanation:
        "A container port only describes: the head Service, the operator and Prometheus follow it, while Ray follows its start parameters. `gcs`, `dashboard`, `client`, `metrics` and `dashboard-agent` must agree with `port`, `dashboard-port`, `ray-client-server-port`, `metrics-export-port` and `dashboard-agent-listen-port`.",
      example: {
        in: "worker",
        bad: container("{name: metrics, containerPort: 9400}"),
        good: `rayStartParams:\n  metrics-export-port: "9400"\n${container("{name: metrics, containerPort: 9400}")}`,
      },
      group: onParams((start, context) => {
        if (start.line === "unknown") return;
        const byName = groupBy(start.container.ports ?? [], (declared) => known(() => declared.name));
        // A name that is used twice has a finding already.
        each([...byName.values()], (alike) => alike.length === 1 && checkDeclared(start, alike[0], context));
        each(["metrics", "dashboard", "client"], (name) => checkUndeclared(start, name, context));
      }),
    },
  ],
};
