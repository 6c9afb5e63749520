import { at, under } from "../../data/ref.js";
import { type Path, type Value, valueAt } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { effectOfEdit, isOrWasSuspended } from "../../model/kuberay/edits.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { headContainerOf } from "../../model/ray/containers.js";
import { probesServeProxy } from "../../model/ray/probes.js";
import { RAY_FACTS } from "../../model/ray/releases.js";
import { DEFAULT_GRPC_PORT, DEFAULT_HTTP_PORT, probedProxyPort } from "../../model/ray/serve.js";
import { type RuleTable, writeFix } from "../rule.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { serveOf } from "../shared/reading/serve-config.js";
import { proxyExample, SIZE, withContainer, withProxy } from "../shared/serve-examples.js";
import { groupNames, MOST_NAMED, proxyConfigOf } from "./listeners.js";

const LOOPBACK = /^(?:localhost|127(?:\.\d{1,3}){3}|::1)$/;

/** What Serve reads only when it starts, with the defaults. */
const START_OPTIONS: [Path, Value?][] = [
  [["proxy_location"], "EveryNode"],
  [["http_options", "host"], "0.0.0.0"],
  [["http_options", "port"], DEFAULT_HTTP_PORT],
  [["http_options", "root_path"], ""],
  [["http_options", "request_timeout_s"]],
  [["http_options", "keep_alive_timeout_s"]],
  [["http_options", "ssl_keyfile"]],
  [["http_options", "ssl_certfile"]],
  [["http_options", "ssl_ca_certs"]],
  [["grpc_options", "port"], DEFAULT_GRPC_PORT],
  [["grpc_options", "grpc_servicer_functions"], []],
  [["grpc_options", "request_timeout_s"]],
];

/** A number in quotes is the same number to Serve. */
const comparable = (value: Value | undefined): string => JSON.stringify(value ?? null).replaceAll('"', "");

