import { testRule } from "../../support/harness.js";
import { known, OVERWRITE, params } from "../../support/ray-cases.js";

const running = (line, message) => ({ ...known("workerContainer", line), line, message });

testRule("ray/image-without-ray", {
  reports: { Python: running("image: python:3.11-slim"), CUDA: running("image: nvidia/cuda:12.4.1-base-ubuntu22.04") },
  quiet: {
    "a command that installs Ray": known("workerContainer", "image: python:3.11\nargs: [pip install ray]"),
    "a team's image of that name": known("workerContainer", "image: example.com/team/python:3.11"),
  },
});

testRule("ray/container-not-first", {
  reports: {
    "a known helper": {
      ...known(
        "workerPod",
        'containers:\n  - {name: logs, image: fluent/fluent-bit}\n  - {name: ray-worker, image: "rayproject/ray:2.54.0"}',
      ),
      line: "- {name: logs, image: fluent/fluent-bit}",
    },
    "a custom helper": {
      ...known(
        "workerPod",
        'containers:\n  - {name: agent, image: example.com/agent}\n  - {name: ray-worker, image: "rayproject/ray:2.54.0"}',
      ),
      line: "- {name: agent, image: example.com/agent}",
      severity: "warning",
    },
  },
  quiet: {
    "Ray first": known(
      "workerPod",
      'containers:\n  - {name: ray-worker, image: "rayproject/ray:2.54.0"}\n  - {name: logs, image: fluent/fluent-bit}',
    ),
    "a helper on the official image": known(
      "workerPod",
      'containers:\n  - {name: app, image: example.com/app}\n  - {name: monitor, image: "rayproject/ray:2.54.0"}',
    ),
  },
});

testRule("ray/command-before-start", {
  reports: {
    "a server that Python runs": running("command: [python, -m, vllm.entrypoints.openai.api_server]", "keeps Ray"),
    "an exec": running("args: [cd /app && exec ./prepare.sh]", "`exec`"),
    "an exit": running("args: [./prepare.sh; exit 0]", "`exit`"),
    "a sleep": { ...known("workerContainer", "command: [sleep, infinity]"), line: "command: [sleep, infinity]" },
    "a submission": {
      ...known("workerContainer", "args: [cd /app && ray job submit -- python a.py]"),
      line: "args: [cd /app && ray job submit -- python a.py]",
      message: "no cluster",
    },
    "a loop": {
      ...known("workerContainer", "args: [while true; do sleep 5; done]"),
      line: "args: [while true; do sleep 5; done]",
    },
  },
  quiet: {
    "an exec of a custom image's program": known(
      "workerContainer",
      "image: example.com/trainer:7\nargs: [exec /start.sh]",
    ),
    "an exit on failure": known("workerContainer", "args: [./prepare.sh || exit 1]"),
    "an exit in a branch": known("workerContainer", "args: [if test -f /stop; then exit 1; fi]"),
    "an exec that redirects": known("workerContainer", "args: [exec >/tmp/log]"),
    "a script that may end": known("workerContainer", "command: [python, prepare.py]"),
    "a short wait": known("workerContainer", 'command: [sleep, "5"]'),
    "a server in the background": known("workerContainer", "args: [jupyter lab & true]"),
    "a loop that ends": known("workerContainer", "args: [while true; do test -f /ready && break; done]"),
    "a sleep after its own start": known(
      "workerContainer",
      "command: [bash, -c, ray start --address=head:6379; sleep infinity]",
    ),
  },
});

testRule("ray/command-joined", {
  reports: {
    "flags alone": running("args: [--num-cpus=2]", "`rayStartParams`"),
    "a script for bash": {
      ...known("workerContainer", "command: [bash, -c, pip install torch]"),
      line: "command: [bash, -c, pip install torch]",
      message: "`pip`",
    },
    "a final semicolon": { ...known("workerContainer", "args: [mkdir /cache;]"), line: "args: [mkdir /cache;]" },
    "a final line break": {
      ...known("workerContainer", 'args:\n  - "mkdir /cache\\n"'),
      line: '- "mkdir /cache\\n"',
      fixed: '- "mkdir /cache"',
    },
  },
  quiet: {
    "a script in its own quotes": known("workerContainer", "command: [bash, -c, \"'pip install torch'\"]"),
    "a single word": known("workerContainer", "command: [bash, -c, /setup.sh]"),
    "a command that is left alone": known(
      ...OVERWRITE,
      "workerContainer",
      "command: [bash, -c, pip install torch; /start.sh]",
    ),
  },
});

