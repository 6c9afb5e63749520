// Terraform's operators, and those of its functions that values are commonly made with. Any other gives an unknown.
import { uniqueBy } from "../../data/collections.js";
import { areEqual, type Compute, computed, decoded, negated, ofNumbers, ofScalars, ofText } from "../terms/compute.js";
import { indented, madePiece, sliced, trimmed } from "../terms/piece.js";
import { formattedPieces, joinedPieces, jsonPieces, yamlPieces } from "../terms/printing.js";
import {
  hasUnknownKeys,
  isNull,
  listTerm,
  mergedTerms,
  piecesOf,
  scalarOf,
  scalarTerm,
  sortedEntries,
  stringTerm,
  type Term,
  textOfTerm,
  unknownTerm,
} from "../terms/term.js";

const PASS_THROUGH = "tolist tomap tobool sensitive nonsensitive abspath".split(" ");

const ofList =
  (compute: (items: Term[], rest: Term[]) => Term[] | undefined): Compute =>
  ([first, ...rest], place) => {
    const items = first?.type === "list" ? compute(first.items, rest) : undefined;
    return items && listTerm(items, place);
  };

export function truthOf(value: Term | undefined): boolean | undefined {
  const text = String(scalarOf(value));
  return text === "true" ? true : text === "false" ? false : undefined;
}

/** One operand that is `decisive` decides, whatever the other is. */
const logical =
  (decisive: boolean): Compute =>
  (args) => {
    const truths = args.map(truthOf);
    return truths.includes(decisive) ? decisive : truths.includes(undefined) ? undefined : !decisive;
  };

const flat = (items: Term[]): Term[] => items.flatMap((item) => (item.type === "list" ? flat(item.items) : item));
const distinct = (items: Term[]): Term[] => uniqueBy(items, (item) => scalarOf(item) ?? item);
const isEmpty = (value: Term): boolean => isNull(value) || textOfTerm(value) === "";
const entriesOf = (map: Term | undefined): [string, Term][] | undefined =>
  map?.type === "map" && !hasUnknownKeys(map) ? sortedEntries(map.entries) : undefined;

const FUNCTIONS = new Map<string, Compute>([
  ...PASS_THROUGH.map((name): [string, Compute] => [name, ([first]) => first]),
  ...Object.entries<Compute>({
    "?": ([test, a, b]) => ({ true: a, false: b, undefined })[`${truthOf(test)}`],
    "!": ([test]) => negated(truthOf(test)),
    "&&": logical(false),
    "||": logical(true),
    "==": areEqual,
    "!=": (args) => negated(areEqual(args)),
    "+": ofNumbers((a, b) => a + b),
    "-": ofNumbers((a, b?: number) => (b === undefined ? -a : a - b)),
    "*": ofNumbers((a, b) => a * b),
    "/": ofNumbers((a, b) => a / b),
    "%": ofNumbers((a, b) => a % b),
    "<": ofNumbers((a, b) => a < b),
    ">": ofNumbers((a, b) => a > b),
    "<=": ofNumbers((a, b) => a <= b),
    ">=": ofNumbers((a, b) => a >= b),
    min: ofNumbers(Math.min),
    max: ofNumbers(Math.max),
    floor: ofNumbers(Math.floor),
    ceil: ofNumbers(Math.ceil),
    tonumber: ofNumbers(Number),
    tostring: ([first], place) =>
      first?.type === "scalar" && !isNull(first) ? stringTerm(piecesOf(first), place) : first,
    lower: ofScalars(([text]) => text?.toLowerCase()),
    upper: ofScalars(([text]) => text?.toUpperCase()),
    replace: ofScalars(([text, from = "", to = ""]) =>
      /^\/.*\/$|^$/.test(from) || to.length > 100 ? undefined : text?.split(from).join(to),
    ),
    split: ofScalars(([separator = "", text = ""], place) =>
      listTerm(
        text.split(separator).map((part) => scalarTerm(part, place)),
        place,
      ),
    ),
    trimprefix: ofText((text, [prefix]) => {
      const start = scalarOf(prefix);
      if (typeof start !== "string") return undefined;
      return sliced(piecesOf(text), textOfTerm(text)?.startsWith(start) ? start.length : 0, Infinity);
    }),
    trimspace: ofText((text) => trimmed(piecesOf(text), /\s/, /\s/)),
    chomp: ofText((text) => trimmed(piecesOf(text), undefined, /\n/)),
    indent: ofText((width, [text]) => text && indented(piecesOf(text), Number(scalarOf(width) ?? 0))),
    format: ofText(formattedPieces),
    join: ofText((separator, [list]) => list && joinedPieces(separator, list)),
    yamlencode: ofText((value) => [...yamlPieces(value), madePiece("\n", value.place)]),
    jsonencode: ofText(jsonPieces),
    yamldecode: decoded,
    jsondecode: decoded,
    try: (args) => args.find(({ type }) => type !== "unknown"),
    coalesce: (args) => args.find((arg) => !isEmpty(arg)),
    lookup: ([map, key, fallback]) => {
      const name = scalarOf(key);
      if (map?.type !== "map" || typeof name !== "string") return undefined;
      return map.entries.get(name) ?? (hasUnknownKeys(map) ? undefined : fallback);
    },
    merge: (args, place) => mergedTerms(args, place),
    concat: (args, place) =>
      listTerm(
        args.flatMap((arg) => (arg.type === "list" ? arg.items : [arg])),
        place,
      ),
    flatten: ofList(flat),
    compact: ofList((items) => items.filter((item) => !isEmpty(item))),
    distinct: ofList(distinct),
    toset: ofList((items) => distinct(items).sort((a, b) => (String(scalarOf(a)) < String(scalarOf(b)) ? -1 : 1))),
    keys: ([map], place) => {
      const keys = entriesOf(map)?.map(([key]) => scalarTerm(key, place));
      return keys && listTerm(keys, place);
    },
    values: ([map], place) => {
      const items = entriesOf(map)?.map(([, item]) => item);
      return items && listTerm(items, place);
    },
    length: ([first]) =>
      first?.type === "list" && first.items.every(({ type }) => type !== "unknown")
        ? first.items.length
        : entriesOf(first)?.length,
    contains: ([list, item], place) => {
      if (list?.type !== "list" || !item) return undefined;
      return logical(true)(
        list.items.map((own) => resultOf("==", [own, item], place) ?? unknownTerm(place)),
        place,
      );
    },
  }),
]);

export const resultOf = (name: string, args: Term[], place: Term["place"]): Term | undefined =>
  computed(FUNCTIONS.get(name), args, place);
