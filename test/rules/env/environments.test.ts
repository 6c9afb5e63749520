import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { testRule } from "../../support/harness.js";
import { actor, app, appEnv, job, jobEnv, model } from "../../support/serve-cases.js";

/** A case whose finding is on its last line. */
const last = (make, yaml, rest) => make(yaml, { line: yaml.split("\n").at(-1).trim(), ...rest });
const ARCHIVE = "working_dir: https://example.com/app.zip";
const INCLUDE = '- "-r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/requirements.txt"';

testRule("env/unreadable", {
  reports: {
    "a syntax error on its own line": last(jobEnv, "pip: [pandas]\nenv_vars: a: b", { message: "rejects the job" }),
    "a list": jobEnv("- pandas", { line: "runtimeEnvYAML: |" }),
    "a file's name": last(job, "runtimeEnvYAML: env.yaml"),
  },
  quiet: { "an empty text": job('runtimeEnvYAML: ""'), JSON: jobEnv('{"pip": ["pandas"]}') },
});

testRule("env/duplicate-key", {
  reports: { "two lists": last(jobEnv, "pip: [pandas]\npip: [torch]") },
  quiet: { "one list": jobEnv("pip: [pandas, torch]") },
});

testRule("env/env-var-not-string", {
  reports: {
    "a number": last(jobEnv, "env_vars:\n  RATE: 0.10 # tuned", { fixed: 'RATE: "0.10" # tuned' }),
    "a YAML 1.1 boolean": last(appEnv, "env_vars:\n  DEBUG: on", { message: "fails to deploy", fixed: 'DEBUG: "on"' }),
    "no value": last(jobEnv, "env_vars:\n  MODE:", { fixed: 'MODE: ""' }),
    "a deployment's": last(actor, "runtime_env:\n  env_vars:\n    THREADS: 1", { fixed: 'THREADS: "1"' }),
    "a model's": last(model, "runtime_env:\n  env_vars:\n    VLLM_USE_V1: 1", { fixed: 'VLLM_USE_V1: "1"' }),
    "a reference to a Secret": last(jobEnv, "env_vars:\n  TOKEN: {valueFrom: {}}", { message: "container's `env`" }),
  },
  quiet: {
    "a mode in which nothing is submitted": jobEnv("env_vars:\n  RATE: 1", {
      cluster: ["job", "submissionMode: Manual"],
    }),
    strings: jobEnv('env_vars:\n  EPOCHS: "3"\n  MODE: train'),
    "a placeholder": appEnv("env_vars:\n  EPOCHS: ${EPOCHS}"),
    "a job that the operator doesn't submit": jobEnv("env_vars: {EPOCHS: 3}", {
      cluster: ["job", "submissionMode: InteractiveMode"],
    }),
  },
});

testRule("env/invalid-value", {
  reports: {
    "a map of versions": jobEnv('pip:\n  torch: "2.4"\n  pandas: ">=2"', { line: "pip:", message: "map of versions" }),
    "an image's name as the container": appEnv("container: example.com/search:7", {
      line: "container: example.com/search:7",
      message: "`image_uri`",
    }),
    "a container's list of variables": jobEnv("env_vars:\n  - name: MODE\n    value: train", {
      line: "env_vars:",
      fixed: "MODE: train",
    }),
    "one module without a list": last(jobEnv, "py_modules: s3://code/a.zip", {
      fixed: "py_modules:\n- s3://code/a.zip",
    }),
    "a package as a map": last(jobEnv, "pip:\n  - torch: 2.4.0", { message: "is a map" }),
    "a quoted timeout": last(jobEnv, 'config:\n  setup_timeout_seconds: "900"', {
      fixed: "setup_timeout_seconds: 900",
    }),
    "a list for conda": last(jobEnv, "conda: [numpy]", { message: "`dependencies`" }),
  },
  quiet: { "no timeout": jobEnv("config: {setup_timeout_seconds: -1}"), "empty keys": jobEnv("pip:\nenv_vars:") },
});

