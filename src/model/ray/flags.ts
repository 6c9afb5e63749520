// The flags of `ray start`, as plain data.

type FlagType = "count" | "integer" | "bytes" | "port" | "decimal" | "json" | "text" | "switch" | "boolean" | "choice";

export interface Flag {
  type: FlagType;
  choices?: string[];
  /** For the port of one of Ray's servers: whether only the head runs it, or every node. */
  server?: "head" | "node";
  /** `added`: came after Ray 2.39. `removed`: in 2.39, and gone by 2.52. The releases between are not known. */
  history?: "added" | "removed";
}

const flagsOf = (flag: Flag, names: string): [string, Flag][] => names.split(" ").map((name) => [name, flag]);

export const FLAGS: ReadonlyMap<string, Flag> = new Map([
  ...flagsOf({ type: "count" }, "num-cpus num-gpus"),
  ...flagsOf({ type: "bytes" }, "memory object-store-memory"),
  ...flagsOf({ type: "port", server: "head" }, "port dashboard-port ray-client-server-port"),
  ...flagsOf({ type: "port", server: "node" }, "metrics-export-port dashboard-agent-listen-port"),
  ...flagsOf({ type: "port", server: "node" }, "dashboard-agent-grpc-port runtime-env-agent-port"),
  ...flagsOf({ type: "port", server: "node" }, "node-manager-port object-manager-port"),
  ...flagsOf({ type: "port" }, "min-worker-port max-worker-port"),
  ...flagsOf({ type: "json" }, "resources system-config"),
  ...flagsOf({ type: "text" }, "address node-ip-address node-name dashboard-host redis-password redis-shard-ports"),
  ...flagsOf(
    { type: "text" },
    "worker-port-list plasma-directory temp-dir autoscaling-config tracing-startup-hook labels",
  ),
  ...flagsOf({ type: "switch" }, "head block no-monitor no-redirect-output disable-usage-stats verbose"),
  ...flagsOf({ type: "switch" }, "ray-debugger-external enable-object-reconstruction"),
  ...flagsOf({ type: "boolean" }, "include-dashboard"),
  ...flagsOf({ type: "choice", choices: ["auto", "record", "pretty"] }, "log-style"),
  ...flagsOf({ type: "choice", choices: ["auto", "true", "false"] }, "log-color"),
  ...flagsOf({ type: "text", history: "added" }, "redis-username labels-file object-spilling-directory cgroup-path"),
  ...flagsOf({ type: "text", history: "added" }, "proxy-server-url"),
  ...flagsOf({ type: "boolean", history: "added" }, "include-log-monitor"),
  ...flagsOf({ type: "switch", history: "added" }, "enable-resource-isolation"),
  ...flagsOf({ type: "decimal", history: "added" }, "system-reserved-cpu"),
  ...flagsOf({ type: "bytes", history: "added" }, "system-reserved-memory"),
  ...flagsOf({ type: "port", history: "removed" }, "dashboard-grpc-port gcs-server-port"),
  ...flagsOf({ type: "integer", history: "removed" }, "redis-max-memory"),
  ...flagsOf({ type: "text", history: "removed" }, "plasma-store-socket-name raylet-socket-name storage"),
]);

export const SERVER_PORTS = [...FLAGS].flatMap(([name, { server }]) => (server ? name : []));
export const UNPRIVILEGED_PORTS = [
  "min-worker-port",
  "max-worker-port",
  "ray-client-server-port",
  "runtime-env-agent-port",
];
export const HEAD_ONLY_FLAGS = [
  "port",
  "redis-shard-ports",
  "include-dashboard",
  "system-config",
  "enable-object-reconstruction",
];
export const ISOLATION_FLAGS = ["system-reserved-cpu", "system-reserved-memory", "cgroup-path"];

/** Ray picks the others at random. The metrics port is the operator's default, not Ray's. */
export const DEFAULT_PORTS = {
  port: 6379,
  "dashboard-port": 8265,
  "ray-client-server-port": 10001,
  "metrics-export-port": 8080,
  "dashboard-agent-listen-port": 52365,
  "min-worker-port": 10002,
  "max-worker-port": 19999,
};

export const defaultPortOf = (flag: string): number | undefined => (DEFAULT_PORTS as Record<string, number>)[flag];

/** JSON that Ray reads as no `system-config` at all. */
export const isEmptyConfig = (text = ""): boolean => /^(?:\{\s*\}|\[\s*\]|0|null)$/.test(text);

export const DEFAULT_TEMP_DIR = "/tmp/ray";

/** The resources that have their own flag. Any other goes into `--resources`. */
export const RESOURCE_FLAGS: ReadonlyMap<string, string> = new Map([
  ["CPU", "num-cpus"],
  ["GPU", "num-gpus"],
  ["memory", "memory"],
  ["object_store_memory", "object-store-memory"],
]);