testRule("ray/own-start-command", {
  reports: {
    "a whole line as the command": running("command: [ray start --address=head --block]", "without a shell"),
    "a whole line in args": running("args: [ray start --address=head --block]", "without a shell"),
    "the generated line without a shell": {
      ...known(
        "workerContainer",
        "command: [$KUBERAY_GEN_RAY_START_CMD]",
        "worker",
        'template: {metadata: {annotations: {ray.io/overwrite-container-cmd: "true"}}}',
      ),
      line: "command: [$KUBERAY_GEN_RAY_START_CMD]",
      message: "without a shell",
    },
    "a misspelled flag": running(
      "command: [bash, -c, ray start --address=head --block --num_cpus=1]",
      "Use `--num-cpus`",
    ),
    "a value of the wrong type": running("command: [bash, -c, ray start --address=head --block --memory 8Gi]", "bytes"),
    "a job's head with a local dashboard": {
      ...known("job", "", "headContainer", "command: [bash, -c, ray start --head --block]"),
      line: "command: [bash, -c, ray start --head --block]",
      message: "--dashboard-host",
    },
    "no --block": {
      ...known("workerContainer", "command: [bash, -c, ray start --address=$RAY_ADDRESS]"),
      line: "command: [bash, -c, ray start --address=$RAY_ADDRESS]",
      message: "--block",
    },
    "no --address": {
      ...known("workerContainer", "command: [bash, -c, ray start --block]"),
      line: "command: [bash, -c, ray start --block]",
      message: "--address",
    },
    "separate items": {
      ...known("workerContainer", "command: [ray, start, --address=head]"),
      line: "command: [ray, start, --address=head]",
      message: "second time",
    },
    "a group that the annotation leaves without a command": {
      ...known(...OVERWRITE, "headContainer", "command: [bash, -c]\nargs:\n  - umask 002; $KUBERAY_GEN_RAY_START_CMD"),
      line: "- name: ray-worker",
    },
  },
  quiet: {
    "a line for a custom image's entry point": known(
      "workerContainer",
      "image: example.com/trainer:7\nargs: [ray start --address=head --block]",
    ),
    "a value in a variable": known(
      "workerContainer",
      "command: [bash, -c, ray start --address=head --block --num-cpus=$CPUS]",
    ),
    "a cluster's head with a local dashboard": known("headContainer", "command: [bash, -c, ray start --head --block]"),
    "a job's head with an open dashboard": known(
      "job",
      "",
      "headContainer",
      "command: [bash, -c, ray start --head --block --dashboard-host 0.0.0.0]",
    ),
    "flags in a variable": known("workerContainer", "command: [bash, -c, ray start $FLAGS]"),
    "a custom entry point": known(
      ...OVERWRITE,
      "headContainer",
      "image: example.com/trainer:2.46.0",
      "workerContainer",
      "image: example.com/trainer:2.46.0",
    ),
    "a script": known(
      ...OVERWRITE,
      "headContainer",
      "command: [bash, -c]\nargs:\n  - umask 002; $KUBERAY_GEN_RAY_START_CMD",
      "workerContainer",
      "command: [/start]",
    ),
  },
});

testRule("ray/start-params-unused", {
  reports: {
    "a flag that is not repeated": {
      ...known(
        "worker",
        params('num-cpus: "1"'),
        "workerContainer",
        "command: [bash, -c, ray start --address=head --block]",
      ),
      line: 'num-cpus: "1"',
    },
  },
  quiet: {
    "a repeated flag": known(
      "worker",
      params('num-cpus: "1"'),
      "workerContainer",
      "command: [bash, -c, ray start --address=head --block --num-cpus=1]",
    ),
  },
});
