import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const volume = (source) => ({ in: "headPod", yaml: `volumes:\n  - name: data\n    ${source}` });
const mount = (name, path = "/data") => `volumeMounts:\n  - {name: ${name}, mountPath: ${path}}`;
const sidecar = (name, rayMounts = "[]") =>
  `containers:\n  - {name: ray, image: a, volumeMounts: ${rayMounts}}\n  - name: logs\n    image: a\n    volumeMounts:\n      - {name: ${name}, mountPath: /logs}`;
const AUTOSCALING = ["cluster", "enableInTreeAutoscaling: true"] as const;
const SHARING = "- {name: ray, image: a, volumeMounts: [{name: ray-logs, mountPath: /tmp/ray}]}";
const SIZED = "accessModes: [ReadWriteOnce]\n          resources: {requests: {storage: 1Gi}}";
const claim = (spec) => volume(`ephemeral:\n      volumeClaimTemplate:\n        spec: ${spec}`);

testRule("pod/invalid-volume-name", {
  reports: {
    "an underscore, also in its mount": {
      text: manifest("headContainer", mount("my_data"), "headPod", "volumes:\n  - name: my_data"),
      line: "- name: my_data",
      fixed: "- {name: my-data, mountPath: /data}\n- name: my-data",
    },
    "a repeat on 1.1": {
      in: "headPod",
      yaml: "volumes:\n  - name: a\n  - {name: a}",
      kuberay: "1.1",
      line: "- {name: a}",
    },
  },
  quiet: { "the name of one of the operator's": { in: "headPod", yaml: "volumes:\n  - name: shared-mem" } },
});

