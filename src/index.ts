import type { CheckResult } from "./data/result.js";
import { review } from "./engine/review.js";
import type { Snapshot } from "./repo/snapshot.js";
import { snapshotOfTexts } from "./sources/index.js";

export type { LineEdit, Place, RelatedPlace } from "./data/place.js";
export type {
  AddedIgnore,
  CheckResult,
  Finding,
  Fix,
  Footprint,
  Impact,
  NotChecked,
  Range,
  ResourceName,
  Severity,
  VersionInForce,
} from "./data/result.js";

export interface CheckInput {
  /** The tree to check: each file's text by its path. */
  files: Readonly<Record<string, string>>;
  /** The tree before the change. */
  base?: Readonly<Record<string, string>>;
  /** The settings, instead of the settings file. */
  config?: object;
}

function snapshotOf(name: string, files: unknown): Snapshot {
  if (typeof files !== "object" || files === null || Array.isArray(files) || Symbol.iterator in files) {
    throw new TypeError(`check: \`${name}\` must be a plain object that maps paths to text`);
  }
  const [path] = Object.entries(files).find(([, text]) => typeof text !== "string") ?? [];
  if (path !== undefined) throw new TypeError(`check: \`${name}\` must map ${JSON.stringify(path)} to a string`);
  return snapshotOfTexts(files as Record<string, string>);
}

export async function check({ files, base, config }: CheckInput): Promise<CheckResult> {
  return review({
    head: snapshotOf("files", files),
    base: base && snapshotOf("base", base),
    config: config && { object: config },
  });
}
