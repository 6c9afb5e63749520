import { groupBy } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { pythonInt } from "../../model/formats/python.js";
import type { ContainerPort } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { DEFAULT_PORTS, defaultPortOf, SERVER_PORTS, UNPRIVILEGED_PORTS } from "../../model/ray/flags.js";
import { argumentText } from "../../model/ray/params.js";
import type { StartCommand } from "../../model/ray/start.js";
import { type Context, type RuleTable, set, unsafeFix } from "../rule.js";
import { startError } from "../shared/ray-releases.js";
import { groupTitle, onParams } from "../shared/ray-start.js";

const FLAG_OF_PORT = new Map([
  ["gcs", "port"],
  ["gcs-server", "port"],
  ["redis", "port"],
  ["dashboard", "dashboard-port"],
  ["client", "ray-client-server-port"],
  ["metrics", "metrics-export-port"],
  ["dashboard-agent", "dashboard-agent-listen-port"],
]);

function sidecarPorts({ pod }: StartCommand): ContainerPort[] {
  const running = pod.initContainers?.filter(({ restartPolicy }) => restartPolicy === "Always") ?? [];
  return [...pod.containers.slice(1), ...running].flatMap(({ ports }) => ports ?? []);
}

const [MIN, MAX, LIST] = ["min-worker-port", "max-worker-port", "worker-port-list"] as const;
const listedPorts = (start: StartCommand): (number | undefined)[] =>
  argumentText(start.flag(LIST))?.split(",").map(pythonInt) ?? [];

function workerPorts(
  start: StartCommand,
): { title: string; key: string; includes: (port: number) => boolean } | undefined {
  if (start.hasParam(LIST))
    return { title: code(LIST), key: LIST, includes: (port) => listedPorts(start).includes(port) };
  const [min, max] = [start.portNumber(MIN), start.portNumber(MAX)];
  if (min === undefined || max === undefined) return undefined;
  return {
    title: `${min}-${max}, the port range for worker processes`,
    key: start.hasParam(MAX) && min === DEFAULT_PORTS[MIN] ? MAX : MIN,
    includes: (port) => port >= min && port <= max,
  };
}

function checkCollisions(start: StartCommand, { report }: Context): void {
  const owners = new Map<number, string>();
  // Ray reserves the dashboard's and the client server's ports on workers too.
  const keys = SERVER_PORTS.filter((key) => key !== "port" || start.group.role === "head");
  // Defaults come first, so that a clash with one is reported on the line that the author wrote.
  each([...keys.filter((key) => !start.hasParam(key)), ...keys.filter((key) => start.hasParam(key))], (key) => {
    const port = start.port(key);
    if (port === undefined) return;
    const other = owners.get(port);
    if (other === undefined) return void owners.set(port, key);
    const whose = start.hasParam(other) ? code(other) : `the default of ${code(other)}`;
    const message = `${code(key)} is ${port}, the same as ${whose}, so \`ray start\` exits. Use different ports.`;
    const also = [{ at: start.paramRef(other), message: "The same port." }];
    report(startError(start, { at: start.paramRef(key), also, message }));
  });
  const range = workerPorts(start);
  const inside = [...owners].filter(([port]) => range?.includes(port));
  const [covered] = inside.filter(([, key]) => !start.hasParam(key));
  for (const [port, key] of inside) {
    if (!range || (!start.hasParam(key) && port !== covered?.[0])) continue;
    const [here, there] = start.hasParam(key) ? [key, range.key] : [range.key, key];
    const message = `${code(key)} is ${port}${start.hasParam(key) ? "" : " by default"}, which is in ${range.title}, so \`ray start\` exits. Change the port or the range.`;
    const also = [{ at: start.paramRef(there), message: "These overlap." }];
    report(startError(start, { at: start.paramRef(here), also, message }));
  }
}

function checkDeclared(start: StartCommand, declared: ContainerPort, { report }: Context): void {
  const key = FLAG_OF_PORT.get(declared.name ?? "");
  const actual = key === undefined ? undefined : start.listeningPort(key);
  const { name = "", containerPort } = declared;
  if (key === undefined || actual === undefined || actual === containerPort) return;
  // The autoscaler needs the GCS back on its usual port, which has its own finding.
  if (key === "port" && containerPort === DEFAULT_PORTS.port && start.group.cluster.spec.enableInTreeAutoscaling)
    return;
  // A sidecar may serve the declared port, as a proxy that guards the dashboard does.
  if (start.hasSidecar && name === "dashboard") return;
  if (sidecarPorts(start).some((port) => port.containerPort === containerPort)) return;
  const ref = at(declared, "containerPort");
  report({
    at: ref,
    message: `The port ${code(name)} is ${containerPort}, but Ray listens on ${actual}${start.hasParam(key) ? ` (${code(key)})` : ""}. Connections to the named port fail. Use ${actual} here, or set ${code(`${key}: "${containerPort}"`)} in \`rayStartParams\`.`,
    also: [{ at: start.paramRef(key), message: "This decides where Ray listens." }],
    fix: unsafeFix(`Declare port ${actual}`, set(ref, actual)),
  });
}

