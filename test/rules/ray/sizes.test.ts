import { testRule } from "../../support/harness.js";
import { GPU_LIMIT, known, onRelease, params } from "../../support/ray-cases.js";

testRule("ray/wrong-unit", {
  reports: {
    "a group's memory without a unit": {
      ...known("worker", 'resources:\n  memory: "8"'),
      line: 'memory: "8"',
      message: "8 bytes",
    },
    millibytes: {
      ...known("workerContainer", "resources:\n  limits:\n    memory: 4096m"),
      line: "memory: 4096m",
      fixed: "memory: 4096Mi",
    },
    bytes: {
      ...known("headContainer", "resources:\n  limits:\n    memory: 16"),
      line: "memory: 16",
      fixed: "memory: 16Gi",
    },
    cores: { ...known("workerContainer", "resources:\n  limits:\n    cpu: 500"), line: "cpu: 500", fixed: "cpu: 500m" },
    "a start parameter": { ...known("worker", params('memory: "16"')), line: 'memory: "16"' },
  },
  quiet: {
    "a limit that is rejected for being below the request": known(
      "workerContainer",
      "resources:\n  limits: {memory: 4096m}\n  requests: {memory: 2Gi}",
    ),
    "Kubernetes' own spelling of 1.2Gi": known("workerContainer", "resources:\n  limits:\n    memory: 1288490188800m"),
    "a large node": known("workerContainer", "resources:\n  limits:\n    cpu: 192"),
  },
});

testRule("ray/head-memory-low", {
  reports: {
    "the old samples' size on a newer release": {
      ...known("headContainer", "resources:\n  limits:\n    memory: 2G"),
      line: "memory: 2G",
      severity: "notice",
    },
    "a gigabyte and a half on a newer release": {
      ...known("headContainer", "resources:\n  limits:\n    memory: 1500M"),
      line: "memory: 1500M",
    },
    "half a gigabyte": { ...known("headContainer", "resources:\n  limits:\n    memory: 512Mi"), line: "memory: 512Mi" },
  },
  quiet: {
    "a limit below the request": known(
      "headContainer",
      "resources:\n  limits: {memory: 512Mi}\n  requests: {memory: 4Gi}",
    ),
    "a gigabyte on an older release": onRelease("2.41.0", "headContainer", "resources:\n  limits:\n    memory: 1G"),
    "a worker": known("workerContainer", "resources:\n  limits:\n    memory: 512Mi"),
    "a lost unit": known("headContainer", "resources:\n  limits:\n    memory: 512m"),
  },
});

testRule("ray/object-store-size", {
  reports: {
    "more than the limit": {
      ...known("worker", params('object-store-memory: "9000000000"')),
      line: 'object-store-memory: "9000000000"',
    },
    "all of the limit": {
      ...known("worker", params('object-store-memory: "8589934592"')),
      line: 'object-store-memory: "8589934592"',
      severity: "warning",
    },
    "less than the minimum": {
      ...known("worker", params('object-store-memory: "78643199"')),
      line: 'object-store-memory: "78643199"',
    },
    "a tiny worker": {
      ...known("workerContainer", "resources:\n  limits:\n    memory: 128Mi"),
      line: "memory: 128Mi",
      severity: "warning",
    },
  },
  quiet: {
    "the minimum": known("worker", params('object-store-memory: "78643200"')),
    "a store elsewhere": known("worker", params('object-store-memory: "9000000000"', "plasma-directory: /mnt/store")),
  },
});

