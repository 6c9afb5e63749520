import { at, under } from "../../data/ref.js";
import { isMap } from "../../data/value.js";
import { isHidden } from "../../model/kubernetes/unknown.js";
import type { RuleTable } from "../rule.js";
import { readerRule } from "../shared/reading/reader-rule.js";
import { serveOf } from "../shared/reading/serve-config.js";
import { APPLICATION, applicationExample, configExample, deploymentExample } from "../shared/serve-examples.js";

const OTHER_CONFIG_FIELD = /^(?!serveConfigV2$)[sS]erver?_?[cC]onfig/;

export const serveConfigStructure: RuleTable = {
  title: "The structure of `serveConfigV2`",
  references: ["ray:python/ray/serve/schema.py"],
  rules: [
    readerRule({
      id: "serve/unreadable",
      severity: "error",
      summary: "`serveConfigV2` is not a YAML map",
      explanation:
        "The API server accepts any string in this field, and the operator parses it only once the cluster is running. The operator then deploys nothing, and the RayService never becomes ready. Use a literal block (`|`), because a folded block (`>`) joins the lines.",
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: configExample("applications:\n  - name: search\n   import_path: search:app", APPLICATION),
    }),
    readerRule({
      id: "serve/duplicate-key",
      severity: "warning",
      summary: "A key is set twice in `serveConfigV2`",
      explanation:
        "The last value is used and the first is lost. Often the dash before a second application or deployment is missing, so it overwrites the first.",
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: deploymentExample("num_replicas: 2\nnum_replicas: 1", "num_replicas: 2"),
    }),
    {
      id: "serve/no-applications",
      severity: "warning",
      summary: "A RayService has no Serve application",
      explanation:
        "The operator counts a RayService as ready only when it has at least one application and all its applications are running. Without an application, the operator keeps resending the config, which removes applications that were deployed by other means. For a cluster without applications, use a RayCluster.",
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: configExample("applications: []", APPLICATION),
      service(service, context) {
        const { config, isBlank } = serveOf(context);
        // A removed or misspelled field that is used instead has its own finding.
        const spec = context.written(at(service));
        if (isBlank && isMap(spec) && Object.keys(spec).some((key) => OTHER_CONFIG_FIELD.test(key))) return;
        if (isBlank && isHidden(service, "serveConfigV2")) return;
        if (!isBlank && config?.applications?.length !== 0) return;
        context.report({
          at: config ? under(config.ref, "applications") : at(service, "serveConfigV2"),
          message:
            "The RayService has no Serve application, so it never becomes ready and gets no traffic. Add an application under `applications` in `serveConfigV2`.",
          offending: "",
        });
      },
    },
    readerRule({
      id: "serve/missing-field",
      severity: "error",
      summary: "The Serve config is missing a required field",
      explanation:
        "The config requires `applications`, each application requires `import_path`, and each deployment requires `name`. If one of them is missing, Serve rejects the whole config. The format with one application at the top level is not accepted in `serveConfigV2`.",
      example: configExample("applications:\n  - name: search\n    importPath: search:app", APPLICATION),
    }),
    readerRule({
      id: "serve/invalid-value",
      severity: "error",
      summary: "A value in the Serve config has the wrong type or is out of range",
      explanation:
        "Serve accepts only plain numbers of cores, bytes and seconds, not `500m`, `8Gi` or `30s`. A number in quotes is converted. A wrong type is always an error. The checks of ranges, choices and empty values were verified for Ray 2.39 to 2.58, so they are errors when an official image shows one of those releases, and warnings otherwise.",
      example: deploymentExample("ray_actor_options:\n  num_cpus: 500m", "ray_actor_options:\n  num_cpus: 0.5"),
    }),
    readerRule({
      id: "serve/refused-key",
      severity: "error",
      summary: "The Serve config has a key that Serve rejects",
      explanation:
        "Serve rejects `host` and `port` inside an application, since all applications share the proxy that `http_options` sets up. It also rejects any unknown key in a `logging_config`. This is a warning unless an official image shows a Ray release from 2.39 to 2.58.",
      example: applicationExample("logging_config:\n  level: DEBUG", "logging_config:\n  log_level: DEBUG"),
    }),
    readerRule({
      id: "serve/ignored-key",
      severity: "warning",
      summary: "The Serve config has a key that Serve ignores",
      explanation:
        "Serve silently ignores unknown keys, so the default applies. This includes misspellings, camelCase, keys at the wrong level, keys newer than the image's Ray, and the removed `max_concurrent_queries` and `target_num_ongoing_requests_per_replica`. Keys that start with `x-`, `_` or `.` are assumed to contain YAML anchors and are not reported. A top-level key that contains an anchor is not reported either.",
      example: deploymentExample(
        "autoscaling_config:\n  max_replicas: 4\n  max_ongoing_requests: 20",
        "max_ongoing_requests: 20\nautoscaling_config:\n  max_replicas: 4",
      ),
    }),
  ],
};
