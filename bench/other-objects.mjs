import { times } from "./files.mjs";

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

/** As large as KubeRay's three CRDs, which spell out every field of a pod several times: about 2 MB. */
export function crds(copy) {
  const fields = (depth, indent) =>
    times(8, (index) =>
      depth === 0
        ? `${indent}field${index}:\n${indent}  type: string\n`
        : `${indent}object${index}:\n${indent}  properties:\n${fields(depth - 1, `${indent}    `)}${indent}  type: object\n`,
    ).join("");
  const definition = (kind) => `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    example.com/copy: "${copy}"
  name: ${kind.toLowerCase()}s.ray.io
spec:
  group: ray.io
  names:
    kind: ${kind}
    listKind: ${kind}List
    plural: ${kind.toLowerCase()}s
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          properties:
            headGroupSpec:
              properties:
${fields(3, " ".repeat(52))}              type: object
          type: object
`;
  return ["RayCluster", "RayJob", "RayService"].map(definition).join("");
}
