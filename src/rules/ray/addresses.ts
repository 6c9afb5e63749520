import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { envEntryOf, mayHaveEnv } from "../../model/kubernetes/containers.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { type StartCommand, startCommand } from "../../model/ray/start.js";
import { remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { onParams } from "../shared/ray-start.js";

const LOOPBACK = /^(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])$/;
const HEAD_SERVICE = /^[\w-]+-head-svc(?:\.|$)/;
/** The head's other ports, which are easily taken for the GCS's. */
const NOT_THE_GCS = ["dashboard-port", "ray-client-server-port"];

function splitAddress(address: string): { scheme?: string; host: string; port?: string } {
  const [, scheme, rest = ""] = /^(?:([a-z]+):\/\/)?(.*)$/is.exec(address) ?? [];
  const colon = rest.endsWith("]") ? -1 : rest.lastIndexOf(":");
  return colon < 0 ? { scheme, host: rest } : { scheme, host: rest.slice(0, colon), port: rest.slice(colon + 1) };
}

function joinFault(address: string, worker: StartCommand): string | undefined {
  const { scheme, host, port } = splitAddress(address);
  if (scheme) return `has the scheme ${code(`${scheme}://`)}, but a worker joins at the GCS's plain host and port`;
  if (host === "auto" || (LOOPBACK.test(host) && !worker.pod.hostNetwork && !worker.hasSidecar))
    return "leads to the worker's own pod, where no head runs";
  if (port === undefined) return "has no port";
  const { cluster } = worker.group;
  const head = known(() => cluster.head && startCommand(cluster.head));
  if (head?.line !== "parsed") return undefined;
  const gcs = head.port("port");
  const isHeads = HEAD_SERVICE.test(host) || NOT_THE_GCS.some((key) => head.port(key) === Number(port));
  return isHeads && gcs !== undefined && gcs !== Number(port) && !has(head.group.spec, "headService")
    ? `has the port ${code(port)}, but the head's GCS listens on ${gcs}`
    : undefined;
}

function addressFault(address: string, start: StartCommand): string | undefined {
  if (start.group.role === "worker") {
    const fault = joinFault(address, start);
    return fault && `\`address\` ${fault}, so these workers never join. Leave it out, and KubeRay fills in the head's.`;
  }
  const { host } = splitAddress(address);
  if (host !== "auto" && !HEAD_SERVICE.test(host) && (!LOOPBACK.test(host) || start.hasSidecar)) return undefined;
  return "On the head, `address` names an external Redis for the GCS, and none answers at this one, so the head fails to start. Remove it.";
}

function redisFault(address: string): { problem: string; meant?: string } | undefined {
  // Ray connects to the first of a list.
  const [first = ""] = address.split(",");
  const { scheme, host, port } = splitAddress(first);
  if (scheme !== undefined && scheme !== "redis" && scheme !== "rediss")
    return { problem: "has a scheme other than `redis://` and `rediss://`" };
  if (first.includes("@")) return { problem: "holds credentials, which Ray takes for a part of the host's name" };
  if (first.includes("/", scheme ? scheme.length + "://".length : 0))
    return { problem: "has a path, such as a database number" };
  if (port === undefined) return { problem: "has no port", meant: first === address ? `${address}:6379` : undefined };
  return host && /^\s*\d+\s*$/.test(port) ? undefined : { problem: "is not a host and a port number" };
}

const POD_IP = (env: string): string =>
  `rayStartParams:\n  node-ip-address: $POD_IP\ntemplate:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0${env}`;

