import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { newestOf, RELEASES } from "../../../src/model/releases.js";
import { modelCrds, specOf } from "../../support/crds.js";

const SLOW = 120_000;
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "ray-review-crds-"));
const write = (minor, crds) => fs.writeFileSync(path.join(folder, `kuberay-${minor}.json`), JSON.stringify(crds));
const prove = (...args) => spawnSync(process.execPath, ["scripts/prove-schema.mjs", ...args], { encoding: "utf8" });

let schemas = 0;

beforeAll(() => {
  for (const minor of RELEASES.kuberay.known.filter((release) => release.split(".").length === 2)) {
    const crds = modelCrds(minor);
    schemas += crds.flatMap((crd) => crd.spec.versions).length;
    write(minor, crds);
  }
}, SLOW);
afterAll(() => fs.rmSync(folder, { recursive: true }));

test(
  "passes on CRDs that say what the model says",
  () => {
    expect(prove(folder)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(`^${schemas} schemas.* 0 differences\n$`),
    });
  },
  SLOW,
);

test(
  "names every kind of difference, and fails",
  () => {
    const crds = modelCrds("1.7");
    const [cluster, job, service] = crds.map((crd) => specOf(crd).properties);
    const worker = cluster.workerGroupSpecs.items;
    cluster.added = { type: "string" };
    delete cluster.rayVersion;
    cluster.suspend.type = "string";
    cluster.upgradeStrategy.properties.type.enum.push("Rolling");
    cluster.workerGroupSpecs["x-kubernetes-list-type"] = "set";
    cluster.gcsFaultToleranceOptions.properties.storage.properties.size.pattern = "^\\d+$";
    worker.required.push("replicas");
    worker.properties.numOfHosts.default = 2;
    job.backoffLimit.minimum = 0;
    job.backoffLimit.multipleOf = 2;
    job.jobId.pattern = "^a";
    job.deletionStrategy["x-kubernetes-validations"].pop();
    job.entrypoint["x-kubernetes-validations"] = [{ rule: "self.startsWith('python')" }];
    delete service.managedBy["x-kubernetes-validations"];
    crds[2].spec.versions[1].served = false;
    write("1.7", crds);
    fs.rmSync(path.join(folder, "kuberay-1.1.json"));

    const { status, stdout } = prove(folder);
    const expected = [
      "spec.added: add it to the model, as string",
      "spec.rayVersion: remove it from the model",
      "spec.suspend: the type",
      "spec.upgradeStrategy.type: the list of choices",
      "spec.workerGroupSpecs: the list's key",
      "storage.size: the patterns disagree",
      "spec.workerGroupSpecs[]: required",
      "numOfHosts: default is 2 in the CRD and 1 in the model",
      "spec.backoffLimit: minimum",
      "no counterpart of multipleOf",
      "spec.jobId: the pattern",
      "spec.deletionStrategy: whether {} meets the conditions",
      "doesn't account for the condition self.startsWith",
      "spec.managedBy: immutability",
      "RayService ray.io/v1alpha1: being served",
    ];
    expect(expected.filter((part) => !stdout.includes(part))).toEqual([]);
    expect(stdout).toContain(`: ${expected.length} differences`);
    expect(stdout).toContain("1.1: not compared");
    expect(status).toBe(1);
  },
  SLOW,
);

test(
  "holds a release that is not known against the newest that is, and says what to add",
  () => {
    const crds = modelCrds(newestOf("kuberay"));
    const properties = { every: { type: "integer", minimum: 1 } };
    specOf(crds[0]).properties.checkpoints = { type: "object", properties, required: ["every"] };
    write("9.1", crds);
    const { status, stdout } = prove(folder, "newest");
    expect(stdout.split("\n").slice(0, -2)).toEqual([
      "9.1: add the release to src/model/releases.ts",
      '9.1 RayCluster ray.io/v1 spec.checkpoints: add it to the model, as {every: integer (minimum 1)} (required ["every"])',
    ]);
    expect(status).toBe(1);
  },
  SLOW,
);

test(
  "says how it is used",
  () => {
    expect(prove()).toMatchObject({ status: 2, stderr: expect.stringContaining("Usage") });
  },
  SLOW,
);
