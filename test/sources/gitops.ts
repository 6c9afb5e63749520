import { checkAndVerify, lineOf } from "../support/harness.js";

export const indent = (text, depth) => text.replace(/^(?=.)/gm, " ".repeat(depth));
export const SERVER_SIDE = "syncPolicy:\n  syncOptions:\n    - ServerSideApply=true";

export const argo = (spec, name = "demo") =>
  `apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: ${name}\nspec:\n${indent(spec.trim(), 2)}\n`;

export const chartSource = (version, helm = "") =>
  `repoURL: https://ray-project.github.io/kuberay-helm/\nchart: ray-cluster\ntargetRevision: ${version}${helm && `\nhelm:\n${indent(helm, 2)}`}`;

/** The chart, and this repository as `$values`. */
export const chartAndValues = (version, helm) =>
  `sources:\n  - ${indent(chartSource(version, helm), 4).trimStart()}\n  - {repoURL: https://git.example/p.git, ref: values}`;

/** An Application of the ray-cluster chart. */
export const release = (version, helm, rest = "") => argo(`source:\n${indent(chartSource(version, helm), 2)}\n${rest}`);

export const inline = (version, values, rest) => ({
  "app.yaml": release(version, `values: |\n${indent(values, 2)}`, rest),
});

/** Each error and warning as `severity rule file: line`. */
export const brief = (files, { findings }) =>
  findings
    .filter(({ severity }) => severity !== "notice")
    .map((finding) => `${finding.severity} ${finding.rule} ${finding.file}: ${lineOf(files, finding)}`);

export const KUBERAY = { kuberay: { version: "1.7" } };

/** What a tree gets, with every fix verified: `found` as `brief` has it, and the lines that each fix writes. */
export async function reviewed(files, more = {}) {
  const result = await checkAndVerify({ files, config: KUBERAY, ...more });
  const shown = result.findings.filter(({ severity }) => severity !== "notice");
  return {
    ...result,
    found: brief(files, result),
    fixes: shown.map(({ fix }) =>
      fix?.edits.flatMap(({ file, lines }) => lines.map((line) => `${file}: ${line.trim()}`)),
    ),
    messages: shown.map(({ message }) => message),
    names: result.checked.map(({ name }) => name),
    reasons: result.notChecked.map(({ reason }) => reason),
  };
}

/** Values with one error, which the API server rejects on every version, and those that fix it. */
export const FRACTION = "worker:\n  resources:\n    requests:\n      cpu: 0.5\n";
export const WHOLE = FRACTION.replace("0.5", "1");
export const fractionIn = (file) => `error schema/wrong-type ${file}: cpu: 0.5`;

export const helmRelease = (spec, version = "1.7.0") =>
  `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: demo\nspec:\n  chart:\n    spec:\n      chart: ray-cluster\n      version: ${version}\n      sourceRef: {kind: HelmRepository, name: kuberay}\n${indent(spec, 2)}\n`;

export const fluxKustomization = (spec) =>
  `apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata:\n  name: apps\nspec:\n  sourceRef: {kind: GitRepository, name: flux-system}\n${indent(spec, 2)}\n`;

export const applicationSet = (generators, spec) =>
  `apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata:\n  name: all\nspec:\n  generators:\n${indent(generators, 4)}\n  template:\n    metadata:\n      name: "{{name}}"\n    spec:\n${indent(spec, 6)}\n`;
