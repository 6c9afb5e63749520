import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { envEntryOf, mayHaveEnv } from "../../model/kubernetes/containers.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { type StartCommand, startCommand } from "../../model/ray/start.js";
import { remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { onParams } from "../shared/ray-start.js";

const LOOPBACK = /^(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])$/;
const HEAD_SERVICE = /^[\w-]+-head-svc(?:\.|$)/;
/** The head's other ports, which are easily mistaken for the GCS's. */
const NOT_THE_GCS = ["dashboard-port", "ray-client-server-port"];

function splitAddress(address: string): { scheme?: string; host: string; port?: string } {
  const [, scheme, rest = ""] = /^(?:([a-z]+):\/\/)?(.*)$/is.exec(address) ?? [];
  const colon = rest.endsWith("]") ? -1 : rest.lastIndexOf(":");
  return colon < 0 ? { scheme, host: rest } : { scheme, host: rest.slice(0, colon), port: rest.slice(colon + 1) };
}

function joinFault(address: string, worker: StartCommand): string | undefined {
  const { scheme, host, port } = splitAddress(address);
  if (scheme) return `has the scheme ${code(`${scheme}://`)}, but must be the plain host and port of the GCS`;
  if (host === "auto" || (LOOPBACK.test(host) && !worker.pod.hostNetwork && !worker.hasSidecar))
    return "points to the worker's own pod instead of the head";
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
    return fault && `\`address\` ${fault}, so these workers never join. Remove it to let KubeRay set it.`;
  }
  const { host } = splitAddress(address);
  if (host !== "auto" && !HEAD_SERVICE.test(host) && (!LOOPBACK.test(host) || start.hasSidecar)) return undefined;
  return "On the head, `address` specifies an external Redis for the GCS, but no Redis runs at this address. The head fails to start. Remove `address`.";
}

function redisFault(address: string): { problem: string; meant?: string } | undefined {
  // Ray connects to the first of a list.
  const [first = ""] = address.split(",");
  const { scheme, host, port } = splitAddress(first);
  if (scheme !== undefined && scheme !== "redis" && scheme !== "rediss")
    return { problem: "has a scheme other than `redis://` and `rediss://`" };
  if (first.includes("@")) return { problem: "contains credentials, which Ray reads as part of the host name" };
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
      summary: "The `address` start parameter doesn't point to the head's GCS",
      explanation:
        "The operator gives each worker the address of its own cluster's GCS, unless `address` is set. A worker cannot join if the value is a client or dashboard URL, a loopback address or `auto`, or if the port is missing or wrong. On the head, `address` specifies an external Redis, not the head itself.",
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
        if (message) report({ at: ref, message, fix: unsafeFix("Let KubeRay set the address", remove(ref)) });
      }),
    },
    {
      id: "ray/variable-not-set",
      severity: "warning",
      summary: "A start parameter uses a variable that the container doesn't have",
      explanation:
        "`node-ip-address: $POD_IP` and `redis-password: $REDIS_PASSWORD` are filled in by the container's shell, and Kubernetes sets neither variable by itself. `ray start` exits on an empty address, and Redis rejects a wrong password. Any other variable that the manifest doesn't define is treated as a placeholder.",
      example: {
        in: "worker",
        bad: POD_IP(""),
        good: POD_IP(
          "\n        env:\n          - name: POD_IP\n            valueFrom:\n              fieldRef: {fieldPath: status.podIP}",
        ),
      },
      group: onParams((start, { report }) => {
        // A custom command may export it.
        if (!start.isPlain) return;
        const address = start.paramVariable("node-ip-address");
        if (address !== undefined && /POD_IP$/.test(address) && !mayHaveEnv(start.container, address)) {
          const ref = start.paramRef("node-ip-address");
          report({
            at: ref,
            message: `The container has no variable ${code(address)}, so \`ray start\` gets no address and exits. Set it from \`status.podIP\`, or remove \`node-ip-address\`: Ray finds the pod's address itself.`,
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
      summary: "The Redis address is invalid",
      explanation:
        "Ray accepts `host:port`, optionally after `redis://` or `rediss://`. It has no default port, and reads neither credentials nor a database number from the address. The head fails to start with any other format.",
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
            message: `The Redis address ${fault.problem}. The head fails to start. Use \`host:port\`, or \`rediss://host:port\` for TLS.`,
            fix: fault.meant ? unsafeFix("Add the default Redis port", set(ref, fault.meant)) : undefined,
            // The address may contain a password.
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
        "Workers and the submitter reach the head by its Service's name. With `hostNetwork: true` and the default DNS policy, or with `dnsPolicy: Default`, a pod uses the node's resolver, which usually cannot resolve that name. Workers then wait in their init container forever.",
      example: {
        in: "workerPod",
        bad: "hostNetwork: true",
        good: "hostNetwork: true\ndnsPolicy: ClusterFirstWithHostNet",
      },
      pod({ role, spec }, { job, report }) {
        if (role === "head" || (role === "submitter" && job?.submissionMode !== "K8sJobMode")) return;
        const policy = spec.dnsPolicy || "ClusterFirst";
        const usesNodeDns = policy === "Default" || (policy === "ClusterFirst" && spec.hostNetwork);
        if (!usesNodeDns || has(spec.dnsConfig, "nameservers") || has(spec, "hostAliases")) return;
        const meant = spec.hostNetwork ? "ClusterFirstWithHostNet" : "ClusterFirst";
        report({
          at: at(spec, spec.dnsPolicy ? "dnsPolicy" : "hostNetwork"),
          also: [{ at: at(spec, "hostNetwork"), message: "The pod's network." }],
          message: `${policy === "Default" ? "With `dnsPolicy: Default`" : "On the host network"}, this pod uses the node's DNS, which usually cannot resolve the head's Service. The pod never reaches the head. Set ${code(`dnsPolicy: ${meant}`)}.`,
          fix: unsafeFix("Use the cluster's DNS", set(at(spec, "dnsPolicy"), meant)),
        });
      },
    },
  ],
};
