// Manifests in the shape of public ones: half are RayClusters and the rest RayJobs and RayServices, with about 3.5 kB
// each, comments included. No two have the same document, embedded text, command or image.

const RAY_VERSIONS = ["2.39.0", "2.41.0", "2.44.1", "2.46.0", "2.49.2", "2.52.1", "2.54.0"];
const KINDS = ["RayCluster", "RayJob", "RayCluster", "RayService"];

/** Spreads a trait evenly over the files, and independently of the traits with another `salt`. */
function draw(index, salt, count) {
  const mixed = Math.imul(Math.imul(index + 1, 0x9e3779b1) ^ Math.imul(salt, 0x85ebca6b), 0x2c1b3c6d);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x297a2d39) >>> 8) % count;
}

const indented = (text, by) => text.replace(/^(?=.)/gm, " ".repeat(by));

function resources(cpus, memory, gpus) {
  const amounts = `  cpu: "${cpus}"\n  memory: ${memory}Mi\n${gpus ? `  nvidia.com/gpu: ${gpus}\n` : ""}`;
  return `limits:\n${amounts}requests:\n${amounts}`;
}

function clusterSpec(index) {
  const version = RAY_VERSIONS[draw(index, 1, RAY_VERSIONS.length)];
  const image = `mirror-${index}.example.com/rayproject/ray:${version}-py311-gpu`;
  const hasAnchors = index % 10 === 7;
  const env = `
  - name: DATASET
    value: s3://datasets/set-${index}
  - name: HF_TOKEN
    valueFrom:
      secretKeyRef:
        name: hub-${index}
        key: token`;
  const workers = (name, gpus) => `  # Group ${name} of workload ${index}. The autoscaler keeps it between these bounds.
  - groupName: ${name}
    replicas: 1
    minReplicas: 1
    maxReplicas: ${2 + draw(index, 2, 30)}
    rayStartParams: {}
    template:
      spec:
        nodeSelector:
          example.com/pool: ${name}
        containers:
          - name: ray-worker
            image: ${hasAnchors ? "*image" : image}
            env:${hasAnchors ? " *env" : indented(env, 12)}
            lifecycle:
              preStop:
                exec:
                  command: ["/bin/sh", "-c", "echo stopping ${index} && ray stop"]
            # A few large pods serve Ray better than many small ones, so each of these fills a node.
            resources:
${indented(resources(4 + draw(index, 3, 12), 16_384 + index, gpus), 14)}`;
  return `rayVersion: "${version}" # Keep this in step with the image.
enableInTreeAutoscaling: true
headGroupSpec:
  # These become flags of the command that starts Ray, without their leading dashes.
  # No task should land on the head, which has to stay responsive.
  rayStartParams:
    dashboard-host: "0.0.0.0"
    num-cpus: "0"
  template:
    spec:
      serviceAccountName: ray-workers
      containers:
        - name: ray-head
          image: ${hasAnchors ? "&image " : ""}${image}
          env:${hasAnchors ? " &env" : ""}${indented(env, 10)}
          ports:
            - containerPort: 6379
              name: gcs-server
            - containerPort: 8265 # The dashboard, and the API that takes jobs.
              name: dashboard
            - containerPort: 8000
              name: serve
          # Requests equal limits, so that the head is the last pod that the node evicts.
          resources:
${indented(resources(2, 8192 + index), 12)}          volumeMounts:
            - name: logs
              mountPath: /tmp/ray
      volumes:
        - name: logs
          emptyDir: {}
workerGroupSpecs:
${workers("gpu", 1)}${draw(index, 4, 8) === 0 ? workers("cpu") : ""}`;
}

const SPECS = {
  RayCluster: clusterSpec,
  RayJob: (index) => `entrypoint: python -m training.run --shard ${index} --epochs ${1 + draw(index, 5, 20)}
# The cluster is deleted once the job has ended and its logs have been shipped.
shutdownAfterJobFinishes: true
ttlSecondsAfterFinished: ${600 + index}
runtimeEnvYAML: |
  working_dir: https://example.com/archives/training-${index}.zip
  pip:
    - requests==2.${26 + draw(index, 6, 6)}.0
    - training-tools==1.${index}.0
  env_vars:
    RUN_NAME: "run-${index}"
rayClusterSpec:
${indented(clusterSpec(index), 2)}`,
  RayService: (index) => `# A change to this text updates the applications in place.
serveConfigV2: |
  applications:
    - name: model-${index}
      import_path: serving.model_${index}:app
      route_prefix: /model-${index}
      runtime_env:
        working_dir: https://example.com/archives/serving-${index}.zip
        pip: ["serving-tools==1.${index}.0"]
      deployments:
        - name: Model
          max_ongoing_requests: ${8 + draw(index, 7, 50)}
          autoscaling_config:
            min_replicas: 1
            max_replicas: 2
          ray_actor_options:
            num_cpus: 1
            num_gpus: 1
        - name: Router
          num_replicas: 1
rayClusterConfig:
${indented(clusterSpec(index), 2)}`,
};

const configMap = (index) => `---
apiVersion: v1
kind: ConfigMap
metadata:
  name: script-${index}
data:
  check.py: |
    import ray

    ray.init()
    print("workload ${index} sees", ray.cluster_resources())
`;

const kindOf = (index) => KINDS[draw(index, 8, KINDS.length)];

export function soundManifest(index, kind = kindOf(index)) {
  return `# Workload ${index}, which team ${index % 40} owns. Ask them before you change its size.
# The amounts come from a load test, and leave a fifth of each node free.
apiVersion: ray.io/v1
kind: ${kind}
metadata:
  name: workload-${index}
  namespace: team-${index % 40}
  labels:
    team: team-${index % 40}
spec:
${indented(SPECS[kind](index), 2)}${draw(index, 9, 3) === 0 ? configMap(index) : ""}`;
}

/** Each gets one finding with a fix. Every other one is an error, which is checked again under each likely version. */
const MISTAKES = [
  ["minReplicas: 1", 'minReplicas: "1"'],
  [/^( *)nodeSelector:\n/m, "$1tolerations:\n$&"],
  ["enableInTreeAutoscaling", "enableInTreeAutoScaling"],
  [/rayVersion: "[\d.]+"/, 'rayVersion: "2.38.0"'],
  ["name: logs", "name: log"],
  [/^( *)serviceAccountName/m, "$1imagePullSecrets:\n$&"],
  ["num-cpus", "num_cpus"],
  [" replicas: 1\n", " replicas: 40\n"],
];

export const withMistake = (text, index) => text.replace(...MISTAKES[index % MISTAKES.length]);

/** A quarter of them have a mistake. */
export const manifest = (index) =>
  index % 4 === 3 ? withMistake(soundManifest(index), index >> 2) : soundManifest(index);