testRule("pod/invalid-volume-source", {
  reports: {
    "a snapshot without its group": {
      ...claim(`\n          ${SIZED}\n          dataSource: {kind: VolumeSnapshot, name: a}`),
      line: "dataSource: {kind: VolumeSnapshot, name: a}",
      fixed: "dataSource: {kind: VolumeSnapshot, name: a, apiGroup: snapshot.storage.k8s.io}",
    },
    "an attributes class": {
      ...claim(`\n          ${SIZED}\n          volumeAttributesClassName: Fast`),
      line: "volumeAttributesClassName: Fast",
      fixed: "volumeAttributesClassName: fast",
    },
    ...Object.fromEntries(
      [
        ["a managed disk without its kind", "azureDisk: {diskName: a, diskURI: /subscriptions/a}", "`kind: Managed`"],
        ["an iSCSI name", "iscsi: {targetPortal: a, iqn: disk, lun: 0}", "must start with"],
        [
          "CHAP without a Secret",
          "iscsi: {targetPortal: a, iqn: iqn.2001-04.com.example:a, lun: 0, chapAuthSession: true}",
          "`secretRef`",
        ],
        ["a Fibre Channel volume without a target", "fc: {lun: 1}", "exactly one of"],
        ["a Fibre Channel target without a unit", "fc: {targetWWNs: [a]}", "`lun`"],
      ].map(([name, line, message]) => [name, { ...volume(line), line, message }]),
    ),

    "two sources": { ...volume("emptyDir: {}\n    configMap: {name: a}"), line: "configMap: {name: a}" },
    "a Secret without a name": {
      ...volume("secret: {optional: true}"),
      line: "secret: {optional: true}",
      message: "`secretName`",
    },
    "an empty claim name": {
      ...volume('persistentVolumeClaim: {claimName: ""}'),
      line: 'persistentVolumeClaim: {claimName: ""}',
    },
    "a path that leaves the volume": {
      ...volume("secret: {secretName: a, items: [{key: k, path: ../k}]}"),
      line: "secret: {secretName: a, items: [{key: k, path: ../k}]}",
    },
    "a relative export": {
      ...volume("nfs:\n      server: a\n      path: export"),
      line: "path: export",
      fixed: "path: /export",
    },
    "a short-lived token": {
      ...volume("projected:\n      sources:\n        - serviceAccountToken: {path: t, expirationSeconds: 599}"),
      line: "- serviceAccountToken: {path: t, expirationSeconds: 599}",
    },
    "a field that only a variable can read": {
      ...volume("downwardAPI:\n      items:\n        - {path: ip, fieldRef: {fieldPath: status.podIP}}"),
      line: "- {path: ip, fieldRef: {fieldPath: status.podIP}}",
    },
    "a claim without a size": {
      ...claim("{accessModes: [ReadWriteOnce]}"),
      line: "spec: {accessModes: [ReadWriteOnce]}",
      message: "`storage`",
    },
  },
  quiet: {
    "a cloned claim": claim(`\n          ${SIZED}\n          dataSource: {kind: PersistentVolumeClaim, name: a}`),
    "a managed disk": volume("azureDisk: {diskName: a, diskURI: /subscriptions/a, kind: Managed}"),

    "no source": { in: "headPod", yaml: "volumes:\n  - name: data" },
    "a wrong key, which has its own finding": volume("secret: {name: a}"),
    "an empty host path type": volume('hostPath: {path: /a, type: ""}'),
    "a whole claim": claim("{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
  },
});

testRule("pod/invalid-file-mode", {
  reports: {
    "decimal digits": {
      ...volume("configMap:\n      name: a\n      defaultMode: 755"),
      line: "defaultMode: 755",
      fixed: "defaultMode: 493",
    },
    "a number that is no mode in octal either": {
      ...volume("configMap:\n      name: a\n      defaultMode: 999"),
      line: "defaultMode: 999",
    },
  },
  quiet: { octal: volume("configMap: {name: a, defaultMode: 0777}") },
});

const DATA = "- {name: data, mountPath: /data}";

testRule("pod/missing-volume", {
  reports: {
    "`ray-logs` beside an unrelated volume": {
      in: "headPod",
      yaml: `${sidecar("ray-logs")}\nvolumes:\n  - name: data`,
      line: "- {name: ray-logs, mountPath: /logs}",
      fixed: `${SHARING}\n- name: data\n- name: ray-logs\nemptyDir: {}`,
    },
    "`ray-logs` where Ray logs to another volume": {
      in: "headPod",
      yaml: `${sidecar("ray-logs", "[{name: data, mountPath: /tmp/ray}]")}\nvolumes:\n  - name: data`,
      line: "- {name: ray-logs, mountPath: /logs}",
    },

    "a mount without a volume": { in: "headContainer", yaml: mount("data"), kuberay: "1.2", line: DATA },
    "the mount that 1.1 drops": {
      in: "workerContainer",
      yaml: mount("data"),
      kuberay: "1.1",
      line: DATA,
      severity: "warning",
    },
    "the copy that 1.1 leaves in a second init container": {
      text: manifest("workerContainer", mount("data"), "workerPod", "initContainers:\n  - {name: a, image: a}"),
      kuberay: "1.1",
      line: DATA,
    },
    "two mounts of one misspelled volume once": {
      text: manifest(
        "headContainer",
        `${mount("data")}\n  - {name: data, mountPath: /b}`,
        "headPod",
        "volumes:\n  - name: dataset",
      ),
      line: DATA,
      fixed: "- {name: dataset, mountPath: /data}\n- {name: dataset, mountPath: /b}",
    },
    "`ray-logs` without autoscaling": {
      in: "headPod",
      yaml: sidecar("ray-logs"),
      line: "- {name: ray-logs, mountPath: /logs}",
      fixed: `spec:\nvolumes:\n- name: ray-logs\nemptyDir: {}\n${SHARING}`,
    },
    "`ray-logs` in a worker": {
      text: manifest(...AUTOSCALING, "workerPod", sidecar("ray-logs")),
      line: "- {name: ray-logs, mountPath: /logs}",
      fixed: `spec:\nvolumes:\n- name: ray-logs\nemptyDir: {}\n${SHARING}`,
    },
    "`shared-mem` beside a plasma directory": {
      text: manifest("head", "rayStartParams: {plasma-directory: /tmp}", "headPod", sidecar("shared-mem")),
      kuberay: "1.6",
      line: "- {name: shared-mem, mountPath: /logs}",
    },
    "`shared-mem` mounted at `/dev/shm`, which stops the operator from adding it": {
      in: "headContainer",
      yaml: mount("shared-mem", "/dev/shm"),
      line: "- {name: shared-mem, mountPath: /dev/shm}",
    },
    "the autoscaler's mount": {
      in: "cluster",
      yaml: `enableInTreeAutoscaling: true\nautoscalerOptions:\n  volumeMounts:\n    ${DATA}`,
      line: DATA,
    },
  },
  quiet: {
    "the name that an invalid one is corrected to": {
      in: "headPod",
      yaml: `${sidecar("my-data")}\nvolumes:\n  - name: My_Data`,
    },

    "the operator's shared memory": { in: "workerPod", yaml: sidecar("shared-mem") },
    "the operator's logs": { text: manifest(...AUTOSCALING, "headPod", sidecar("ray-logs")) },
    "the logs that the operator adds for the autoscaler alone": {
      text: manifest(...AUTOSCALING, "headPod", sidecar("ray-logs", "[{name: ray-logs, mountPath: /tmp/ray}]")),
    },
    "the operator's token": {
      text: manifest(
        "cluster",
        "authOptions: {mode: token, enableK8sTokenAuth: true}",
        "workerPod",
        sidecar("ray-token"),
      ),
    },
    "a volume with an unknown name": {
      text: manifest("headContainer", mount("data"), "headPod", "volumes:\n  - name: ${VOLUME}"),
    },
    "a misspelled `volumes`": { text: manifest("headContainer", mount("data"), "headPod", "volume:\n  - name: data") },
  },
});

const mounted = (fields, more = "") => ({
  text: manifest(
    "headContainer",
    `volumeMounts:\n  - name: data\n    mountPath: /data\n    ${fields}${more}`,
    "headPod",
    "volumes:\n  - name: data",
  ),
});

testRule("pod/invalid-mount", {
  reports: {
    "a device in a pod with its own users": {
      text: manifest(
        "headContainer",
        "volumeDevices: [{name: data, devicePath: /dev/a}]",
        "headPod",
        "hostUsers: false\nvolumes: [{name: data, persistentVolumeClaim: {claimName: a}}]",
      ),
      line: "volumeDevices: [{name: data, devicePath: /dev/a}]",
    },

    "an absolute sub-path": { ...mounted("subPath: /a"), line: "subPath: /a", fixed: "subPath: a" },
    "both kinds of sub-path": { ...mounted("subPath: a\n    subPathExpr: b"), line: "subPathExpr: b" },
    "propagation without privilege": {
      ...mounted("mountPropagation: Bidirectional"),
      line: "mountPropagation: Bidirectional",
    },
    "a writable recursive mount": { ...mounted("recursiveReadOnly: Enabled"), line: "recursiveReadOnly: Enabled" },
    "a repeated path on 1.1": { ...mounted("readOnly: true", `\n  ${DATA}`), kuberay: "1.1", line: DATA },
    "a device that is no claim": {
      ...mounted("readOnly: true", "\nvolumeDevices:\n  - {name: data, devicePath: /dev/a}"),
      line: "- {name: data, devicePath: /dev/a}",
    },
  },
  quiet: {
    "dots inside a name": mounted("subPath: a..b"),
    "propagation with privilege": mounted("mountPropagation: Bidirectional", "\nsecurityContext: {privileged: true}"),
  },
});
