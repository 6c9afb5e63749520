// Serve's config goes through pydantic, which converts between strings, numbers and booleans. A runtime environment is
// checked by hand, and converts nothing.
import { nearest } from "../../../data/nearest.js";
import { isScalar, type Scalar, stringAt } from "../../../data/value.js";
import { code, listed } from "../../../data/words.js";
import { isTruthy, pythonBool } from "../../../model/formats/python.js";
import { amountOf, repairQuantity } from "../../../model/kubernetes/quantity.js";
import { RAY_FACTS } from "../../../model/ray/releases.js";
import { quote, type RuleFix, safeFix, set, unsafeFix } from "../../rule.js";
import { fieldName } from "../field-name.js";
import { fixOfGuess } from "../guess.js";
import { checked, kindOf, nullable, type Shape, type Site, type WrittenValue } from "./shape.js";

export interface NumberRange {
  /** Follows "a number": "above 0". */
  words: string;
  includes: (value: number) => boolean;
}

export const NOT_NEGATIVE: NumberRange = { words: "of at least 0", includes: (value) => value >= 0 };
export const POSITIVE: NumberRange = { words: "above 0", includes: (value) => value > 0 };
export const POSITIVE_OR_UNLIMITED: NumberRange = {
  words: "above 0, or -1 for no limit",
  includes: (value) => value > 0 || value === -1,
};
export const between = (least: number, most: number): NumberRange => ({
  words: `from ${least} to ${most}`,
  includes: (value) => value >= least && value <= most,
});

const MOST_LISTED = 5;
const PYTHON_INT = /^[-+]?\d[\d_]*$/;
const PYTHON_FLOAT = /^[-+]?(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, min: 60, h: 3600 };

const shown = (value: WrittenValue): string => (isScalar(value) ? code(value) : kindOf(value));
const write = (site: Site, value: Scalar | undefined, fix: typeof safeFix): RuleFix | undefined =>
  value === undefined ? undefined : fix(`Use ${code(value)}`, set(site.ref, value));

/** The number that `500m`, `8Gi`, `30s` or `50%` means in this field. */
function withoutUnit(text: string, { path }: Site, isWhole = false): number | undefined {
  const key = String(path.at(-1));
  if (/_(?:s|seconds)$/.test(key)) {
    const [, amount, unit = ""] = /^(\d{1,9}(?:\.\d{1,9})?) ?(ms|s|m|min|h)$/.exec(text) ?? [];
    return amount ? Number(amount) * (SECONDS[unit] ?? 1) : undefined;
  }
  const percent = key.endsWith("_utilization") ? /^(\d{1,3})%$/.exec(text)?.[1] : undefined;
  if (percent) return Number(percent) / 100;
  if (text.endsWith("%")) return key === "target_capacity" ? parseInt(text, 10) : undefined;
  if (isWhole && !/_(?:len|tokens)$/.test(key)) return undefined;
  const amount = amountOf(text) ?? amountOf(repairQuantity(text));
  // A lowercase `m` on memory means millibytes, which nobody intends.
  return key === "memory" && text.endsWith("m") ? undefined : amount;
}

interface NumberOptions {
  isWhole?: boolean;
  /** Strings and fractions are not converted. */
  isStrict?: boolean;
  /** Where Ray stores it in 32 bits. */
  most?: number;
}

export const INT32 = 2 ** 31 - 1;
export const UINT32 = 2 ** 32 - 1;

