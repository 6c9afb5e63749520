import { testRule } from "../../support/harness.js";
import { known } from "../../support/ray-cases.js";

testRule("submit/entrypoint-syntax", {
  reports: {
    "an empty mode, which gets the default": {
      ...known("job", 'submissionMode: ""\nentrypoint: python -c print(1)'),
      line: "entrypoint: python -c print(1)",
    },
    "an open quote": {
      ...known("job", 'entrypoint: python a.py --name "x'),
      line: 'entrypoint: python a.py --name "x',
    },
    "a parenthesis": { ...known("job", "entrypoint: python -c print(1)"), line: "entrypoint: python -c print(1)" },
    "a final semicolon": {
      ...known("job", "entrypoint: python a.py;"),
      line: "entrypoint: python a.py;",
      fixed: 'entrypoint: "python a.py"',
    },
    "a final comment": {
      ...known("job", 'entrypoint: "python a.py # nightly"'),
      line: 'entrypoint: "python a.py # nightly"',
    },
    "quotes around it all": {
      ...known("job", "entrypoint: '\"python a.py\"'"),
      line: "entrypoint: '\"python a.py\"'",
      severity: "warning",
      fixed: "entrypoint: 'python a.py'",
    },
    "a folded backslash": {
      ...known("job", "entrypoint: python a.py \\ --fast"),
      line: "entrypoint: python a.py \\ --fast",
      severity: "warning",
      fixed: 'entrypoint: "python a.py --fast"',
    },
    "quotes that Ray drops": {
      ...known("job", "entrypoint: python a.py --match 'cat|dog'"),
      line: "entrypoint: python a.py --match 'cat|dog'",
      severity: "warning",
      message: "second pair",
    },
  },
  quiet: {
    "a semicolon without a submitter": known("job", "entrypoint: python a.py;", "job", "submissionMode: HTTPMode"),
    "a semicolon on 1.2": { ...known("job", "entrypoint: python a.py;"), kuberay: "1.2" },
    "continued lines": known("job", "entrypoint: |\n  python a.py \\\n    --fast\n"),
    "a program in quotes": known("job", 'entrypoint: python -c "import ray; print(ray.init())"'),
    "an escaped operator": known("job", "entrypoint: python a.py \\; python b.py"),
  },
});

testRule("submit/entrypoint-split", {
  reports: {
    "a chain": {
      ...known("job", "entrypoint: cd /app && python a.py"),
      line: "entrypoint: cd /app && python a.py",
      fixed: "entrypoint: 'bash -c \"cd /app && python a.py\"'",
    },
    "two lines": {
      ...known("job", "entrypoint: |\n  python a.py\n  python b.py\n"),
      line: "entrypoint: |",
      message: "line break",
    },
    "a redirection": {
      ...known("job", "entrypoint: python a.py > $LOG"),
      line: "entrypoint: python a.py > $LOG",
      message: "`>`",
    },
    "the upgrade from 1.2": {
      ...known("job", "entrypoint: cd $HOME && python a.py"),
      line: "entrypoint: cd $HOME && python a.py",
      kuberay: "1.2",
      severity: "notice",
    },
  },
  quiet: {
    "no submitter": known("job", "entrypoint: cd /app && python a.py", "job", "submissionMode: HTTPMode"),
    "merged output": known("job", "entrypoint: python a.py 2>&1"),
    "a wrapped chain": known("job", "entrypoint: bash -c 'a && b'"),
  },
});

