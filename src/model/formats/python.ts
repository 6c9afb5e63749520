// Text as Python and its libraries read it.
import { isMap, type Value, type ValueMap } from "../../data/value.js";

export function pythonInt(text: string | undefined): number | undefined {
  const digits = text?.trim() ?? "";
  return digits.length < 40 && /^[-+]?\d+(?:_\d+)*$/.test(digits) ? Number(digits.replaceAll("_", "")) : undefined;
}

/** click and pydantic accept the same words. */
export function pythonBool(text = ""): boolean | undefined {
  return /^(?:1|t|true|y|yes|on)$/i.test(text) ? true : /^(?:0|f|false|n|no|off)$/i.test(text) ? false : undefined;
}

export function jsonObject(text: string | undefined): ValueMap | undefined {
  if (!text?.trimStart().startsWith("{")) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return isMap(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The object that a near miss clearly means: JSON in the wrong quotes, `{a: 1}` or `a=1, b=2`. */
export function intendedObject(written: string): ValueMap | undefined {
  if (written.length > 2000) return undefined;
  const bare = written.trim().replace(/^["']+|["']+$/g, "");
  const parsed = jsonObject(bare) ?? jsonObject(bare.replaceAll('\\"', '"'));
  if (parsed) return parsed;
  const pairs = bare
    .replace(/^\{|\}$/g, "")
    .split(",")
    .map((pair) => /^["']?([\w./-]+)["']? ?[:=] ?(\d+(?:\.\d+)?)$/.exec(pair.trim()));
  return pairs.every((pair) => pair !== null)
    ? Object.fromEntries(pairs.map(([, name = "", amount]) => [name, Number(amount)]))
    : undefined;
}

/** Whether Python's `if` takes the value for true. */
export function isTruthy(value: Value | undefined): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}