testRule("ray/shared-memory-small", {
  reports: {
    "a directory that omits the mount": {
      ...known("worker", params("plasma-directory: /dev/shm", 'num-cpus: "1"')),
      line: "plasma-directory: /dev/shm",
      fixed: "",
    },
    "a stated store": {
      ...known(
        "worker",
        params('object-store-memory: "4000000000"'),
        "workerContainer",
        "volumeMounts: [{name: shm, mountPath: /dev/shm}]",
        "workerPod",
        "volumes:\n  - name: shm\n    emptyDir:\n      {medium: Memory, sizeLimit: 1Gi}",
      ),
      line: 'object-store-memory: "4000000000"',
      message: "disk",
    },
    "the default store": {
      ...known(
        "workerContainer",
        "volumeMounts: [{name: shm, mountPath: /dev/shm}]",
        "workerPod",
        "volumes:\n  - name: shm\n    emptyDir:\n      medium: Memory\n      sizeLimit: 64Mi",
      ),
      line: "sizeLimit: 64Mi",
    },
    "a size taken from the request": {
      ...known(
        "worker",
        params('object-store-memory: "20000000000"'),
        "workerContainer",
        "resources:\n  limits: (left out)\n  requests: {memory: 4Gi}",
      ),
      line: 'object-store-memory: "20000000000"',
      message: "exits",
    },
  },
  quiet: {
    "that directory on KubeRay 1.5": { ...known("worker", params("plasma-directory: /dev/shm")), kuberay: "1.5" },
    "that directory with a mount": known(
      "worker",
      params("plasma-directory: /dev/shm"),
      "workerContainer",
      "volumeMounts: [{name: shm, mountPath: /dev/shm}]",
      "workerPod",
      "volumes: [{name: shm, emptyDir: {medium: Memory}}]",
    ),
    "enough room": known(
      "workerContainer",
      "volumeMounts: [{name: shm, mountPath: /dev/shm}]",
      "workerPod",
      "volumes:\n  - name: shm\n    emptyDir:\n      {medium: Memory, sizeLimit: 3Gi}",
    ),
  },
});

testRule("ray/shared-memory-on-disk", {
  reports: {
    "no medium": {
      ...known(
        "workerContainer",
        "volumeMounts: [{name: shm, mountPath: /dev/shm}]",
        "workerPod",
        "volumes:\n  - name: shm\n    emptyDir:\n      sizeLimit: 4Gi",
      ),
      line: "emptyDir:",
      fixed: "sizeLimit: 4Gi\nmedium: Memory",
    },
  },
  quiet: {
    memory: known(
      "workerContainer",
      "volumeMounts: [{name: shm, mountPath: /dev/shm}]",
      "workerPod",
      "volumes:\n  - name: shm\n    emptyDir:\n      medium: Memory",
    ),
  },
});

testRule("ray/gpu-count-mismatch", {
  reports: {
    "MIG slices in the group's `resources`": {
      ...known(
        "worker",
        'resources:\n  nvidia.com/mig-1g.10gb: "4"',
        "workerContainer",
        "resources:\n  limits:\n    nvidia.com/mig-1g.10gb: 2",
      ),
      line: 'nvidia.com/mig-1g.10gb: "4"',
    },
    "more than the limit": {
      ...known("worker", params('num-gpus: "4"'), ...GPU_LIMIT),
      line: 'num-gpus: "4"',
      fixed: 'num-gpus: "2"',
    },
    "idle GPUs": {
      ...known("worker", params('num-gpus: "0"'), ...GPU_LIMIT),
      line: 'num-gpus: "0"',
      fixed: 'num-gpus: "2"',
    },
    "no limit": { ...known("worker", 'resources:\n  GPU: "1"'), line: 'GPU: "1"' },
  },
  quiet: {
    "a request without its limit": known(
      "worker",
      params('num-gpus: "1"'),
      "workerContainer",
      "resources:\n  requests: {nvidia.com/gpu: 1}",
    ),
    "the limit": known("worker", params('num-gpus: "2"'), ...GPU_LIMIT),
    "a runtime that brings GPUs": known("worker", params('num-gpus: "1"'), "workerPod", "runtimeClassName: nvidia"),
    "a small demo": known(
      "worker",
      params('num-gpus: "1"'),
      "workerContainer",
      "resources:\n  limits:\n    memory: 2Gi",
    ),
  },
});
