// The functions of Go templates, Sprig and helmfile that deployments are commonly written with. Any other gives an unknown.
import { chunked } from "../../data/collections.js";
import { areEqual, type Compute, decoded, negated, ofNumbers, ofScalars, ofText } from "../terms/compute.js";
import { indented, madePiece, type Piece, sliced, trimmed, UNKNOWN_TEXT } from "../terms/piece.js";
import { formattedPieces, joinedPieces, jsonPieces, quotedPieces, yamlPieces } from "../terms/printing.js";
import {
  childOfTerm,
  childrenOf,
  hasUnknownKeys,
  isNull,
  listTerm,
  mapTerm,
  mergedTerms,
  piecesOf,
  scalarOf,
  stringTerm,
  type Term,
  textOfTerm,
  unknownTerm,
} from "../terms/term.js";

/** Undefined where the files don't decide it. */
export function isTruthy(value: Term | undefined): boolean | undefined {
  if (!value || value.type === "unknown") return undefined;
  if (value.type === "scalar") return Boolean(value.value);
  if (value.type !== "string") return childrenOf(value).length > 0;
  return textOfTerm(value) === UNKNOWN_TEXT ? undefined : textOfTerm(value) !== "";
}

/** `null` where a key is certainly missing. */
export function fieldOf(value: Term, keys: readonly (string | number)[]): Term | null {
  let current = value;
  for (const key of keys) {
    const child = childOfTerm(current, key);
    if (!child) return current.type === "unknown" || hasUnknownKeys(current) ? unknownTerm(current.place) : null;
    current = child;
  }
  return current;
}

const keysIn = (args: readonly Term[]): string[] | undefined => {
  const keys = args.map(scalarOf);
  return keys.includes(undefined) ? undefined : keys.map(String);
};

/** `and` gives the first operand that is false, and `or` the first that is true. */
const firstThatIs =
  (wanted: boolean): Compute =>
  (args) =>
    args.find(
      (arg) =>
        isTruthy(arg) === wanted &&
        (!wanted || args.slice(0, args.indexOf(arg)).every((own) => isTruthy(own) === false)),
    ) ?? (args.some((arg) => isTruthy(arg) === undefined) ? undefined : args.at(-1));

const equals: Compute = ([first, ...others]) => {
  const results = others.map((other) => first && areEqual([first, other]));
  return results.includes(true) || (results.includes(undefined) ? undefined : false);
};

const printed = (value: Term): Piece[] => (isNull(value) ? [] : piecesOf(value));

const indent = (width: Term, [text]: Term[], lead: string): Piece[] | undefined => {
  const count = scalarOf(width);
  if (!text || typeof count !== "number") return undefined;
  return sliced(indented([madePiece("\n", width.place), ...printed(text)], count), lead === "" ? 1 : 0, Infinity);
};

/** Sprig merges into the first map itself. */
const merging =
  (laterWins: boolean): Compute =>
  (args, place) => {
    const [[target], merged] = [args, mergedTerms(laterWins ? args : args.toReversed(), place, true)];
    if (target?.type === "map" && merged.type === "map")
      for (const [key, item] of merged.entries) target.entries.set(key, item);
    return merged;
  };

const copied = (value: Term): Term =>
  value.type === "map"
    ? { ...value, entries: new Map([...value.entries].map(([key, item]) => [key, copied(item)])) }
    : value;

const get: Compute = (args) => {
  // Sprig's takes the map first, and helmfile's last.
  const [first, second] = args;
  if (first?.type === "map") return fieldOf(first, keysIn(args.slice(1)) ?? [UNKNOWN_TEXT]) ?? "";
  const [path, holder] = [scalarOf(first), args.at(-1)];
  return typeof path === "string" && holder
    ? (fieldOf(holder, path.split(".")) ?? (args.length > 2 ? second : null))
    : undefined;
};

