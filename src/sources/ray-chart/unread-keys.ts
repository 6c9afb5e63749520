// The chart has no schema for its values, so it ignores a misspelled or misplaced key silently.
import type { ValueFix } from "../../data/change.js";
import { nearest } from "../../data/nearest.js";
import { linesOfText } from "../../data/place.js";
import { isMap, type Path, samePath, Unknown, type Value, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Version } from "../../model/formats/version.js";
import type { Tree } from "../../repo/tree.js";
import type { HelmRelease } from "../deployers.js";
import type { ChartValues } from "./chart-values.js";
import { isSet } from "./go-text.js";
import { type ReadKey, readKeysOf } from "./keys.js";
import { ANCHOR } from "./misplaced-values.js";
import { type ChartDiagnostic, keyName, valueFix } from "./rendering.js";

const MAX_REPORTED = 200;

/** What the RayCluster or a pod calls a key of the same level. */
const FIELD_NAMES = new Map([
  ["env", "containerEnv"],
  ["extraEnv", "containerEnv"],
  ["sidecars", "sidecarContainers"],
  ["podLabels", "labels"],
  ["podAnnotations", "annotations"],
  ["serviceAccount", "serviceAccountName"],
  ["imagePullPolicy", "pullPolicy"],
  ["workers", "worker"],
]);

/** The same, where the key's content has another shape, so that renaming it is not enough. */
const RESHAPED = new Map([
  ["headGroupSpec", "`head`"],
  ["workerGroupSpecs", "`worker` and `additionalWorkerGroups`"],
  ["gcsFaultToleranceOptions", "`gcsFaultTolerance`, with `enabled: true`, in chart 1.5 and later"],
  ["serviceType", "the top-level `service.type`"],
]);

/** The defaults of charts before 1.1 had these, and copies of them live on. They ask for nothing that is lost. */
function isLeftover(key: Path, value: Value): boolean {
  const [block, name] = [key[0], key.at(-1)];
  if (key.length !== (block === "additionalWorkerGroups" ? 3 : 2)) return false;
  if (block === "head")
    return name === "groupName" || (name === "type" && value === "head") || (name === "replicas" && value === 1);
  const isWorker = block === "worker" || block === "additionalWorkerGroups";
  return isWorker && (name === "initContainerImage" || (name === "type" && value === "worker"));
}

interface Unread {
  severity?: "notice";
  key: Path;
  advice: string;
  /** The key is clearly meant as one that the chart reads. */
  isNearMiss?: boolean;
  fix?: ValueFix;
}

class KeySearch {
  readonly found: Unread[] = [];
  private readonly root: ReadKey;

  constructor(
    private readonly values: ChartValues,
    private readonly version: Version,
  ) {
    this.root = readKeysOf(version);
    this.search(values.written, this.root, []);
  }

  private search(value: Value | undefined, known: ReadKey, parent: Path): void {
    if (!isMap(value) || !(known.keys ?? known.each)) return;
    if (known.keys?.has("disabled") && valueAt(this.values.merged, [...parent, "disabled"]) === true) {
      if (Object.hasOwn(value, "disabled")) return;
      const advice = "The chart's defaults disable this group. Add `disabled: false`.";
      const fix = valueFix("Enable the group", false, { op: "set", at: [...parent, "disabled"], value: false });
      if (isSet(value)) this.found.push({ key: parent, advice, fix });
      return;
    }
    for (const [name, item] of Object.entries(value)) {
      if (name === Unknown.KEY || this.found.length >= MAX_REPORTED) continue;
      const [key, read] = [[...parent, name], known.each ?? known.keys?.get(name)];
      // An empty key is mostly a leftover of another version's defaults, and asks for nothing.
      const isBlank = item === null || (item instanceof Unknown ? item.text : item) === "";
      const isEmpty = isBlank || (typeof item === "object" && !isSet(item));
      if (read && !(read.since && this.version.before(read.since))) this.search(item, read, key);
      else if (isEmpty || (name === "groupName" && item === parent.at(-1))) continue;
      else if (!read && isLeftover(key, item))
        this.found.push({ key, severity: "notice", advice: "It is left over from an old chart version. Remove it." });
      else if (!read) this.found.push(this.explain(key, name, known));
      else if (!samePath(key, ["gcsFaultTolerance"]) || valueAt(item, ["enabled"]) !== false)
        this.found.push({
          key,
          advice: `It requires chart ${read.since ?? ""} or later, but this release uses ${this.version.toString()}.`,
          isNearMiss: true,
        });
    }
    const switchKey = [...parent, "enabled"];
    if (
      known.keys?.has("enabled") &&
      isSet(value.redisAddress) &&
      valueAt(this.values.merged, switchKey) === false &&
      !this.values.isWritten(switchKey)
    )
      this.found.push({
        key: [...parent, "redisAddress"],
        advice: "It is only read if `enabled: true` is set next to it.",
        fix: valueFix("Enable fault tolerance", false, { op: "set", at: switchKey, value: true }),
      });
  }

