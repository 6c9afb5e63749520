// Ray resources in namespaces with Pod Security, LimitRanges and quotas, and the pods that KubeRay makes of them.
import fc from "fast-check";

const one = fc.constantFrom;
const sometimes = (arbitrary, every = 2) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: every - 1 }, { arbitrary, weight: 1 });
const plain = (value) => JSON.parse(JSON.stringify(value));

const SIZES = {
  cpu: ["100m", "200m", "500m", "1", "2", "4", "4500m", "8"],
  memory: ["64Mi", "200Mi", "256Mi", "512Mi", "1Gi", "8G", "8Gi", "16Gi"],
};

/** A request and a limit, of which either may be left out. */
const amounts = (name) =>
  fc
    .tuple(fc.nat(7), fc.nat(3), one("both", "both", "both", "both", "limit", "request", "none"))
    .map(([index, more, form]) => ({
      requests: form === "both" || form === "request" ? SIZES[name][index] : undefined,
      limits: form === "both" || form === "limit" ? SIZES[name][Math.min(7, index + more)] : undefined,
    }));

const resources = fc
  .tuple(amounts("cpu"), amounts("memory"), sometimes(one(1, 2, 4), 4))
  .map(([cpu, memory, gpus]) => ({
    requests: { cpu: cpu.requests, memory: memory.requests },
    limits: { cpu: cpu.limits, memory: memory.limits, "nvidia.com/gpu": gpus },
  }));

const LOCKED = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
const adding = (name) => ({ capabilities: { drop: ["ALL"], add: [name] } });

const CONTAINER_SLIPS = [
  ...["IPC_LOCK", "SYS_PTRACE", "CHOWN", "NET_BIND_SERVICE", "NET_RAW"].map(adding),
  { capabilities: { drop: ["NET_RAW"] } },
  { allowPrivilegeEscalation: undefined, privileged: true },
  { allowPrivilegeEscalation: undefined },
  { allowPrivilegeEscalation: true },
  { runAsUser: 0 },
  { runAsUser: 1000 },
  { runAsNonRoot: false },
  { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
  { seccompProfile: { type: "Unconfined" } },
  { appArmorProfile: { type: "Unconfined" } },
  ...[{ type: "spc_t" }, { type: "container_engine_t" }, { level: "s0:c1" }, { user: "root" }].map((own) => ({
    seLinuxOptions: own,
  })),
];

const HARDENED = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };
const hardened = (more) => ({ securityContext: { ...HARDENED, ...more } });

const POD_SLIPS = [
  ...["hostIPC", "hostPID", "hostNetwork"].map((key) => ({ [key]: true })),
  ...[
    { hostPath: { path: "/mnt" } },
    { nfs: { server: "files", path: "/" } },
    { emptyDir: {} },
    { persistentVolumeClaim: { claimName: "data" } },
  ].map((source) => ({ volumes: [{ name: "data", ...source }] })),
  ...[
    { runAsUser: 0 },
    { runAsNonRoot: undefined },
    { runAsNonRoot: false },
    { seccompProfile: undefined },
    { seccompProfile: { type: "Unconfined" } },
  ].map(hardened),
  ...[
    "net.core.somaxconn",
    "net.ipv4.tcp_keepalive_time",
    "net.ipv4.tcp_rmem",
    "net.ipv4.ip_local_reserved_ports",
    "kernel.shm_rmid_forced",
  ].map((name) => hardened({ sysctls: [{ name, value: "1" }] })),
  { activeDeadlineSeconds: 600 },
  { priorityClassName: "urgent" },
];

const context = sometimes(one(...CONTAINER_SLIPS), 6).map((slip) => ({ ...LOCKED, ...slip }));

const container = (name) =>
  fc.record({
    name: fc.constant(name),
    image: fc.constant("rayproject/ray:2.56.0"),
    resources,
    securityContext: context,
    ports: sometimes(fc.constant([{ name: "own", containerPort: 9999, hostPort: 9999 }]), 30),
  });

const template = fc
  .record({
    main: container("ray"),
    sidecar: sometimes(container("sidecar"), 5),
    init: sometimes(fc.tuple(container("prepare"), sometimes(fc.constant("Always"))), 5),
    slip: sometimes(one(...POD_SLIPS), 4),
  })
  .map(({ main, sidecar, init, slip }) => ({
    spec: {
      ...hardened(),
      containers: sidecar ? [main, { ...sidecar, ports: undefined }] : [main],
      initContainers: init && [{ ...init[0], ports: undefined, restartPolicy: init[1] }],
      ...slip,
    },
  }));

const group = fc.record({ minReplicas: one(1, 2), more: one(0, 1), numOfHosts: one(1, 1, 2), template });

const cluster = fc
  .record({
    head: template,
    groups: fc.array(group, { minLength: 1, maxLength: 2 }),
    scaling: sometimes(fc.record({ resources: sometimes(resources), securityContext: sometimes(context) }), 3),
  })
  .map(({ head, groups, scaling }) => ({
    enableInTreeAutoscaling: scaling && true,
    autoscalerOptions: scaling,
    headGroupSpec: { template: head },
    workerGroupSpecs: groups.map(({ more, ...own }, index) => ({
      groupName: `group-${index}`,
      replicas: own.minReplicas + more,
      maxReplicas: 8,
      ...own,
    })),
  }));

