// Values in a parent chart that are meant for its `ray-cluster` dependency, and never reach it.
import { isMap, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import { inFolder } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { RAY_CLUSTER } from "../catalog.js";
import type { ValuesLayer } from "../deployers.js";
import type { Chart } from "../helm/charts.js";

const TELLING_KEYS = [RAY_CLUSTER, "head", "worker", "additionalWorkerGroups"];
export const ANCHOR = /[:-] +&\w/;

/** Only a parent without templates certainly doesn't read them itself. */
export async function misplacedValues(
  tree: Tree,
  parent: Chart,
  layers: readonly ValuesLayer[],
): Promise<SourceDiagnostic[]> {
  const homes = parent.dependencies.filter(({ name }) => name === RAY_CLUSTER).map(({ key }) => code(key));
  if (homes.length === 0 || tree.under(inFolder(parent.folder, "templates")).length > 0) return [];
  const misplaced = TELLING_KEYS.filter((name) => !parent.dependencies.some(({ key }) => key === name));
  const diagnostics: SourceDiagnostic[] = [];
  for (const { value, origin } of layers) {
    for (const key of misplaced) {
      const block = valueAt(value, [key]);
      if (!isMap(block) || Object.keys(block).length === 0) continue;
      const { place } = origin.locate([key]);
      if (ANCHOR.test((await tree.text(place.file)) ?? "")) continue;
      const message = `${code(key)} has no effect here. Helm passes a dependency only the values under its alias, or under its name if it has no alias. Move these values under ${homes.join(" or ")}.`;
      diagnostics.push({ rule: "chart/unread-key", place, subject: `parent ${key}`, message });
    }
  }
  return diagnostics;
}
