// The flags of `ray start`, and the value that each entry of `rayStartParams` gives one.
import { isMap, Unknown, type ValueMap } from "../../data/value.js";
import type { Context } from "../../rules/rule.js";
import { readScript } from "../formats/shell.js";
import { isHidden } from "../kubernetes/unknown.js";
import { paramRef, type Start } from "./start.js";

export type FlagType = "count" | "bytes" | "port" | "decimal" | "json" | "text" | "switch" | "boolean" | "choice";

export interface Flag {
  type: FlagType;
  choices?: string[];
  /** `added`: came after Ray 2.39. `removed`: in 2.39, and gone by 2.52. The releases between are not known. */
  history?: "added" | "removed";
}

const flagsOf = (flag: Flag, names: string): [string, Flag][] => names.split(" ").map((name) => [name, flag]);

export const FLAGS: ReadonlyMap<string, Flag> = new Map([
  ...flagsOf({ type: "count" }, "num-cpus num-gpus"),
  ...flagsOf({ type: "bytes" }, "memory object-store-memory"),
  ...flagsOf({ type: "port" }, "port dashboard-port ray-client-server-port metrics-export-port"),
  ...flagsOf({ type: "port" }, "dashboard-agent-listen-port dashboard-agent-grpc-port runtime-env-agent-port"),
  ...flagsOf({ type: "port" }, "node-manager-port object-manager-port min-worker-port max-worker-port"),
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
  ...flagsOf({ type: "bytes", history: "removed" }, "redis-max-memory"),
  ...flagsOf({ type: "text", history: "removed" }, "plasma-store-socket-name raylet-socket-name storage"),
]);

/** Where Ray listens unless told otherwise. The operator fills in the last two. */
export const DEFAULT_PORTS: Readonly<Record<string, number>> = {
  port: 6379,
  "dashboard-port": 8265,
  "ray-client-server-port": 10001,
  "metrics-export-port": 8080,
  "dashboard-agent-listen-port": 52365,
};

export const HEAD_SERVERS: ReadonlySet<string> = new Set(["port", "dashboard-port", "ray-client-server-port"]);

export type Argument =
  | { is: "text"; text: string }
  /** It depends on the pod's environment, or smuggles in further flags. */
  | { is: "unknown" }
  | { is: "broken"; by: "space" | "operator" | "line-break" | "unclosed" | "braces" };

export function argumentOf({ line }: Start, written: string): Argument {
  // Quotes in an expanded line have a rule of their own.
  if (line === "expanded") return /["'\s]/.test(written) ? { is: "unknown" } : { is: "text", text: written };
  const { commands, stop } = readScript(`=${written}`);
  const [word, extra] = commands[0]?.words ?? [];
  if (stop === "unclosed") return { is: "broken", by: "unclosed" };
  if (!word || word.expansions.length > 0 || extra?.text.startsWith("-")) return { is: "unknown" };
  if (extra) return extra.expansions.length > 0 ? { is: "unknown" } : { is: "broken", by: "space" };
  if (commands[0]?.end === "\n") return { is: "broken", by: "line-break" };
  if (stop || commands.length > 1 || commands[0]?.redirections.length) return { is: "broken", by: "operator" };
  return word.hasBraceList ? { is: "broken", by: "braces" } : { is: "text", text: word.text.slice(1) };
}

export const isWord = (written: string | undefined, word: "true" | "false"): boolean => written?.toLowerCase() === word;

export function paramOf({ group }: Start, key: string): string | undefined {
  return group.spec.rayStartParams?.[key];
}

/** The variable that a start parameter refers to. */
export function variableOf(start: Start, key: string, { written }: Context): string | undefined {
  const params = start.group.spec.rayStartParams;
  const value = params && isHidden(params, key) ? written(paramRef(start, key)) : undefined;
  return value instanceof Unknown ? /\$[{(]?(\w+)/.exec(value.text ?? "")?.[1] : undefined;
}

/** What Ray receives for a flag, where that is plain text. */
export function flagText(start: Start, key: string): string | undefined {
  const written = paramOf(start, key);
  const argument = written === undefined ? undefined : argumentOf(start, written);
  return argument?.is === "text" ? argument.text : undefined;
}

/** As Python reads a whole number. */
export function wholeNumber(text: string | undefined): number | undefined {
  const digits = text?.trim() ?? "";
  return digits.length < 40 && /^[-+]?\d+(?:_\d+)*$/.test(digits) ? Number(digits.replaceAll("_", "")) : undefined;
}

export const numberOf = (start: Start, key: string): number | undefined => wholeNumber(flagText(start, key));

/** The port in force. Undefined where it is random, or cannot be read. */
export function portOf(start: Start, key: string): number | undefined {
  const port = paramOf(start, key) === undefined ? DEFAULT_PORTS[key] : numberOf(start, key);
  return port !== undefined && port > 0 && port <= 65535 ? port : undefined;
}

export function jsonObject(text: string | undefined): ValueMap | undefined {
  if (!text?.trimStart().startsWith("{")) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return isMap(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The object that a near miss evidently means: JSON in the wrong quotes, `{a: 1}` or `a=1, b=2`. */
export function intendedObject(written: string): ValueMap | undefined {
  if (written.length > 2000) return undefined;
  const bare = written.trim().replace(/^["']+|["']+$/g, "");
  const parsed = jsonObject(bare) ?? jsonObject(bare.replaceAll('\\"', '"'));
  if (parsed) return parsed;
  const pairs = bare
    .replace(/^\{|\}$/g, "")
    .split(",")
    .map((pair) => /^["']?([\w./-]+)["']? ?[:=] ?(\d+(?:\.\d+)?)$/.exec(pair.trim()));
  return pairs.every((pair) => pair !== null)
    ? Object.fromEntries(pairs.map(([, name = "", amount]) => [name, Number(amount)]))
    : undefined;
}

/** The one spelling that the shell, the operator and the autoscaler all read. */
export function quotedJson(value: ValueMap | undefined): string | undefined {
  const json = value && JSON.stringify(value);
  return json === undefined || json.includes("'") ? undefined : `'${json}'`;
}
