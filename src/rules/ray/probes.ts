import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { Version } from "../../model/formats/version.js";
import type { Probe } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, has } from "../../model/kubernetes/unknown.js";
import { envEntryOf } from "../../model/ray/containers.js";
import { DEFAULT_PORTS, flagText, HEAD_SERVERS, portOf } from "../../model/ray/flags.js";
import { imageOf } from "../../model/ray/image.js";
import { onParams, onStart, paramRef, refused, type Start } from "../../model/ray/start.js";
import { type Context, remove, type RuleTable, set, unsafeFix } from "../rule.js";

const PROBES = ["livenessProbe", "readinessProbe", "startupProbe"] as const;
const PROBED_FLAGS = ["dashboard-agent-listen-port", "dashboard-port"];
const PROXY = "env:\n  - name: http_proxy\n    value: http://proxy.example.com:3128";

/** The operator adds each of the two probes that the container lacks. */
export function hasDefaultProbe({ container }: Start): boolean {
  return !has(container, "livenessProbe") || !has(container, "readinessProbe");
}

/** From KubeRay 1.6, `rayVersion` selects one HTTP check of the agent in place of `wget` to the agent and the dashboard. */
export function claimsHealthEndpoint({ group }: Start): boolean {
  return Version.parse(group.cluster.spec.rayVersion ?? "")?.atLeast("2.53") ?? false;
}

function dials(probe: Probe, port: number): Ref | undefined {
  const action = probe.httpGet ?? probe.tcpSocket;
  if (action) return action.port === port ? at(action, "port") : undefined;
  const command = probe.exec?.command ?? [];
  const index = command.findIndex((item) => item.includes(`localhost:${port}/`) || item.includes(`127.0.0.1:${port}/`));
  return index < 0 ? undefined : at(command, index);
}

function checkProbedPort(start: Start, key: string, { kuberay, report }: Context): void {
  const [usual = 0, actual] = [DEFAULT_PORTS[key], portOf(start, key)];
  const hasSidecar = (start.group.spec.template.spec?.containers.length ?? 0) > 1;
  if (actual === undefined || actual === usual) return;
  if (key === "dashboard-port" && (start.group.role !== "head" || hasSidecar)) return;
  if (kuberay.version.before("1.6") && hasDefaultProbe(start))
    report({
      at: paramRef(start, key),
      message: `${code(key)} moves Ray to port ${actual}, but before 1.6 KubeRay's own probes always ask ${usual}, so the pods never turn ready or are restarted. Keep the default, or write both \`readinessProbe\` and \`livenessProbe\`.`,
    });
  each(PROBES, (name) => {
    const probe = start.container[name];
    const ref = probe && dials(probe, usual);
    if (!ref) return;
    report({
      at: ref,
      message: `The ${code(name)} asks port ${usual}, but ${code(key)} moves Ray to ${actual}, so it always fails. Probe port ${actual}.`,
      also: [{ at: paramRef(start, key), message: "This moves the port." }],
      fix: probe.exec ? undefined : unsafeFix(`Probe port ${actual}`, set(ref, actual)),
      offending: usual,
    });
  });
}

/** A probe that was copied from the head, or from a newer release. */
function checkAnswered(start: Start, { report }: Context): void {
  const { group, container, ray } = start;
  const pod = group.spec.template.spec;
  if (start.line !== "parsed" || start.argv.length > 0 || pod?.containers.length !== 1 || pod.hostNetwork) return;
  each(PROBES, (name) => {
    const probe = container[name];
    // Another host may well be the head, and a script may have a fallback.
    if (!probe || (probe.httpGet ?? probe.tcpSocket)?.host || probe.exec?.command?.join().includes("||")) return;
    for (const key of group.role === "worker" ? HEAD_SERVERS : []) {
      const port = DEFAULT_PORTS[key] ?? 0;
      const ref = dials(probe, port);
      const message = `The ${code(name)} asks port ${port}, on which only the head listens, so on a worker it always fails. Ask the agent, on port ${portOf(start, "dashboard-agent-listen-port") ?? 52365}, or leave the probe to KubeRay.`;
      if (ref) return report({ at: ref, message, offending: port });
    }
    const action = probe.httpGet;
    if (action?.path !== "/api/healthz" || action.port !== portOf(start, "dashboard-agent-listen-port")) return;
    if (ray?.before("2.53"))
      report({
        at: at(action, "path"),
        message: `The agent answers \`/api/healthz\` from Ray 2.53, and the image runs ${ray.toString()}, so the ${code(name)} always fails. Ask \`/api/local_raylet_healthz\`.`,
        fix: unsafeFix("Ask the older endpoint", set(at(action, "path"), "/api/local_raylet_healthz")),
      });
  });
}

/** The readiness probe of a RayService's worker also asks Serve, and so stays a command on every version. */
function isProbedWithWget(start: Start, { kuberay, resource }: Context): boolean {
  if (kuberay.version.before("1.6") || !claimsHealthEndpoint(start)) return hasDefaultProbe(start);
  return resource.kind === "RayService" && start.group.role === "worker" && !has(start.container, "readinessProbe");
}

