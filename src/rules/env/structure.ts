import { type Ref, under } from "../../data/ref.js";
import { isMap, Unknown, type Value } from "../../data/value.js";
import { code } from "../../data/words.js";
import { isTruthy } from "../../model/formats/python.js";
import { rayContainerOf } from "../../model/kuberay/views.js";
import { envNamesOf } from "../../model/kubernetes/containers.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { RAY_FACTS } from "../../model/ray/releases.js";
import { type Context, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { APPLICATION_FAILS, CONFIG_REJECTED } from "../shared/reading/document.js";
import { readerRule } from "../shared/reading/reader-rule.js";
import type { RuntimeEnv } from "../shared/reading/runtime-env.js";
import { onApplication } from "../shared/reading/serve-config.js";
import {
  applicationExample,
  jobEnvironmentExample as example,
  inServeConfig,
  SIZE,
  withContainer,
} from "../shared/serve-examples.js";
import { forEachEnvironment, type RuntimeEnvUse } from "./environments.js";

const INSTALLERS = ["pip", "uv", "conda"] as const;
const IMAGES = ["image_uri", "container"] as const;
const CONFLICTS_WITH_IMAGE = [
  "working_dir",
  "py_modules",
  ...INSTALLERS,
  "py_executable",
  "excludes",
  "worker_process_setup_hook",
  "java_jars",
] as const;
const EMPTY_FORMS: [key: string, empty: Value, outcome: string][] = [
  ["env_vars", {}, APPLICATION_FAILS],
  ["py_modules", [], CONFIG_REJECTED],
];

const withToken = (reference: string): string =>
  `${inServeConfig(`applications:\n  - import_path: search:app\n    runtime_env:\n      env_vars:\n        MODEL_TOKEN: ${reference}`)}\n${withContainer("worker", `env:\n  - name: HF_TOKEN\n    valueFrom:\n      secretKeyRef: {name: models, key: token}\n${SIZE}`)}`;

type Key = (typeof IMAGES | typeof CONFLICTS_WITH_IMAGE)[number];

interface SetKey {
  key: Key;
  ref: Ref;
  isOwn: boolean;
}

function setKeysOf({ env, inherited }: RuntimeEnvUse, keys: readonly Key[]): SetKey[] {
  return keys.flatMap((key) => {
    const owner = key in env || !inherited ? env : inherited;
    // Before Ray has `uv`, it is an unknown key, which an image doesn't allow either.
    const value = key === "uv" && keys === CONFLICTS_WITH_IMAGE ? has(owner, key) : known(() => owner[key]);
    const isSet = Boolean(value);
    return isSet ? [{ key, ref: under(owner.ref, key), isOwn: owner === env }] : [];
  });
}

function checkEmptyKeys(env: RuntimeEnv | undefined, isMerged: boolean, context: Context): void {
  for (const [key, empty, outcome] of EMPTY_FORMS) {
    const at = env && under(env.ref, key);
    if (!at || context.written(at) !== null || (key === "env_vars" && !isMerged)) continue;
    const written = code(JSON.stringify(empty));
    const message = `${code(key)} has no value. ${outcome}. Use ${written}, or remove the key.`;
    reportConfigError(context, { at, message, fix: safeFix(`Use ${written}`, set(at, empty)) });
  }
}

export const envStructure: RuleTable = {
  title: "The structure of runtime environments",
  references: ["ray:python/ray/_private/runtime_env/validation.py"],
  rules: [
    readerRule({
      id: "env/unreadable",
      severity: "error",
      summary: "`runtimeEnvYAML` is not a YAML map",
      explanation:
        "The operator rejects the job before it creates a cluster. The field must contain the YAML itself, not a file name or base64. Use a literal block (`|`).",
      references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
      example: example("pip: [pandas", "pip: [pandas]"),
    }),
    readerRule({
      id: "env/duplicate-key",
      severity: "warning",
      summary: "A key is set twice in `runtimeEnvYAML`",
      explanation: "The last value is used and the first is lost.",
      references: ["kuberay:ray-operator/controllers/ray/common/job.go"],
      example: example("pip: [pandas]\npip: [torch]", "pip: [pandas, torch]"),
    }),
    readerRule({
      id: "env/env-var-not-string",
      severity: "error",
      summary: "A value in `env_vars` is not a string",
      explanation:
        "Ray rejects numbers, booleans and empty values, both in a job and in a Serve application. The operator reads YAML 1.1, where `yes`, `no`, `on` and `off` are booleans too.",
      example: example("env_vars:\n  EPOCHS: 3", 'env_vars:\n  EPOCHS: "3"'),
    }),
    readerRule({
      id: "env/invalid-value",
      severity: "error",
      summary: "A value in a runtime environment has the wrong type",
      explanation:
        "Ray does not convert types here. `env_vars` must be a map, not a list as in a container. `py_modules` and `excludes` must be lists of strings. `pip` and `uv` accept a list of strings, a file name, or a map with `packages`.",
      example: example("env_vars:\n  - name: MODE\n    value: train", "env_vars:\n  MODE: train"),
    }),
    readerRule({
      id: "env/missing-field",
      severity: "error",
      summary: "`pip` or `uv` is a map without `packages`",
      explanation: "When `pip` or `uv` is a map of options, the list of packages is required.",
      example: example("pip:\n  pip_check: false", "pip:\n  packages: [pandas]\n  pip_check: false"),
    }),
    readerRule({
      id: "env/refused-key",
      severity: "error",
      summary: "`pip` or `uv` has an option that Ray rejects",
      explanation:
        "In addition to `packages`, `pip` accepts `pip_check`, `pip_version` and, after Ray 2.39, `pip_install_options`. `uv` accepts `uv_check`, `uv_version` and `uv_pip_install_options`. An option such as `--index-url` can also be an item of the list. This is a warning unless an official image shows a release that is known to reject it.",
      example: example(
        "pip:\n  packages: [pandas]\n  index_url: https://pypi.example.com/simple",
        "pip:\n  - --index-url https://pypi.example.com/simple\n  - pandas",
      ),
    }),
    readerRule({
      id: "env/ignored-key",
      severity: "warning",
      summary: "A runtime environment has a key that Ray ignores",
      explanation:
        "Ray accepts any key at the top level of a runtime environment, and ignores an unknown key unless a plugin handles it. For an unknown key in `config`, Ray only logs a warning.",
      references: ["ray:python/ray/runtime_env/runtime_env.py"],
      example: example("envVars:\n  MODE: train", "env_vars:\n  MODE: train"),
    }),
    {
      id: "env/empty-key-in-serve",
      severity: "error",
      summary: "`env_vars` or `py_modules` has no value in a Serve config",
      explanation:
        "A job accepts these keys without a value, but Serve fails on an empty `py_modules`. It also fails on an empty `env_vars` when it merges a listed deployment's environment with the application's. A key becomes empty when the last entry is deleted or commented out. This is a warning unless an official image shows a Ray release from 2.39 to 2.58.",
      references: ["ray:python/ray/serve/_private/utils.py", "ray:python/ray/serve/schema.py"],
      example: applicationExample("runtime_env:\n  py_modules:\n  pip: [pandas]", "runtime_env:\n  pip: [pandas]"),
      service: onApplication((app, context) => {
        known(() => checkEmptyKeys(app.runtime_env, Boolean(known(() => app.deployments?.length)), context));
        each(app.deployments, (deployment) => checkEmptyKeys(deployment.ray_actor_options?.runtime_env, true, context));
      }),
    },
    {
      id: "env/variable-not-expanded",
      severity: "warning",
      summary: "`env_vars` in a Serve config refers to a container's variable as `$(NAME)`",
      explanation:
        "Kubernetes expands `$(NAME)` only in a container's own fields. Ray expands `${NAME}` with the variables of the node that runs the replica, and leaves any other text unchanged. A replica inherits its container's variables, so a variable with the same name needs no entry.",
      references: ["ray:python/ray/_private/utils.py"],
      example: { in: "service", bad: withToken("$(HF_TOKEN)"), good: withToken("${HF_TOKEN}") },
      ...forEachEnvironment(({ env, isInServe }, { cluster, written, report }) => {
        const variables = isInServe ? written(under(env.ref, "env_vars")) : undefined;
        if (!isMap(variables)) return;
        for (const [key, value] of Object.entries(variables)) {
          const text = value instanceof Unknown ? (value.text ?? "") : "";
          const [reference, name] = /\$\((\w+)\)/.exec(text) ?? [];
          if (!reference || !name) continue;
          if (!cluster?.groups.some(({ spec }) => known(() => envNamesOf(rayContainerOf(spec)).has(name)))) continue;
          const [at, meant] = [under(env.ref, "env_vars", key), `\${${name}}`];
          report({
            at,
            message: `${code(reference)} is not expanded in a Serve config. The replica gets this text instead of the value of the container's variable. Use ${code(meant)}.`,
            fix: unsafeFix("Let Ray expand it", set(at, text.replace(/\$\((\w+)\)/g, "$${$1}"))),
            offending: name,
          });
        }
      }),
    },
    {
      id: "env/conflicting-keys",
      severity: "error",
      summary: "A runtime environment has keys that cannot be combined",
      explanation:
        "At most one of `pip`, `uv` and `conda` may be set. `image_uri` and `container` can only be combined with `env_vars` and `config`. A deployment's environment is merged with the application's, so their keys count together. This is a warning unless an official image shows a release that is known to reject it.",
      references: ["ray:python/ray/runtime_env/runtime_env.py"],
      example: example("conda: training\npip: [pandas]", "conda:\n  dependencies:\n    - pip\n    - pip: [pandas]"),
      ...forEachEnvironment((environment, context) => {
        const [image, ...images] = setKeysOf(environment, IMAGES);
        const others = [...images, ...setKeysOf(environment, image ? CONFLICTS_WITH_IMAGE : INSTALLERS)];
        const first = image ?? others.shift();
        const second = first?.isOwn ? others[0] : others.find(({ isOwn }) => isOwn);
        if (!first || !second) return;
        const [reported, other] = second.isOwn ? [second, first] : [first, second];
        const advice = image && images.length === 0 ? "Put the code and packages into the image." : "Keep only one.";
        const finding = {
          at: reported.ref,
          message: `${code(reported.key)} cannot be combined with ${other.isOwn ? "" : "the application's "}${code(other.key)}. ${environment.outcome}. ${advice}`,
          also: [{ at: other.ref, message: `${code(other.key)} is set here` }],
          offending: other.key,
        };
        // Ray 2.39 has no `uv`, and doesn't count an empty list.
        const isNewer = ({ key, ref }: SetKey): boolean => key === "uv" || !isTruthy(context.written(ref));
        reportConfigError(
          context,
          finding,
          !image && [first, second].some(isNewer) ? RAY_FACTS.fieldsAfter239 : undefined,
        );
      }),
    },
  ],
};
