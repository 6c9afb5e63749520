import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { applyFix, testRule } from "../../support/harness.js";
import {
  actor,
  app,
  APPLICATION,
  autoscaling,
  config,
  deployment,
  model,
  proxy,
  service,
} from "../../support/serve-cases.js";

testRule("serve/unreadable", {
  reports: {
    "a syntax error on its own line": config("applications:\n  - name: search\n   import_path: search:app", {
      line: "import_path: search:app",
      message: "never becomes ready",
    }),
    "a file name": service("serveConfigV2: serve.yaml", {
      line: "serveConfigV2: serve.yaml",
      message: "Write the YAML itself",
    }),
    "a list": config("- name: search", { line: "serveConfigV2: |", message: "contains a list" }),
  },
  quiet: {
    JSON: config('{"applications": [{"import_path": "search:app"}]}'),
    "a template": config("{% for app in apps %}\n- {{ app }}\n{% endfor %}"),
  },
});

testRule("serve/duplicate-key", {
  reports: {
    "a second application without its dash": app("name: rank", { line: "name: rank", message: "with a dash" }),
  },
  quiet: { "the same key in two maps": deployment("num_replicas: 1") },
});

testRule("serve/no-applications", {
  reports: {
    "an empty list": config("applications: []", { line: "applications: []" }),
    "no config": service("serveConfigV2: (left out)", { line: "spec:" }),
    "only comments": config("# later", { line: "serveConfigV2: |" }),
  },
  quiet: {
    "the removed field, which has its own finding": service(
      "serveConfigV2: (left out)\nserveConfig: {importPath: a.b}",
    ),
    "a placeholder": service("serveConfigV2: ${SERVE_CONFIG}"),
  },
});

testRule("serve/missing-field", {
  reports: {
    "no import path": config("applications:\n  - name: search", {
      line: "- name: search",
      message: "is missing the required field `import_path`",
    }),
    "a required key in camelCase": config("applications:\n  - importPath: search:app", {
      line: "- importPath: search:app",
      fixed: "- import_path: search:app",
    }),
    "a deployment without a name": app("deployments:\n  - num_replicas: 1", {
      line: "- num_replicas: 1",
      message: "`name`",
    }),
    "the format for one application": config("import_path: search:app", {
      line: "import_path: search:app",
      fixed: "applications:\n- import_path: search:app",
    }),
    "a misspelled list": config("apps:\n  - import_path: search:app", { line: "apps:", fixed: "applications:" }),
  },
  quiet: { "an import path that is a placeholder": config("applications:\n  - import_path: ${APP}") },
});

testRule("serve/invalid-value", {
  reports: {
    millicores: actor("num_cpus: 500m", { line: "num_cpus: 500m", fixed: "num_cpus: 0.5" }),
    "memory with a unit": actor("memory: 2Gi # model", {
      line: "memory: 2Gi # model",
      fixed: "memory: 2147483648 # model",
    }),
    "a duration": autoscaling("upscale_delay_s: 5m", { line: "upscale_delay_s: 5m", fixed: "upscale_delay_s: 300" }),
    "no replicas": deployment("num_replicas: 0", { line: "num_replicas: 0", message: "above 0, or `auto`" }),
    "a range on a custom image": deployment("num_replicas: 0", {
      custom: true,
      line: "num_replicas: 0",
      severity: "warning",
      message: "doesn't show",
    }),
    "a range on a later Ray": deployment("num_replicas: 0", {
      ray: "2.70.0",
      line: "num_replicas: 0",
      severity: "warning",
      message: "runs 2.70.0",
    }),
    "a choice in the wrong case": proxy("proxy_location: everynode", {
      line: "proxy_location: everynode",
      fixed: "proxy_location: EveryNode",
    }),
    "a key without a value": deployment("ray_actor_options:", {
      line: "ray_actor_options:",
      message: "is empty",
      fixed: "",
    }),
    "a map for a list": app("deployments:\n  name: Ranker", { line: "deployments:", fixed: "- name: Ranker" }),
    "a list for a map": actor("- num_cpus: 1", { line: "ray_actor_options:", fixed: "num_cpus: 1" }),
    "a fraction that is truncated": deployment("max_ongoing_requests: 2.5", {
      line: "max_ongoing_requests: 2.5",
      severity: "warning",
      message: "truncates it to `2`",
    }),
    "a fraction on Ray 2.58": deployment("max_ongoing_requests: 2.5", {
      ray: "2.58.0",
      line: "max_ongoing_requests: 2.5",
    }),
    "quoted replicas on Ray 2.58": deployment('num_replicas: "2"', {
      ray: "2.58.0",
      line: 'num_replicas: "2"',
      fixed: "num_replicas: 2",
    }),
    "a number as a name on Ray 2.58": app("deployments:\n  - name: 7", {
      ray: "2.58.0",
      line: "- name: 7",
      fixed: '- name: "7"',
    }),
    "an empty list for a map on Ray 2.58": app("args: []", { ray: "2.58.0", line: "args: []", fixed: "args: {}" }),
  },
  quiet: {
    "quoted replicas": deployment('num_replicas: "2"'),
    "a quoted number on Ray 2.58": actor('num_cpus: "0.5"', { ray: "2.58.0" }),
    "a placeholder": deployment("num_replicas: ${REPLICAS}"),
    "nulls that Serve accepts": deployment("num_replicas: null\nuser_config: null\nautoscaling_config: null"),
    "no limit on the queue": deployment("max_queued_requests: -1"),
  },
});

