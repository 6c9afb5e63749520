// Values that have the right type for their flag, and that `ray start` exits on once it uses them.
import { isMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import { jsonObject } from "../../model/formats/python.js";
import { ISOLATION_FLAGS } from "../../model/ray/flags.js";
import { isLabelKey, isLabelValue } from "../../model/ray/labels.js";
import { isBoolean } from "../../model/ray/params.js";
import { isAtMost, isRayIn, RAY_FACTS } from "../../model/ray/releases.js";
import { StartCommand } from "../../model/ray/start.js";

/** A socket's path may have 107 bytes, and Ray adds a session's folder and the socket's name. */
const LONGEST_TEMP_DIR = 49;
const SMALLEST_REDIS = 10_000_000;

const readsOnlyJsonLabels = ({ ray }: StartCommand): boolean =>
  ray !== undefined && isAtMost(ray, RAY_FACTS.labelPairs.after);

function tempDirFault(text: string): string | undefined {
  if (!text.startsWith("/"))
    return "`temp-dir` is not an absolute path, so `ray start` exits. Use a path that starts with `/`.";
  return text.replace(/\/$/, "").length > LONGEST_TEMP_DIR
    ? `The paths of Ray's sockets under this \`temp-dir\` are longer than Linux allows, so \`ray start\` exits. Use at most 40 characters.`
    : undefined;
}

function labelsFault(text: string, start: StartCommand): string | undefined {
  const json = jsonObject(text);
  const isJson =
    json && Object.entries(json).every(([key, value]) => typeof value === "string" && !key.startsWith("ray.io/"));
  const isPair = (pair: string): boolean => {
    const [key = "", value, more] = pair.split("=").map((part) => part.trim());
    return isLabelKey(key) && value !== undefined && isLabelValue(value) && more === undefined;
  };
  if (isJson || text === "") return undefined;
  if (readsOnlyJsonLabels(start))
    return "This Ray release reads `labels` only as a JSON object of strings, without keys under `ray.io/`, so `ray start` exits.";
  return text
    .replace(/^"(.*)"$/, "$1")
    .split(",")
    .every(isPair)
    ? undefined
    : "`labels` is not a list of valid labels such as `zone=a,market=spot`, so `ray start` exits.";
}

export function groupLabelsFault(start: StartCommand): string | undefined {
  return readsOnlyJsonLabels(start) && Object.keys(start.group.spec.labels ?? {}).length > 0
    ? `KubeRay passes \`labels\` to Ray as \`key=value\` pairs, which Ray ${start.ray?.toString() ?? ""} cannot read, so \`ray start\` exits. Use a newer image, or remove them.`
    : undefined;
}

export function meaningFault(start: StartCommand, key: string): string | undefined {
  if (key === "no-redirect-output" && start.flag(key) && isRayIn(start.ray, RAY_FACTS.refusesNoRedirect))
    return `Ray ${start.ray?.toString() ?? ""} still lists \`no-redirect-output\`, but exits when it is set. Remove it, and set the variable \`RAY_LOG_TO_STDERR\` to \`"1"\` instead.`;
  const text = start.paramText(key);
  if (text === undefined || isBoolean(text)) return undefined;
  const isHead = start.group.role === "head";
  if (key === "temp-dir" && isHead) return tempDirFault(text);
  if (key === "labels" && !start.group.spec.labels) return labelsFault(text, start);
  if (key === "redis-max-memory" && isHead && Number(text) < SMALLEST_REDIS)
    return `\`redis-max-memory\` is in bytes and must be at least ${SMALLEST_REDIS}, so \`ray start\` exits. Remove it.`;
  if (
    key === "system-config" &&
    isHead &&
    isRayIn(start.ray, RAY_FACTS.readsSpillingAtStart) &&
    isMap(jsonObject(text)?.object_spilling_config)
  )
    return "`object_spilling_config` must be a string that contains JSON, so `ray start` exits. To spill to a folder, use `object-spilling-directory`.";
  const needsIsolation = ISOLATION_FLAGS.includes(key) && (key === "cgroup-path" ? text !== "" : Number(text) > 0);
  return needsIsolation && start.flag("enable-resource-isolation")?.is !== "bare"
    ? `${code(key)} requires resource isolation, which is not enabled, so \`ray start\` exits. Add \`enable-resource-isolation: "true"\`, or remove this parameter.`
    : undefined;
}
