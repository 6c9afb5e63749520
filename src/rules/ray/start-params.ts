import { nearest } from "../../data/nearest.js";
import { code, listed } from "../../data/words.js";
import { Version } from "../../model/formats/version.js";
import { amountOf, repairQuantity } from "../../model/kubernetes/quantity.js";
import { eachEntry, has, known } from "../../model/kubernetes/unknown.js";
import { type Flag, FLAGS, flagText, isWord, paramOf, wholeNumber } from "../../model/ray/flags.js";
import { onParams, paramRef, refused, type Start } from "../../model/ray/start.js";
import { type Context, remove, rename, type Report, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";

/** Names from old releases, from Ray's Python API and from advice that goes around. */
const MEANT = new Map([
  ["redis-port", "port"],
  ["gcs-port", "port"],
  ["webui-host", "dashboard-host"],
  ["include-webui", "include-dashboard"],
  ["metrics-agent-port", "dashboard-agent-grpc-port"],
  ["metrics-port", "metrics-export-port"],
  ["client-port", "ray-client-server-port"],
  ["cpus", "num-cpus"],
  ["gpus", "num-gpus"],
]);
const HEAD_ONLY = ["port", "redis-shard-ports", "include-dashboard", "system-config"];
const NEED_ISOLATION = ["system-reserved-cpu", "system-reserved-memory", "cgroup-path"];
const YES = /^(?:1|t|true|y|yes|on)$/i;
const NO = /^(?:0|f|false|n|no|off)$/i;

function unknownFlag(start: Start, key: string): Report | undefined {
  const meant = MEANT.get(key) ?? nearest(key, FLAGS.keys());
  const ref = paramRef(start, key);
  const fix =
    meant && !has(start.group.spec.rayStartParams, meant)
      ? unsafeFix(`Rename it to ${code(meant)}`, rename(ref, meant))
      : undefined;
  const problem = `${code(key)} is not a flag of \`ray start\``;
  const advice = meant ? `Write ${code(meant)}.` : "Remove it.";
  // The operator drops a flag whose value is false.
  if (known(() => isWord(paramOf(start, key), "false")))
    return meant
      ? { at: ref, fix, severity: "warning", message: `${problem}, so it has no effect. ${advice}` }
      : undefined;
  return { at: ref, fix, ...refused(start, `${problem}, which exits with a usage error. ${advice}`) };
}

function flagOfOtherRelease(start: Start, key: string, { history }: Flag): Report | undefined {
  if (!history || known(() => isWord(paramOf(start, key), "false"))) return undefined;
  const ray = start.ray ?? known(() => Version.parse(start.group.cluster.spec.rayVersion ?? ""));
  const ref = paramRef(start, key);
  const also = [{ at: { owner: start.container, keys: ["image"] }, message: "The image decides which flags exist." }];
  if (history === "added") {
    if (!ray?.before("2.40")) return undefined;
    const message = `Ray ${ray.toString()} has no ${code(key)} flag yet, so \`ray start\` exits with a usage error. Remove it, or use a newer image.`;
    return { at: ref, also, ...refused(start, message) };
  }
  if (ray?.before("2.40")) return undefined;
  const message = `Ray dropped the ${code(key)} flag between 2.39 and 2.52, and without it \`ray start\` exits with a usage error. Remove it.`;
  return { at: ref, also, ...(ray?.atLeast("2.52.1") ? refused(start, message) : { message, severity: "warning" }) };
}

interface Mistype {
  wanted: string;
  meant?: string;
}

function wholeAmount(text: string): string | undefined {
  const amount = amountOf(repairQuantity(text) ?? text);
  return amount !== undefined && amount >= 0 && amount < Number.MAX_SAFE_INTEGER
    ? String(Math.ceil(amount))
    : undefined;
}

export function mistype({ type, choices = [] }: Flag, text: string): Mistype | undefined {
  const number = wholeNumber(text);
  const isAmount = number !== undefined && number >= 0;
  switch (type) {
    case "count":
      return isAmount ? undefined : { wanted: "a whole number", meant: wholeAmount(text) };
    case "bytes":
      return isAmount
        ? undefined
        : {
            wanted: "a whole number of bytes, without a unit",
            meant: /\d ?m$/.test(text) ? undefined : wholeAmount(text),
          };
    case "port":
      return isAmount && number <= 65535 ? undefined : { wanted: "a port number" };
    case "decimal":
      return text.trim() && Number.isFinite(Number(text)) ? undefined : { wanted: "a plain number" };
    case "boolean":
      return YES.test(text) || NO.test(text) ? undefined : { wanted: '`"true"` or `"false"`' };
    case "switch":
      return {
        wanted: '`"true"` or `"false"`',
        meant: NO.test(text) ? "false" : !text || YES.test(text) ? "true" : undefined,
      };
    case "choice":
      return choices.includes(text.toLowerCase())
        ? undefined
        : { wanted: listed(choices.map(code), "or"), meant: nearest(text, choices) };
    default:
      return undefined;
  }
}

function isForced({ group }: Start, key: string): boolean {
  return (
    key === "block" ||
    (key === "no-monitor" && group.role === "head" && group.cluster.spec.enableInTreeAutoscaling === true)
  );
}

function checkType(start: Start, key: string, written: string, { kuberay, report }: Context): void {
  const flag = FLAGS.get(key);
  if (!flag || isForced(start, key)) return;
  const ref = paramRef(start, key);
  const keepsValue =
    key === "log-color" ||
    key === "include-dashboard" ||
    (key === "include-log-monitor" && kuberay.version.atLeast("1.7"));
  if (!keepsValue && (isWord(written, "true") || isWord(written, "false"))) {
    const isOn = isWord(written, "true");
    if (flag.type === "boolean") {
      const meant = isOn ? "1" : "0";
      const outcome = isOn
        ? "passes it without its value, so `ray start` exits"
        : "drops it, so the log monitor stays on";
      const message = `Before 1.7 KubeRay takes ${code(key)} for a switch and ${outcome}. Write \`"${meant}"\`.`;
      const fix = safeFix(`Write "${meant}"`, set(ref, meant));
      report({ at: ref, fix, ...(isOn ? refused(start, message) : { message, severity: "warning" }) });
    } else if (isOn && flag.type !== "switch") {
      const message = `${code(key)} needs a value, but KubeRay turns \`true\` into a bare flag, so \`ray start\` takes the next flag for its value. Write the value itself.`;
      report({ at: ref, ...(flag.type === "text" ? { message, severity: "warning" } : refused(start, message)) });
    }
    return;
  }
  const text = flagText(start, key);
  const fault = text === undefined ? undefined : mistype(flag, text);
  if (!fault) return;
  const { wanted, meant } = fault;
  const message = `${code(key)} takes ${wanted}. With ${code(written)}, \`ray start\` exits.${meant ? ` Write \`"${meant}"\`.` : ""}`;
  report({
    at: ref,
    fix: meant ? unsafeFix(`Write "${meant}"`, set(ref, meant)) : undefined,
    ...refused(start, message),
  });
}

export const rayStartParams: RuleTable = {
  title: "Start parameters",
  rules: [
    {
      id: "ray/unknown-start-param",
      severity: "error",
      summary: "`rayStartParams` holds a key that `ray start` doesn't know",
      explanation:
        "The operator turns every key into a flag without checking it, and `ray start` exits on one that it doesn't know. Flags come and go with Ray's releases, so this is an error only where an official image's tag shows a release from 2.0 to 2.54, and otherwise a warning. The same holds for the other rules about what Ray refuses.",
      example: { in: "head", bad: 'rayStartParams:\n  num_cpus: "0"', good: 'rayStartParams:\n  num-cpus: "0"' },
      group: onParams((start, { report }) => {
        for (const key of Object.keys(start.group.spec.rayStartParams ?? {})) {
          const flag = FLAGS.get(key);
          // The shell makes a flag and its value of such a key.
          if (/[=\s]/.test(key)) continue;
          const finding = flag ? flagOfOtherRelease(start, key, flag) : unknownFlag(start, key);
          if (finding) report(finding);
        }
      }),
    },
    {
      id: "ray/head-only-param",
      severity: "error",
      summary: "A worker has a start parameter that is for the head",
      explanation:
        "A worker exits on `port`, `redis-shard-ports`, `include-dashboard` and `system-config`. With `head` it starts a cluster of its own, and up to Ray 2.54 it ignores `temp-dir` and uses the head's. The operator tells workers the head's port itself.",
      example: { in: "worker", bad: 'rayStartParams:\n  port: "6379"', good: "rayStartParams: {}" },
      group: onParams((start, { report }) => {
        const { group } = start;
        if (group.role === "head") return;
        for (const key of HEAD_ONLY.filter((name) => has(group.spec.rayStartParams, name))) {
          if (key !== "include-dashboard" && known(() => isWord(paramOf(start, key), "false"))) continue;
          const ref = paramRef(start, key);
          const message = `${code(key)} is for the head only, and a worker that gets it exits. Set it in \`headGroupSpec\` alone.`;
          report({ at: ref, fix: unsafeFix("Remove it from the worker", remove(ref)), ...refused(start, message) });
        }
        if (isWord(paramOf(start, "head"), "true")) {
          const ref = paramRef(start, "head");
          const message = "With `head`, each of these workers starts as a head and never joins the cluster. Remove it.";
          report({ at: ref, fix: unsafeFix("Remove it", remove(ref)), ...refused(start, message) });
        }
        const directory = paramOf(start, "temp-dir");
        const heads = group.cluster.spec.headGroupSpec.rayStartParams?.["temp-dir"] ?? "/tmp/ray";
        if (directory === undefined || directory === heads || start.ray?.atLeast("2.55")) return;
        report({
          at: paramRef(start, "temp-dir"),
          severity: "warning",
          message: `Up to Ray 2.54 a worker ignores \`temp-dir\` and uses the head's, ${code(heads)}. Set it in \`headGroupSpec\`.`,
        });
      }),
    },
    {
      id: "ray/start-param-value",
      severity: "error",
      summary: "A start parameter has a value that `ray start` refuses",
      explanation:
        'Start parameters are not Kubernetes quantities: CPUs and GPUs are whole numbers, and memory is in bytes without a unit. A switch takes only `"true"` or `"false"`, which the operator turns into the bare flag or nothing. `temp-dir` is an absolute path, and the `system-reserved-…` flags and `cgroup-path` need `enable-resource-isolation`.',
      example: {
        in: "worker",
        bad: "rayStartParams:\n  object-store-memory: 2Gi",
        good: 'rayStartParams:\n  object-store-memory: "2147483648"',
      },
      group: onParams((start, context) => {
        const { report } = context;
        eachEntry(start.group.spec.rayStartParams, (key, written) => {
          checkType(start, key, written, context);
          const text = flagText(start, key);
          if (!text || isWord(text, "true") || isWord(text, "false")) return;
          const ref = paramRef(start, key);
          if (key === "temp-dir" && start.group.role === "head" && !text.startsWith("/"))
            report({
              at: ref,
              ...refused(start, "`temp-dir` is not an absolute path, so `ray start` exits. Begin it with `/`."),
            });
          if (
            NEED_ISOLATION.includes(key) &&
            (key === "cgroup-path" || Number(text) > 0) &&
            !isWord(paramOf(start, "enable-resource-isolation"), "true")
          ) {
            const message = `${code(key)} needs resource isolation, and without it \`ray start\` exits. Add \`enable-resource-isolation: "true"\`, or remove it.`;
            report({ at: ref, ...refused(start, message) });
          }
        });
      }),
    },
  ],
};
