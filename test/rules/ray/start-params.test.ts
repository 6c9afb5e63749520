import { testRule } from "../../support/harness.js";
import { known, onRelease, params } from "../../support/ray-cases.js";

testRule("ray/unknown-start-param", {
  reports: {
    "a newer flag whose `false` KubeRay passes on": {
      ...onRelease("2.39.0", "worker", params('include-log-monitor: "false"')),
      kuberay: "1.7",
      line: 'include-log-monitor: "false"',
    },
    "an underscore": { ...known("worker", params('num_cpus: "1"')), line: 'num_cpus: "1"', fixed: 'num-cpus: "1"' },
    "leading dashes": {
      ...known("worker", params('--num-cpus: "1"')),
      line: '--num-cpus: "1"',
      fixed: 'num-cpus: "1"',
    },
    "a flag of Ray 0.x": {
      ...known("head", params("webui-host: 0.0.0.0")),
      line: "webui-host: 0.0.0.0",
      fixed: "dashboard-host: 0.0.0.0",
    },
    "a release newer than any known": {
      ...onRelease("2.56.0", "worker", params('turbo: "1"')),
      line: 'turbo: "1"',
      severity: "warning",
      message: "2.56.0",
    },
    "a custom image": {
      ...known(
        "worker",
        params('turbo: "1"'),
        "headContainer",
        "image: example.com/trainer:2.46.0",
        "workerContainer",
        "image: example.com/trainer:2.46.0",
      ),
      line: 'turbo: "1"',
      severity: "warning",
    },
    "a removed flag": { ...known("head", params("storage: /data")), line: "storage: /data" },
    "a removed flag between the known releases": {
      ...onRelease("2.46.0", "head", params("storage: /data")),
      line: "storage: /data",
      severity: "warning",
    },
    "a flag that came later": {
      ...onRelease("2.39.0", "head", params("object-spilling-directory: /spill")),
      line: "object-spilling-directory: /spill",
    },
  },
  quiet: {
    "a removed flag on its own release": onRelease("2.39.0", "head", params("storage: /data")),
    "a flag that the operator drops": known("worker", params('turbo: "false"')),
    "parameters that never reach Ray": known(
      "worker",
      params('turbo: "1"'),
      "workerContainer",
      "command: [bash, -c, ray start --block]",
    ),
  },
});

testRule("ray/head-only-param", {
  reports: {
    "a port": { ...known("worker", params('num-cpus: "1"', 'port: "6379"')), line: 'port: "6379"', fixed: "" },
    "a dashboard that is switched off": {
      ...known("worker", params('num-cpus: "1"', 'include-dashboard: "false"')),
      line: 'include-dashboard: "false"',
      fixed: "",
    },
    "a second head": { ...known("worker", params('num-cpus: "1"', 'head: "true"')), line: 'head: "true"', fixed: "" },
    "another temporary folder": {
      ...known("worker", params("temp-dir: /scratch")),
      line: "temp-dir: /scratch",
      severity: "warning",
    },
  },
  quiet: {
    "them on the head": known("head", params('port: "6379"', 'include-dashboard: "true"')),
    "the head's temporary folder": known("head", params("temp-dir: /scratch"), "worker", params("temp-dir: /scratch")),
  },
});

testRule("ray/start-param-value", {
  reports: {
    "a quantity for reserved CPUs, once": {
      ...known("worker", params("system-reserved-cpu: 500m")),
      line: "system-reserved-cpu: 500m",
      message: "plain number",
    },
    millicores: { ...known("worker", params("num-cpus: 500m")), line: "num-cpus: 500m", fixed: 'num-cpus: "1"' },
    "a fraction of a GPU": {
      ...known("worker", params('num-gpus: "0.5"')),
      line: 'num-gpus: "0.5"',
      fixed: 'num-gpus: "1"',
    },
    "a unit": {
      ...known("worker", params("object-store-memory: 2Gi")),
      line: "object-store-memory: 2Gi",
      fixed: 'object-store-memory: "2147483648"',
    },
    "an exponent": {
      ...known("worker", params('memory: "4e9"')),
      line: 'memory: "4e9"',
      fixed: 'memory: "4000000000"',
    },
    "a switch without a value": {
      ...known("head", params('disable-usage-stats: ""')),
      line: 'disable-usage-stats: ""',
      fixed: 'disable-usage-stats: "true"',
    },
    "true for a number": { ...known("worker", params('num-gpus: "true"')), line: 'num-gpus: "true"' },
    "a relative folder": { ...known("head", params("temp-dir: tmp/ray")), line: "temp-dir: tmp/ray" },
    "a reservation without isolation": {
      ...known("head", params('system-reserved-cpu: "1.5"')),
      line: 'system-reserved-cpu: "1.5"',
    },
    "a boolean that KubeRay 1.6 drops": {
      ...known("head", params('include-log-monitor: "false"')),
      line: 'include-log-monitor: "false"',
      kuberay: "1.6",
      severity: "warning",
      fixed: 'include-log-monitor: "0"',
    },
  },
  quiet: {
    "that boolean on 1.7": { ...known("head", params('include-log-monitor: "false"')), kuberay: "1.7" },
    "a variable": known("worker", params("num-cpus: $CPUS")),
    "a quoted number": known("worker", params("num-cpus: '\"2\"'")),
    "any value of a forced flag": known("worker", params('block: ""')),
    "a reservation with isolation": known(
      "head",
      params('system-reserved-cpu: "1.5"', 'enable-resource-isolation: "true"'),
    ),
  },
});
