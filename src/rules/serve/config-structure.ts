import { at, under } from "../../data/ref.js";
import { isMap } from "../../data/value.js";
import { isHidden } from "../../model/kubernetes/unknown.js";
import type { RuleTable } from "../rule.js";
import { readFaultRule } from "../shared/reading/fault-rule.js";
import { serveOf } from "../shared/reading/serve-config.js";
import { APPLICATION, applicationExample, configExample, deploymentExample } from "../shared/serve-examples.js";

const OTHER_CONFIG_FIELD = /^(?!serveConfigV2$)[sS]erver?_?[cC]onfig/;

export const serveConfigStructure: RuleTable = {
  title: "The structure of `serveConfigV2`",
  references: ["ray:python/ray/serve/schema.py"],
  rules: [
    readFaultRule({
      id: "serve/unreadable",
      severity: "error",
      summary: "`serveConfigV2` is not a YAML map",
      explanation:
        "To the API server the field is any string. The operator parses it only once the cluster is running, then deploys nothing, and the RayService never turns ready. Write it as a literal block (`|`): a folded one (`>`) joins its lines.",
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: configExample("applications:\n  - name: search\n   import_path: search:app", APPLICATION),
    }),
    readFaultRule({
      id: "serve/duplicate-key",
      severity: "warning",
      summary: "A key is given twice in `serveConfigV2`",
      explanation:
        "The last value wins and the first is lost. Often the dash before a second application or deployment is missing, so it overwrites the first.",
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: deploymentExample("num_replicas: 2\nnum_replicas: 1", "num_replicas: 2"),
    }),
    {
      id: "serve/no-applications",
      severity: "warning",
      summary: "A RayService has no Serve application",
      explanation:
        "The operator counts a RayService as ready only when it has an application and all of them run. Without one it sends the config again and again, which removes applications that were deployed by other means. For a cluster without applications, use a RayCluster.",
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: configExample("applications: []", APPLICATION),
      service(service, context) {
        const { config, isBlank } = serveOf(context);
        // A removed or misspelt field in its place has a finding of its own.
        const spec = context.written(at(service));
        if (isBlank && isMap(spec) && Object.keys(spec).some((key) => OTHER_CONFIG_FIELD.test(key))) return;
        if (isBlank && isHidden(service, "serveConfigV2")) return;
        if (!isBlank && config?.applications?.length !== 0) return;
        context.report({
          at: config ? under(config.ref, "applications") : at(service, "serveConfigV2"),
          message:
            "The RayService has no Serve application, so it never turns ready and gets no traffic. List one under `applications` in `serveConfigV2`.",
          offending: "",
        });
      },
    },
    readFaultRule({
      id: "serve/missing-field",
      severity: "error",
      summary: "The Serve config lacks a required field",
      explanation:
        "The config needs `applications`, each application an `import_path`, and each deployment a `name`. Without one of them Serve refuses the whole config. The format with one application at the top level is not accepted in `serveConfigV2`.",
      example: configExample("applications:\n  - name: search\n    importPath: search:app", APPLICATION),
    }),
    readFaultRule({
      id: "serve/invalid-value",
      severity: "error",
      summary: "A value in the Serve config has the wrong type or is out of range",
      explanation:
        "Serve takes plain numbers: cores, bytes and seconds, never `500m`, `8Gi` or `30s`. A number in quotes is converted. A wrong type is always an error. Ranges, choices and empty values are known for Ray 2.39 to 2.58, so they are errors where an official image shows one of those releases, and warnings otherwise.",
      example: deploymentExample("ray_actor_options:\n  num_cpus: 500m", "ray_actor_options:\n  num_cpus: 0.5"),
    }),
    readFaultRule({
      id: "serve/refused-key",
      severity: "error",
      summary: "The Serve config has a key that Serve refuses",
      explanation:
        "Serve refuses `host` and `port` inside an application, since all applications share the proxy that `http_options` sets up. It also refuses any unknown key in a `logging_config`. This is a warning unless an official image shows a Ray release from 2.39 to 2.58.",
      example: applicationExample("logging_config:\n  level: DEBUG", "logging_config:\n  log_level: DEBUG"),
    }),
    readFaultRule({
      id: "serve/ignored-key",
      severity: "warning",
      summary: "The Serve config has a key that Serve drops",
      explanation:
        "Serve drops unknown keys without a word, so the default applies. That covers misspellings, camelCase, keys at the wrong level, keys newer than the image's Ray, and the removed `max_concurrent_queries` and `target_num_ongoing_requests_per_replica`. Keys that start with `x-`, `_` or `.` are taken to hold YAML anchors, and a top-level key that does hold one is left alone too.",
      example: deploymentExample(
        "autoscaling_config:\n  max_replicas: 4\n  max_ongoing_requests: 20",
        "max_ongoing_requests: 20\nautoscaling_config:\n  max_replicas: 4",
      ),
    }),
  ],
};