/** A moved port that the operator goes on declaring under its default number. */
function checkUndeclared(start: StartCommand, name: string, { report }: Context): void {
  const key = FLAG_OF_PORT.get(name) ?? "";
  const actual = start.listeningPort(key);
  const ports = start.container.ports ?? [];
  if (actual === undefined || actual === defaultPortOf(key)) return;
  const isDefaulted =
    name === "metrics"
      ? !ports.some((port) => port.name === name || port.containerPort === actual)
      : ports.length === 0 && !start.hasSidecar && !has(start.group.spec, "headService");
  if (!isDefaulted) return;
  report({
    at: start.paramRef(key),
    message: `${code(key)} moves Ray to port ${actual}, but KubeRay still declares ${defaultPortOf(key) ?? ""} as ${code(name)}, where nothing listens. List port ${actual} under that name in the \`ports\` of ${groupTitle(start.group)}.`,
  });
}

const container = (ports: string): string =>
  `template:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        ports:\n          - ${ports}`;

export const rayPorts: RuleTable = {
  title: "Ray's ports",
  references: ["ray:python/ray/_private/parameter.py"],
  rules: [
    {
      id: "ray/port-out-of-range",
      severity: "error",
      summary: "A port or the worker port range is out of range",
      explanation:
        "The worker ports, the client server's port and the runtime environment agent's port must be from 1024 to 65535. `max-worker-port` (19999 by default) must be above `min-worker-port` (10002).",
      example: {
        in: "worker",
        bad: 'rayStartParams:\n  min-worker-port: "30000"',
        good: 'rayStartParams:\n  min-worker-port: "30000"\n  max-worker-port: "30999"',
      },
      group: onParams((start, { report }) => {
        const low = UNPRIVILEGED_PORTS.filter((key) => (start.port(key) ?? 1024) < 1024);
        for (const key of low) {
          const message = `${code(key)} is below 1024, so \`ray start\` exits. Use a port from 1024 to 65535.`;
          report(startError(start, { at: start.paramRef(key), message }));
        }
        if (listedPorts(start).some((port) => port === undefined || port < 1024 || port > 65535)) {
          const message =
            "`worker-port-list` must be a comma-separated list of ports from 1024 to 65535, without ranges. `ray start` rejects this value and exits.";
          report(startError(start, { at: start.paramRef(LIST), message }));
        }
        const [min, max] = [start.port(MIN), start.port(MAX)];
        if (low.length > 0 || min === undefined || max === undefined || max > min) return;
        const message = `The port range for worker processes is from ${min} to ${max}, so \`ray start\` exits. Set \`max-worker-port\` above \`min-worker-port\`.`;
        const also = [{ at: start.paramRef(MIN), message: "The start of the range." }];
        report(startError(start, { at: start.paramRef(start.hasParam(MAX) ? MAX : MIN), also, message }));
      }),
    },
    {
      id: "ray/port-collision",
      severity: "error",
      summary: "Two parts of a Ray pod use the same port",
      explanation:
        "`ray start` exits when two of its fixed ports are equal, or when one is in the range for worker processes, 10002-19999 by default. Default ports count too, including the dashboard's 8265 and the client server's 10001 on a worker. A sidecar that declares one of Ray's ports gets a warning: containers of a pod share their ports.",
      example: {
        in: "worker",
        bad: 'rayStartParams:\n  node-manager-port: "12345"',
        good: 'rayStartParams:\n  node-manager-port: "6380"',
      },
      group: onParams((start, context) => {
        each(sidecarPorts(start), (declared) => {
          const key = start.serverOn(declared.containerPort);
          // A port under one of Ray's own names is only declared in the wrong container.
          if (key === undefined || FLAG_OF_PORT.get(declared.name ?? "") === key || declared.protocol === "UDP") return;
          context.report({
            at: at(declared, "containerPort"),
            severity: "warning",
            message: `Ray also listens on port ${declared.containerPort} (${code(key)}). A pod's containers share their ports, so the one that starts second cannot bind this port. Change one of the ports.`,
            also: [{ at: start.paramRef(key), message: "Ray's port." }],
          });
        });
        checkCollisions(start, context);
      }),
    },
    {
      id: "ray/port-mismatch",
      severity: "warning",
      summary: "A container port doesn't match the port that Ray listens on",
      explanation:
        "A container port is only a declaration: the head Service, the operator and Prometheus use it, but Ray uses its start parameters. `gcs`, `dashboard`, `client`, `metrics` and `dashboard-agent` must match `port`, `dashboard-port`, `ray-client-server-port`, `metrics-export-port` and `dashboard-agent-listen-port`.",
      references: ["kuberay:ray-operator/controllers/ray/common/service.go"],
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