testRule("env/missing-field", {
  reports: { "options alone": last(jobEnv, "pip: {pip_check: false}", { message: "`packages`" }) },
  quiet: { "options with packages": jobEnv("pip: {packages: [pandas], pip_check: false}") },
});

testRule("env/refused-key", {
  reports: {
    "an index": last(jobEnv, "pip:\n  packages: [pandas]\n  index_url: https://example.com"),
    "an option that is newer than the image": last(jobEnv, "pip:\n  packages: [pandas]\n  pip_install_options: []", {
      ray: "2.39.0",
    }),
  },
  quiet: { "uv's options": jobEnv("uv: {packages: [pandas], uv_pip_install_options: [--no-cache]}") },
});

testRule("env/ignored-key", {
  reports: {
    "a key that Ray removed": jobEnv("mpi: {args: []}", { line: "mpi: {args: []}", message: "was removed" }),
    camelCase: last(jobEnv, "workingDir: s3://code/a.zip", { fixed: "working_dir: s3://code/a.zip" }),
    "another tool's word": last(appEnv, "env: {MODE: train}", { fixed: "env_vars: {MODE: train}" }),
    "a timeout outside `config`": last(jobEnv, "pip: [pandas]\nsetup_timeout_seconds: 900", {
      fixed: "config:\nsetup_timeout_seconds: 900",
    }),
    "a wrapper": jobEnv("runtime_env:\n  pip: [pandas]", { line: "runtime_env:", fixed: "pip: [pandas]" }),
    "resources, which an environment cannot set": last(jobEnv, "resources: {cpu: 1}"),
  },
  quiet: {
    "that key on Ray 2.39": jobEnv("mpi: {args: []}", { ray: "2.39.0" }),
    "a profiler": jobEnv("_nsight: default"),
  },
});

testRule("env/empty-key-in-serve", {
  reports: {
    modules: last(appEnv, "py_modules:", { fixed: "py_modules: []" }),
    "a deployment's variables": last(actor, "runtime_env:\n  env_vars:", { fixed: "env_vars: {}" }),
    "variables that a deployment inherits": last(app, "deployments: [{name: A}]\nruntime_env:\n  env_vars:", {
      fixed: "env_vars: {}",
    }),
  },
  quiet: { "variables that nothing is laid over": appEnv("env_vars:"), "a job's": jobEnv("py_modules:") },
});

testRule("env/conflicting-keys", {
  reports: {
    "a hook next to an image": jobEnv("image_uri: example.com/a\nworker_process_setup_hook: a.setup", {
      line: "worker_process_setup_hook: a.setup",
    }),
    "two ways to name an image": jobEnv("image_uri: example.com/a\ncontainer: {image: a}", {
      line: "container: {image: a}",
      message: "Keep only one",
    }),
    "two installers": last(jobEnv, "pip: [pandas]\nconda: training"),
    "packages next to an image": last(appEnv, "image_uri: example.com/app:1\npip: [pandas]", {
      message: "into the image",
    }),
    "an installer that a deployment inherits": last(
      app,
      "runtime_env: {pip: [pandas]}\ndeployments:\n  - name: A\n    ray_actor_options:\n      runtime_env: {uv: [torch]}",
      { message: "the application's `pip`" },
    ),
  },
  quiet: { "variables next to an image": jobEnv("image_uri: example.com/app:1\nenv_vars: {A: b}") },
});

