import { testRule } from "../../support/harness.js";
import { on, ONLY_SELECTOR } from "../cluster/specs.js";

const mode = (name) => `submissionMode: ${name}`;
const METADATA = "metadata: {team: search}";
const OWN_COMMAND =
  "submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers: [{name: submit, image: ray, command: [submit]}]\n";
const NO_VERSION = [
  "cluster",
  "rayVersion: (left out)",
  "headContainer",
  "image: ray",
  "workerContainer",
  "image: ray",
];

testRule("job/unknown-submission-mode", {
  reports: {
    "the wrong case": { ...on("1.7", "job", mode("HttpMode")), line: mode("HttpMode"), fixed: mode("HTTPMode") },
    "a short name": { ...on("1.7", "job", mode("sidecar")), line: mode("sidecar"), fixed: mode("SidecarMode") },
    "a renamed mode": { ...on("1.3", "job", mode("UserMode")), line: mode("UserMode"), fixed: mode("InteractiveMode") },
    "a later mode": {
      ...on("1.4", "job", mode("SidecarMode")),
      line: mode("SidecarMode"),
      message: "requires KubeRay 1.5 or later",
    },
  },
  quiet: {
    "the mode of 1.2.2": on("1.2", "job", mode("UserMode")),
    "a mode of a release that is newer than known": on("1.99", "job", mode("FutureMode")),
  },
});

testRule("job/submission-mode-conflict", {
  reports: {
    "retries in interactive mode": {
      ...on("1.4", "job", `${mode("InteractiveMode")}\nbackoffLimit: 1`),
      line: "backoffLimit: 1",
    },
    "a sidecar's settings": {
      ...on("1.5", "job", `${mode("SidecarMode")}\nsubmitterConfig: {}`),
      line: "submitterConfig: {}",
    },
    "a head that restarts": {
      ...on("1.7", "job", mode("SidecarMode"), "headPod", "restartPolicy: OnFailure"),
      line: "restartPolicy: OnFailure",
      fixed: "restartPolicy: Never",
    },
  },
  quiet: { "a worker that restarts": on("1.7", "job", mode("SidecarMode"), "workerPod", "restartPolicy: OnFailure") },
});

testRule("job/submitter-unused", {
  reports: { HTTPMode: { ...on("1.7", "job", OWN_COMMAND + mode("HTTPMode")), line: "submitterPodTemplate:" } },
  quiet: { "the default mode": on("1.7", "job", OWN_COMMAND) },
});

testRule("job/no-entrypoint", {
  reports: { "a blank one": { ...on("1.1", "job", 'entrypoint: " "'), line: 'entrypoint: " "' } },
  quiet: {
    "interactive mode": on("1.7", "job", `entrypoint: (left out)\n${mode("InteractiveMode")}`),
    "a submitter's own command": on("1.7", "job", `${OWN_COMMAND}entrypoint: (left out)`),
    "the schema's own finding": on("1.1", "job", "entrypoint: (left out)"),
  },
});

testRule("job/metadata-not-submitted", {
  reports: {
    "a missing version": { ...on("1.6", "job", METADATA, ...NO_VERSION), line: METADATA },
    "an image's tag as the version": {
      ...on("1.7", "job", METADATA, "cluster", "rayVersion: 2.56.0-py311"),
      line: "rayVersion: 2.56.0-py311",
      fixed: "rayVersion: 2.56.0",
    },
    "an own command from 1.5": { ...on("1.5", "job", OWN_COMMAND + METADATA, ...NO_VERSION), line: METADATA },
    "the crash with a selector": { ...on("1.4", "job", ONLY_SELECTOR + METADATA), line: METADATA, message: "crashes" },
    "the loss with a selector": { ...on("1.6", "job", ONLY_SELECTOR + METADATA), line: METADATA, severity: "warning" },
  },
  quiet: {
    "a missing version on 1.7": on("1.7", "job", METADATA, ...NO_VERSION),
    "a selector on 1.7": on("1.7", "job", ONLY_SELECTOR + METADATA),
    HTTPMode: on("1.4", "job", `${METADATA}\n${mode("HTTPMode")}`, ...NO_VERSION),
    "an own command up to 1.4": on("1.4", "job", OWN_COMMAND + METADATA, ...NO_VERSION),
  },
});
