import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Pod } from "../../model/kuberay/views.js";
import { PROBES } from "../../model/kubernetes/containers.js";
import type { LifecycleHandler, Probe } from "../../model/kubernetes/generated/kubernetes-types.js";
import { MAX_PORT, type Syntax } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { remove, type RuleTable, unsafeFix, writeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { checkPortReference } from "../shared/common-fields.js";
import { type BuiltContainer, inContainers } from "../shared/hooks.js";

const COUNTS = [
  "initialDelaySeconds",
  "timeoutSeconds",
  "periodSeconds",
  "successThreshold",
  "failureThreshold",
] as const;
const DEFAULT_GRACE_SECONDS = 30;

const HEADER_NAME: Syntax = {
  fault: (name) => (/^[-A-Za-z\d]+$/.test(name) ? undefined : "must contain only letters, digits and `-`"),
};

const runsToCompletion = ({ role, spec }: BuiltContainer): boolean =>
  role === "init" && spec.restartPolicy !== "Always";

function checkAction(handler: Probe | LifecycleHandler, check: Checks): void {
  const { exec, httpGet, tcpSocket } = handler;
  check.required(exec, "command", "`exec`");
  checkPortReference(tcpSocket, "port", check);
  checkPortReference(httpGet, "port", check);
  check.choice(httpGet, "scheme", ["HTTP", "HTTPS"]);
  each(httpGet?.httpHeaders, (header) => check.syntax(header, "name", HEADER_NAME, "header name", "rejected"));
}

function checkProbe(kind: (typeof PROBES)[number], probe: Probe, check: Checks): void {
  check.exactlyOne(probe, ["exec", "httpGet", "tcpSocket", "grpc"], code(kind));
  known(() => checkAction(probe, check));
  known(() => check.range(probe.grpc, "port", 1, MAX_PORT));
  for (const key of COUNTS) check.range(probe, key, 0);
  if (kind === "readinessProbe") {
    const ref = at(probe, "terminationGracePeriodSeconds");
    if (probe.terminationGracePeriodSeconds !== undefined)
      check.reject(ref, "A readiness probe never stops a container, so it must not have a grace period", {
        fix: unsafeFix("Remove it", remove(ref)),
      });
    return;
  }
  check.range(probe, "terminationGracePeriodSeconds", 1);
  const ref = at(probe, "successThreshold");
  if ((probe.successThreshold ?? 1) > 1)
    check.reject(ref, `The \`successThreshold\` of a ${code(kind)} must be 1`, { fix: writeFix(ref, 1) });
}

function checkHook(kind: string, hook: LifecycleHandler, { spec }: Pod, check: Checks): void {
  check.exactlyOne(hook, ["exec", "httpGet", "tcpSocket", "sleep"], code(kind));
  known(() => checkAction(hook, check));
  const { sleep } = hook;
  if (!sleep) return;
  check.range(sleep, "seconds", 0);
  const { terminationGracePeriodSeconds: period = DEFAULT_GRACE_SECONDS } = spec;
  // Kubernetes reads a negative period as one second.
  const grace = period < 0 ? 1 : period;
  const { seconds } = sleep;
  if (seconds > grace)
    check.reject(at(sleep, "seconds"), `The hook sleeps for ${seconds} s, but the pod's grace period is ${grace} s`, {
      advice: "Raise `terminationGracePeriodSeconds`.",
      also: [{ at: at(spec, "terminationGracePeriodSeconds"), message: "The grace period" }],
    });
}

export const podProbes: RuleTable = {
  title: "Probes and hooks",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/probe-on-init-container",
      severity: "error",
      summary: "An init container has a probe or a hook",
      explanation:
        "An init container runs to completion, so it must not have a probe or a `lifecycle`. With `restartPolicy: Always` it is a sidecar, which can have both.",
      example: {
        in: "headPod",
        bad: "initContainers:\n  - name: proxy\n    image: envoyproxy/envoy:v1.33.0\n    readinessProbe:\n      tcpSocket: {port: 9901}",
        good: "initContainers:\n  - name: proxy\n    image: envoyproxy/envoy:v1.33.0\n    restartPolicy: Always\n    readinessProbe:\n      tcpSocket: {port: 9901}",
      },
      ...inContainers((container, check) => {
        if (!runsToCompletion(container)) return;
        const { spec } = container;
        const key = [...PROBES, "lifecycle" as const].find((candidate) => known(() => spec[candidate]));
        if (!key) return;
        const isEmpty = Object.keys(spec[key] ?? {}).length === 0;
        check.reject(at(spec, key), `An init container that runs to completion must not have a ${code(key)}`, {
          advice: "Remove it, or make the container a sidecar with `restartPolicy: Always`.",
          also: [{ at: at(spec, "restartPolicy"), message: "The container is not a sidecar" }],
          fix: isEmpty ? unsafeFix("Remove it", remove(at(spec, key))) : undefined,
        });
      }),
    },
    {
      id: "pod/invalid-probe",
      severity: "error",
      summary: "A probe has no handler, two handlers, or a setting that Kubernetes rejects",
      explanation:
        "A probe must have exactly one of `exec`, `httpGet`, `tcpSocket` and `grpc`. The operator adds its own liveness and readiness probes only where the Ray container has none. It doesn't add a handler to your probe, so timings alone are not enough. A port in quotes is read as a name, and only a readiness probe can have a `successThreshold` above 1.",
      example: {
        in: "headContainer",
        bad: "livenessProbe:\n  timeoutSeconds: 20",
        good: "livenessProbe:\n  timeoutSeconds: 20\n  httpGet:\n    path: /api/gcs_healthz\n    port: 8265",
      },
      ...inContainers((container, check) => {
        if (runsToCompletion(container)) return;
        each(PROBES, (kind) => {
          const probe = container.spec[kind];
          if (probe) checkProbe(kind, probe, check);
        });
      }),
    },
    {
      id: "pod/invalid-hook",
      severity: "error",
      summary: "A lifecycle hook has no handler, has two handlers, or sleeps longer than the grace period",
      explanation:
        "`postStart` and `preStop` must each have exactly one handler. A `sleep` must not be longer than the pod's `terminationGracePeriodSeconds`, which is 30 by default.",
      example: {
        in: "workerContainer",
        bad: "lifecycle:\n  preStop:\n    sleep: {seconds: 60}",
        good: "lifecycle:\n  preStop:\n    sleep: {seconds: 20}",
      },
      ...inContainers((container, check) => {
        if (runsToCompletion(container)) return;
        each(["postStart", "preStop"] as const, (kind) => {
          const hook = container.spec.lifecycle?.[kind];
          if (hook) checkHook(kind, hook, container.pod, check);
        });
      }),
    },
  ],
};