testRule("env/unusable-uri", {
  reports: {
    "a directory on the nodes on 2.58": last(appEnv, "working_dir: local:///app", { ray: "2.58.0" }),
    "a tarball": last(jobEnv, "working_dir: s3://code/a.tar.gz"),
    "a tarball on a release that isn't known": last(jobEnv, "working_dir: s3://code/a.tgz", {
      ray: "2.56.0",
      severity: "warning",
    }),
    "GitHub's tarball": last(appEnv, "working_dir: https://github.com/o/r/archive/v1.tar.gz", {
      fixed: "working_dir: https://github.com/o/r/archive/v1.zip",
    }),
    "a Git repository": last(jobEnv, "py_modules:\n  - https://github.com/o/r.git", {
      ray: "2.58.0",
      message: "archive/COMMIT.zip",
    }),
    "GitHub's page": last(jobEnv, "working_dir: https://github.com/o/r/blob/main/a.zip", {
      severity: "warning",
      fixed: "working_dir: https://github.com/o/r/raw/main/a.zip",
    }),
    "plain HTTP": last(jobEnv, "working_dir: http://example.com/a.zip", {
      fixed: "working_dir: https://example.com/a.zip",
    }),
    "gcs for Google's storage": last(jobEnv, "working_dir: gcs://code/a.zip", {
      fixed: "working_dir: gs://code/a.zip",
    }),
    "Azure on Ray 2.39": last(jobEnv, "working_dir: azure://code/a.zip", { ray: "2.39.0" }),
    "a directory in the image": last(appEnv, "working_dir: file:///app", { message: "PYTHONPATH" }),
  },
  quiet: {
    "a directory on the nodes after 2.58": appEnv("working_dir: local:///app", { ray: "2.60.0" }),
    "a signed address": jobEnv("working_dir: https://example.com/a.zip?expires=1.5"),
    "a wheel": jobEnv("py_modules: [s3://code/a-1-py3-none-any.whl]"),
    "a tarball over HTTP on Ray 2.58": jobEnv("working_dir: http://example.com/a.tar.gz", { ray: "2.58.0" }),
  },
});

test("a message never shows the token in an address", async () => {
  const { text } = jobEnv("working_dir: https://bot:hunter2@github.com/o/r.git");
  const { findings } = await check({ files: { "ray.yaml": text } });
  expect(findings.map(({ rule }) => rule)).toContain("env/unusable-uri");
  expect(JSON.stringify(findings)).not.toContain("hunter2");
});

testRule("env/local-path-in-serve", {
  reports: {
    "a directory": last(appEnv, "working_dir: ."),
    "an empty text": last(appEnv, 'working_dir: ""'),
    "an archive": last(appEnv, "py_modules:\n  - /code/a.zip", { fixed: "- file:///code/a.zip" }),
    "a custom image": last(appEnv, "working_dir: /app", { custom: true, severity: "warning" }),
  },
  quiet: { "a job's directory": jobEnv("working_dir: /app"), "an address": appEnv(ARCHIVE) },
});

const WHEEL = "https://example.com/ray-3.0.0.dev0-cp311-cp311-manylinux2014_x86_64.whl";

testRule("env/changes-ray-version", {
  reports: {
    "a pre-release of the same version": last(jobEnv, "pip:\n  - ray==2.54.0rc1", { fixed: "- ray" }),
    "a pin in conda's list for pip": jobEnv("conda:\n  dependencies:\n    - pip:\n        - ray==2.9.0", {
      line: "- ray==2.9.0",
      fixed: "- ray",
    }),
    "a pin": last(jobEnv, "pip:\n  - ray[tune]==2.40.0", { message: "has 2.54.0", fixed: '- "ray[tune]"' }),
    "a range": last(appEnv, "uv:\n  packages:\n    - ray>=2.0,<2.50", { fixed: "- ray" }),
    "a compatible release": last(jobEnv, "pip:\n  - ray~=2.53.0", { fixed: "- ray" }),
    "a nightly wheel": last(jobEnv, `pip:\n  - ray[serve] @ ${WHEEL}`, { fixed: '- "ray[serve]"' }),
    "a pin against `rayVersion`": last(jobEnv, "pip:\n  - ray==2.40.0", {
      custom: true,
      severity: "warning",
      fixed: "- ray",
    }),
  },
  quiet: {
    "requirements that the image meets": jobEnv(
      `pip: ["ray==2.54.0", "ray==2.54", "ray==2.*", "ray>=2.9", "ray~=2.40", "ray[serve]"]`,
    ),
    "other packages": jobEnv("pip: [raydp==1.6.0, xgboost_ray==0.1.0]"),
    "a marker": jobEnv(`pip: ['ray==2.9.0; python_version<"3.9"']`),
  },
});

