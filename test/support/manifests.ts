import { isMap, isScalar, parseDocument } from "yaml";

const indent = (text, by) => text.replace(/^(?=.)/gm, " ".repeat(by));

const container = (name) => `template:
  spec:
    containers:
      - name: ${name}
        image: rayproject/ray:2.56.0
        resources:
          limits:
            cpu: "2"
            memory: 8Gi
`;

const CLUSTER = `rayVersion: 2.56.0
headGroupSpec:
  rayStartParams: {}
${indent(container("ray-head"), 2)}workerGroupSpecs:
  - groupName: workers
    replicas: 2
    minReplicas: 1
    maxReplicas: 4
    rayStartParams: {}
${indent(container("ray-worker"), 4)}`;

/** Something must bring a service's application to the stock image. */
const CODE = "      volumes:\n        - name: code\n          configMap: {name: code}\n";

const JOB = `entrypoint: python -m train
shutdownAfterJobFinishes: true
rayClusterSpec:
${indent(CLUSTER, 2)}`;

const SPECS = {
  RayCluster: CLUSTER,
  RayJob: JOB,
  RayService: `serveConfigV2: |
  applications:
    - name: app
      import_path: app:entry
rayClusterConfig:
${indent(CLUSTER.replace("workerGroupSpecs:", `${CODE}workerGroupSpecs:`), 2)}`,
  RayCronJob: `schedule: "0 3 * * *"\njobTemplate:\n${indent(JOB, 2)}`,
};

const HEAD = ["spec", "headGroupSpec"];
const WORKER = ["spec", "workerGroupSpecs", 0];
const POD = ["template", "spec"];

const SCOPES = {
  RayCluster: ["RayCluster"],
  RayJob: ["RayJob"],
  RayService: ["RayService"],
  RayCronJob: ["RayCronJob"],
  cluster: ["RayCluster", "spec"],
  job: ["RayJob", "spec"],
  service: ["RayService", "spec"],
  cronJob: ["RayCronJob", "spec"],
  head: ["RayCluster", ...HEAD],
  worker: ["RayCluster", ...WORKER],
  headPod: ["RayCluster", ...HEAD, ...POD],
  workerPod: ["RayCluster", ...WORKER, ...POD],
  headContainer: ["RayCluster", ...HEAD, ...POD, "containers", 0],
  workerContainer: ["RayCluster", ...WORKER, ...POD, "containers", 0],
};

function merge(target, patch) {
  for (const pair of patch.items) {
    const existing = target.get(pair.key.value, true);
    if (isScalar(pair.value) && pair.value.value === "(left out)") target.delete(pair.key.value);
    else if (isMap(existing) && isMap(pair.value) && existing.items.length > 0 && pair.value.items.length > 0)
      merge(existing, pair.value);
    else if (target.has(pair.key.value)) target.set(pair.key.value, pair.value);
    else target.items.push(pair);
  }
}

/**
 * A sound manifest with YAML merged in at each scope: `manifest("job", "suspend: true")`, or with further pairs of
 * scope and YAML for the same kind. Maps merge, lists replace, and the value `(left out)` removes its key.
 */
export function manifest(scope, yaml = "", ...more) {
  const [kind] = SCOPES[scope];
  const document = parseDocument(
    `apiVersion: ray.io/v1\nkind: ${kind}\nmetadata:\n  name: demo\nspec:\n${indent(SPECS[kind], 2)}`,
    { schema: "failsafe" },
  );
  const clusterPath = {
    RayCluster: ["spec"],
    RayJob: ["spec", "rayClusterSpec"],
    RayService: ["spec", "rayClusterConfig"],
    RayCronJob: ["spec", "jobTemplate", "rayClusterSpec"],
  }[kind];
  for (const patches = [scope, yaml, ...more]; patches.length > 0;) {
    const [name, text] = patches.splice(0, 2);
    const [scopeKind, ...path] = SCOPES[name];
    const patch = parseDocument(text, { schema: "failsafe" });
    if (patch.errors.length > 0) throw patch.errors[0];
    const inKind = scopeKind === "RayCluster" && path.length > 0 ? [...clusterPath, ...path.slice(1)] : path;
    if (patch.contents) merge(inKind.length > 0 ? document.getIn(inKind, true) : document.contents, patch.contents);
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** What `check` gets for the `bad` or `good` part of a rule's example. */
export function exampleInput(example, part) {
  const treeOf = (name) => ({
    ...(example.settings && { ".github/ray-review.yml": example.settings }),
    ...(example.in
      ? {
          "ray.yaml": manifest(example.in, example[name]),
          ...example.beside,
          ...(name === "good" && example.besideGood),
        }
      : { ...example.files, ...example[name] }),
  });
  return { files: treeOf(part), base: example.before === undefined ? undefined : treeOf("before") };
}
