import { type Ref, under } from "../../data/ref.js";
import { isMap, Unknown, type Value } from "../../data/value.js";
import { code } from "../../data/words.js";
import { rayContainerOf } from "../../model/kuberay/views.js";
import { envNamesOf } from "../../model/kubernetes/containers.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { RAY_FACTS } from "../../model/ray/releases.js";
import { type Context, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { APPLICATION_FAILS, CONFIG_REJECTED } from "../shared/reading/document.js";
import { readFaultRule } from "../shared/reading/fault-rule.js";
import type { RuntimeEnv } from "../shared/reading/runtime-env.js";
import { onApplication } from "../shared/reading/serve-config.js";
import {
  applicationExample,
  inServeConfig,
  jobEnvironmentExample as example,
  SIZE,
  withContainer,
} from "../shared/serve-examples.js";
import { forEachEnvironment, type RuntimeEnvUse } from "./environments.js";

const INSTALLERS = ["pip", "uv", "conda"] as const;
const IMAGES = ["image_uri", "container"] as const;
const BESIDE_NO_IMAGE = [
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

type Key = (typeof IMAGES | typeof BESIDE_NO_IMAGE)[number];

interface Statement {
  key: Key;
  ref: Ref;
  isOwn: boolean;
}

function statementsOf({ env, inherited }: RuntimeEnvUse, keys: readonly Key[]): Statement[] {
  return keys.flatMap((key) => {
    const owner = key in env || !inherited ? env : inherited;
    const value = known(() => (key === "pip" || key === "uv" ? owner[key]?.requirements : owner[key]));
    const isSet = Array.isArray(value) ? value.length > 0 : Boolean(value);
    return isSet ? [{ key, ref: under(owner.ref, key), isOwn: owner === env }] : [];
  });
}

function checkEmptyKeys(env: RuntimeEnv | undefined, isMerged: boolean, context: Context): void {
  for (const [key, empty, outcome] of EMPTY_FORMS) {
    const at = env && under(env.ref, key);
    if (!at || context.written(at) !== null || (key === "env_vars" && !isMerged)) continue;
    const written = code(JSON.stringify(empty));
    const message = `${code(key)} has no value, so ${outcome}. Write ${written}, or remove it.`;
    reportConfigError(context, { at, message, fix: safeFix(`Write ${written}`, set(at, empty)) });
  }
}

export const envStructure: RuleTable = {
  title: "The structure of runtime environments",
  references: ["ray:python/ray/_private/runtime_env/validation.py"],
  rules: [
    readFaultRule({
      id: "env/unreadable",
      severity: "error",
      summary: "`runtimeEnvYAML` is not a YAML map",
      explanation:
        "The operator refuses the job before it makes a cluster. The field holds the YAML itself: no file name, and no base64. Write it as a literal block (`|`).",
      references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
      example: example("pip: [pandas", "pip: [pandas]"),
    }),
    readFaultRule({
      id: "env/duplicate-key",
      severity: "warning",
      summary: "A key is given twice in `runtimeEnvYAML`",
      explanation: "The last value wins and the first is lost.",
      references: ["kuberay:ray-operator/controllers/ray/common/job.go"],
      example: example("pip: [pandas]\npip: [torch]", "pip: [pandas, torch]"),
    }),
    readFaultRule({
      id: "env/env-var-not-string",
      severity: "error",
      summary: "A value in `env_vars` is not a string",
      explanation:
        "Ray refuses numbers, booleans and empty values, in a job and in a Serve application alike. The operator reads YAML 1.1, where `yes`, `no`, `on` and `off` are booleans too.",
      example: example("env_vars:\n  EPOCHS: 3", 'env_vars:\n  EPOCHS: "3"'),
    }),
    readFaultRule({
      id: "env/invalid-value",
      severity: "error",
      summary: "A value in a runtime environment has the wrong type",
      explanation:
        "Ray converts nothing here. `env_vars` is a map, not a list as in a container; `py_modules` and `excludes` are lists of strings; `pip` and `uv` take a list of strings, a file's name, or a map with `packages`.",
      example: example("env_vars:\n  - name: MODE\n    value: train", "env_vars:\n  MODE: train"),
    }),
    readFaultRule({
      id: "env/missing-field",
      severity: "error",
      summary: "`pip` or `uv` is a map without `packages`",
      explanation: "In the form with options, the list of packages is required.",
      example: example("pip:\n  pip_check: false", "pip:\n  packages: [pandas]\n  pip_check: false"),
    }),
    readFaultRule({
      id: "env/refused-key",
      severity: "error",
      summary: "`pip` or `uv` has an option that Ray refuses",
      explanation:
        "Beside `packages`, `pip` takes `pip_check`, `pip_version` and, after Ray 2.39, `pip_install_options`. `uv` takes `uv_check`, `uv_version` and `uv_pip_install_options`. An option such as `--index-url` can also be an item of the list. This is a warning unless an official image shows a release that is known to refuse it.",
      example: example(
        "pip:\n  packages: [pandas]\n  index_url: https://pypi.example.com/simple",
        "pip:\n  - --index-url https://pypi.example.com/simple\n  - pandas",
      ),
    }),
    readFaultRule({
      id: "env/ignored-key",
      severity: "warning",
      summary: "A runtime environment has a key that Ray ignores",
      explanation:
        "Ray accepts any key at the top of a runtime environment, and does nothing with it unless a plugin claims it. In `config` it only logs a warning.",
      references: ["ray:python/ray/runtime_env/runtime_env.py"],
      example: example("envVars:\n  MODE: train", "env_vars:\n  MODE: train"),
    }),
    {
      id: "env/empty-key-in-serve",
      severity: "error",
      summary: "`env_vars` or `py_modules` is left without a value in a Serve config",
      explanation:
        "A job accepts that, but Serve fails on an empty `py_modules`, and on an empty `env_vars` once it lays a listed deployment's environment over its application's. It happens when the last entry is deleted or commented out. This is a warning unless an official image shows a Ray release from 2.39 to 2.58.",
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
        "Kubernetes fills in `$(NAME)` only in a container's own fields. Ray fills in `${NAME}`, from the node that runs the replica, and passes any other text on as it is. A replica inherits its container's variables, so one of the same name needs no entry at all.",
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
            message: `Nothing fills in ${code(reference)} in a Serve config, so the replica gets that text in place of the container's variable. Write ${code(meant)}.`,
            fix: unsafeFix("Let Ray fill it in", set(at, text.replace(/\$\((\w+)\)/g, "$${$1}"))),
            offending: name,
          });
        }
      }),
    },
    {
      id: "env/conflicting-keys",
      severity: "error",
      summary: "A runtime environment combines keys that exclude each other",
      explanation:
        "At most one of `pip`, `uv` and `conda` may be set. `image_uri` and `container` go only with `env_vars` and `config`. A deployment's environment is laid over its application's, so their keys count together. This is a warning unless an official image shows a release that is known to refuse it.",
      references: ["ray:python/ray/runtime_env/runtime_env.py"],
      example: example("conda: training\npip: [pandas]", "conda:\n  dependencies:\n    - pip\n    - pip: [pandas]"),
      ...forEachEnvironment((environment, context) => {
        const [image, ...images] = statementsOf(environment, IMAGES);
        const others = [...images, ...statementsOf(environment, image ? BESIDE_NO_IMAGE : INSTALLERS)];
        const first = image ?? others.shift();
        const second = first?.isOwn ? others[0] : others.find(({ isOwn }) => isOwn);
        if (!first || !second) return;
        const [reported, other] = second.isOwn ? [second, first] : [first, second];
        const advice = image && images.length === 0 ? "Put the code and packages into the image." : "Keep one of them.";
        const finding = {
          at: reported.ref,
          message: `${code(reported.key)} cannot be combined with ${other.isOwn ? "" : "the application's "}${code(other.key)}, so ${environment.outcome}. ${advice}`,
          also: [{ at: other.ref, message: `${code(other.key)} is set here` }],
          offending: other.key,
        };
        const hasUv = !image && (first.key === "uv" || second.key === "uv");
        reportConfigError(context, finding, hasUv ? RAY_FACTS.fieldsAfter239 : undefined);
      }),
    },
  ],
};