export const rayAddresses: RuleTable = {
  title: "How Ray's nodes find the head and Redis",
  references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
  rules: [
    {
      id: "ray/wrong-address",
      severity: "warning",
      summary: "The `address` start parameter doesn't lead to the head's GCS",
      explanation:
        "The operator gives each worker the address of its own cluster's GCS, unless `address` is set. A client or dashboard URL, loopback, `auto`, and a missing or other port keep the worker from joining. On the head, `address` names an external Redis, not the head itself.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go", "ray:python/ray/scripts/scripts.py"],
      example: {
        in: "worker",
        bad: "rayStartParams:\n  address: ray://demo-head-svc:10001",
        good: "rayStartParams: {}",
      },
      group: onParams((start, { report }) => {
        const address = start.paramText("address");
        if (!address) return;
        const [ref, message] = [start.paramRef("address"), addressFault(address, start)];
        if (message) report({ at: ref, message, fix: unsafeFix("Leave the address to KubeRay", remove(ref)) });
      }),
    },
    {
      id: "ray/variable-not-set",
      severity: "warning",
      summary: "A start parameter uses a variable that the container doesn't have",
      explanation:
        "`node-ip-address: $POD_IP` and `redis-password: $REDIS_PASSWORD` are filled in by the container's shell, and Kubernetes sets neither variable by itself. `ray start` exits on an empty address, and Redis refuses a wrong password. Any other variable that the manifest doesn't define is taken for a placeholder.",
      example: {
        in: "worker",
        bad: POD_IP(""),
        good: POD_IP(
          "\n        env:\n          - name: POD_IP\n            valueFrom:\n              fieldRef: {fieldPath: status.podIP}",
        ),
      },
      group: onParams((start, { report }) => {
        // A command of the container's own may export it.
        if (!start.isPlain) return;
        const address = start.paramVariable("node-ip-address");
        if (address !== undefined && /POD_IP$/.test(address) && !mayHaveEnv(start.container, address)) {
          const ref = start.paramRef("node-ip-address");
          report({
            at: ref,
            message: `The container has no variable ${code(address)}, so \`ray start\` gets no address and exits. Set it from \`status.podIP\`, or leave \`node-ip-address\` out: Ray finds the pod's address itself.`,
            fix: unsafeFix("Let Ray find the address", remove(ref)),
            offending: address,
          });
        }
        const ref = start.paramRef("redis-password");
        const { role, cluster } = start.group;
        if (
          role === "head" &&
          start.paramVariable("redis-password") === "REDIS_PASSWORD" &&
          !mayHaveEnv(start.container, "REDIS_PASSWORD") &&
          !has(cluster.spec, "gcsFaultToleranceOptions") &&
          envEntryOf(start.container, "RAY_REDIS_ADDRESS")
        )
          report({
            at: ref,
            message:
              "The head's container has no variable `REDIS_PASSWORD`, so Redis doesn't get its password and the GCS fails to start. Add the variable to `env`, from a Secret.",
            offending: "REDIS_PASSWORD",
          });
      }),
    },
    {
      id: "ray/redis-address",
      severity: "warning",
      summary: "Ray cannot read the address of Redis",
      explanation:
        "Ray takes `host:port`, perhaps after `redis://` or `rediss://`. It has no default port, and reads neither credentials nor a database number from the address. The head fails to start on anything else.",
      references: ["ray:python/ray/_private/services.py"],
      example: {
        in: "cluster",
        bad: "gcsFaultToleranceOptions:\n  redisAddress: redis",
        good: "gcsFaultToleranceOptions:\n  redisAddress: redis:6379",
      },
      group: onParams((start, { report }) => {
        if (start.group.role !== "head") return;
        const check = (address: string | undefined, ref: Ref): void => {
          const fault = address ? redisFault(address) : undefined;
          if (!fault) return;
          report({
            at: ref,
            message: `The address of Redis ${fault.problem}, so the head fails to start. Write \`host:port\`, or \`rediss://host:port\` for TLS.`,
            fix: fault.meant ? unsafeFix("Add Redis's usual port", set(ref, fault.meant)) : undefined,
            // The address may hold a password.
            offending: fault.problem,
          });
        };
        const options = start.group.cluster.spec.gcsFaultToleranceOptions;
        if (options) return check(options.redisAddress, at(options, "redisAddress"));
        each(start.container.env, (entry) => {
          if (entry.name === "RAY_REDIS_ADDRESS") check(entry.value, at(entry, "value"));
        });
      }),
    },
    {
      id: "ray/no-cluster-dns",
      severity: "warning",
      summary: "A worker or submitter cannot look up the head's Service",
      explanation:
        "Workers and the submitter reach the head by its Service's name. With `hostNetwork: true` and the usual DNS policy, or with `dnsPolicy: Default`, a pod asks the node's resolver, which as a rule doesn't know that name. Workers then wait in their init container for ever.",
      example: {
        in: "workerPod",
        bad: "hostNetwork: true",
        good: "hostNetwork: true\ndnsPolicy: ClusterFirstWithHostNet",
      },
      pod({ role, spec }, { job, report }) {
        if (role === "head" || (role === "submitter" && job?.submissionMode !== "K8sJobMode")) return;
        const policy = spec.dnsPolicy || "ClusterFirst";
        const asksNode = policy === "Default" || (policy === "ClusterFirst" && spec.hostNetwork);
        if (!asksNode || has(spec.dnsConfig, "nameservers") || has(spec, "hostAliases")) return;
        const meant = spec.hostNetwork ? "ClusterFirstWithHostNet" : "ClusterFirst";
        report({
          at: at(spec, spec.dnsPolicy ? "dnsPolicy" : "hostNetwork"),
          also: [{ at: at(spec, "hostNetwork"), message: "The pod's network." }],
          message: `${policy === "Default" ? "With `dnsPolicy: Default`" : "On the host's network"} this pod uses the node's DNS, which as a rule doesn't know the head's Service, so it never reaches the head. Write ${code(`dnsPolicy: ${meant}`)}.`,
          fix: unsafeFix("Use the cluster's DNS", set(at(spec, "dnsPolicy"), meant)),
        });
      },
    },
  ],
};
