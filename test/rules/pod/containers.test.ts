import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const withSidecar = (name) => `containers:\n  - {name: ray, image: ray:1}\n  - name: ${name}\n    image: busybox`;
const submitter = (mode) =>
  `submissionMode: ${mode}\nsubmitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: Submit\n        image: ray:1`;

testRule("pod/invalid-container-name", {
  reports: {
    "an underscore": {
      in: "headContainer",
      yaml: "name: ray_head",
      line: "- name: ray_head",
      fixed: "- name: ray-head",
      message: "rejects the head pod",
    },
    "a name that only the author can shorten": {
      in: "workerContainer",
      yaml: `name: ${"a".repeat(64)}`,
      line: `- name: ${"a".repeat(64)}`,
      message: "the group `workers`",
    },
    "a group at zero as a warning": {
      text: manifest("worker", "replicas: 0\nminReplicas: 0", "workerContainer", "name: Ray"),
      line: "- name: Ray",
      fixed: "- name: ray",
      severity: "warning",
      message: "once the group is scaled up",
    },
    "a group that its minimum scales up": {
      text: manifest("worker", "replicas: 0", "workerContainer", "name: Ray"),
      line: "- name: Ray",
      fixed: "- name: ray",
    },
    "the submitter": {
      in: "job",
      yaml: submitter("K8sJobMode"),
      line: "- name: Submit",
      fixed: "- name: submit",
      message: "never submitted",
    },
  },
  quiet: {
    "a leading digit": { in: "headContainer", yaml: "name: 1st" },
    "a placeholder": { in: "headContainer", yaml: "name: ${NAME}" },
    "a submitter template that the mode doesn't use": { in: "job", yaml: submitter("HTTPMode") },
    "the unused cluster of a job that selects another": {
      text: manifest("job", "clusterSelector: {ray.io/cluster: shared}", "headContainer", "name: Ray"),
    },
  },
});

testRule("pod/duplicate-container-name", {
  reports: {
    "an init container": {
      in: "headPod",
      yaml: "initContainers:\n  - {name: ray-head, image: a}",
      line: "- {name: ray-head, image: a}",
    },
    "two containers on 1.1": { in: "headPod", yaml: withSidecar("ray"), kuberay: "1.1", line: "- name: ray" },
  },
  quiet: { "what the CRD already rejects": { in: "headPod", yaml: withSidecar("ray"), kuberay: "1.2" } },
});

testRule("pod/reserved-container-name", {
  reports: {
    "the autoscaler": {
      text: manifest("cluster", "enableInTreeAutoscaling: true", "headPod", withSidecar("autoscaler")),
      line: "- name: autoscaler",
    },
    "the init container of a worker": {
      in: "workerPod",
      yaml: withSidecar("wait-gcs-ready"),
      line: "- name: wait-gcs-ready",
    },
    "the sidecar submitter": {
      text: manifest("job", "submissionMode: SidecarMode", "headPod", withSidecar("ray-job-submitter")),
      kuberay: "1.5",
      line: "- name: ray-job-submitter",
    },
  },
  quiet: {
    "an own autoscaler": { in: "headPod", yaml: withSidecar("autoscaler") },
    "the name in a worker": {
      text: manifest("cluster", "enableInTreeAutoscaling: true", "workerPod", withSidecar("autoscaler")),
    },
    "the init container's name in the head": { in: "headPod", yaml: withSidecar("wait-gcs-ready") },
  },
});

testRule("pod/missing-image", {
  reports: {
    "no image": { in: "headPod", yaml: "initContainers:\n  - name: fetch", line: "- name: fetch" },
    whitespace: { in: "headContainer", yaml: 'image: "ray:1 "', line: 'image: "ray:1 "', fixed: 'image: "ray:1"' },
    "an empty autoscaler image": {
      in: "cluster",
      yaml: 'enableInTreeAutoscaling: true\nautoscalerOptions:\n  image: ""\n  upscalingMode: Default',
      line: 'image: ""',
      fixed: "",
    },
  },
  quiet: {
    "a misspelled key, which has its own finding": {
      in: "headPod",
      yaml: "initContainers:\n  - {name: fetch, imag: a}",
    },
    "options without an image": {
      in: "cluster",
      yaml: "enableInTreeAutoscaling: true\nautoscalerOptions: {upscalingMode: Default}",
    },
  },
});

testRule("pod/invalid-container-policy", {
  reports: {
    "the wrong case": {
      in: "headContainer",
      yaml: "imagePullPolicy: always",
      line: "imagePullPolicy: always",
      fixed: "imagePullPolicy: Always",
    },
    "a word that is like none": {
      in: "headContainer",
      yaml: "imagePullPolicy: Daily",
      line: "imagePullPolicy: Daily",
      message: "`Always`, `IfNotPresent` or `Never`",
    },
    "a resize that restarts": {
      text: manifest(
        "headPod",
        "restartPolicy: Never",
        "headContainer",
        "resizePolicy:\n  - resourceName: cpu\n    restartPolicy: RestartContainer",
      ),
      line: "restartPolicy: RestartContainer",
    },
  },
  quiet: {
    "an empty policy": { in: "headContainer", yaml: 'imagePullPolicy: ""' },
    "options without autoscaling": { in: "cluster", yaml: "autoscalerOptions: {imagePullPolicy: always}" },
  },
});

testRule("pod/container-restart-policy", {
  reports: {
    "the pod's policy, indented too far": {
      in: "workerContainer",
      yaml: "restartPolicy: Never",
      line: "restartPolicy: Never",
      fixed: "spec:\nrestartPolicy: Never",
    },
    "a misspelled sidecar": {
      in: "headPod",
      yaml: "initContainers:\n  - name: a\n    image: a\n    restartPolicy: always",
      line: "restartPolicy: always",
      fixed: "restartPolicy: Always",
    },
  },
  quiet: {
    "a sidecar": { in: "headPod", yaml: "initContainers:\n  - {name: a, image: a, restartPolicy: Always}" },
    "restart rules": {
      in: "workerContainer",
      yaml: "restartPolicy: Never\nrestartPolicyRules:\n  - {action: Restart, exitCodes: {operator: In, values: [42]}}",
    },
  },
});

testRule("pod/ephemeral-containers", {
  reports: {
    "a debug container": {
      in: "headPod",
      yaml: "ephemeralContainers:\n  - {name: debug, image: a}",
      line: "ephemeralContainers:",
    },
  },
  quiet: { "an empty list": { in: "headPod", yaml: "ephemeralContainers: []" } },
});

test("a placeholder hides no error next to it", async () => {
  const text = manifest("headContainer", "imagePullPolicy: ${POLICY}\nterminationMessagePolicy: file");
  const { findings } = await check({ files: { "ray.yaml": text } });
  expect(findings.filter(({ rule }) => rule.startsWith("pod/")).map(({ rule }) => rule)).toEqual([
    "pod/invalid-container-policy",
  ]);
});
