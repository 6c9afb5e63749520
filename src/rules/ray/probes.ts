import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { pythonBool } from "../../model/formats/python.js";
import { programName, readScript, scriptIndexOf, textsOf } from "../../model/formats/shell.js";
import { envEntryOf, PROBES } from "../../model/kubernetes/containers.js";
import type { Probe } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each } from "../../model/kubernetes/unknown.js";
import { DEFAULT_PORTS, defaultPortOf, FLAGS, SERVER_PORTS } from "../../model/ray/flags.js";
import { imageOf } from "../../model/ray/image.js";
import { hasDefaultProbe, isProbedWithWget } from "../../model/ray/probes.js";
import { RAY_FACTS } from "../../model/ray/releases.js";
import { isLoopback, type StartCommand } from "../../model/ray/start.js";
import { type Context, remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { startError } from "../shared/ray-releases.js";
import { onParams, onStart } from "../shared/ray-start.js";

const HEAD_SERVERS = SERVER_PORTS.filter((name) => FLAGS.get(name)?.server === "head");
const AGENT = "dashboard-agent-listen-port";
const PROXY = "env:\n  - name: http_proxy\n    value: http://proxy.example.com:3128";

function refToPort(probe: Probe, port: number): Ref | undefined {
  const action = probe.httpGet ?? probe.tcpSocket;
  if (action) return action.port === port ? at(action, "port") : undefined;
  const command = probe.exec?.command ?? [];
  const index = command.findIndex((item) => item.includes(`localhost:${port}/`) || item.includes(`127.0.0.1:${port}/`));
  return index < 0 ? undefined : at(command, index);
}

function checkProbedPort(start: StartCommand, key: string, { kuberay, report }: Context): void {
  const [usual = 0, actual] = [defaultPortOf(key), start.listeningPort(key)];
  if (actual === undefined || actual === usual || (key === "dashboard-port" && start.hasSidecar)) return;
  if (kuberay.version.before("1.6") && hasDefaultProbe(start.group))
    report({
      at: start.paramRef(key),
      message: `${code(key)} moves Ray to port ${actual}, but the default probes of KubeRay before 1.6 always use port ${usual}. The pods never become ready, or are restarted. Keep the default port, or set both \`readinessProbe\` and \`livenessProbe\`.`,
    });
  each(PROBES, (name) => {
    const probe = start.container[name];
    const ref = probe && refToPort(probe, usual);
    if (!ref) return;
    report({
      at: ref,
      message: `The ${code(name)} uses port ${usual}, but ${code(key)} moves Ray to ${actual}, so the probe always fails. Probe port ${actual}.`,
      also: [{ at: start.paramRef(key), message: "This moves the port." }],
      fix: probe.exec ? undefined : unsafeFix(`Probe port ${actual}`, set(ref, actual)),
      offending: usual,
    });
  });
}

/** A probe that was copied from the head, or from a newer release. */
function checkAnswered(start: StartCommand, { report }: Context): void {
  const { group, container, ray } = start;
  if (!start.isPlain || start.hasSidecar || start.pod.hostNetwork) return;
  each(PROBES, (name) => {
    const probe = container[name];
    // Another host may well be the head, and a script may have a fallback.
    if (!probe || (probe.httpGet ?? probe.tcpSocket)?.host || probe.exec?.command?.join().includes("||")) return;
    for (const key of group.role === "worker" ? HEAD_SERVERS : []) {
      const port = defaultPortOf(key) ?? 0;
      const ref = refToPort(probe, port);
      const message = `The ${code(name)} uses port ${port}, but only the head listens on that port. On a worker, the probe always fails. Probe the agent on port ${start.port(AGENT) ?? DEFAULT_PORTS[AGENT]}, or remove the probe to use KubeRay's default.`;
      if (ref) return report({ at: ref, message, offending: port });
    }
    const action = probe.httpGet;
    if (action?.path !== "/api/healthz" || action.port !== start.port(AGENT)) return;
    if (ray?.before(RAY_FACTS.healthEndpoint.from))
      report({
        at: at(action, "path"),
        message: `\`/api/healthz\` requires Ray 2.53 or later, but the image runs ${ray.toString()}, so the ${code(name)} always fails. Use \`/api/local_raylet_healthz\`.`,
        fix: unsafeFix("Use the older endpoint", set(at(action, "path"), "/api/local_raylet_healthz")),
      });
  });
}

/** `wget` reads these variables only in lowercase. */
function checkProxy({ container, group }: StartCommand, context: Context): void {
  const proxy = envEntryOf(container, "http_proxy");
  if (!proxy?.value || !isProbedWithWget(group)) return;
  const exempt = envEntryOf(container, "no_proxy");
  // Without the variable here, it may come from `envFrom` or from a custom image.
  const mayBeExempt = exempt
    ? exempt.valueFrom !== undefined || /localhost|\$/i.test(exempt.value ?? "")
    : Boolean(container.envFrom?.length) || !imageOf(group);
  if (mayBeExempt) return;
  context.report({
    at: exempt ? at(exempt, "value") : at(proxy, "name"),
    message: `KubeRay's own probes call \`localhost\` with \`wget\`, which sends the request to \`http_proxy\`. The pods never become ready. ${exempt ? "Add `localhost` to `no_proxy`." : "Set `no_proxy` (in lowercase) and list `localhost` in it."}`,
    also: exempt && [{ at: at(proxy, "name"), message: "The proxy" }],
    // A proxy's address may contain a password.
    offending: "",
  });
}

function runsRay(argv: readonly string[]): boolean {
  const script = argv[scriptIndexOf(argv) ?? -1];
  const programs = script === undefined ? [argv[0]] : readScript(script).commands.map((command) => textsOf(command)[0]);
  return programs.some((program) => programName(program) === "ray");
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
      summary: "A probe uses a default port, but Ray listens on a different one",
      explanation:
        "Before KubeRay 1.6 the probes that the operator adds always check the agent on 52365 and the dashboard on 8265, whatever the start parameters say. On every version, a custom probe must use the changed port. This is only a warning because the operator can be configured to add no probes.",
      references: ["kuberay@v1.5.2:ray-operator/controllers/ray/common/pod.go"],
      example: {
        settings: 'kuberay:\n  version: "1.5"',
        in: "worker",
        bad: 'rayStartParams:\n  dashboard-agent-listen-port: "52400"',
        good: "rayStartParams: {}",
      },
      group: onParams((start, context) =>
        each([AGENT, "dashboard-port"], (key) => checkProbedPort(start, key, context)),
      ),
    },
    {
      id: "ray/probe-unanswered",
      severity: "warning",
      summary: "A probe checks a port or path that this node doesn't serve",
      explanation:
        "The GCS, the dashboard and the client server run only on the head, so a worker's probe of their ports always fails. Every node's agent serves `/api/local_raylet_healthz`. Ray 2.53 and later also serve `/api/healthz`.",
      references: ["ray:python/ray/dashboard/modules/reporter/healthz_agent.py"],
      example: {
        in: "workerContainer",
        bad: "livenessProbe:\n  httpGet: {path: /api/gcs_healthz, port: 8265}",
        good: "livenessProbe:\n  httpGet: {path: /api/local_raylet_healthz, port: 52365}",
      },
      group: onParams(checkAnswered),
    },
    {
      id: "ray/probe-timeout",
      severity: "warning",
      summary: "A probe runs the `ray` command within one second",
      explanation:
        "A probe has one second unless `timeoutSeconds` is set. Starting Python and importing Ray often takes longer, above all on a busy node, so the probe fails although Ray is healthy.",
      references: ["kubernetes:pkg/kubelet/prober/prober.go"],
      example: {
        in: "headContainer",
        bad: "livenessProbe:\n  exec: {command: [ray, health-check]}",
        good: "livenessProbe:\n  exec: {command: [ray, health-check]}\n  timeoutSeconds: 20",
      },
      container({ spec }, { report }) {
        each(PROBES, (name) => {
          const probe = spec[name];
          if (!probe?.exec?.command || (probe.timeoutSeconds ?? 1) > 1 || !runsRay(probe.exec.command)) return;
          const ref = at(probe, "timeoutSeconds");
          report({
            at: probe.timeoutSeconds === undefined ? at(probe) : ref,
            message: `The ${code(name)} has one second, but the \`ray\` command often needs longer to start. ${name === "readinessProbe" ? "A healthy pod loses its traffic" : "A healthy pod is restarted"}. Set \`timeoutSeconds\`.`,
            fix: unsafeFix("Allow 20 seconds", set(ref, 20)),
          });
        });
      },
    },
    {
      id: "ray/probe-through-proxy",
      severity: "warning",
      summary: "`http_proxy` sends KubeRay's own probes to the proxy",
      explanation:
        "The probes that the operator adds run `wget` against `localhost`, and the request goes to `http_proxy` unless the lowercase `no_proxy` lists `localhost`. In KubeRay 1.6 and later, with a `rayVersion` of 2.53 or later, only the readiness probe of a RayService's workers uses `wget`. This is only a warning because the operator can be configured to add no probes.",
      references: ["kuberay:ray-operator/controllers/ray/utils/constant.go"],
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
      summary: "The dashboard is required, but is disabled or listens only on loopback",
      explanation:
        "The dashboard is also Ray's API for jobs and Serve, so a RayJob or RayService cannot work with `include-dashboard` disabled, or with `dashboard-host` on loopback and no proxy in the pod. The head's default probes also check the dashboard, unless KubeRay is 1.6 or later and `rayVersion` is 2.53 or later.",
      references: ["ray:python/ray/scripts/scripts.py", "kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "job",
        bad: "rayClusterSpec:\n  headGroupSpec:\n    rayStartParams:\n      dashboard-host: 127.0.0.1",
        good: "rayClusterSpec:\n  headGroupSpec:\n    rayStartParams:\n      dashboard-host: 0.0.0.0",
      },
      group: onParams((start, context) => {
        if (start.group.role !== "head") return;
        const { report } = context;
        const use = dashboardUse(context);
        if (pythonBool(start.paramText("include-dashboard")) === false) {
          const ref = start.paramRef("include-dashboard");
          const fix = unsafeFix("Keep the dashboard enabled", remove(ref));
          if (use) {
            const message = `The dashboard is disabled, but it is Ray's API. Without it, ${use}. Keep it enabled.`;
            return report(startError(start, { at: ref, fix, message }));
          }
          if (!isProbedWithWget(start.group)) return;
          const message =
            "The dashboard is disabled, but KubeRay's own probes check it. The head never becomes ready, or is restarted. Keep the dashboard enabled, or set both `readinessProbe` and `livenessProbe`.";
          return report({ at: ref, severity: "warning", message });
        }
        const host = start.paramText("dashboard-host") ?? "";
        const loss = use ?? (start.group.spec.enableIngress ? "the Ingress cannot reach it" : undefined);
        if (!loss || !isLoopback(host) || start.hasSidecar) return;
        const ref = start.paramRef("dashboard-host");
        report({
          at: ref,
          // A service mesh may add a proxy that the manifest doesn't show.
          severity: "warning",
          message: `On ${code(host)}, the dashboard is reachable only inside the head pod, so ${loss}. Use \`0.0.0.0\`.`,
          fix: unsafeFix("Listen on every address", set(ref, "0.0.0.0")),
        });
      }),
    },
  ],
};
