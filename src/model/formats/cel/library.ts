// What Kubernetes adds to CEL: quantities, optional fields, and functions of strings and lists.
import {
  type CelFunc,
  celFunc,
  type CelInput,
  type CelList,
  type CelMap,
  celMethod,
  CelScalar,
  type CelValue,
  isCelList,
  isCelMap,
  listType,
  mapType,
} from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { fromNanos, type Nanos, ONE, parseQuantity } from "../../kubernetes/quantity.js";

const { BOOL, DOUBLE, DYN, INT } = CelScalar;
const LIST = listType(DYN);
/** The library has no types of one's own, so a quantity is a map with this key. */
const NANOS = "(quantity)";
const QUANTITY = mapType(DYN, DYN);

function fail(message: string): never {
  throw new Error(message);
}

const isNumber = (value: CelValue): value is bigint | number => typeof value === "bigint" || typeof value === "number";
/** A manifest may give an amount as a number, and `totals` always does. */
const nanosIn = (value: CelValue): Nanos | undefined =>
  typeof value === "string" || isNumber(value) ? parseQuantity(String(value)) : undefined;
const quantityOf = (nanos: Nanos): CelInput<typeof QUANTITY> => new Map([[NANOS, nanos]]);

function nanosOf(value: CelValue): Nanos {
  const nanos = isCelMap(value) ? value.get(NANOS) : typeof value === "bigint" ? value * ONE : undefined;
  return typeof nanos === "bigint" ? nanos : fail("a quantity is expected");
}

const signOf = (nanos: Nanos): bigint => BigInt(Math.sign(Number(nanos)));

const QUANTITIES = [
  celFunc("isQuantity", [DYN], BOOL, (value) => nanosIn(value) !== undefined),
  celFunc("quantity", [DYN], QUANTITY, (value) => quantityOf(nanosIn(value) ?? fail("`quantity` got no quantity"))),
  celFunc("sign", [QUANTITY], INT, (own) => signOf(nanosOf(own))),
  ...Object.entries<(own: Nanos) => CelInput>({
    sign: signOf,
    isInteger: (own) => own % ONE === 0n,
    asInteger: (own) => (own % ONE === 0n ? own / ONE : fail("`asInteger` got a fraction")),
    asApproximateFloat: fromNanos,
  }).map(([name, apply]) =>
    celMethod(name, QUANTITY, [], DYN, function (this: CelMap) {
      return apply(nanosOf(this));
    }),
  ),
  ...Object.entries<(own: Nanos, other: Nanos) => CelInput>({
    add: (own, other) => quantityOf(own + other),
    sub: (own, other) => quantityOf(own - other),
    compareTo: (own, other) => signOf(own - other),
    isGreaterThan: (own, other) => own > other,
    isLessThan: (own, other) => own < other,
  }).map(([name, apply]) =>
    celMethod(name, QUANTITY, [DYN], DYN, function (this: CelMap, other) {
      return apply(nanosOf(this), nanosOf(other));
    }),
  ),
];

function selected(owner: CelValue, key: CelValue): CelValue | undefined {
  if (isCelMap(owner) && typeof key === "string") return owner.get(key);
  return isCelList(owner) && typeof key === "bigint" ? owner.get(Number(key)) : undefined;
}

const onList = (name: string, apply: (items: CelValue[]) => CelInput): CelFunc =>
  celMethod(name, LIST, [], DYN, function (this: CelList) {
    return apply([...this]);
  });

/** An optional value is a list of one item or none. */
const OPTIONALS = [
  celFunc("_optional", [DYN], LIST, (value) => [value]),
  celFunc("_select", [LIST, DYN], LIST, (own, key) =>
    [...own].map((owner) => selected(owner, key)).filter((value) => value !== undefined),
  ),
  celFunc("_present", [LIST], BOOL, (own) => own.size > 0),
  onList("hasValue", (own) => own.length > 0),
  onList("value", (own) => own[0] ?? fail("`value` got no value")),
  celMethod("orValue", LIST, [DYN], DYN, function (this: CelList, fallback) {
    return this.get(0) ?? fallback;
  }),
  celMethod("or", LIST, [LIST], LIST, function (this: CelList, other) {
    return this.size > 0 ? this : other;
  }),
];

const numbersIn = (items: CelValue[]): (bigint | number)[] =>
  items.every(isNumber) ? items : fail("a list of numbers is expected");

const extreme = (name: string, isBeyond: (a: bigint | number, b: bigint | number) => boolean): CelFunc =>
  onList(name, (items) =>
    items.length > 0 ? numbersIn(items).reduce((a, b) => (isBeyond(b, a) ? b : a)) : fail(`\`${name}\` got no items`),
  );

const LISTS = [
  onList("sum", (items) =>
    numbersIn(items).reduce(
      (a, b) => (typeof a === "bigint" && typeof b === "bigint" ? a + b : Number(a) + Number(b)),
      0n,
    ),
  ),
  extreme("min", (a, b) => a < b),
  extreme("max", (a, b) => a > b),
];

/** Not in CEL. Totals may be infinite or fractions, and `totals.gpus.max * 2` should work all the same. */
const MIXED_ARITHMETIC = Object.entries<(a: number, b: number) => number>({
  "_+_": (a, b) => a + b,
  "_-_": (a, b) => a - b,
  "_*_": (a, b) => a * b,
  "_/_": (a, b) => a / b,
}).flatMap(([name, apply]) => [
  celFunc(name, [DOUBLE, INT], DOUBLE, (a, b) => apply(a, Number(b))),
  celFunc(name, [INT, DOUBLE], DOUBLE, (a, b) => apply(Number(a), b)),
]);

export const KUBERNETES_FUNCTIONS: CelFunc[] = [...strings, ...QUANTITIES, ...OPTIONALS, ...LISTS, ...MIXED_ARITHMETIC];
