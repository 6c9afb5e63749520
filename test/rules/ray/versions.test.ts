import { testRule } from "../../support/harness.js";
import { AUTOSCALING, known, onRelease } from "../../support/ray-cases.js";

testRule("ray/version-mismatch", {
  reports: {
    "a nightly build beside the latest release": {
      ...known("headContainer", "image: rayproject/ray:latest", "workerContainer", "image: rayproject/ray:nightly-gpu"),
      line: "image: rayproject/ray:nightly-gpu",
      severity: "warning",
    },
    "another patch": {
      ...known("workerContainer", "image: rayproject/ray:2.54.1-gpu"),
      line: "image: rayproject/ray:2.54.1-gpu",
      fixed: "image: rayproject/ray:2.54.0-gpu",
    },
    "a head that was left behind": {
      ...known("headContainer", "image: rayproject/ray:2.46.0-cpu"),
      line: "image: rayproject/ray:2.46.0-cpu",
      fixed: "image: rayproject/ray:2.54.0-cpu",
    },
    "a mirror": {
      ...known("workerContainer", "image: mirror.example.com/hub/rayproject/ray-ml:2.46.0.0e19ea"),
      line: "image: mirror.example.com/hub/rayproject/ray-ml:2.46.0.0e19ea",
    },
    "a moving tag": {
      ...known("workerContainer", "image: rayproject/ray:latest"),
      line: "image: rayproject/ray:latest",
      severity: "warning",
    },
    "the autoscaler's image": {
      ...known(...AUTOSCALING, "cluster", "autoscalerOptions:\n  image: rayproject/ray:2.9.0"),
      line: "image: rayproject/ray:2.9.0",
      severity: "warning",
      fixed: "image: rayproject/ray:2.54.0",
    },
  },
  quiet: {
    "two nightly builds": known(
      "headContainer",
      "image: rayproject/ray:nightly",
      "workerContainer",
      "image: rayproject/ray:nightly-gpu",
    ),
    "a custom image": known("workerContainer", "image: example.com/ray:2.9.0"),
    "a tag of its own": known("workerContainer", "image: rayproject/ray:2.9.0-patched"),
    "a digest": known("workerContainer", "image: rayproject/ray:2.9.0@sha256:abc"),
    "a command that installs Ray": known(
      "workerContainer",
      "image: rayproject/ray:2.9.0\nargs: [pip install ray==2.54.0]",
    ),
  },
});

testRule("ray/python-mismatch", {
  reports: {
    ...Object.fromEntries(
      [
        ["2.51.1", "py39"],
        ["2.52.0", "py310"],
        ["2.58.0", "py310"],
      ].map(([release, usual]) => [
        `the usual Python of ${release}`,
        {
          ...onRelease(release, "workerContainer", `image: rayproject/ray:${release}-py312`),
          line: `image: rayproject/ray:${release}-py312`,
          severity: "warning",
          fixed: `image: rayproject/ray:${release}-${usual}`,
        },
      ]),
    ),
    "two named Pythons": {
      ...known(
        "headContainer",
        "image: rayproject/ray:2.54.0-py311",
        "workerContainer",
        "image: rayproject/ray:2.54.0-py312-gpu",
      ),
      line: "image: rayproject/ray:2.54.0-py312-gpu",
      fixed: "image: rayproject/ray:2.54.0-py311-gpu",
    },
    "a default Python": {
      ...onRelease("2.46.0", "headContainer", "image: rayproject/ray:2.46.0-py311"),
      line: "image: rayproject/ray:2.46.0",
      severity: "warning",
    },
  },
  quiet: {
    "the default, named": onRelease("2.46.0", "headContainer", "image: rayproject/ray:2.46.0-py39"),
    "a default that is not known": onRelease("2.60.0", "headContainer", "image: rayproject/ray:2.60.0-py311"),
  },
});

testRule("ray/version-field-mismatch", {
  reports: {
    "a claim that changes the probes": {
      ...onRelease("2.46.0", "cluster", "rayVersion: 2.53.0"),
      line: "rayVersion: 2.53.0",
      fixed: "rayVersion: 2.46.0",
    },
    "a claim that lets authentication through": {
      ...onRelease("2.46.0", "cluster", "rayVersion: 2.52.0\nauthOptions: {mode: token}"),
      line: "rayVersion: 2.52.0",
      message: "stays open",
    },
    "a stale field": {
      ...known("cluster", "rayVersion: 2.9.0"),
      line: "rayVersion: 2.9.0",
      severity: "notice",
      fixed: "rayVersion: 2.54.0",
    },
  },
  quiet: {
    "a minor alone": known("cluster", 'rayVersion: "2.54"'),
    "custom images": known(
      "headContainer",
      "image: example.com/trainer:2.46.0",
      "workerContainer",
      "image: example.com/trainer:2.46.0",
    ),
  },
});
