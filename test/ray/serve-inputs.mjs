// Serve configs and runtime environments.
import { combinations, flow, lines } from "./manifests.mjs";

const SELECTORS = [
  "{a: b}",
  '{a: "in(b,c)"}',
  '{a: "!in(b, c)"}',
  '{a: "!b"}',
  '{a: "in (b,c)"}',
  '{a: "notin(b)"}',
  "{a b: c}",
  "{a: b c}",
  "{a: [b]}",
  "{ray.io/accelerator-type: L4}",
  '{a: ""}',
];
const URIS = [
  ...["https", "http", "s3", "gs", "gcs", "azure", "ftp"].map((scheme) => `${scheme}://example.com/a.zip`),
  ...[
    "https://example.com/a.tar.gz",
    "https://example.com/a.whl",
    "file:///opt/a",
    "file:///opt/a.zip",
    "/opt/a.zip",
    "./src",
  ],
];
const REQUIREMENTS = [
  ...[
    "",
    "==2.2.0",
    " == 2.2.0",
    ">=1,<3",
    ">=1 <3",
    "==latest",
    "==",
    "~=2",
    "~=2.2",
    "=2.2",
    "^2.2",
    ":2.2",
    "@2.2",
    " 2.2",
    "==2.*",
    ">=2.*",
    "[excel]",
    "[excel",
    " numpy",
    ", numpy",
    " (>=1)",
    "==2.2.0+cpu",
    "===2.2",
    "==v2.2",
    ">=1,",
  ].map((rest) => `pandas${rest}`),
  ...[
    '; python_version < "3.12"',
    "; linux",
    " # pinned",
    " --no-deps",
    " --no-build-isolation",
    " --pre",
    " -U",
    " --hash=sha256:ab",
    " --index-url https://example.com/simple",
    " @ https://example.com/a.whl",
    " --config-settings=a=b",
  ].map((rest) => `torch${rest}`),
  ...[
    "--no-deps",
    "--no-cache-dir",
    "--no-build-isolation",
    "--upgrade",
    "--pre",
    "--prefer-binary",
    "--no-binary :all:",
    "--index-url",
    "--extra-index-url https://example.com/simple",
    "-f https://example.com",
    "--trusted-host example.com",
  ],
  ...[
    "<3",
    "==2.2",
    "pip install torch",
    "git+https://example.com/a.git@v1",
    "https://example.com/a-1.0-py3-none-any.whl",
    "",
    "# none",
    "requirements.txt",
  ],
];

export const ENVIRONMENT = {
  working_dir: URIS,
  py_modules: URIS.map((uri) => `["${uri}"]`),
  pip: ["[pandas]", "[pandas>=1,<3]", "[1]", "[{pandas: 2}]", "{pandas: 2.2}"],
  uv: ["[pandas]", "{packages: requirements.txt}"],
  conda: ["{dependencies: [pip, {pip: [pandas]}]}"],
  env_vars: [
    "{A: a}",
    "{A: 1}",
    "{A: yes}",
    "{A: null}",
    '{A: ""}',
    "[A=1]",
    '{A: "a`b"}',
    '{A: "a`b`c"}',
    `{A: "it's"}`,
  ],
  container: ["{image: a}"],
};

export const AUTOSCALING = { aggregation_function: ["max", "MAX", "avg"] };
export const ACTOR = {
  num_gpus: ["0.00001"],
  resources: [
    "{licence: 1}",
    "{licence: -1}",
    '{licence: "1"}',
    "{CPU: 1}",
    "{GPU: 1}",
    "{memory: 1}",
    "{object_store_memory: 1}",
    "{bundle: 1}",
    "{TPU: 3}",
  ],
  label_selector: SELECTORS,
  fallback_strategy: ["[{label_selector: {a: b}}]", "[{label_selector: {a: b c}}]", "[{}]", "[{a: b}]"],
  runtime_env: ["{env_vars: {A: a}}", "{env_vars: {A: 1}}"],
  cpu: ["2"],
};
export const DEPLOYMENT = {
  num_replicas: ["auto", "Auto"],
  max_replicas_per_node: ["100", "101"],
  placement_group_strategy: ["PACK"],
  placement_group_bundles: [
    "[{CPU: 1}]",
    "[{cpu: 1}]",
    "[{CPU: 0}]",
    "[{CPU: -1}]",
    '[{CPU: "1"}]',
    "[{GPU: 1}]",
    "[{}]",
    "{CPU: 1}",
    "[{CPU: 1}, {GPU: 1.5}]",
  ],
  placement_group_bundle_label_selector: ["[{a: b}]"],
  request_router_config: ["{request_routing_stats_period_s: 5}"],
  max_concurrent_queries: ["5"],
};

export const SCALINGS = combinations({
  num_replicas: [undefined, "null", "2", "auto"],
  autoscaling_config: [
    undefined,
    "null",
    ...combinations({
      min_replicas: [undefined, "0", "2"],
      initial_replicas: [undefined, "0", "3"],
      max_replicas: [undefined, "1", "4"],
    }).map(flow),
  ],
});

