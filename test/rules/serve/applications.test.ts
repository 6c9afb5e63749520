import { testRule } from "../../support/harness.js";
import { app, APPLICATION, config, model } from "../../support/serve-cases.js";

const second = (fields, rest) =>
  config(`${APPLICATION}\n  - import_path: rank:app\n    ${fields.join("\n    ")}`, rest);
const importing = (path, rest) =>
  config(`applications:\n  - import_path: ${path}`, { line: `- import_path: ${path}`, ...rest });

testRule("serve/application-name-clash", {
  reports: {
    "a repeated name": second(["name: search"], { line: "name: search" }),
    "two defaults": config("applications:\n  - import_path: a:app\n  - import_path: b:app", {
      line: "- import_path: b:app",
      message: "the default",
    }),
    "an empty name": second(['name: ""'], { line: 'name: ""', message: "empty" }),
  },
  quiet: { "one default": second(["route_prefix: /rank"]), "a placeholder": second(["name: ${NAME}"]) },
});

testRule("serve/route-clash", {
  reports: {
    "two defaults": second(["name: rank"], { line: "- import_path: rank:app", message: "the default" }),
    "the default spelled out": second(["route_prefix: /"], { line: "route_prefix: /" }),
  },
  quiet: {
    "no route": second(["route_prefix: null"]),
    "a longer prefix": second(["route_prefix: /rank"]),
    "a placeholder": second(["route_prefix: ${ROUTE}"]),
  },
});

testRule("serve/invalid-route", {
  reports: {
    "a trailing slash": app("route_prefix: /a/", { line: "route_prefix: /a/", fixed: "route_prefix: /a" }),
    "no leading slash": app("route_prefix: a", { line: "route_prefix: a", fixed: "route_prefix: /a" }),
    "Python's None": app("route_prefix: None", { line: "route_prefix: None", fixed: "route_prefix: null" }),
    "a path parameter": app("route_prefix: /a/{id}", { line: "route_prefix: /a/{id}", message: "braces" }),
  },
  quiet: { "the root": app("route_prefix: /"), "a nested path": app("route_prefix: /v1/search") },
});

testRule("serve/invalid-import-path", {
  reports: {
    "a module alone": importing("search", { message: "rejects the whole config" }),
    "two colons": importing("a:b:c"),
    "a file's path": importing("./src/search.py:app", { fixed: "- import_path: src.search:app" }),
    "a file's name": importing("search.py:app", { severity: "warning", fixed: "- import_path: search:app" }),
    "an expression": importing("search:Model.bind()", { message: "end with a variable name" }),
  },
  quiet: {
    dots: importing("pkg.search.app"),
    "a directory with a hyphen": importing("ray-operator.samples.serve:model"),
  },
});

testRule("serve/deployment-listed-twice", {
  reports: { "a repeat": app("deployments:\n  - name: A\n  - {name: A}", { line: "- {name: A}" }) },
  quiet: { "two names": app("deployments:\n  - name: A\n  - name: B") },
});

const secondModel = (id, rest) => ({
  ...rest,
  text: model("(next)").text.replace("  (next)", `- model_loading_config: {model_id: ${id}}`),
});

testRule("serve/model-id-clash", {
  reports: { "a repeat": secondModel("chat", { line: "- model_loading_config: {model_id: chat}" }) },
  quiet: { "two ids": secondModel("code") },
});

const scaled = (yaml, rest) =>
  app(`external_scaler_enabled: true\ndeployments:\n  - name: A\n    ${yaml}`, { line: yaml, ...rest });

testRule("serve/external-scaler-with-autoscaling", {
  reports: {
    auto: scaled("num_replicas: auto"),
    "a config, on a release that isn't known": scaled("autoscaling_config: {max_replicas: 2}", {
      ray: "2.53.0",
      severity: "warning",
    }),
  },
  quiet: { "a fixed number": scaled("num_replicas: 2") },
});
