import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { pythonBool, pythonInt } from "../../model/formats/python.js";
import { amountOf, repairQuantity } from "../../model/kubernetes/quantity.js";
import { eachEntry, known } from "../../model/kubernetes/unknown.js";
import { DEFAULT_TEMP_DIR, type Flag, FLAGS, HEAD_ONLY_FLAGS, isEmptyConfig } from "../../model/ray/flags.js";
import { rayVersionOf } from "../../model/ray/image.js";
import { isForced, switchValue } from "../../model/ray/params.js";
import { isRayIn, RAY_FACTS } from "../../model/ray/releases.js";
import type { StartCommand } from "../../model/ray/start.js";
import { remove, renameFix, type Report, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { startError } from "../shared/ray-releases.js";
import { onParams } from "../shared/ray-start.js";
import { groupLabelsFault, meaningFault } from "./flag-meanings.js";

/** Names from old releases, from Ray's Python API and from common advice. */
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

const isDropped = (start: StartCommand, key: string): boolean =>
  known(() => switchValue(start.group, key, start.param(key))) === false;

function unknownFlag(start: StartCommand, key: string): Report | undefined {
  const meant = MEANT.get(key) ?? nearest(key, FLAGS.keys());
  // The operator drops a flag whose value is false.
  const exits = !isDropped(start, key);
  if (!exits && !meant) return undefined;
  const ref = start.paramRef(key);
  const fix = meant && !start.hasParam(meant) ? renameFix(ref, meant) : undefined;
  const outcome = exits ? "so the command exits with a usage error" : "so it has no effect";
  const message = `${code(key)} is not a flag of \`ray start\`, ${outcome}. ${meant ? `Did you mean ${code(meant)}?` : "Remove it."}`;
  return startError(start, { at: ref, fix, message }, exits);
}

function flagOfOtherRelease(start: StartCommand, key: string, { history }: Flag): Report | undefined {
  if (!history || isDropped(start, key)) return undefined;
  const { likely: ray } = rayVersionOf(start.group.cluster, start.ray);
  const older = ray?.before(RAY_FACTS.addedFlags.from) ? ray.toString() : undefined;
  if (history === (older ? "removed" : "added")) return undefined;
  const message = older
    ? `Ray ${older} has no ${code(key)} flag yet, so \`ray start\` exits with a usage error. Remove it, or use a newer image.`
    : `The ${code(key)} flag was removed between Ray 2.39 and 2.52. On releases without it, \`ray start\` exits with a usage error. Remove it.`;
  const also = [{ at: at(start.container, "image"), message: "The image decides which flags exist." }];
  const exits = older !== undefined || isRayIn(ray, RAY_FACTS.removedFlags);
  return startError(start, { at: start.paramRef(key), also, message }, exits);
}

function wholeAmount(text: string): string | undefined {
  const amount = amountOf(repairQuantity(text) ?? text);
  return amount !== undefined && amount >= 0 && amount < Number.MAX_SAFE_INTEGER
    ? String(Math.ceil(amount))
    : undefined;
}

export function valueFault({ type, choices = [] }: Flag, text: string): { wanted: string; meant?: string } | undefined {
  const number = pythonInt(text);
  const isAmount = number !== undefined && number >= 0;
  switch (type) {
    case "count":
      return isAmount ? undefined : { wanted: "a whole number", meant: wholeAmount(text) };
    case "integer":
      return number === undefined ? { wanted: "a whole number" } : undefined;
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
      return pythonBool(text) !== undefined ? undefined : { wanted: '`"true"` or `"false"`' };
    case "switch":
      return { wanted: '`"true"` or `"false"`', meant: text ? pythonBool(text)?.toString() : "true" };
    case "choice":
      return choices.includes(text.toLowerCase())
        ? undefined
        : { wanted: listed(choices.map(code), "or"), meant: nearest(text, choices) };
    default:
      return undefined;
  }
}

function valueReport(start: StartCommand, key: string, written: string): Report | undefined {
  const flag = FLAGS.get(key);
  if (!flag || isForced(start.group, key)) return undefined;
  const ref = start.paramRef(key);
  const isOn = switchValue(start.group, key, written);
  if (isOn !== undefined && flag.type === "boolean") {
    const meant = isOn ? "1" : "0";
    const outcome = isOn ? "passes only the flag, so `ray start` exits" : "drops it, so the log monitor stays enabled";
    const message = `KubeRay before 1.7 treats ${code(key)} as a flag without a value and ${outcome}. Use \`"${meant}"\`.`;
    return startError(start, { at: ref, fix: safeFix(`Use "${meant}"`, set(ref, meant)), message }, isOn);
  }
  if (isOn && flag.type !== "switch") {
    const message = `${code(key)} requires a value, but KubeRay turns \`true\` into a flag without one. \`ray start\` then reads the next flag as the value. Set the actual value.`;
    return startError(
      start,
      { at: ref, message },
      flag.type !== "text" || key === "cgroup-path" || [...(start.flags?.keys() ?? [])].at(-1) === key,
    );
  }
  const text = isOn === undefined ? start.paramText(key) : undefined;
  const fault = text === undefined ? undefined : valueFault(flag, text);
  if (!fault) return undefined;
  const { wanted, meant } = fault;
  const message = `${code(key)} must be ${wanted}, but is ${code(written)}. \`ray start\` rejects it and exits.${meant ? ` Use \`"${meant}"\`.` : ""}`;
  const fix = meant ? unsafeFix(`Use "${meant}"`, set(ref, meant)) : undefined;
  return startError(start, { at: ref, fix, message });
}

export const rayStartParams: RuleTable = {
  title: "Start parameters",
  references: ["ray:python/ray/scripts/scripts.py"],
  rules: [
    {
      id: "ray/unknown-start-param",
      severity: "error",
      summary: "`rayStartParams` contains a key that is not a flag of `ray start`",
      explanation:
        "The operator turns every key into a flag without checking it, and `ray start` exits on an unknown flag. Ray releases add and remove flags, so this is an error only where an official image's tag shows a release from 2.0 to 2.54, and otherwise a warning. The same applies to the other rules about what Ray rejects.",
      example: { in: "head", bad: 'rayStartParams:\n  num_cpus: "0"', good: 'rayStartParams:\n  num-cpus: "0"' },
      group: onParams((start, { report }) => {
        for (const key of start.paramKeys) {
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
        "A worker exits on `port`, `redis-shard-ports`, `include-dashboard`, `system-config` and `enable-object-reconstruction`. With `head` it starts a separate cluster, and up to Ray 2.54 it ignores `temp-dir` and uses the head's. The operator tells workers the head's port itself.",
      example: { in: "worker", bad: 'rayStartParams:\n  port: "6379"', good: "rayStartParams: {}" },
      group: onParams((start, { report }) => {
        const { group } = start;
        if (group.role === "head") return;
        for (const key of HEAD_ONLY_FLAGS.filter((name) => start.hasParam(name) && !isDropped(start, name))) {
          if (key === "system-config" && isEmptyConfig(start.paramText(key))) continue;
          const ref = start.paramRef(key);
          const message = `${code(key)} is for the head only, and a worker with this parameter exits. Set it only in \`headGroupSpec\`.`;
          report(startError(start, { at: ref, fix: unsafeFix("Remove it from the worker", remove(ref)), message }));
        }
        if (start.flag("head")?.is === "bare") {
          const ref = start.paramRef("head");
          const message = "With `head`, each of these workers starts as a head and never joins the cluster. Remove it.";
          report(startError(start, { at: ref, fix: unsafeFix("Remove it", remove(ref)), message }));
        }
        const directory = start.param("temp-dir");
        const heads = group.cluster.spec.headGroupSpec.rayStartParams?.["temp-dir"] ?? DEFAULT_TEMP_DIR;
        if (directory === undefined || directory === heads || isRayIn(start.ray, RAY_FACTS.workerTempDir)) return;
        report({
          at: start.paramRef("temp-dir"),
          severity: "warning",
          message: `In Ray 2.54 and earlier, a worker ignores \`temp-dir\` and uses the head's directory, ${code(heads)}. Set it in \`headGroupSpec\`.`,
        });
      }),
    },
    {
      id: "ray/start-param-value",
      severity: "error",
      summary: "A start parameter has a value that `ray start` rejects",
      explanation:
        'Start parameters are not Kubernetes quantities: CPUs and GPUs are whole numbers, and memory is in bytes without a unit. A flag without a value accepts only `"true"` or `"false"`, which the operator turns into the bare flag or nothing. `temp-dir` must be an absolute path of at most 49 characters. Ray 2.39 reads `labels` only as JSON, so it rejects the `labels` of a group. The `system-reserved-…` flags and `cgroup-path` require `enable-resource-isolation`.',
      example: {
        in: "worker",
        bad: "rayStartParams:\n  object-store-memory: 2Gi",
        good: 'rayStartParams:\n  object-store-memory: "2147483648"',
      },
      group: onParams((start, { report }) => {
        eachEntry(start.group.spec.rayStartParams, (key, written) => {
          const message = meaningFault(start, key);
          const finding = message
            ? startError(start, { at: start.paramRef(key), message })
            : valueReport(start, key, written);
          if (finding) report(finding);
        });
        const message = groupLabelsFault(start);
        if (message) report(startError(start, { at: at(start.group.spec, "labels"), message }));
      }),
    },
  ],
};
