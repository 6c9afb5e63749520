import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const worker = (yaml) => ({ in: "workerContainer", yaml });
/** A case whose finding is on its last line. */
const last = (yaml, fixed = undefined) => ({ ...worker(yaml), line: yaml.split("\n").at(-1).trim(), fixed });
const port = (fields) => `ports:\n  - containerPort: 9090\n    ${fields}`;
const source = (fields) => `env:\n  - name: A\n    valueFrom:\n      ${fields}`;
const field = (path) => source(`fieldRef:\n        fieldPath: ${path}`);

testRule("pod/invalid-port-name", {
  reports: {
    "16 characters": last(port("name: dashboard-agents")),
    "no letter": last(port('name: "9090"')),
    "two hyphens": last(port("name: a--b"), "name: a-b"),
    "a repeat": last(port("name: a\n  - {name: a, containerPort: 9091}")),
  },
  quiet: { "15 characters": worker(port("name: dashboard-agent")) },
});

testRule("pod/invalid-port", {
  reports: {
    "a number out of range": last("ports:\n  - containerPort: 65536"),
    "a lower-case protocol": last(port("protocol: udp"), "protocol: UDP"),
  },
  quiet: { "no host port": worker(port("hostPort: 0")) },
});

const exporter = (rayPorts) =>
  `hostNetwork: true\ncontainers:\n  - {name: ray, image: a, ports: ${rayPorts}}\n  - name: exporter\n    image: a\n    ports:\n      - containerPort: 8080`;

testRule("pod/host-port-conflict", {
  reports: {
    "the operator's metrics port": {
      in: "workerPod",
      yaml: exporter("[]"),
      line: "- containerPort: 8080",
      message: "the operator adds",
    },
    "another host port on the host's network": {
      text: manifest("workerPod", "hostNetwork: true", "workerContainer", port("hostPort: 80")),
      line: "hostPort: 80",
      fixed: "",
    },
    "a repeat": last(port("hostPort: 80\n  - {containerPort: 9091, hostPort: 80}")),
  },
  quiet: {
    "a port that is out of range anyway": {
      text: manifest(
        "workerPod",
        "hostNetwork: true",
        "workerContainer",
        "ports: [{containerPort: 70000, hostPort: 7000}]",
      ),
    },

    "a moved metrics port": { in: "workerPod", yaml: exporter("[{name: metrics, containerPort: 9001}]") },
    "another protocol": worker(port("hostPort: 80\n  - {containerPort: 9091, hostPort: 80, protocol: UDP}")),
  },
});

testRule("pod/invalid-env-name", {
  reports: {
    "an assignment": last("env:\n  - name: MODE=fast", "- name: MODE\nvalue: fast"),
    "no name": last('env:\n  - name: ""'),
  },
  quiet: { "what newer Kubernetes allows": worker("env:\n  - {name: 1st option, value: a}") },
});

test("the value in a variable's name stays out of the message", async () => {
  const { findings } = await check({
    files: { "ray.yaml": manifest("headContainer", "env:\n  - name: TOKEN=hunter2") },
  });
  expect(findings.map(({ message, fix }) => message + fix.title)).toEqual([expect.not.stringContaining("hunter2")]);
});

testRule("pod/invalid-env-source", {
  reports: {
    "a value and a source": last(
      "env:\n  - name: A\n    value: a\n    valueFrom: {fieldRef: {fieldPath: metadata.name}}",
    ),
    "no source": last("env:\n  - name: A\n    valueFrom: {}"),
    "a Secret without a name": last(source("secretKeyRef: {key: a}")),
    "a key with a slash": last(source("configMapKeyRef: {name: a, key: a/b}")),
    "a field in the wrong case": last(field("status.podIp"), "fieldPath: status.podIP"),
    "a label without quotes": last(field("metadata.labels.team"), `fieldPath: "metadata.labels['team']"`),
    "a GPU limit": last(source("resourceFieldRef: {resource: limits.nvidia.com/gpu}")),
    "a divisor that is no unit": last(source("resourceFieldRef: {resource: limits.cpu, divisor: 1Mi}")),
    "a Redis password": {
      in: "cluster",
      yaml: "gcsFaultToleranceOptions:\n  redisAddress: redis:6379\n  redisPassword:\n    valueFrom:\n      secretKeyRef:\n        key: password\n        name: redis_auth",
      line: "name: redis_auth",
      fixed: "name: redis-auth",
    },
  },
  quiet: {
    "an empty value beside a source": worker(
      'env:\n  - {name: A, value: "", valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}',
    ),
    "an annotation": worker(field("metadata.annotations['Example.com/a']")),
  },
});

testRule("pod/invalid-env-from", {
  reports: {
    "a missing dash": last("envFrom:\n  - secretRef: {name: a}\n    configMapRef: {name: b}"),
    "a prefix alone": last("envFrom:\n  - prefix: A"),
  },
  quiet: { "a trailing hyphen": worker("envFrom:\n  - secretRef: {name: a-}") },
});

const init = (fields) => ({ in: "headPod", yaml: `initContainers:\n  - name: a\n    image: a\n    ${fields}` });

