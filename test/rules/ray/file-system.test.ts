import { testRule } from "../../support/harness.js";
import { AUTOSCALING, env, known, params } from "../../support/ray-cases.js";

const mounted = (role, path, source = "emptyDir: {}") => [
  `${role}Container`,
  `volumeMounts:\n  - name: files\n    mountPath: ${path}`,
  `${role}Pod`,
  `volumes:\n  - name: files\n    ${source}`,
];
const readOnly = (role) => [`${role}Container`, "securityContext:\n  readOnlyRootFilesystem: true"];
const path = (value) => known("workerContainer", env({ PATH: value }));

testRule("ray/installation-hidden", {
  reports: {
    "a volume at home": { ...known(...mounted("head", "/home/ray")), line: "mountPath: /home/ray" },
    "a PATH without Ray": { ...path("/usr/bin:/bin"), line: 'value: "/usr/bin:/bin"' },
    "a PATH that extends itself": { ...path("$(PATH):/app"), line: 'value: "$(PATH):/app"', message: "doesn't expand" },
  },
  quiet: {
    "a directory below home": known(...mounted("head", "/home/ray/samples")),
    "a custom image": known(...mounted("head", "/home/ray"), "headContainer", "image: example.com/trainer:7"),
    "a volume that an init container fills": known(
      ...mounted("head", "/home/ray"),
      "headPod",
      "initContainers:\n  - {name: copy, image: busybox, volumeMounts: [{name: files, mountPath: /to}]}",
    ),
    "a whole PATH": path("/app:/home/ray/anaconda3/bin:/usr/bin"),
    "a placeholder": path("${SEARCH_PATH}"),
  },
});

testRule("ray/temp-dir-read-only", {
  reports: {
    "a read-only root": { ...known(...readOnly("head")), line: "readOnlyRootFilesystem: true" },
    "a worker beside an autoscaling head": {
      ...known(...AUTOSCALING, ...readOnly("worker")),
      line: "readOnlyRootFilesystem: true",
    },
    "a directory that was moved off its volume": {
      ...known(...readOnly("head"), ...mounted("head", "/tmp"), "head", params("temp-dir: /scratch")),
      line: "readOnlyRootFilesystem: true",
      message: "`/scratch`",
    },
    "a ConfigMap over it": {
      ...known(...mounted("worker", "/tmp", "configMap: {name: code}")),
      line: "mountPath: /tmp",
    },
  },
  quiet: {
    "a volume": known(...readOnly("worker"), ...mounted("worker", "/tmp/ray")),
    "the operator's volume": known(...AUTOSCALING, ...readOnly("head")),
    "a variable that moves it": known(...readOnly("worker"), "workerContainer", env({ RAY_TMPDIR: "/data" })),
  },
});