testRule("env/invalid-requirement", {
  reports: {
    "an operator back to front": jobEnv("pip:\n  - torch=>2.4", { line: "- torch=>2.4", fixed: '- "torch>=2.4"' }),
    "a caret": appEnv("pip:\n  - torch^2.4", { line: "- torch^2.4", fixed: '- "torch~=2.4"' }),
    "a colon": jobEnv("pip:\n  - torch:2.4", { line: "- torch:2.4", fixed: "- torch==2.4" }),
    "one equals sign": last(jobEnv, "pip:\n  - torch=2.4.0", { fixed: "- torch==2.4.0" }),
    "two packages in an item": last(jobEnv, "pip:\n  - torch pandas", { message: "a separate item" }),
    "a command": last(jobEnv, "pip:\n  - pip install torch", { fixed: "- torch" }),
    "a package in place of the list": last(jobEnv, "pip: pandas", { severity: "warning", fixed: "pip:\n- pandas" }),
  },
  quiet: {
    "what pip reads": jobEnv(
      `pip: ["torch >= 2, < 3", "a[b, c]", "--index-url https://example.com", "a @ git+https://example.com/a", "a # why"]`,
    ),
  },
});

testRule("env/requirements-file-not-found", {
  reports: {
    "a file's name": last(appEnv, `${ARCHIVE}\npip: requirements.txt`, { fixed: `pip:\n${INCLUDE}` }),
    "a relative include": last(appEnv, `${ARCHIVE}\npip:\n  - -r requirements.txt`, { fixed: INCLUDE }),
    "a file as an item": last(appEnv, `${ARCHIVE}\npip:\n  - ./requirements.txt`, {
      fixed: INCLUDE,
      severity: "error",
    }),
    "a file as an item of a job": last(jobEnv, "pip:\n  - requirements.txt", { message: "List the packages" }),
    "a file in the image as an item": last(jobEnv, "pip:\n  - /app/requirements.txt", {
      fixed: '- "-r /app/requirements.txt"',
      severity: "error",
    }),
  },
  quiet: {
    "a path into the archive": appEnv(`${ARCHIVE}\npip:\n  ${INCLUDE}`),
    "an absolute include": jobEnv("pip:\n  - -r /app/requirements.txt"),
  },
});

const condaWith = (item, rest) => jobEnv(`conda:\n  dependencies:\n    - ${item}\n    - pandas`, rest);

testRule("env/changes-python-version", {
  reports: { "another minor": condaWith("python=3.8", { line: "- python=3.8", message: "runs 3.10", fixed: "" }) },
  quiet: {
    "the image's Python": condaWith("python=3.10"),
    "a range": condaWith("python>=3.8"),
    "a custom image": condaWith("python=3.8", { custom: true }),
  },
});

testRule("env/index-option-ignored", {
  reports: {
    "an index after a package": appEnv("pip:\n  - torch==2.4 -i https://example.com", {
      line: "- torch==2.4 -i https://example.com",
    }),
  },
  quiet: {
    "a separate item": appEnv("pip:\n  - --index-url https://example.com\n  - torch"),
    "an option that a package takes": appEnv("pip:\n  - torch==2.4 --hash=sha256:00"),
  },
});

const HAS_TOKEN = ["workerContainer", "env: [{name: HF_TOKEN, value: x}]"];

testRule("env/variable-not-expanded", {
  reports: {
    "Kubernetes' form": appEnv("env_vars:\n  TOKEN: $(HF_TOKEN)", {
      cluster: HAS_TOKEN,
      line: "TOKEN: $(HF_TOKEN)",
      fixed: 'TOKEN: "${HF_TOKEN}"',
    }),
  },
  quiet: {
    "Ray's form": appEnv("env_vars:\n  TOKEN: ${HF_TOKEN}", { cluster: HAS_TOKEN }),
    "a placeholder": appEnv("env_vars:\n  TOKEN: $(HF_TOKEN)"),
  },
});