function addEnvironments(inputs) {
  const places = {
    job: (fields) => inputs.job({}, lines(fields)),
    "http-job": (fields) => inputs.job({ submissionMode: "HTTPMode" }, lines(fields)),
    app: (fields) => inputs.app({ runtime_env: lines(fields) }),
    deployment: (fields) => inputs.deployment({ ray_actor_options: lines({ runtime_env: lines(fields) }) }),
  };
  const keys = {
    pip: "[a]",
    uv: "[a]",
    conda: "base",
    image_uri: "a",
    container: "{image: a}",
    working_dir: "s3://b/a.zip",
    env_vars: "{A: a}",
    excludes: "[a]",
  };
  const entries = [...Object.entries(keys), ["pip", "[]"], ["uv", "[]"], ["pip", "null"]];
  const pairs = entries.flatMap((one, index) =>
    entries.slice(index + 1).map((other) => Object.fromEntries([one, other])),
  );
  for (const [place, build] of Object.entries(places)) {
    inputs.fields(`env ${place}`, "RuntimeEnv", build, ENVIRONMENT);
    inputs.each(`env ${place}`, pairs, build);
  }
  for (const place of ["job", "app"]) {
    const under = (key, base) => (fields) => places[place]({ [key]: lines({ ...base, ...fields }) });
    inputs.fields(`env ${place}.config`, "RuntimeEnvConfig", under("config"));
    inputs.fields(
      `env ${place}.pip`,
      ["packages", "pip_check", "pip_version", "pip_install_options"],
      under("pip", { packages: "[a]" }),
    );
    inputs.fields(
      `env ${place}.uv`,
      ["packages", "uv_check", "uv_version", "uv_pip_install_options"],
      under("uv", { packages: "[a]" }),
    );
    inputs.each(`env ${place}.pip`, REQUIREMENTS, (line) => places[place]({ pip: JSON.stringify([line]) }));
  }
}

function addServe(inputs) {
  const { app, deployment } = inputs;
  const top = (key) => (fields) => app({}, { [key]: lines(fields) });
  const under = (key, base) => (fields) => deployment({ [key]: lines({ ...base, ...fields }) });
  const logging = {
    encoding: ["JSON", "json"],
    log_level: ["DEBUG", "debug", "WARN", "10"],
    additional_log_standard_attrs: ["[name]"],
  };
  inputs.fields("serve", "ServeDeploySchema", (fields) => app({}, fields), {
    proxy_location: ["HeadOnly", "NoServer", "everynode"],
    target_capacity: ["100", "101", "50%"],
  });
  inputs.fields("serve http_options", "HTTPOptionsSchema", top("http_options"));
  inputs.fields("serve grpc_options", "gRPCOptionsSchema", top("grpc_options"));
  inputs.fields("serve logging_config", "LoggingConfig", top("logging_config"), logging);
  inputs.fields("serve app", "ServeApplicationSchema", (fields) => app(fields), {
    route_prefix: ["/a", "/a/", "//", '"/{id}"'],
    import_path: ["a.b:c", "a.b.c", '"a:"', '":a"', "a:b:c"],
  });
  inputs.fields("serve deployment", "DeploymentSchema", (fields) => deployment(fields), DEPLOYMENT);
  inputs.fields("serve deployment.logging_config", "LoggingConfig", under("logging_config"), logging);
  inputs.fields("serve ray_actor_options", "RayActorOptionsSchema", under("ray_actor_options"), ACTOR);
  inputs.fields(
    "serve autoscaling_config",
    "AutoscalingConfig",
    under("autoscaling_config", { max_replicas: "4" }),
    AUTOSCALING,
  );
  inputs.fields("serve request_router_config", "RequestRouterConfig", under("request_router_config"));
  inputs.fields("serve policy", "AutoscalingPolicy", (fields) =>
    under("autoscaling_config")({ policy: lines(fields) }),
  );
  inputs.each("serve deployment", SCALINGS, (fields) => deployment(fields));
  inputs.each("serve external scaler", SCALINGS.slice(0, 3).concat({ num_replicas: "auto" }), (fields) =>
    deployment(fields, { external_scaler_enabled: "true" }),
  );
  const placements = [
    ...combinations({
      placement_group_bundles: ["[{CPU: 1}]"],
      placement_group_strategy: ["STRICT_PACK", "pack", "STRICT-SPREAD"],
    }),
    ...combinations({
      placement_group_bundles: ["[{CPU: 1}]", "[{GPU: 1}]", "[{CPU: 2, GPU: 1}, {GPU: 1}]"],
      ray_actor_options: ["{}", "{num_cpus: 0}", "{num_cpus: 2}", "{num_gpus: 1}", "{resources: {a: 1}}"],
      max_replicas_per_node: [undefined, "1"],
    }),
    ...combinations({
      placement_group_bundles: ["[{CPU: 1}, {CPU: 1}]"],
      placement_group_bundle_label_selector: [
        ...SELECTORS.map((one) => `[${one}]`),
        "[{a: b}, {a: c}]",
        "[{}, {}, {}]",
      ],
    }),
  ];
  inputs.each("serve deployment", placements, (fields) => deployment(fields));
  const apps = combinations({ name: [undefined, "a", "default"], route_prefix: [undefined, "null", "/", "/a"] });
  for (const first of apps) inputs.each(`serve beside ${flow(first)}`, apps, (second) => inputs.apps(first, second));
}

export function addServeInputs(inputs) {
  addEnvironments(inputs);
  addServe(inputs);
}