testRule("submit/expanded-by-submitter", {
  reports: {
    "a credential from the head's Secret": {
      ...known(
        "job",
        "runtimeEnvYAML: |\n  env_vars:\n    TOKEN: ${HF_TOKEN}",
        "headContainer",
        "envFrom: [{secretRef: {name: models}}]",
      ),
      line: "TOKEN: ${HF_TOKEN}",
    },
    "Kubernetes' form of a variable": {
      ...known(
        "job",
        "runtimeEnvYAML: |\n  env_vars:\n    OUT: $(BUCKET)",
        "headContainer",
        "env: [{name: BUCKET, value: data}]",
      ),
      line: "OUT: $(BUCKET)",
    },
    "a variable that the operator gives the head": {
      ...known("job", "entrypoint: python a.py $RAY_ADDRESS"),
      line: "entrypoint: python a.py $RAY_ADDRESS",
    },
    "a worker's variable": {
      ...known(
        "job",
        "runtimeEnvYAML: |\n  env_vars:\n    CACHE: ${DISK}/cache",
        "workerContainer",
        "env: [{name: DISK, value: /mnt}]",
      ),
      line: "CACHE: ${DISK}/cache",
    },
    "a dollar sign in a password": {
      ...known("job", "runtimeEnvYAML: |\n  env_vars:\n    PASSWORD: pa$$word"),
      line: "PASSWORD: pa$$word",
      message: "in this value",
    },
    "the head's variable": {
      ...known("job", 'entrypoint: python a.py "$BUCKET"', "headContainer", "env: [{name: BUCKET, value: data}]"),
      line: 'entrypoint: python a.py "$BUCKET"',
      message: "BUCKET",
    },
    "a substitution": {
      ...known("job", "entrypoint: python a.py -j $(nproc)"),
      line: "entrypoint: python a.py -j $(nproc)",
    },
    "Ray's own variable": {
      ...known("job", "runtimeEnvYAML: |\n  pip:\n    - -r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/requirements.txt"),
      line: "- -r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/requirements.txt",
    },
    "the head's variable in the runtime environment": {
      ...known(
        "job",
        "runtimeEnvYAML: |\n  env_vars:\n    OUT: ${BUCKET}/out",
        "headContainer",
        "env: [{name: BUCKET, value: data}]",
      ),
      line: "OUT: ${BUCKET}/out",
    },
  },
  quiet: {
    "a placeholder beside a Secret": known(
      "job",
      "entrypoint: python a.py $EPOCHS",
      "headContainer",
      "envFrom: [{secretRef: {name: models}}]",
    ),
    "single quotes": known(
      "job",
      "entrypoint: python a.py '$BUCKET'",
      "headContainer",
      "env: [{name: BUCKET, value: data}]",
    ),
    "a placeholder": known("job", "entrypoint: python a.py $BUCKET"),
    "the date": known("job", "entrypoint: python a.py $(date +%F)"),
    "a variable of the submitter's": known(
      "job",
      "entrypoint: python a.py $BUCKET",
      "headContainer",
      "env: [{name: BUCKET, value: data}]",
      "job",
      "submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submitter\n        image: rayproject/ray:2.56.0\n        env: [{name: BUCKET, value: data}]",
    ),
    "no submitter": known(
      "job",
      "runtimeEnvYAML: |\n  pip:\n    - -r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/requirements.txt",
      "job",
      "submissionMode: HTTPMode",
    ),
    "KubeRay 1.2": {
      ...known("job", "runtimeEnvYAML: |\n  pip:\n    - -r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/requirements.txt"),
      kuberay: "1.2",
    },
  },
});

testRule("submit/entrypoint-resources", {
  reports: {
    YAML: {
      ...known("job", "entrypointResources: 'TPU: 4'"),
      line: "entrypointResources: 'TPU: 4'",
      fixed: "entrypointResources: '{\"TPU\":4}'",
    },
    "a text amount": {
      ...known("job", 'entrypointResources: \'{"TPU": "4"}\''),
      line: 'entrypointResources: \'{"TPU": "4"}\'',
    },
    "a GPU": {
      ...known("job", "entrypointResources: '{\"GPU\": 1}'"),
      line: "entrypointResources: '{\"GPU\": 1}'",
      message: "entrypointNumGpus",
    },
  },
  quiet: {
    JSON: known("job", "entrypointResources: '{\"TPU\": 0.5}'"),
  },
});
