import { describe } from "@jest/globals";
import { CRON_GATE, testPins, WRAPPER } from "../../support/pins.js";
import { indent } from "../gitops.js";

const PINNED = "kuberay 1.4.2 at version: 1.4.2";

describe("a chart with a `requirements.yaml`", () => {
  const requiring = (version) => ({
    "c/Chart.yaml": "apiVersion: v1\nname: operators\nversion: 9.9.9\n",
    "c/requirements.yaml": `dependencies:\n  - name: kuberay-operator\n    version: ${version}\n`,
  });
  testPins({
    "pins the operator there": [requiring("1.4.2"), PINNED],
    "takes the gates from its values": [
      { ...requiring("1.4.2"), "c/values.yaml": `kuberay-operator:\n${indent(CRON_GATE, 2)}\n` },
      `${PINNED}; RayCronJob=true`,
    ],
    "settles a range by its lock file": [
      { ...requiring('">=1.0.0"'), "c/requirements.lock": requiring("1.4.2")["c/requirements.yaml"] },
      PINNED,
    ],
  });
});

describe("a dependency with tags", () => {
  const tagged = (values) => ({
    "c/Chart.yaml": `${WRAPPER}    condition: operator.enabled\n    tags: [ray, ml]\n`,
    "c/values.yaml": `${values}\n`,
  });
  testPins({
    "is installed where none of them is set": [tagged("tags: {web: false}"), PINNED],
    "is not installed where one is off and none is on": [tagged("tags: {ray: false}")],
    "is installed where any is on": [tagged("tags: {ray: false, ml: true}"), PINNED],
    "is installed where its condition is on": [tagged("tags: {ray: false}\noperator: {enabled: true}"), PINNED],
    "is not installed where its condition is off": [tagged("tags: {ray: true}\noperator: {enabled: false}")],
  });
});
