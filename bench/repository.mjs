// `ray-review check --base` on a change to a repository with many deployments.
import { execFileSync } from "node:child_process";
import { times, withFiles, writeFiles } from "./files.mjs";
import { soundManifest, withMistake } from "./manifests.mjs";
import { crds } from "./other-objects.mjs";
import { against, check, cpuSeconds, inTurns, isOnPath, peakMegabytes, run } from "./timing.mjs";

const SHARERS = 100;
const CRD_COPIES = 200;
const COMMAND = check("--base", "HEAD");

const each = (count, filesOf) => Object.assign({}, ...times(count, filesOf));
const versionOf = (index) => `1.${3 + (index % 5)}.0`;
const deployments = (count) => each(count, (index) => ({ [`teams/${index}/ray.yaml`]: soundManifest(index) }));
const ONE_MISTAKE = { "teams/0/ray.yaml": withMistake(soundManifest(0), 0) };

function withChange(files, changes, use) {
  return withFiles(files, (cwd) => {
    const git = (...args) => execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=", ...args], { cwd });
    git("init", "--quiet");
    git("add", ".");
    git("commit", "--quiet", "--message=Base");
    writeFiles(cwd, changes);
    return use(cwd);
  });
}

const overrides = (count) => ({
  ".github/ray-review.yml": `overrides:\n${times(
    count,
    (index) => `  - files: ["teams/${index}/**"]\n    kuberay:\n      version: "${versionOf(index)}"\n`,
  ).join("")}`,
});

const pins = (count) =>
  each(count, (index) => ({
    [`teams/${index}/operator.yaml`]: `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: kuberay-${index}
spec:
  destination:
    name: cluster-${index}
    namespace: kuberay
  source:
    repoURL: https://ray-project.github.io/kuberay-helm/
    chart: kuberay-operator
    targetRevision: ${versionOf(index)}
  syncPolicy:
    syncOptions: [ServerSideApply=true]
`,
  }));

function growthRow(name, versions) {
  const [few, many] = [100, 1000].map((count) =>
    withChange({ ...deployments(count), ...versions(count) }, ONE_MISTAKE, (cwd) => {
      const expected = new RegExp(`KubeRay ${versionOf(count - 1)}[^]*\n1 error`);
      return inTurns(5, { ours: () => run(COMMAND, { cwd, expected }).seconds }).ours;
    }),
  );
  return [`1,000 deployments with ${name} each`, `${many.toFixed(2)} s`, against(many, few, "100")];
}

const SHARED = soundManifest(0, "RayCluster");
const TEMPLATE = SHARED.replace("name: workload-0", "name: {{ .Release.Name }}").replace(
  /maxReplicas: \d+/,
  "maxReplicas: {{ .Values.maxReplicas }}",
);

const SHARED_BY = {
  kustomize: {
    what: "a base",
    file: ["base/ray.yaml", SHARED],
    others: { "base/kustomization.yaml": "resources:\n  - ray.yaml\n" },
    deployment: (index) => ({
      [`teams/${index}/kustomization.yaml`]: `resources:
  - ../../base
namespace: team-${index}
nameSuffix: "-${index}"
patches:
  - target: {kind: RayCluster}
    patch: |
      - {op: replace, path: /spec/workerGroupSpecs/0/maxReplicas, value: ${2 + index}}
`,
    }),
    command: "kustomize build teams/$index",
  },
  helm: {
    what: "a chart",
    file: ["chart/templates/ray.yaml", TEMPLATE],
    others: {
      "chart/Chart.yaml": "apiVersion: v2\nname: workload\nversion: 1.0.0\n",
      "chart/values.yaml": "maxReplicas: 2\n",
    },
    deployment: (index) => ({
      [`teams/${index}/values.yaml`]: `maxReplicas: ${2 + index}\n`,
      [`teams/${index}/application.yaml`]: `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: workload-${index}
spec:
  destination:
    namespace: team-${index}
  source:
    repoURL: https://example.com/platform.git
    path: chart
    helm:
      valueFiles: [../teams/${index}/values.yaml]
`,
    }),
    command: "helm template workload-$index chart --values teams/$index/values.yaml",
  },
};

function* sharedRows(tool) {
  const { what, file, others, deployment, command } = SHARED_BY[tool];
  const [path, text] = file;
  const files = { [path]: text, ...others, ...each(SHARERS, deployment) };
  const bothSides = `for side in base head; do for index in $(seq 0 ${SHARERS - 1}); do ${command} || exit 2; done; done`;
  const edited = text.replace("set-0", "set-1");
  const changes = [
    ["changes", edited, `No findings in ${SHARERS} resources`],
    // Without the other edit, the fix would restore the base, whose rendering is at hand.
    ["gets a mistake", withMistake(edited, 0), "\n1 error"],
  ];
  for (const [name, changed, expected] of changes)
    yield withChange(files, { [path]: changed }, (cwd) => {
      const { ours, alone } = inTurns(3, {
        ours: () => cpuSeconds(COMMAND, { cwd, expected }),
        alone: () => cpuSeconds(["sh", "-c", bothSides], { cwd, expected: "kind: RayCluster" }),
      });
      return [`${what} of ${SHARERS} deployments ${name}`, `${ours.toFixed(1)} CPU s`, against(ours, alone, tool)];
    });
}

function vendoredRow() {
  const files = { ...deployments(5), ...each(CRD_COPIES, (copy) => ({ [`clusters/${copy}/crds.yaml`]: crds(copy) })) };
  return withChange(files, ONE_MISTAKE, (cwd) => {
    const options = { cwd, expected: "\n1 error" };
    const { seconds, megabytes } = inTurns(3, {
      seconds: () => run(COMMAND, options).seconds,
      megabytes: () => peakMegabytes(COMMAND, options),
    });
    return [`one file, beside ${CRD_COPIES} copies of the CRDs`, `${seconds.toFixed(2)} s`, `${megabytes} MB`];
  });
}

export function* repositoryRows() {
  yield growthRow("an override", overrides);
  yield growthRow("a pin", pins);
  for (const tool of Object.keys(SHARED_BY))
    yield* isOnPath(tool) ? sharedRows(tool) : [[SHARED_BY[tool].what, `skipped, since ${tool} is not on PATH`]];
  yield vendoredRow();
}
