import { expect, test } from "@jest/globals";
import { Tree } from "../../src/repo/tree.js";
import { snapshotOfTexts } from "../../src/sources/index.js";
import { findPins } from "../../src/sources/pins/index.js";
import { lineOf } from "./harness.js";

export const pinsIn = async (files) => (await findPins(new Tree(snapshotOfTexts(files)))).pins;

/** Each case gives its files, then each pin as its component, version, line and settings. */
export function testPins(cases) {
  for (const [name, [files, ...expected]] of Object.entries(cases)) {
    test(name, async () => {
      const described = (await pinsIn(files)).map((pin) => {
        const { component, version, place, featureGates, batchScheduler, manageJobsWithoutQueueName: manages } = pin;
        return [
          `${component} ${version ?? "unpinned"} at ${lineOf(files, place)}`,
          ...Object.entries(featureGates?.value ?? {}).map(([gate, state]) => `${gate}=${state}`),
          ...(batchScheduler ? [`${batchScheduler.value} at ${lineOf(files, batchScheduler.place)}`] : []),
          ...(manages ? [`manages=${manages.value} at ${lineOf(files, manages.place)}`] : []),
          ...(pin.incomplete ? ["incomplete"] : []),
        ].join("; ");
      });
      expect(described).toEqual(expected);
    });
  }
}

export const CRON_GATE = "featureGates:\n  - {name: RayCronJob, enabled: true}";
export const WRAPPER =
  "name: operators\nversion: 9.9.9\ndependencies:\n  - name: kuberay-operator\n    version: 1.4.2\n";

export const application = (spec) => `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: kuberay
spec:
${spec.replace(/^/gm, "  ")}
`;

export const operatorApplication = (version, helm = "") =>
  application(
    `source:\n  repoURL: https://ray-project.github.io/kuberay-helm/\n  chart: kuberay-operator\n  targetRevision: ${version}${helm && `\n  helm:\n${helm.replace(/^/gm, "    ")}`}`,
  );

export const helmRelease = (body, chart = "kuberay-operator") =>
  `resource "helm_release" "this" {\n  chart = "${chart}"\n${body}\n}\n`;

export const IMAGE = "image: quay.io/kuberay/operator:v1.6.0";

export const deployment = (container, name = "kuberay-operator") => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
spec:
  template:
    spec:
      containers:
        - name: manager
${container.replace(/^/gm, " ".repeat(10))}
`;
