// What the author of an unknown field most likely wanted.
import { areOpposites } from "../../data/nearest.js";
import { atPath } from "../../data/ref.js";
import { formatPath, isMap, type Path, samePath, type Scalar } from "../../data/value.js";
import { code } from "../../data/words.js";
import { Version } from "../../model/formats/version.js";
import { fieldIn, releasesWithField } from "../../model/kuberay/admit.js";
import { isAmount } from "../../model/kubernetes/schema/intent.js";
import { schemaAt } from "../../model/kubernetes/schema/schema.js";
import { known } from "../../model/kubernetes/unknown.js";
import { type Context, move, remove, rename, type Report, safeFix, set, unsafeFix } from "../rule.js";
import { fixOfGuess } from "../shared/guess.js";

type Advice = Pick<Report, "fix"> & { text: string };

const SET_BY_THE_SERVER = new Set([
  "creationTimestamp",
  "generation",
  "resourceVersion",
  "selfLink",
  "uid",
  "managedFields",
]);
const HEAD_SIZE_FIELDS = new Set(["replicas", "minReplicas", "maxReplicas"]);
const PORT_FIELDS = new Set(["hostIP", "hostPort", "containerPort"]);

/** The value with which a newer field requests what every release does without it. */
const NEUTRAL_VALUES = new Map<unknown, Scalar>([
  ["managedBy", "ray.io/kuberay-operator"],
  ["suspend", false],
  ["idleSuspend", false],
  ["excludeHeadPodFromServeSvc", false],
  ["enableK8sTokenAuth", false],
  ["priority", 0],
]);

export const USE_V1 = safeFix("Use `ray.io/v1`", set(atPath(["apiVersion"]), "ray.io/v1"));

/** The fields that KubeRay 1.1, the oldest known, removed. */
export function isRemovedInOldest(path: Path): boolean {
  return ["spec.serveConfig", "spec.runtimeEnv", "headGroupSpec.replicas"].includes(path.slice(-2).join("."));
}

function adviceOnRetired(path: Path, text: string, { written }: Context): Advice {
  if (path.at(-1) !== "deletionPolicy") return { text };
  const [policy, successor] = [written(atPath(path)), atPath([...path.slice(0, -1), "deletionStrategy"])];
  const advice = { text: `${text} \`deletionStrategy\` replaces it.` };
  if (typeof policy !== "string" || written(successor) !== undefined) return advice;
  const strategy = set(successor, { onSuccess: { policy }, onFailure: { policy } });
  return { ...advice, fix: safeFix("Write it as a `deletionStrategy`", strategy, remove(atPath(path))) };
}

function adviceByVersion(path: Path, context: Context): Advice | undefined {
  const { resource, kuberay, written } = context;
  const releases = releasesWithField(resource.kind, "ray.io/v1", path).map((release) => Version.of(release));
  const [first, last] = [releases[0], releases.at(-1)];
  if (!first || !last) return undefined;
  const current = `KubeRay ${kuberay.version.toString()}`;
  if (fieldIn(kuberay.version, resource.kind, "ray.io/v1", path))
    return known(() => resource.apiVersion) === "ray.io/v1alpha1"
      ? { text: "It exists only in `ray.io/v1`.", fix: USE_V1 }
      : { text: `${current} has it, but the CRDs listed in \`kuberay.crds\` don't.` };
  if (kuberay.version.compare(last) > 0)
    return adviceOnRetired(path, `It existed up to KubeRay ${last.toString()}, but is not in ${current}.`, context);
  const patch = first.minorOnly === kuberay.version.minorOnly ? "a later patch of " : "";
  const text = `It exists from ${patch}KubeRay ${first.minorOnly}, but this resource is checked against ${current}.`;
  return NEUTRAL_VALUES.get(path.at(-1)) === written(atPath(path))
    ? { text: `${text} This value is the default, so remove it.`, fix: safeFix("Remove it", remove(atPath(path))) }
    : { text };
}

/** `runtimeEnv` had its JSON in base64, and JSON is YAML. */
function adviceOnEncodedEnv(path: Path, meant: Path, { written, parseYaml }: Context): Advice | undefined {
  const value = written(atPath(path));
  if (path.at(-1) !== "runtimeEnv" || typeof value !== "string" || !/^[\w+/=\s]+$/.test(value)) return undefined;
  const decoded = parseYaml(Buffer.from(value, "base64").toString());
  if (!isMap(decoded)) return undefined;
  const changes = [set(atPath(path), JSON.stringify(decoded)), rename(atPath(path), String(meant.at(-1)))];
  return {
    text: "`runtimeEnvYAML` replaces it, and uses plain text instead of base64.",
    // Decoding variables would show what may be a token in a comment.
    fix: "env_vars" in decoded ? undefined : safeFix("Decode it into `runtimeEnvYAML`", ...changes),
  };
}

function adviceOnOpposite(path: Path, key: string, { written }: Context): Advice {
  const [at, value] = [atPath(path), written(atPath(path))];
  const meant = code(`${key}: ${String(value !== true)}`);
  return {
    text: `The field is ${code(key)}, which means the opposite. Did you mean ${meant}?`,
    fix: unsafeFix(`Write ${meant}`, set(at, value !== true), rename(at, key)),
  };
}