export const GO_FUNCTIONS = new Map(
  Object.entries<Compute>({
    and: firstThatIs(false),
    or: firstThatIs(true),
    coalesce: firstThatIs(true),
    not: ([value]) => negated(isTruthy(value)),
    empty: ([value]) => negated(isTruthy(value)),
    eq: equals,
    ne: (args) => negated(areEqual(args)),
    lt: ofNumbers((a, b) => a < b),
    gt: ofNumbers((a, b) => a > b),
    le: ofNumbers((a, b) => a <= b),
    ge: ofNumbers((a, b) => a >= b),
    add: ofNumbers((...all) => all.reduce((sum, one) => sum + Math.trunc(one), 0)),
    sub: ofNumbers((a, b) => Math.trunc(a) - Math.trunc(b)),
    mul: ofNumbers((...all) => all.reduce((product, one) => product * Math.trunc(one), 1)),
    int: ofNumbers(Math.trunc),
    default: ([fallback, value]) => value && { true: value, false: fallback, undefined }[`${isTruthy(value)}`],
    ternary: ([a, b, test]) => ({ true: a, false: b, undefined })[`${isTruthy(test)}`],
    required: ([, value]) =>
      isTruthy(value) === false && value?.type !== "scalar" ? undefined : value && !isNull(value) ? value : undefined,
    index: ([holder, ...keys]) => {
      const path = keysIn(keys);
      return holder && path && fieldOf(holder, path);
    },
    get,
    getOrNil: get,
    dig: (args) => {
      const [path, holder] = [keysIn(args.slice(0, -2)), args.at(-1)];
      return path && holder && (fieldOf(holder, path) ?? args.at(-2));
    },
    hasKey: ([holder, ...key]) => {
      const path = keysIn(key);
      const found = holder && path && fieldOf(holder, path);
      return found === undefined || found?.type === "unknown" ? undefined : found !== null;
    },
    list: (args, place) => listTerm(args, place),
    dict: (args, place) =>
      mapTerm(
        chunked(args, 2).flatMap(([key, item]) => (item ? [[textOfTerm(key) ?? UNKNOWN_TEXT, item] as const] : [])),
        place,
      ),
    set: ([map, key, item]) => {
      if (map?.type === "map" && item) map.entries.set(textOfTerm(key) ?? UNKNOWN_TEXT, copied(item));
      return map;
    },
    merge: merging(false),
    mergeOverwrite: merging(true),
    deepCopy: ([value]) => value && copied(value),
    len: ([value]) => (value?.type === "list" || value?.type === "map" ? childrenOf(value).length : undefined),
    toString: ofText(printed),
    print: (args, place) => stringTerm(args.flatMap(printed), place),
    printf: ofText(formattedPieces),
    quote: ofText((value) => (isNull(value) ? [] : quotedPieces(value))),
    squote: ofText((value) => [madePiece("'", value.place), ...printed(value), madePiece("'", value.place)]),
    join: ofText((separator, [list]) => list && joinedPieces(separator, list)),
    toYaml: ofText(yamlPieces),
    toJson: ofText(jsonPieces),
    fromYaml: decoded,
    indent: ofText((width, rest) => indent(width, rest, "")),
    nindent: ofText((width, rest) => indent(width, rest, "\n")),
    trim: ofText((text) => trimmed(piecesOf(text), /\s/, /\s/)),
    lower: ofScalars(([text]) => text?.toLowerCase()),
    upper: ofScalars(([text]) => text?.toUpperCase()),
    trunc: ofScalars(([length, text]) =>
      Number(length) < 0 ? text?.slice(Number(length)) : text?.slice(0, Number(length)),
    ),
    replace: ofScalars(([from = "", to = "", text]) =>
      from === "" || to.length > 100 ? undefined : text?.split(from).join(to),
    ),
    trimSuffix: ofScalars(([end = "", text = ""]) =>
      text.endsWith(end) ? text.slice(0, text.length - end.length) : text,
    ),
    trimPrefix: ofScalars(([start = "", text = ""]) => (text.startsWith(start) ? text.slice(start.length) : text)),
    contains: ofScalars(([part = "", text]) => text?.includes(part)),
    hasPrefix: ofScalars(([start = "", text]) => text?.startsWith(start)),
  }),
);
