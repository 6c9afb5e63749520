import type { Change, ValueFix } from "../../data/change.js";
import type { Severity } from "../../data/result.js";
import type { NamedRuleId } from "../../data/rule-ids.js";
import { childOf, formatPath, isMap, type Path, Unknown, type Value, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Version } from "../../model/formats/version.js";
import { assign } from "../values/assignments.js";
import type { ChartValues } from "./chart-values.js";
import { goText, readBack } from "./go-text.js";

/** Which key of the values a field comes from. */
export interface Binding {
  key: Path;
  /** The chart builds the field from several keys, so what is under the field is not under the key. */
  isComposed?: true;
  /** For a list that the chart puts other items in front of: how many. */
  offset?: number;
  /** The field is `repository:tag`, and the key contains those two. */
  isImage?: true;
}

/** A mistake that only shows in the values, or that the rendered field's own rule would explain wrongly. */
export interface ChartDiagnostic {
  rule: NamedRuleId;
  severity?: Severity;
  key: Path;
  message: string;
  fix?: ValueFix;
  /** The field that it breaks, and what the rules are to see there so that they don't report it again. */
  breaks?: { field: Path; standIn: Value };
}

/** A null that the chart writes because a key is not set. */
export interface ChartNull {
  field: Path;
  /** The values that avoid it. */
  fix: { key: Path; value: Value }[];
}

export const keyName = (key: Path): string => code(formatPath(key));

export const valueFix = (title: string, safe: boolean, change: Change): ValueFix => ({
  title,
  safe,
  changes: [change],
});

/** One rendering of the chart, as it is built up. */
export class Rendering {
  readonly object: ValueMap = {};
  readonly bindings = new Map<string, Binding>();
  readonly diagnostics: ChartDiagnostic[] = [];
  readonly nulls: ChartNull[] = [];

  constructor(
    readonly version: Version,
    readonly values: ChartValues,
    readonly isVersionGuessed = false,
  ) {}

  /** Reads a key as the template does, which fails where something on the way is no map. */
  get(key: Path): Value | undefined {
    let value: Value | undefined = this.values.merged;
    for (const [depth, name] of key.entries()) {
      if (value instanceof Unknown) return new Unknown();
      if (!isMap(value)) return this.failOnParent(key.slice(0, depth), value);
      value = Object.hasOwn(value, name) ? value[name] : childOf(value, Unknown.KEY);
    }
    return value;
  }

  bind(field: Path, binding: Binding): void {
    this.bindings.set(JSON.stringify(field), binding);
  }

  /** Binds a field even where it gets no value, so that a fix can add it. */
  write(field: Path, key: Path, value: Value | undefined, binding?: Omit<Binding, "key">): void {
    this.bind(field, { key, ...binding });
    if (value !== undefined) assign(this.object, field, value);
  }

  textOf(key: Path): string {
    const value = this.get(key);
    return typeof value === "number" && this.values.isAssigned(key) ? String(value) : goText(value);
  }

  /** The value of a key that the template prints without quotes. */
  printed(key: Path): Value {
    const value = this.get(key);
    if (value instanceof Unknown) return value;
    const read = readBack(this.textOf(key));
    return read === undefined ? this.failOnText(key) : read;
  }

  failOnText(key: Path): Unknown {
    const cause = `The chart prints ${keyName(key)} without quotes, and this value makes the output invalid YAML`;
    return this.fail(key, cause, "Change the value.");
  }

  fail(key: Path, cause: string, advice: string, fix?: ValueFix): Unknown {
    const message = `${cause}, so Helm cannot render the chart. ${advice}`;
    this.diagnostics.push({ rule: "chart/render-fails", key, message, fix });
    return new Unknown();
  }

  /** @param expected What the template needs there, such as "a map". */
  failOnType(key: Path, expected: string, advice: string, fix?: ValueFix): Unknown {
    return this.fail(key, `${keyName(key)} is not ${expected}`, advice, fix);
  }

  private failOnParent(key: Path, value: Value | undefined): Unknown {
    if (value !== undefined && value !== null)
      return this.failOnType(key, "a map", "Put its settings under it as keys.");
    const fix = valueFix("Remove the key", true, { op: "remove", at: key });
    const cause = `${keyName(key)} is empty, which deletes all of its defaults`;
    return this.fail(key, cause, "Remove the key, or set it to `{}`.", fix);
  }
}