export const serveProxies: RuleTable = {
  title: "Serve's proxies",
  references: ["ray:python/ray/serve/_private/utils.py"],
  rules: [
    {
      id: "serve/no-proxy-for-traffic",
      severity: "warning",
      summary: "`proxy_location` leaves pods without the proxy that KubeRay waits for",
      explanation:
        "A RayService's worker is ready only when a Serve proxy answers on it, unless it has its own readiness probe. With `HeadOnly`, a worker with the default probe never becomes ready. With `Disabled`, or with `HeadOnly` and `excludeHeadPodFromServeSvc`, the serve Service has no pod to send requests to.",
      references: [
        "kuberay:ray-operator/controllers/ray/common/pod.go",
        "ray:python/ray/serve/_private/proxy_state.py",
      ],
      example: proxyExample("proxy_location: HeadOnly", "proxy_location: EveryNode"),
      service(service, context) {
        const { config } = serveOf(context);
        const location = config?.proxy_location;
        if (!config || location === undefined || location === "EveryNode") return;
        const ref = under(config.ref, "proxy_location");
        const fix = writeFix(ref, "EveryNode");
        if (location === "HeadOnly" && known(() => service.excludeHeadPodFromServeSvc))
          return context.report({
            at: ref,
            message:
              "Only the head runs a proxy, but `excludeHeadPodFromServeSvc` keeps it out of the serve Service. No request is answered. Use `EveryNode`.",
            also: [{ at: at(service, "excludeHeadPodFromServeSvc"), message: "The head is excluded here" }],
            fix,
          });
        const waiting = (context.cluster?.workers ?? []).filter((group) => known(() => probesServeProxy(group)));
        const named = waiting.slice(0, MOST_NAMED);
        if (location === "HeadOnly" && waiting.length === 0) return;
        context.report({
          at: ref,
          message:
            location === "Disabled"
              ? "No pod runs a Serve proxy, so no pod passes KubeRay's health check. The serve Service answers no requests. Use `EveryNode`."
              : `Only the head runs a proxy, but KubeRay's readiness probe requires a proxy on each worker. The workers of ${groupNames(named)} never become ready. Use \`EveryNode\`.`,
          also: named.map(({ spec }) => ({ at: at(spec, "groupName"), message: "This group has the default probe" })),
          fix,
        });
      },
    },
    {
      id: "serve/loopback-host",
      severity: "warning",
      summary: "Serve listens only inside its pod",
      explanation:
        "With a loopback address as `http_options.host`, neither the serve Service nor the operator's health check reaches the proxy. This is not reported if the head has a sidecar, which may forward requests.",
      references: ["ray:python/ray/serve/_private/http_util.py"],
      example: proxyExample("http_options:\n  host: 127.0.0.1", "http_options:\n  host: 0.0.0.0"),
      service(_service, context) {
        const options = proxyConfigOf(context)?.http_options;
        if (!options?.host || !LOOPBACK.test(options.host)) return;
        const containers = context.cluster?.head?.spec.template.spec?.containers ?? [];
        if (containers.slice(1).some(({ ports }) => ports?.length)) return;
        const ref = under(options.ref, "host");
        context.report({
          at: ref,
          message: `The proxy listens on ${code(options.host)}, so it accepts requests only from inside its pod. The serve Service cannot reach it. Use \`0.0.0.0\`.`,
          fix: writeFix(ref, "0.0.0.0"),
        });
      },
    },
    {
      id: "serve/head-waits-for-serve",
      severity: "warning",
      summary: "A probe of the head checks the Serve proxy",
      explanation:
        "The operator sends the Serve config only once the head is ready, and the proxy starts only with that config. A readiness or startup probe that checks the proxy therefore never passes. The operator checks the head's proxy itself.",
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: {
        in: "service",
        bad: withContainer("head", `readinessProbe:\n  httpGet:\n    path: /-/healthz\n    port: 8000\n${SIZE}`),
        good: withContainer("head", SIZE),
      },
      service(_service, { cluster, report }) {
        const container = cluster && headContainerOf(cluster.spec);
        each(["startupProbe", "readinessProbe"] as const, (key) => {
          if (!container || probedProxyPort(container[key], container) === undefined) return;
          report({
            at: at(container, key),
            message:
              "The probe waits for the Serve proxy, but the operator starts Serve only once the head is ready. The probe never passes and Serve never starts. Remove the Serve check from the head's probes.",
          });
        });
      },
    },
    {
      id: "serve/grpc-without-servicers",
      severity: "warning",
      summary: "`grpc_options` sets a port but no servicer",
      explanation:
        "Serve starts its gRPC proxy only if `grpc_servicer_functions` lists a function. The default port with an empty list, as `serve build` writes it, is not reported.",
      example: proxyExample(
        "grpc_options:\n  port: 9001",
        "grpc_options:\n  port: 9000\n  grpc_servicer_functions: []",
      ),
      service(_service, context) {
        const options = proxyConfigOf(context)?.grpc_options;
        const servicers = options?.grpc_servicer_functions;
        if (!options?.port || options.port < 0 || servicers?.length) return;
        if (servicers && options.port === DEFAULT_GRPC_PORT) return;
        context.report({
          at: under(options.ref, "port"),
          message: `Without \`grpc_servicer_functions\`, Serve does not start a gRPC proxy, so nothing listens on port ${options.port}. List the \`add_…Servicer_to_server\` functions.`,
          also: [{ at: under(options.ref, "grpc_servicer_functions"), message: "The servicers" }],
        });
      },
    },
    {
      id: "serve/incomplete-tls",
      severity: "error",
      summary: "`http_options` has a certificate without its key, or a key without its certificate",
      explanation:
        "`ssl_certfile` and `ssl_keyfile` must be set together, or the proxy does not start. This was verified for Ray 2.52 to 2.58, and is a warning on other releases.",
      example: proxyExample(
        "http_options:\n  ssl_certfile: /tls/tls.crt",
        "http_options:\n  ssl_certfile: /tls/tls.crt\n  ssl_keyfile: /tls/tls.key",
      ),
      service(_service, context) {
        const options = serveOf(context).config?.http_options;
        if (!options || !options.ssl_certfile === !options.ssl_keyfile) return;
        const given = options.ssl_certfile ? "ssl_certfile" : "ssl_keyfile";
        const missing = options.ssl_certfile ? "ssl_keyfile" : "ssl_certfile";
        const message = `${code(given)} is set without ${code(missing)}, so Serve does not start. Set both.`;
        reportConfigError(context, { at: under(options.ref, given), message }, RAY_FACTS.fieldsAfter239);
      },
    },
    {
      id: "serve/proxy-edit-ignored",
      severity: "warning",
      summary: "An edit of Serve's proxy options has no effect on a running RayService",
      explanation:
        "An edit of `serveConfigV2` is applied to the running cluster, but Serve reads `http_options`, `grpc_options` and `proxy_location` only when it starts. They take effect with the next cluster, so change something in `rayClusterConfig` along with them, such as a pod annotation.",
      references: ["ray:python/ray/dashboard/modules/serve/serve_head.py"],
      example: {
        in: "service",
        before: withProxy("http_options:\n  request_timeout_s: 30"),
        bad: withProxy("http_options:\n  request_timeout_s: 300"),
        good: withProxy("http_options:\n  request_timeout_s: 30\nlogging_config:\n  log_level: DEBUG"),
      },
      edit({ resource: before }, context) {
        const { resource, parseYaml } = context;
        if (before.kind !== "RayService" || resource.kind !== "RayService") return;
        if (before.spec.serveConfigV2 === resource.spec.serveConfigV2 || isOrWasSuspended(context)) return;
        const { config, reader } = serveOf(context);
        const [earlier, later] = [before, resource].map(({ spec }) => parseYaml(spec.serveConfigV2 ?? ""));
        if (!config || !valueAt(earlier, ["applications"])) return;
        if (reader.problems.some(({ report }) => report.severity !== "warning")) return;
        const [first, ...others] = START_OPTIONS.filter(
          ([path, fallback]) =>
            comparable(valueAt(earlier, path) ?? fallback) !== comparable(valueAt(later, path) ?? fallback),
        ).map(([path]) => path);
        if (!first || effectOfEdit(context) === "second-cluster") return;
        context.report({
          at: under(config.ref, ...first),
          message: `Serve reads ${listed([first, ...others].map((path) => code(path.join("."))))} only when it starts, so a running RayService ignores this edit until it gets a new cluster. To get a new cluster now, change something in \`rayClusterConfig\` too, such as a pod annotation.`,
          also: others.map((path) => ({ at: under(config.ref, ...path), message: "This edit is also ignored" })),
        });
      },
    },
  ],
};
