import { isMap, mapValues, type Path, Unknown, type Value, valueAt } from "../../data/value.js";
import type { Version } from "../../model/formats/version.js";
import type { HelmRelease } from "../deployers.js";
import type { ChartValues } from "./chart-values.js";
import { writeText } from "./fields.js";
import { isSet, readBack } from "./go-text.js";
import { workerGroupsOf, writeGroup, writeWorkerGroup } from "./groups.js";
import { FAULT_TOLERANCE_KEYS } from "./keys.js";
import { Rendering } from "./rendering.js";

const MAX_NAME_LENGTH = 63;
/** Any other `nameOverride` makes the name invalid whatever the release is called, and is then checked as the name. */
const VALID_SUFFIX = /^[a-z\d-]{0,53}$/;
export const NAME_FIELD = ["metadata", "name"];
export const GROUPS_FIELD = ["spec", "workerGroupSpecs"];

export interface ChartInstallation extends Pick<HelmRelease, "name" | "namespace"> {
  /** `ray-cluster`, or its alias as a dependency. */
  chartName: string;
  version: Version;
  /** Nothing states the version. */
  isGuessed?: boolean;
}

function writeName(rendering: Rendering, { name: release, chartName }: ChartInstallation): void {
  const isWhole = isSet(rendering.get(["fullnameOverride"]));
  const key = [isWhole ? "fullnameOverride" : "nameOverride"];
  const given = rendering.get(key);
  const part = isSet(given) ? given : chartName;
  if (part instanceof Unknown) return rendering.write(NAME_FIELD, key, part);
  if (typeof part !== "string")
    return rendering.write(NAME_FIELD, key, rendering.failOnType(key, "a string", "Quote it."));
  let name = part;
  if (!isWhole) {
    if (!(release instanceof Unknown)) name = release.includes(part) ? release : `${release}-${part}`;
    else if (VALID_SUFFIX.test(part)) return rendering.write(NAME_FIELD, key, release);
  }
  const read = readBack(name.slice(0, MAX_NAME_LENGTH).replace(/-$/, ""));
  writeText(rendering, NAME_FIELD, key, read === undefined ? rendering.failOnText(key) : read);
}

/** Helm reads the annotations of what it renders, to find hooks. */
function annotationsAt(rendering: Rendering, key: Path): Value | undefined {
  const given = rendering.get(key);
  if (given instanceof Unknown) return given;
  if (!isMap(given)) return rendering.failOnType(key, "a map", "Write each annotation as `key: value`.");
  return mapValues(given, (value, name) =>
    isMap(value) || Array.isArray(value) ? rendering.failOnType([...key, name], "a string", "Quote it.") : value,
  );
}

function writeFaultTolerance(rendering: Rendering): void {
  const [field, key] = [["spec", "gcsFaultToleranceOptions"], ["gcsFaultTolerance"]];
  const enabled = rendering.get([...key, "enabled"]);
  rendering.bind(field, { key, isComposed: true });
  if (enabled instanceof Unknown) return rendering.write(field, key, enabled, { isComposed: true });
  if (!isSet(enabled)) return;
  for (const name of FAULT_TOLERANCE_KEYS) {
    const given = rendering.get([...key, name]);
    const isQuoted = !(given instanceof Unknown) && (name === "redisAddress" || name === "externalStorageNamespace");
    const value = isQuoted ? rendering.textOf([...key, name]) : given;
    const unset = name !== "redisAddress" ? undefined : (given ?? null) === null ? null : value;
    rendering.write([...field, name], [...key, name], isSet(given) ? value : unset);
  }
}

/** The RayCluster that the chart makes of a release's values. */
export function renderCluster(installation: ChartInstallation, values: ChartValues): Rendering {
  const { version, chartName, name, namespace } = installation;
  const rendering = new Rendering(version, values, installation.isGuessed);
  const copy = (field: Path, key: Path, read: (key: Path) => Value | undefined = rendering.get.bind(rendering)): void =>
    rendering.write(field, key, isSet(rendering.get(key)) ? read(key) : undefined);
  const printed = rendering.printed.bind(rendering);

  const labels = {
    "helm.sh/chart": `${chartName}-${version.toString()}`,
    "app.kubernetes.io/instance": name,
    "app.kubernetes.io/managed-by": "Helm",
  };
  Object.assign(rendering.object, {
    apiVersion: "ray.io/v1",
    kind: "RayCluster",
    metadata: { labels, ...(namespace !== undefined && version.atLeast("1.4") && { namespace }) },
  });
  writeName(rendering, installation);
  copy(["metadata", "annotations"], ["annotations"], (key) => annotationsAt(rendering, key));

  const versionField = ["spec", "rayVersion"];
  const versionKey = ["head", "rayVersion"];
  if (isSet(rendering.get(versionKey))) writeText(rendering, versionField, versionKey);
  else rendering.bind(versionField, { key: versionKey });
  copy(["spec", "enableInTreeAutoscaling"], ["head", "enableInTreeAutoscaling"], printed);
  copy(["spec", "autoscalerOptions"], ["head", "autoscalerOptions"]);
  if (version.atLeast("1.5")) writeFaultTolerance(rendering);

  const head = ["spec", "headGroupSpec"];
  copy([...head, "headService"], ["head", "headService"]);
  if (version.before("1.4"))
    rendering.write([...head, "serviceType"], ["service", "type"], printed(["service", "type"]));
  else copy([...head, "serviceType"], ["service", "type"], printed);
  writeGroup(rendering, head, { role: "head", key: ["head"] }, labels);

  const groups = workerGroupsOf(rendering);
  const extra = rendering.get(["additionalWorkerGroups"]);
  const mayHaveMore = extra instanceof Unknown || Array.isArray(extra) ? isSet(extra) : valueAt(extra, [Unknown.KEY]);
  const list = [...groups.map(() => ({})), ...(mayHaveMore ? [new Unknown()] : [])];
  const groupsKey = groups[0]?.key ?? ["worker", "disabled"];
  rendering.write(GROUPS_FIELD, groupsKey, list.length > 0 ? list : null, { isComposed: true });
  for (const [index, group] of groups.entries()) writeWorkerGroup(rendering, [...GROUPS_FIELD, index], group, labels);
  if (list.length === 0) {
    const idle = { disabled: false, replicas: 0, minReplicas: 0, maxReplicas: "0" };
    const fix = Object.entries(idle).map(([key, value]) => ({ key: ["worker", key], value }));
    rendering.nulls.push({ field: GROUPS_FIELD, fix });
  }
  return rendering;
}