const job = fc.record({
  entrypoint: fc.constant("python -m train"),
  rayClusterSpec: cluster,
  mode: one("K8sJobMode", "HTTPMode", "SidecarMode", "own"),
  submitter: template,
});

const resource = fc.oneof(
  cluster.map((spec) => ({ kind: "RayCluster", spec })),
  job.map(({ mode, submitter, ...spec }) => ({
    kind: "RayJob",
    spec:
      mode === "own"
        ? { ...spec, submitterPodTemplate: { spec: { ...submitter.spec, restartPolicy: "Never" } } }
        : { ...spec, submissionMode: mode },
  })),
);

const bound = (...indexes) =>
  one("cpu", "memory").chain((name) => one(...indexes).map((index) => ({ [name]: SIZES[name][index] })));

const limit = fc.oneof(
  fc.record({ type: one("Container", "Pod"), max: bound(5, 6, 7, 7) }),
  fc.record({ type: one("Container", "Pod"), min: bound(0, 0, 1, 2) }),
  fc.record({
    type: one("Container", "Pod"),
    maxLimitRequestRatio: one({ cpu: "2" }, { cpu: "10" }, { memory: "5" }, { memory: "40" }),
  }),
  fc.record({ type: fc.constant("Container"), default: bound(3, 5, 7) }),
  fc.record({ type: fc.constant("Container"), defaultRequest: bound(0, 1) }),
  fc.constant({
    type: "Container",
    default: { cpu: "8", memory: "16Gi" },
    defaultRequest: { cpu: "100m", memory: "64Mi" },
  }),
);

const entries = (keys, values) => fc.tuple(one(...keys), one(...values)).map(([key, value]) => ({ [key]: value }));

const quota = fc.oneof(
  fc.record({
    hard: fc.oneof(
      entries(["cpu", "requests.cpu", "limits.cpu"], ["8", "16", "32"]),
      entries(["memory", "requests.memory", "limits.memory"], ["16Gi", "40Gi", "80Gi"]),
      entries(["pods"], ["3", "5", "7"]),
    ),
    scopes: sometimes(one(["Terminating"], ["NotTerminating"], ["NotBestEffort"]), 4),
    scopeSelector: sometimes(
      fc.constant({ matchExpressions: [{ scopeName: "PriorityClass", operator: "In", values: ["urgent"] }] }),
      8,
    ),
  }),
  fc.record({ hard: entries(["requests.nvidia.com/gpu", "limits.nvidia.com/gpu", "count/pods"], ["0", "4", "8"]) }),
);

const labels = fc.record({
  "pod-security.kubernetes.io/enforce": one("baseline", "restricted"),
  "pod-security.kubernetes.io/enforce-version": one("v1.34", "v1.34", "v1.30", "v1.26", "v1.22", "v1.21", "v1.18"),
});

const namespace = fc.oneof(
  fc.record({ labels }),
  fc.record({ limit }),
  fc.record({ quota, limit: sometimes(limit) }),
  fc.record({ labels, limit, quota }),
);

export const admissionCases = (seed, numRuns) =>
  fc.sample(fc.record({ resource, namespace }), { seed, numRuns, unbiased: true }).map(plain);

const sized = (cpu, memory, limits = { cpu, memory }) => ({ requests: { cpu, memory }, limits });
const added = (name, rest) => ({ name, image: "rayproject/ray:2.56.0", ...rest });
const SUBMITTER = added("ray-job-submitter", { resources: sized("500m", "200Mi", { cpu: "1", memory: "1Gi" }) });

/** Written from KubeRay's source, and without the product's model, so that the two can disagree. */
export function podsOf({ kind, spec }) {
  const { headGroupSpec, workerGroupSpecs, autoscalerOptions: scaling } = spec.rayClusterSpec ?? spec;
  const head = structuredClone(headGroupSpec.template.spec);
  if (scaling) head.containers.push(added("autoscaler", { resources: sized("500m", "512Mi"), ...scaling }));
  if (spec.submissionMode === "SidecarMode") head.containers.push(SUBMITTER);
  const workers = workerGroupSpecs.flatMap(({ template, replicas, minReplicas, numOfHosts }) => {
    const { securityContext } = template.spec.containers[0];
    const waiting = added("wait-gcs-ready", { resources: sized("200m", "256Mi"), securityContext });
    const pod = { ...template.spec, initContainers: [...(template.spec.initContainers ?? []), waiting] };
    return Array((scaling ? minReplicas : replicas) * numOfHosts).fill(pod);
  });
  const hasSubmitter = kind === "RayJob" && (spec.submissionMode ?? "K8sJobMode") === "K8sJobMode";
  return [head, ...workers, ...(hasSubmitter ? [spec.submitterPodTemplate?.spec ?? { containers: [SUBMITTER] }] : [])];
}