function adviceOnSpelling(path: Path, meant: Path, context: Context): Advice {
  const [written, key] = [String(path.at(-1)), String(meant.at(-1))];
  if (context.written(atPath(meant)) !== undefined)
    return { text: `Did you mean ${code(key)}? That field is set as well, so merge the two.` };
  if (areOpposites(written, key)) return adviceOnOpposite(path, key, context);
  return (
    adviceOnEncodedEnv(path, meant, context) ?? {
      text: `Did you mean ${code(key)}?`,
      fix: fixOfGuess(written, key)(`Rename it to ${code(key)}`, rename(atPath(path), key)),
    }
  );
}

function adviceOnPlace(path: Path, meant: Path, { written }: Context): Advice {
  const shared = meant.findIndex((key, index) => key !== path[index]);
  const parent = meant.slice(0, -1);
  const lastShared = parent.slice(0, shared).findLastIndex((key) => typeof key === "string");
  const from = parent[lastShared] === "spec" ? lastShared - 1 : lastShared;
  const shown = formatPath(parent.slice(Math.max(from, 0))).replace(/^\[\d+\]\./, "");
  const home = parent.length > 0 ? `under ${code(shown)}` : "at the top level";
  const isFree = (written(atPath(meant)) ?? null) === null;
  return {
    text: `It belongs ${home}.`,
    fix: isFree ? unsafeFix(`Move it ${home.replace(/^at/, "to")}`, move(atPath(path), atPath(meant))) : undefined,
  };
}

function adviceToRemove(path: Path, { written }: Context): Advice | undefined {
  const [parent, key] = [path.at(-2), String(path.at(-1))];
  const fix = safeFix("Remove it", remove(atPath(path)));
  if (parent === "metadata" && SET_BY_THE_SERVER.has(key))
    return { text: "It is left over from an export. Remove it.", fix };
  if (parent === "headGroupSpec" && key === "groupName")
    return { text: "Only worker groups have a name. Remove it.", fix };
  if (parent !== "headGroupSpec" || !HEAD_SIZE_FIELDS.has(key)) return undefined;
  return {
    text: "A cluster always has exactly one head. Remove it.",
    fix: written(atPath(path)) === 1 ? fix : undefined,
  };
}

/** The keys under a surplus `spec`, where all are fields that its parent has and leaves unset. */
export function wrappedKeys(parent: Path, { schema, written }: Context): string[] {
  const fields = schemaAt(schema, parent)?.fields;
  const wrapper = written(atPath([...parent, "spec"]));
  if (!fields || fields.has("spec") || !isMap(wrapper)) return [];
  const keys = Object.keys(wrapper);
  return keys.every((key) => fields.has(key) && written(atPath([...parent, key])) === undefined) ? keys : [];
}

function adviceToUnwrap(path: Path, context: Context): Advice | undefined {
  const parent = path.slice(0, -1);
  const keys = path.at(-1) === "spec" ? wrappedKeys(parent, context) : [];
  if (keys.length === 0) return undefined;
  const moves = keys.map((key) => move(atPath([...path, key]), atPath([...parent, key])));
  return {
    text: "Its fields belong one level up.",
    fix: safeFix("Move its fields one level up", ...moves, remove(atPath(path))),
  };
}

/** For a container's `resources` written on its group, where that key has another meaning from KubeRay 1.5. */
export function adviceOnGroupResources(path: Path, context: Context): Advice | undefined {
  const isOnGroup = path.at(-2) === "headGroupSpec" || path.at(-3) === "workerGroupSpecs";
  const value = isOnGroup && path.at(-1) === "resources" ? context.written(atPath(path)) : undefined;
  const keys = isMap(value) && Object.keys(value);
  if (!keys || keys.length === 0 || keys.length > 2) return undefined;
  if (!keys.every((key) => (key === "limits" || key === "requests") && isMap(value[key]))) return undefined;
  return adviceOnPlace(path, [...path.slice(0, -1), "template", "spec", "containers", 0, "resources"], context);
}

/** For an amount written straight under a container's `resources`. Ray reads limits, and requests default to them. */
function adviceOnBareAmount(path: Path, context: Context): Advice | undefined {
  const [parent, key] = [path.slice(0, -1), String(path.at(-1))];
  if (!isAmount(key) || !schemaAt(context.schema, parent)?.fields?.has("limits")) return undefined;
  return adviceOnPlace(path, [...parent, "limits", key], context);
}

/** Which port it is meant for is the author's to say. */
function adviceOnPortField(path: Path, meant: Path | undefined): Advice | undefined {
  if (meant || !PORT_FIELDS.has(String(path.at(-1))) || !path.includes("template")) return undefined;
  return { text: "It belongs in an item of a container's `ports`." };
}

export function adviceOnUnknownField(path: Path, meant: Path | undefined, context: Context): Advice | undefined {
  const specific =
    adviceToRemove(path, context) ??
    adviceToUnwrap(path, context) ??
    adviceOnGroupResources(path, context) ??
    (meant?.length === path.length + 1 ? undefined : adviceOnBareAmount(path, context)) ??
    adviceOnPortField(path, meant);
  if (specific || !meant) return specific ?? adviceByVersion(path, context);
  return (samePath(path.slice(0, -1), meant.slice(0, -1)) ? adviceOnSpelling : adviceOnPlace)(path, meant, context);
}