  private explain(key: Path, name: string, known: ReadKey): Unread {
    const parent = key.slice(0, -1);
    const isFree = (target: Path): boolean => !this.values.isWritten(target);
    const reshaped = RESHAPED.get(name);
    if (reshaped)
      return { key, advice: `This is a RayCluster field. In the values, use ${reshaped}.`, isNearMiss: true };
    if (name === "groupName" && parent.length === 2) return { key, advice: "An additional group is named by its key." };

    const siblings = [...(known.keys?.keys() ?? [])];
    const meant = siblings.find((sibling) => sibling === FIELD_NAMES.get(name)) ?? nearest(name, siblings);
    if (meant !== undefined) {
      const fix = valueFix(`Rename it to ${code(meant)}`, false, { op: "rename", at: key, key: meant });
      return {
        key,
        advice: `Did you mean ${code(meant)}?`,
        isNearMiss: true,
        fix: isFree([...parent, meant]) ? fix : undefined,
      };
    }

    const has = (block: string): boolean => this.root.keys?.get(block)?.keys?.has(name) ?? false;
    if (parent.length === 0 && name === "ray-cluster")
      return { key, advice: "Only the values of a parent chart use this key. Move its contents to the top level." };
    if (has("head") && has("worker") && (parent.length === 0 || parent[0] === "common")) {
      const shared = name === "containerEnv" ? "`common`, " : "";
      const advice = name === "labels" ? "The chart cannot label the RayCluster. To label pods, set" : "Set";
      return { key, advice: `${advice} this key under ${shared}\`head\`, \`worker\` and each additional group.` };
    }
    const home = has("head") && !has("worker") ? ["head", name] : name === "imagePullSecrets" ? [name] : undefined;
    if (!home) return { key, advice: "Remove it. If you need this setting, write the resource without the chart." };
    const fix = valueFix(`Move it to ${keyName(home)}`, false, { op: "move", at: key, to: home });
    const advice = home.length === 1 ? "Move it to the top level." : `Move it to ${keyName(home)}.`;
    return { key, advice, isNearMiss: true, fix: isFree(home) ? fix : undefined };
  }
}

export async function unreadKeys(
  values: ChartValues,
  version: Version,
  release: HelmRelease,
  tree: Tree,
): Promise<ChartDiagnostic[]> {
  const diagnostics: ChartDiagnostic[] = [];
  const rows = new Map<string, string[]>();
  for (const { key, advice, isNearMiss, fix, severity } of new KeySearch(values, version).found) {
    const name = String(key[0]);
    if (key.length === 1 && !isNearMiss) {
      const { file, line } = values.locate(key).place;
      if (name === "global" || /^(?:x-|[._])/.test(name) || release.otherKeys?.includes(name)) continue;
      if (release.sharedFiles?.has(file)) continue;
      if (!rows.has(file)) rows.set(file, linesOfText((await tree.text(file)) ?? ""));
      // A key may be there only to define an anchor, on its own line or on its first child's.
      const nearby = rows.get(file)?.slice(line - 1, line + 1) ?? [];
      if (nearby.some((row) => ANCHOR.test(row))) continue;
    }
    const message = `The chart does not read ${keyName(key)}, so it has no effect. ${advice}`;
    diagnostics.push({ rule: "chart/unread-key", key, message, fix, severity });
  }
  return diagnostics;
}
