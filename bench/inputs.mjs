/** A valid RayCluster of about 2.7 kB, which differs from the others in its names and sizes. */
export function rayCluster(index) {
  const group = (name, cpus, extra) => `    - groupName: ${name}
      replicas: ${1 + (index % 3)}
      minReplicas: 1
      maxReplicas: ${4 + (index % 7)}
      rayStartParams: {}
      template:
        metadata:
          labels:
            team: team-${index % 40}
        spec:
          serviceAccountName: ray-workers
          nodeSelector:
            example.com/pool: ${name}
          containers:
            - name: ray-worker
              image: rayproject/ray:2.46.0
              env:
                - name: DATASET
                  value: s3://datasets/set-${index}
                - name: LOG_LEVEL
                  value: info
              resources:
                requests:
                  cpu: "${cpus}"
                  memory: ${cpus * 4}Gi
                limits:
                  cpu: "${cpus}"
                  memory: ${cpus * 4}Gi${extra}
              volumeMounts:
                - name: scratch
                  mountPath: /tmp/ray
          volumes:
            - name: scratch
              emptyDir: {}
`;
  return `apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: cluster-${index}
  namespace: team-${index % 40}
  labels:
    team: team-${index % 40}
spec:
  rayVersion: "2.46.0"
  enableInTreeAutoscaling: true
  headGroupSpec:
    rayStartParams:
      dashboard-host: "0.0.0.0"
      num-cpus: "0"
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.46.0
            ports:
              - containerPort: 6379
                name: gcs-server
              - containerPort: 8265
                name: dashboard
              - containerPort: 10001
                name: client
            resources:
              requests:
                cpu: "2"
                memory: 8Gi
              limits:
                cpu: "2"
                memory: 8Gi
  workerGroupSpecs:
${group("cpu-workers", 4 + (index % 5), "")}${group("gpu-workers", 8, "\n                  nvidia.com/gpu: 1")}`;
}

export function deployment(index) {
  return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: service-${index}
spec:
  replicas: ${1 + (index % 4)}
  selector:
    matchLabels: {app: service-${index}}
  template:
    metadata:
      labels: {app: service-${index}}
    spec:
      containers:
        - name: web
          image: example.com/service-${index}:1.0.0
          ports:
            - containerPort: 8080
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: service-${index}
data:
  LOG_LEVEL: info
`;
}

/** The objects around one team's Ray resources. */
export const platform = (team) => `apiVersion: v1
kind: Namespace
metadata:
  name: team-${team}
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: compute
  namespace: team-${team}
spec:
  hard:
    requests.cpu: "512"
    requests.nvidia.com/gpu: "16"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ray-workers
  namespace: team-${team}
`;

export const filesOf = (count, folder, textOf) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`${folder}/${Math.floor(index / 100)}/${index}.yaml`, textOf(index)]),
  );