testRule("pod/probe-on-init-container", {
  reports: { "an empty hook": { ...init("lifecycle: {}"), line: "lifecycle: {}", fixed: "" } },
  quiet: { "a sidecar": init("restartPolicy: Always\n    startupProbe: {tcpSocket: {port: 80}}") },
});

const probe = (kind, fields) => `${kind}Probe:\n  exec: {command: [check]}\n  ${fields}`;

testRule("pod/invalid-probe", {
  reports: {
    "timings alone": last("livenessProbe: {timeoutSeconds: 5}"),
    "two handlers": last(probe("startup", "grpc: {port: 80}")),
    "a quoted port": last('readinessProbe:\n  tcpSocket:\n    port: "52365"', "port: 52365"),
    "a success threshold": last(probe("liveness", "successThreshold: 2"), "successThreshold: 1"),
    "a grace period for readiness": last(probe("readiness", "terminationGracePeriodSeconds: 5"), ""),
    "a negative period": last(probe("liveness", "periodSeconds: -1")),
  },
  quiet: {
    "a success threshold for readiness": worker(probe("readiness", "successThreshold: 2")),
    "zero, which means the default": worker(probe("liveness", "successThreshold: 0")),
    "a misspelled handler, which has its own finding": worker("livenessProbe:\n  httpget: {port: 80}"),
  },
});

const SLEEP = "lifecycle:\n  preStop:\n    sleep: {seconds: 31}";

testRule("pod/invalid-hook", {
  reports: {
    "a sleep past the default grace": last(SLEEP),
    "no command": last("lifecycle:\n  postStart:\n    exec: {}"),
  },
  quiet: {
    "a longer grace": { text: manifest("workerPod", "terminationGracePeriodSeconds: 31", "workerContainer", SLEEP) },
  },
});

testRule("pod/invalid-security-context", {
  reports: {
    "several settings of Linux once": {
      in: "workerPod",
      yaml: "os: {name: windows}\nhostPID: true\nhostUsers: true",
      line: "hostPID: true",
      message: "`hostPID` or `hostUsers`",
    },

    "an id out of range": last("securityContext:\n  runAsUser: 2147483648"),
    "a local profile without a file": last("securityContext:\n  seccompProfile: {type: Localhost}"),
    "a negative group": { in: "headPod", yaml: "securityContext:\n  supplementalGroups:\n    - -1", line: "- -1" },
    "the other system's setting": {
      in: "headPod",
      yaml: "os: {name: windows}\nsecurityContext:\n  fsGroup: 1",
      line: "fsGroup: 1",
    },
  },
  quiet: {
    root: worker("securityContext: {runAsUser: 0}"),
    "a sysctl with slashes": {
      in: "headPod",
      yaml: 'securityContext:\n  sysctls: [{name: net/ipv4/ip_forward, value: "1"}]',
    },
  },
});

testRule("pod/conflicting-privileges", {
  reports: {
    "privilege without escalation": last("securityContext:\n  privileged: true\n  allowPrivilegeEscalation: false"),
    "an unmasked /proc": last("securityContext:\n  procMount: Unmasked"),
    "own users on the host's network": {
      in: "headPod",
      yaml: "hostNetwork: true\nhostUsers: false",
      line: "hostUsers: false",
    },
    "a sysctl of the host": {
      in: "headPod",
      yaml: "hostIPC: true\nsecurityContext:\n  sysctls:\n    - {name: kernel.shmmax, value: 1G}",
      line: "- {name: kernel.shmmax, value: 1G}",
    },
  },
  quiet: {
    "the capability as it is usually spelt": worker(
      "securityContext: {allowPrivilegeEscalation: false, capabilities: {add: [SYS_ADMIN]}}",
    ),
  },
});

testRule("pod/malformed-image", {
  reports: {
    "a scheme": last("image: https://ghcr.io/team/ray:1", "image: ghcr.io/team/ray:1"),
    "an empty tag": last('image: "team/ray:"'),
    "two tags": last("image: team/ray:1:2"),
    "a capital": last("image: ghcr.io/Team/ray:1"),
  },
  quiet: {
    "a port, a tag and a digest": worker(`image: registry:5000/team/my_ray:2.9-Gpu@sha256:${"a".repeat(64)}`),
    "a word that a script replaces": worker("image: IMAGE_NAME"),
  },
});

testRule("pod/unknown-probe-port", {
  reports: { "a default of the Service": last("readinessProbe:\n  tcpSocket: {port: dashboard}") },
  quiet: {
    "the operator's port": worker("readinessProbe:\n  tcpSocket: {port: metrics}"),
    "a declared port": worker(`${port("name: app")}\nreadinessProbe:\n  tcpSocket: {port: app}`),
  },
});

const nonRoot = (own) => ({
  text: manifest("workerPod", "securityContext: {runAsNonRoot: true}", "workerContainer", `securityContext: ${own}`),
});

testRule("pod/root-forbidden", {
  reports: { "root under the pod's rule": { ...nonRoot("{runAsUser: 0}"), line: "securityContext: {runAsUser: 0}" } },
  quiet: { "an exception for the container": nonRoot("{runAsUser: 0, runAsNonRoot: false}") },
});
