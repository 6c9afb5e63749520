// A model of KubeRay's `ray-cluster` chart: what it renders, and from which line of the values.
import { uniqueBy } from "../../data/collections.js";
import { formatPath, isMap, isScalar, valueAt, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import { inexactOrigin } from "../../repo/origin.js";
import type { Tree } from "../../repo/tree.js";
import type { HelmRelease, Values } from "../deployers.js";
import { type Loaded, nothingLoaded } from "../source.js";
import { assign, copyOf } from "../values/assignments.js";
import { combineValues, unknownValues } from "../values/layers.js";
import { ChartValues } from "./chart-values.js";
import { renderCluster } from "./cluster.js";
import { defaultsOf, lenientDefaults } from "./defaults.js";
import { nullsDiagnostic } from "./nulls.js";
import { ChartOrigin } from "./origin.js";
import type { ChartDiagnostic, Rendering } from "./rendering.js";
import { unreadKeys } from "./unread-keys.js";
import { chartVersionOf, isOlderThanKnown, KNOWN_RANGE, NEWEST } from "./versions.js";

/** Each fix edits the values' text once, and only the first of a target are offered anyway. */
const MAX_FIXES = 100;

function diagnosticOf({ rule, severity, key, message, fix }: ChartDiagnostic, values: ChartValues): SourceDiagnostic {
  const { place, exact, related } = values.locate(key, rule === "chart/unread-key");
  const edit = fix && exact ? values.edit(fix.changes) : undefined;
  const written = valueAt(values.written, key);
  return {
    rule,
    severity,
    place,
    related,
    message,
    subject: formatPath(key),
    offending: rule !== "chart/unread-key" && isScalar(written) ? String(written) : "",
    fix: fix && edit && { title: fix.title, safe: fix.safe, edits: edit.edits },
  };
}

/** What the rules see: without the errors that the chart's own findings explain. */
function objectOf(rendering: Rendering): ValueMap {
  const object = copyOf(rendering.object) as ValueMap;
  for (const { breaks } of rendering.diagnostics) if (breaks) assign(object, breaks.field, breaks.standIn);
  for (const { field } of rendering.nulls) {
    const parent = valueAt(object, field.slice(0, -1));
    if (isMap(parent)) Reflect.deleteProperty(parent, String(field.at(-1)));
  }
  return object;
}

/** A later version or a branch may have any defaults. */
function overUnknownDefaults(given: Values, { place }: HelmRelease, why: string): Values {
  const origin = inexactOrigin(() => place);
  const reason = `${why}, so its defaults are unknown and only the values written here were checked`;
  const gaps = [{ place, reason, isExpected: true } as const];
  return combineValues([{ ...unknownValues(origin, why), gaps }, given]);
}

/** What applies to the newest known template may not apply to another, which may also read more keys. */
function withUncertainty(diagnostics: readonly ChartDiagnostic[]): ChartDiagnostic[] {
  return diagnostics
    .filter(({ rule, fix }) => rule !== "chart/unread-key" || fix)
    .map((diagnostic) => ({ ...diagnostic, severity: "warning" }));
}

export async function renderRayCluster(release: HelmRelease, wanted: string | undefined, tree: Tree): Promise<Loaded> {
  const given = await release.values(tree);
  const { diagnostics, unchecked } = given;
  if (given.isDisabled) return nothingLoaded();
  if (unchecked.length > 0) return { resources: [], diagnostics, unchecked };
  const known = chartVersionOf(wanted);
  const notKnown = `version ${code(wanted ?? "")} of the ${code("ray-cluster")} chart is not among those known, ${KNOWN_RANGE}`;
  if (!known && isOlderThanKnown(wanted ?? ""))
    return { resources: [], diagnostics, unchecked: [{ place: release.place, reason: notKnown }] };

  const { layers, gaps = [] } = known ? given : overUnknownDefaults(given, release, notKnown);
  const [version, isGuessed] = [known ?? NEWEST, wanted === undefined];
  const values = new ChartValues(layers, isGuessed ? lenientDefaults() : defaultsOf(version), release.place);
  const installation = { ...release, chartName: release.alias ?? "ray-cluster", version, isGuessed };
  const rendering = renderCluster(installation, values);
  const unread = await unreadKeys(values, version, release, tree);
  const own = uniqueBy([...rendering.diagnostics, ...unread], ({ rule, key }) => `${rule} ${formatPath(key)}`);
  const object = objectOf(rendering);
  return {
    resources: [{ value: object, origin: new ChartOrigin(rendering, release) }],
    diagnostics: [
      ...diagnostics,
      ...(known ? own : withUncertainty(own)).map((diagnostic, index) =>
        diagnosticOf(index < MAX_FIXES ? diagnostic : { ...diagnostic, fix: undefined }, values),
      ),
      ...nullsDiagnostic(rendering, installation, release),
    ],
    unchecked: gaps,
  };
}
