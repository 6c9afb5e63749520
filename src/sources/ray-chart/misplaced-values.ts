// Values in a parent chart that are meant for its `ray-cluster` dependency, and never reach it.
import type { Change } from "../../data/change.js";
import { isMap, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import { inFolder } from "../../repo/paths.js";
import { Tree } from "../../repo/tree.js";
import { RAY_CLUSTER } from "../catalog.js";
import type { ValuesLayer } from "../deployers.js";
import type { Chart } from "../helm/charts.js";

const TELLING_KEYS = [RAY_CLUSTER, "head", "worker", "additionalWorkerGroups"];
/** Other charts have these too. */
const COMMON_KEYS = ["image", "common"];
/** A template takes all the values, or looks one up by a computed name. */
const READS_ANY_VALUE = /\.Values(?![.\w])|\btpl\b/;

export const ANCHOR = /[:-] +&\w/;

export async function misplacedValues(
  tree: Tree,
  parent: Chart,
  layers: readonly ValuesLayer[],
): Promise<SourceDiagnostic[]> {
  const homes = parent.dependencies.filter(({ name }) => name === RAY_CLUSTER).map(({ key }) => key);
  const templates =
    homes.length > 0 ? (await tree.texts(tree.under(inFolder(parent.folder, "templates")))).join("\n") : "";
  // A library's templates read the values of the chart that includes them.
  const mayUseLibrary = parent.dependencies.length > homes.length && /\b(?:include|template) /.test(templates);
  if (homes.length === 0 || READS_ANY_VALUE.test(templates) || mayUseLibrary) return [];
  const read = new Set([
    ...(templates.match(/(?<=\.Values\.)\w+/g) ?? []),
    ...parent.dependencies.map(({ key }) => key),
    "global",
  ]);
  const diagnostics: SourceDiagnostic[] = [];
  for (const { value, origin } of layers) {
    const unread = Object.keys(value).filter((key) => !read.has(key));
    const isOnlyForThis = unread.every((key) => TELLING_KEYS.includes(key) || COMMON_KEYS.includes(key));
    for (const key of unread.filter((own) => isOnlyForThis || TELLING_KEYS.includes(own))) {
      const block = valueAt(value, [key]);
      if (!isMap(block) || Object.keys(block).length === 0) continue;
      const { place } = origin.locate([key], true);
      if (ANCHOR.test((await tree.text(place.file)) ?? "")) continue;
      const [home = ""] = homes;
      const to = key === RAY_CLUSTER ? [home] : [home, key];
      const change: Change =
        key === RAY_CLUSTER ? { op: "rename", at: [key], key: home } : { op: "move", at: [key], to };
      const edit = homes.length === 1 && valueAt(value, to) === undefined ? origin.edit([change]) : undefined;
      diagnostics.push({
        rule: "chart/unread-key",
        place,
        subject: `parent ${key}`,
        message: `${code(key)} has no effect here. Helm passes a dependency only the values under its alias, or under its name if it has no alias. Move these values under ${homes.map(code).join(" or ")}.`,
        fix: edit && { title: `Move it under ${code(home)}`, safe: false, edits: edit.edits },
      });
    }
  }
  return diagnostics;
}