testRule("serve/refused-key", {
  reports: {
    "a port in an application": app("port: 8000", {
      line: "port: 8000",
      message: "under `http_options`",
      fixed: "serveConfigV2: |\nhttp_options:\nport: 8000",
    }),
    "an unknown logging key": proxy("logging_config:\n  level: DEBUG", {
      line: "level: DEBUG",
      fixed: "log_level: DEBUG",
    }),
    "an engine's option next to `engine_kwargs`": model("engine_kwargs:\n  dtype: half\nmax_model_len: 4096", {
      line: "max_model_len: 4096",
      message: "under `engine_kwargs`",
      fixed: "max_model_len: 4096",
    }),
    "a model's key on a release that isn't known": model("engine_args: {}", {
      ray: "2.46.0",
      line: "engine_args: {}",
      severity: "warning",
      fixed: "engine_kwargs: {}",
    }),
  },
  quiet: {
    "any option of the engine": model("engine_kwargs:\n  enforce_eager: true"),
    "the arguments of the team's own builder": app("args:\n  port: 1\n  llm_configs: [{a: 1}]"),
  },
});

testRule("serve/ignored-key", {
  reports: {
    camelCase: deployment("numReplicas: 2", { line: "numReplicas: 2", fixed: "num_replicas: 2" }),
    "a misspelling": app("route_prefx: /a", { line: "route_prefx: /a", fixed: "route_prefix: /a" }),
    "a removed key": deployment("max_concurrent_queries: 9", {
      line: "max_concurrent_queries: 9",
      message: "replaced",
      fixed: "max_ongoing_requests: 9",
    }),
    "a removed key next to its successor": deployment("max_concurrent_queries: 9\nmax_ongoing_requests: 9", {
      line: "max_concurrent_queries: 9",
      message: "already set",
    }),
    "a key one level too high": deployment("num_gpus: 1", {
      line: "num_gpus: 1",
      message: "under `ray_actor_options`",
      fixed: "ray_actor_options:\nnum_gpus: 1",
    }),
    "a key one level too low": autoscaling("max_replicas: 4\nmax_ongoing_requests: 9", {
      line: "max_ongoing_requests: 9",
      fixed: "- name: Ranker\nmax_ongoing_requests: 9",
    }),
    "a key that is newer than the image": actor("label_selector: {zone: a}", {
      ray: "2.39.0",
      line: "label_selector: {zone: a}",
      message: "Ray 2.39.0 does not support",
    }),
  },
  quiet: {
    "a key that an old image still reads": deployment("max_concurrent_queries: 9", { ray: "2.9.0" }),
    "a holder of an anchor under any name": proxy("common_env: &env\n  env_vars: {MODE: fast}"),
    "a holder of nested anchors": proxy("shared:\n  sizes:\n  - &small {num_cpus: 1}"),
    "a holder of anchors": proxy("x-defaults: &defaults\n  num_replicas: 1"),
    "free-form settings": deployment("user_config:\n  numReplicas: 2"),
    "a key of Ray 2.58": deployment("backpressure_config: {status_code: 429}", { ray: "2.58.0" }),
  },
});

test("a misspelled key causes no finding about the default that it leaves", async () => {
  const { text } = config(`${APPLICATION}\n  - name: rank\n    import_path: rank:app\n    routePrefix: /rank`);
  const { findings } = await check({ files: { "ray.yaml": text } });
  expect(findings.map(({ rule }) => rule)).toEqual(["serve/ignored-key"]);
});

test("a suggestion changes only its own line of the block, and keeps the indentation", async () => {
  const files = { "ray.yaml": actor("# a share of a core\nnum_cpus: 250m").text };
  const [finding] = (await check({ files })).findings;
  expect(files["ray.yaml"].split("\n")[finding.line - 1].slice(finding.column - 1)).toMatch(/^(num_cpus: )?250m$/);
  expect(applyFix(files, finding.fix)).toEqual({ "ray.yaml": files["ray.yaml"].replace("250m", "0.25") });
});

test("a config in a quoted string gets its finding on the field", async () => {
  const { text } = service('serveConfigV2: "applications:\\n- name: search\\n"');
  const { findings } = await check({ files: { "ray.yaml": text } });
  expect(findings.map(({ rule, line }) => [rule, line])).toEqual([["serve/missing-field", 6]]);
});
