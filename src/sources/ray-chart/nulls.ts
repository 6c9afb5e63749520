import { groupBy, uniqueBy } from "../../data/collections.js";
import { placeOnly, type RelatedPlace } from "../../data/place.js";
import { formatPath, samePath, type ValueMap } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import type { Delivery } from "../../model/environment.js";
import { ownApplyMode, SYNC_OPTIONS } from "../../model/sync-options.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import type { HelmRelease } from "../deployers.js";
import { assign } from "../values/assignments.js";
import { ChartValues } from "./chart-values.js";
import { type ChartInstallation, GROUPS_FIELD, renderCluster } from "./cluster.js";
import { type ChartNull, keyName, type Rendering } from "./rendering.js";

const MAX_STEPS = 4;

/** Enabling a worker group, to fix a null list of groups, may bring that group's own nulls. */
function withThoseOfWorker(nulls: ChartNull[], { values }: Rendering, installation: ChartInstallation): ChartNull[] {
  const [last] = values.layers.slice(-1);
  const noGroups = nulls.find(({ field }) => samePath(field, GROUPS_FIELD));
  if (!noGroups || !last) return nulls;
  const value: ValueMap = {};
  for (const fix of noGroups.fix) assign(value, fix.key, fix.value);
  const fixed = new ChartValues([...values.layers, { ...last, value }], values.defaults, values.locate([]).place);
  return [...nulls, ...renderCluster(installation, fixed).nulls];
}

function adviceFor(fixes: ChartNull["fix"], hasNoGroups: boolean): string {
  const named = fixes.filter(({ key, value }) => !hasNoGroups || typeof value === "object" || key.length !== 2);
  const steps = [...groupBy(named, ({ key }) => formatPath(key.slice(0, -1)))].map(([parent, own]) => {
    if (parent === "common") return `add one entry to ${keyName(own[0].key)} (an empty list does not help)`;
    const lines = own.map(({ key, value }) =>
      code(`${String(key.at(-1))}: ${typeof value === "string" ? value : JSON.stringify(value)}`),
    );
    return `set ${listed(lines)}${parent && ` under ${code(parent)}`}`;
  });
  if (hasNoGroups) steps.unshift("keep the worker group enabled with zero replicas");
  return (steps.length > MAX_STEPS ? [...steps.slice(0, MAX_STEPS), "so on"] : steps).join(", and ");
}

/** All the nulls that the chart writes by itself, as one finding with one fix. */
export function nullsDiagnostic(
  rendering: Rendering,
  installation: ChartInstallation,
  release: HelmRelease,
): SourceDiagnostic[] {
  const { nulls, values, version } = rendering;
  const ownMode = ownApplyMode(rendering.object, release.delivery);
  if (nulls.length === 0 || ownMode === "client-side") return [];
  const delivery: Delivery | undefined = ownMode
    ? { tool: "Argo CD", apply: ownMode, place: placeOnly(values.locate(["annotations", SYNC_OPTIONS]).place) }
    : release.delivery;
  const fixes = uniqueBy(
    withThoseOfWorker(nulls, rendering, installation).flatMap(({ fix }) => fix),
    ({ key }) => formatPath(key),
  );
  const hasNoGroups = nulls.some(({ field }) => samePath(field, GROUPS_FIELD));
  const fields = [...new Set(nulls.map(({ field }) => `${String(field.at(-1))}: null`))];
  const outcome =
    delivery?.apply === "server-side"
      ? `${delivery.tool} uses server-side apply here, which rejects a null, so ${delivery.tool === "Flux" ? "the release" : "the sync"} fails.`
      : "Server-side apply (Helm 4, or Argo CD with `ServerSideApply=true`) rejects a null. Client-side apply drops it.";
  const isFixedLater = nulls.every(({ field }) => field.at(-1) !== "imagePullPolicy") && !hasNoGroups;
  const isByDefault = fixes.every(({ key }) => key[0] === "common" || samePath(key, ["worker", "ports"]));
  const upgrade = isFixedLater ? ` Or use chart ${isByDefault ? "1.2.2" : "1.4"} or later, which omits them.` : "";

  const edit = values.edit(fixes.map(({ key, value }) => ({ op: "set", at: key, value })));
  const cause = fixes.find(({ key }) => key[0] !== "common" && values.isWritten(key.slice(0, -1))) ?? fixes[0];
  const related: RelatedPlace[] = [{ ...placeOnly(release.place), message: "The chart" }];
  if (delivery?.apply === "server-side") related.unshift({ ...delivery.place, message: "Applied server-side" });
  return [
    {
      rule: "chart/renders-null",
      ...(!ownMode && { severity: isByDefault ? "notice" : "warning", onlyServerSide: true }),
      place: values.locate(cause?.key ?? []).place,
      subject: "",
      message: `With these values, chart ${version.toString()} renders ${listed(fields.map(code))}. ${outcome} In the values, ${adviceFor(fixes, hasNoGroups)}.${upgrade}`,
      related,
      fix: edit && {
        title: "Set the values that the chart renders as null",
        safe: fixes.every(({ key, value }) => typeof value === "object" && key[0] !== "common"),
        edits: edit.edits,
      },
    },
  ];
}