/** `wget` reads these variables only in lower case. */
function checkProxy(start: Start, context: Context): void {
  const { container, group } = start;
  const proxy = envEntryOf(container, "http_proxy");
  if (!proxy?.value || !isProbedWithWget(start, context)) return;
  const exempt = envEntryOf(container, "no_proxy");
  // Without the variable here, it may come from `envFrom` or from a custom image.
  const mayBeExempt = exempt
    ? exempt.valueFrom !== undefined || /localhost|\$/i.test(exempt.value ?? "")
    : Boolean(container.envFrom?.length) || !imageOf(group);
  if (mayBeExempt) return;
  context.report({
    at: exempt ? at(exempt, "value") : at(proxy, "name"),
    message: `KubeRay's own probes ask \`localhost\` with \`wget\`, which sends that to \`http_proxy\`, so the pods never turn ready. ${exempt ? "Add `localhost` to `no_proxy`." : "Set `no_proxy`, in lower case, and list `localhost` in it."}`,
    also: exempt && [{ at: at(proxy, "name"), message: "The proxy" }],
    // A proxy's address may hold a password.
    offending: "",
  });
}

/** What goes through the dashboard, if anything does. */
export function dashboardUse({ resource, job }: Context): string | undefined {
  if (resource.kind === "RayService") return "KubeRay can never deploy the Serve applications";
  return job && "KubeRay can never submit or follow the job";
}

export const rayProbes: RuleTable = {
  title: "Probes and the dashboard",
  rules: [
    {
      id: "ray/probe-port",
      severity: "warning",
      summary: "A probe asks a port that Ray has been moved from",
      explanation:
        "Before KubeRay 1.6 the probes that the operator adds always ask the agent on 52365 and the dashboard on 8265, whatever the start parameters say. A probe of your own must follow a moved port on every version. It is a warning because the operator can be told to add no probes.",
      example: {
        settings: 'kuberay:\n  version: "1.5"',
        in: "worker",
        bad: 'rayStartParams:\n  dashboard-agent-listen-port: "52400"',
        good: "rayStartParams: {}",
      },
      group: onParams((start, context) => each(PROBED_FLAGS, (key) => checkProbedPort(start, key, context))),
    },
    {
      id: "ray/probe-unanswered",
      severity: "warning",
      summary: "A probe asks for something that this node doesn't serve",
      explanation:
        "The GCS, the dashboard and the client server run only on the head, so a worker's probe of their ports always fails. Every node's agent answers `/api/local_raylet_healthz`, and from Ray 2.53 `/api/healthz`.",
      example: {
        in: "workerContainer",
        bad: "livenessProbe:\n  httpGet: {path: /api/gcs_healthz, port: 8265}",
        good: "livenessProbe:\n  httpGet: {path: /api/local_raylet_healthz, port: 52365}",
      },
      group: onParams(checkAnswered),
    },
    {
      id: "ray/probe-through-proxy",
      severity: "warning",
      summary: "`http_proxy` sends KubeRay's own probes to the proxy",
      explanation:
        "The probes that the operator adds run `wget` against `localhost`, which goes to `http_proxy` unless `no_proxy`, in lower case, lists it. From KubeRay 1.6, with a `rayVersion` of 2.53 or later, only the readiness probe of a RayService's workers does so. It is a warning because the operator can be told to add no probes.",
      example: {
        settings: 'kuberay:\n  version: "1.5"',
        in: "workerContainer",
        bad: PROXY,
        good: `${PROXY}\n  - name: no_proxy\n    value: localhost,127.0.0.1,.svc.cluster.local`,
      },
      group: onStart(checkProxy),
    },
    {
      id: "ray/dashboard-unreachable",
      severity: "error",
      summary: "The dashboard is off or local, and something needs it",
      explanation:
        "The dashboard is also Ray's API for jobs and Serve, so a RayJob or RayService cannot work with `include-dashboard` off, or with `dashboard-host` on loopback and no proxy beside it. The head's default probes ask it too, unless KubeRay is 1.6 or later and `rayVersion` is 2.53 or later.",
      example: {
        in: "job",
        bad: "rayClusterSpec:\n  headGroupSpec:\n    rayStartParams:\n      dashboard-host: 127.0.0.1",
        good: "rayClusterSpec:\n  headGroupSpec:\n    rayStartParams:\n      dashboard-host: 0.0.0.0",
      },
      group: onParams((start, context) => {
        if (start.group.role !== "head") return;
        const { kuberay, report } = context;
        const use = dashboardUse(context);
        if (/^(?:0|f|false|n|no|off)$/i.test(flagText(start, "include-dashboard") ?? "")) {
          const ref = paramRef(start, "include-dashboard");
          const fix = unsafeFix("Leave the dashboard on", remove(ref));
          if (use)
            return report({
              at: ref,
              fix,
              ...refused(start, `The dashboard is Ray's API, and without it ${use}. Leave it on.`),
            });
          if (!hasDefaultProbe(start) || (kuberay.version.atLeast("1.6") && claimsHealthEndpoint(start))) return;
          const message =
            "KubeRay's own probes ask the dashboard, so without it the head never turns ready or is restarted. Leave it on, or write both `readinessProbe` and `livenessProbe`.";
          return report({ at: ref, severity: "warning", message });
        }
        const host = flagText(start, "dashboard-host") ?? "";
        const loss = use ?? (start.group.spec.enableIngress ? "the Ingress gets no answer" : undefined);
        if (
          !loss ||
          !/^(?:localhost|127\.0\.0\.1|::1)$/.test(host) ||
          start.group.spec.template.spec?.containers.length !== 1
        )
          return;
        const ref = paramRef(start, "dashboard-host");
        report({
          at: ref,
          // A service mesh may add a proxy that the manifest doesn't show.
          severity: "warning",
          message: `On ${code(host)} the dashboard answers only inside the head pod, so ${loss}. Write \`0.0.0.0\`.`,
          fix: unsafeFix("Listen on every address", set(ref, "0.0.0.0")),
        });
      }),
    },
  ],
};