export function number(range?: NumberRange, { isWhole, isStrict, most = Infinity }: NumberOptions = {}): Shape<number> {
  const expected = `a ${isWhole ? "whole " : ""}number${range ? ` ${range.words}` : ""}`;
  const isValid = (amount: number): boolean =>
    (!isWhole || Number.isInteger(amount)) && amount <= most && range?.includes(amount) !== false;
  const read = (value: WrittenValue, site: Site): number | undefined => {
    const isNumeric = typeof value === "string" && (isWhole ? PYTHON_INT : PYTHON_FLOAT).test(value.trim());
    const isNumber = typeof value === "number" || typeof value === "boolean";
    const amount = isNumeric ? Number(value.replaceAll("_", "")) : isNumber ? Number(value) : undefined;
    if (amount === undefined || (isStrict && isNumeric)) {
      const guess = amount ?? (typeof value === "string" ? withoutUnit(value, site, isWhole) : undefined);
      const meant = guess !== undefined && isValid(guess) ? guess : undefined;
      const advice = meant === undefined ? "" : `Use ${code(meant)}, without ${isNumeric ? "quotes" : "a unit"}.`;
      const fix = write(site, meant, isNumeric ? safeFix : unsafeFix);
      return site.invalid(expected, isNumeric ? "a string" : shown(value), advice, { fix });
    }
    const used = isWhole ? Math.trunc(amount) : amount;
    const isTruncated = used !== amount;
    if ((isTruncated && (isStrict || site.isPydantic2)) || range?.includes(used) === false)
      return site.versioned.invalid(expected, shown(value));
    if (used > most) return site.versioned.invalid(`at most ${most}`, shown(value));
    if (!isTruncated) return used;
    site.warn("invalid-value", {
      message: `${fieldName(site.path)} must be ${expected}, but is ${code(amount)}. Serve truncates it to ${code(used)}, and Ray ${RAY_FACTS.pydantic2.from} rejects it.`,
    });
    return used;
  };
  return { expected, read };
}

export const int = (range?: NumberRange, most?: number): Shape<number> => number(range, { isWhole: true, most });
export const strictInt = (range: NumberRange, most?: number): Shape<number> =>
  number(range, { isWhole: true, isStrict: true, most });

export const strictStr: Shape<string> = {
  expected: "a string",
  read(value, site) {
    if (typeof value === "string") return value;
    if (isScalar(value))
      return site.invalid("a string", kindOf(value), "Add quotes.", {
        fix: safeFix("Quote the value", quote(site.ref)),
      });
    const [only] = Array.isArray(value) && value.length === 1 ? value : [];
    const fix = typeof only === "string" ? unsafeFix("Use the only item as the value", set(site.ref, only)) : undefined;
    return site.invalid("a string", kindOf(value), "", { fix });
  },
};

export const str: Shape<string> = {
  expected: strictStr.expected,
  read: (value, site) => (isScalar(value) && !site.isPydantic2 ? String(value) : strictStr.read(value, site)),
};

function boolOf(isStrict: boolean): Shape<boolean> {
  const expected = "`true` or `false`";
  const read = (value: WrittenValue, site: Site): boolean | undefined => {
    const meant = isScalar(value) ? pythonBool(String(value)) : undefined;
    if (meant !== undefined && (!isStrict || typeof value === "boolean")) return meant;
    const fix = write(site, meant, safeFix);
    return site.invalid(expected, meant === undefined ? shown(value) : kindOf(value), "", { fix });
  };
  return { expected, read };
}

export const bool = boolOf(false);
export const strictBool = boolOf(true);

/** @param others What a wrong word means, or (mapped to itself) a word that is accepted but not worth listing. */
export function choiceOf(choices: readonly string[], others: Readonly<Record<string, string>> = {}): Shape<string> {
  const named = listed(choices.slice(0, MOST_LISTED).map(code), "or");
  const expected = choices.length > MOST_LISTED ? `one of ${choices.length} names, such as ${named}` : named;
  const read = (value: WrittenValue, site: Site): string | undefined => {
    const word = isScalar(value) ? String(value) : "";
    const other = stringAt(others, [word]);
    if (choices.includes(word) || other === word) return word;
    const meant = other ?? nearest(word, choices);
    const fix = write(site, meant, fixOfGuess(word, meant ?? ""));
    return site.versioned.invalid(expected, shown(value), meant && `Did you mean ${code(meant)}?`, { fix });
  };
  return { expected, read };
}

/** Ray skips a value that is false to Python, whatever its type. */
export const optional = (shape: Shape<string>): Shape<string> => ({
  ...nullable(shape),
  read: (value, site) => (isTruthy(value) ? shape.read(value, site) : ""),
});

/** The path of a Python class or function. */
export const importable: Shape<string> = checked(strictStr, (path, site) =>
  /^[^:]+[:.][^:]+$/.test(path) ? path : site.versioned.invalid("a path such as `module.Name`", code(path)),
);

/** A value that Ray passes on without checking it. */
export const anything: Shape<WrittenValue> = { expected: "any value", nullable: true, read: (value) => value };
