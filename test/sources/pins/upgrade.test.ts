import { describe, expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { lineOf, SETTINGS } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { application, helmRelease, operatorApplication } from "../../support/pins.js";

/** KubeRay rejects this name from 1.4. */
const LONG_NAME = manifest("RayCluster", `metadata:\n  name: ${"a".repeat(55)}`);
const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === "error");

const FORMS = {
  "infra/app.yaml": operatorApplication,
  "infra/Chart.yaml": (version) => `name: a\ndependencies:\n  - name: kuberay-operator\n    version: ${version}\n`,
  "infra/kustomization.yaml": (version) =>
    `resources:\n  - github.com/ray-project/kuberay/ray-operator/config/default?ref=v${version}\n`,
  "infra/main.tf": (version) => `${helmRelease("  version = var.v")}variable "v" {\n  default = "${version}"\n}\n`,
  [SETTINGS]: (version) => `kuberay:\n  version: ${version}\n`,
};

describe.each(Object.entries(FORMS))("a version in %s", (path, pin) => {
  const tree = (version) => ({ [path]: pin(version), "apps/ray.yaml": LONG_NAME });

  test("blocks an upgrade that rejects an unchanged resource, and names the changed line", async () => {
    const files = tree("1.4.2");
    const result = await check({ base: tree("1.3.2"), files });
    expect(result.failed).toBe(true);
    expect(errorsOf(result)).toMatchObject([
      {
        file: "apps/ray.yaml",
        introduced: true,
        cause: { file: path, message: expect.stringContaining("from 1.3.2 to 1.4.2") },
      },
    ]);
    expect(lineOf(files, errorsOf(result)[0].cause)).toContain("1.4.2");
  });

  test("passes an upgrade that rejects nothing new", async () => {
    expect((await check({ base: tree("1.2.2"), files: tree("1.3.2") })).failed).toBe(false);
    expect((await check({ base: tree("1.4.2"), files: tree("1.5.1") })).failed).toBe(false);
  });

  test("is not lowered by the pull request that adds an error", async () => {
    expect((await check({ base: { [path]: pin("1.4.2") }, files: tree("1.3.2") })).failed).toBe(true);
  });
});

describe("several pins", () => {
  const environments = (dev, prod) => ({
    "dev/operator.yaml": operatorApplication(dev),
    "prod/operator.yaml": operatorApplication(prod),
    "dev/apps/ray.yaml": LONG_NAME,
    "prod/apps/ray.yaml": LONG_NAME,
  });

  test("an upgrade reaches only the resources that are nearest to it", async () => {
    const result = await check({ base: environments("1.3.2", "1.3.2"), files: environments("1.4.2", "1.3.2") });
    expect(errorsOf(result).map(({ file }) => file)).toEqual(["dev/apps/ray.yaml"]);
    expect(result.versions).toMatchObject([
      { version: "1.4.2", source: "pin", place: { file: "dev/operator.yaml" } },
      { version: "1.3.2", source: "pin", place: { file: "prod/operator.yaml" } },
    ]);
  });

  test("equally near ones that disagree only warn", async () => {
    const { findings, versions } = await check({ files: { ...environments("1.4.2", "1.3.2"), "ray.yaml": LONG_NAME } });
    expect(findings.filter(({ file }) => file === "ray.yaml")).toMatchObject([
      { severity: "warning", message: expect.stringContaining("pins disagree") },
    ]);
    expect(versions.at(-1).note).toContain("1.3.2 and 1.4.2");
  });

  test("the nearest one counts even where it fixes no version", async () => {
    const { versions } = await check({ files: environments("1.3.2", '"*"') });
    expect(versions).toMatchObject([{ version: "1.3.2", source: "pin" }, { source: "assumed" }]);
  });

  test("the settings win", async () => {
    expect(
      errorsOf(await check({ files: environments("1.4.2", "1.4.2"), config: { kuberay: { version: "1.3" } } })),
    ).toEqual([]);
  });

  test("an ignored pin doesn't count", async () => {
    const files = { "examples/operator.yaml": operatorApplication("1.3.2"), "ray.yaml": LONG_NAME };
    expect((await check({ files, config: { ignore: ["examples/**"] } })).versions).toMatchObject([
      { source: "assumed" },
    ]);
  });
});

describe("an error that depends on a gate", () => {
  const ELASTIC = manifest(
    "RayCluster",
    'metadata:\n  labels: {kueue.x-k8s.io/queue-name: a}\n  annotations: {kueue.x-k8s.io/elastic-job: "true"}\nspec:\n  enableInTreeAutoscaling: true',
  );
  const kueue = (helm) => application(`source: {chart: kueue, targetRevision: 0.15.8, helm: {${helm}}}`);
  const HIDDEN = kueue("valueFiles: [$other/values.yaml]");
  const autoscaling = async (input) => (await check(input)).findings.filter(({ rule }) => rule === "kueue/autoscaling");

  test("blocks where the pin shows all its values", async () => {
    expect(await autoscaling({ files: { "kueue.yaml": kueue(""), "ray.yaml": ELASTIC } })).toMatchObject([
      { severity: "error" },
    ]);
  });

  test("only warns where some are out of sight", async () => {
    expect(await autoscaling({ files: { "kueue.yaml": HIDDEN, "ray.yaml": ELASTIC } })).toMatchObject([
      { severity: "warning", message: expect.stringContaining("Set them as `kueue.featureGates`") },
    ]);
  });

  test("blocks again once the settings list the gates", async () => {
    const config = { kueue: { featureGates: {} } };
    expect(await autoscaling({ files: { "kueue.yaml": HIDDEN, "ray.yaml": ELASTIC }, config })).toMatchObject([
      { severity: "error" },
    ]);
  });

  test("blocks the pull request that hides the values", async () => {
    expect(
      await autoscaling({ base: { "kueue.yaml": kueue("") }, files: { "kueue.yaml": HIDDEN, "ray.yaml": ELASTIC } }),
    ).toMatchObject([{ severity: "error", blocking: true }]);
  });
});
