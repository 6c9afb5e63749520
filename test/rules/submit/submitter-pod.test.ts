import { testRule } from "../../support/harness.js";
import { GPU_LIMIT, known } from "../../support/ray-cases.js";

testRule("submit/path-not-in-submitter", {
  reports: {
    "a requirements file inside a remote archive": {
      ...known(
        "job",
        "runtimeEnvYAML: |\n  working_dir: s3://code/train.zip\n  pip: requirements.txt",
        "headContainer",
        "image: example.com/trainer:7",
      ),
      line: "pip: requirements.txt",
      message: "before it has fetched",
    },
    "the current directory": { ...known("job", "runtimeEnvYAML: |\n  working_dir: ."), line: "working_dir: ." },
    HTTPMode: {
      ...known("job", "submissionMode: HTTPMode\nruntimeEnvYAML: |\n  working_dir: /app"),
      line: "working_dir: /app",
      message: "nothing uploads",
      severity: "error",
    },
    "a directory beside the manifest": {
      ...known("job", "runtimeEnvYAML: |\n  working_dir: ./src"),
      line: "working_dir: ./src",
      message: "official Ray image",
    },
    "a working directory": {
      ...known(
        "job",
        "runtimeEnvYAML: |\n  working_dir: /code/app",
        "headContainer",
        "volumeMounts: [{name: code, mountPath: /code}]",
        "headPod",
        "volumes: [{name: code, emptyDir: {}}]",
      ),
      line: "working_dir: /code/app",
    },
    "a requirements file": {
      ...known(
        "job",
        "runtimeEnvYAML: |\n  pip: /code/requirements.txt",
        "headContainer",
        "volumeMounts: [{name: code, mountPath: /code}]",
        "headPod",
        "volumes: [{name: code, emptyDir: {}}]",
      ),
      line: "pip: /code/requirements.txt",
    },
    "the head's working directory": {
      ...known(
        "job",
        "runtimeEnvYAML: |\n  working_dir: .",
        "headContainer",
        "volumeMounts: [{name: code, mountPath: /code}]",
        "headPod",
        "volumes: [{name: code, emptyDir: {}}]",
        "headContainer",
        "workingDir: /code",
      ),
      line: "working_dir: .",
    },
  },
  quiet: {
    "an image's file beside a remote archive": known(
      "job",
      "runtimeEnvYAML: |\n  working_dir: s3://code/train.zip\n  pip: /app/requirements.txt",
      "headContainer",
      "image: example.com/trainer:7",
    ),
    "a package's name in place of a list": known("job", "runtimeEnvYAML: |\n  pip: torch"),
    "a path in the image": known(
      "job",
      "runtimeEnvYAML: |\n  working_dir: /codebase",
      "headContainer",
      "image: example.com/trainer:7",
      "headContainer",
      "volumeMounts: [{name: code, mountPath: /code}]",
      "headPod",
      "volumes: [{name: code, emptyDir: {}}]",
    ),
    "a mount in the submitter": known(
      "job",
      "runtimeEnvYAML: |\n  working_dir: /code",
      "headContainer",
      "volumeMounts: [{name: code, mountPath: /code}]",
      "headPod",
      "volumes: [{name: code, emptyDir: {}}]",
      "job",
      "submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submitter\n        image: rayproject/ray:2.56.0\n        volumeMounts: [{name: code, mountPath: /code}]",
    ),
  },
});

const fromItems = (script) =>
  known(
    "job",
    `entrypoint: python ${script}`,
    "headContainer",
    "volumeMounts: [{name: code, mountPath: /code}]",
    "headPod",
    "volumes: [{name: code, configMap: {name: code, items: [{key: a, path: jobs/a.py}]}}]",
  );

testRule("submit/script-not-on-driver", {
  reports: {
    "a file that `items` omits": {
      ...fromItems("/code/a.py"),
      line: "entrypoint: python /code/a.py",
      message: "`items`",
    },
    "a script on the workers": {
      ...known(
        "job",
        "entrypoint: python /code/a.py",
        "workerContainer",
        "volumeMounts: [{name: code, mountPath: /code}]",
        "workerPod",
        "volumes: [{name: code, emptyDir: {}}]",
      ),
      line: "entrypoint: python /code/a.py",
    },
    "a script in the submitter": {
      ...known(
        "job",
        "entrypoint: python /code/a.py",
        "job",
        "submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submitter\n        image: rayproject/ray:2.56.0\n        volumeMounts: [{name: code, mountPath: /code}]",
      ),
      line: "entrypoint: python /code/a.py",
    },
    "a driver that needs a GPU": {
      ...known(
        "job",
        "entrypoint: python /code/a.py\nentrypointNumGpus: 1",
        "headContainer",
        "volumeMounts: [{name: code, mountPath: /code}]",
        "headPod",
        "volumes: [{name: code, emptyDir: {}}]",
        ...GPU_LIMIT,
      ),
      line: "entrypoint: python /code/a.py",
    },
  },
  quiet: {
    "a file among `items`": fromItems("/code/jobs/a.py"),
    "a script on the head": known(
      "job",
      "entrypoint: python /code/a.py",
      "headContainer",
      "volumeMounts: [{name: code, mountPath: /code}]",
      "headPod",
      "volumes: [{name: code, emptyDir: {}}]",
    ),
    "a driver that may run anywhere": known(
      "job",
      "entrypoint: python /code/a.py\nentrypointNumCpus: 1",
      "workerContainer",
      "volumeMounts: [{name: code, mountPath: /code}]",
      "workerPod",
      "volumes: [{name: code, emptyDir: {}}]",
    ),
  },
});

testRule("submit/pull-secrets-missing", {
  reports: {
    "the default submitter": {
      ...known(
        "job",
        "",
        "headContainer",
        "image: example.com/trainer:2.46.0",
        "workerContainer",
        "image: example.com/trainer:2.46.0",
        "headPod",
        "imagePullSecrets: [{name: registry}]",
      ),
      line: "imagePullSecrets: [{name: registry}]",
    },
  },
  quiet: {
    "a public image": known("job", "", "headPod", "imagePullSecrets: [{name: registry}]"),
    "no submitter": known(
      "job",
      "submissionMode: HTTPMode",
      "headContainer",
      "image: example.com/trainer:2.46.0",
      "workerContainer",
      "image: example.com/trainer:2.46.0",
      "headPod",
      "imagePullSecrets: [{name: registry}]",
    ),
  },
});

testRule("submit/own-command", {
  reports: {
    "no submission id": {
      ...known(
        "job",
        "submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submitter\n        image: rayproject/ray:2.56.0\n        command: [ray, job, submit, --, python, a.py]",
      ),
      line: "command: [ray, job, submit, --, python, a.py]",
    },
    "a runtime environment": {
      ...known(
        "job",
        "submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submitter\n        image: rayproject/ray:2.56.0\n        command: [ray, job, submit, --submission-id=$(RAY_JOB_SUBMISSION_ID), --, python, a.py]",
        "job",
        "runtimeEnvYAML: |\n  pip: [torch]",
      ),
      line: "runtimeEnvYAML: |",
    },
    "arguments alone": {
      ...known(
        "job",
        "submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submitter\n        image: rayproject/ray:2.56.0\n        args: [--fast]",
      ),
      line: "args: [--fast]",
    },
  },
  quiet: {
    "a complete command": known(
      "job",
      "submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submitter\n        image: rayproject/ray:2.56.0\n        command: [ray, job, submit, --submission-id=$(RAY_JOB_SUBMISSION_ID), --, python, a.py]",
    ),
  },
});
