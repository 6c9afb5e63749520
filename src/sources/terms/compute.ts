// What the functions of Terraform and of Go templates have in common.
import { isDeepStrictEqual } from "node:util";
import { isScalar, type Scalar } from "../../data/value.js";
import { Node } from "../../repo/node.js";
import { ComposedYaml } from "./composed.js";
import type { Piece } from "./piece.js";
import { areTooLarge, isNull, knownValueOf, scalarOf, scalarTerm, stringTerm, type Term, termOfNode } from "./term.js";

/** Gives undefined where the result is unknown. */
export type Compute = (args: Term[], place: Term["place"]) => Term | Scalar | undefined;

/** For a function of known scalars, which are taken as text or as numbers. */
export const ofScalars =
  (compute: (args: string[], place: Term["place"]) => Term | Scalar | undefined): Compute =>
  (args, place) => {
    const values = args.map(scalarOf);
    return values.every((value) => value !== undefined && value !== null)
      ? compute(values.map(String), place)
      : undefined;
  };

export const ofNumbers = (compute: (...numbers: number[]) => number | boolean): Compute =>
  ofScalars((args) => {
    const result = args.some((arg) => !/^-?[\d.]+$/.test(arg)) ? NaN : compute(...args.map(Number));
    return typeof result === "number" && !Number.isFinite(result) ? undefined : result;
  });

export const ofText =
  (compute: (first: Term, rest: Term[]) => Piece[] | undefined): Compute =>
  ([first, ...rest], place) => {
    const pieces = first && compute(first, rest);
    return pieces && stringTerm(pieces, place);
  };

export function areEqual([a, b]: Term[]): boolean | undefined {
  if (!a || !b || a.type === "unknown" || b.type === "unknown") return undefined;
  if (isNull(a) || isNull(b)) return isNull(a) === isNull(b);
  const [left, right] = [knownValueOf(a), knownValueOf(b)];
  return left === undefined || right === undefined ? undefined : isDeepStrictEqual(left, right);
}

export const negated = (truth: boolean | undefined): boolean | undefined => (truth === undefined ? undefined : !truth);

export const decoded: Compute = ([text]) => {
  const yaml = text?.type === "string" ? new ComposedYaml(text.pieces, text.place) : undefined;
  const first = yaml?.fault ? undefined : yaml?.documents[0];
  return first && termOfNode(Node.of(first.value, first.origin));
};

export function computed(compute: Compute | undefined, args: Term[], place: Term["place"]): Term | undefined {
  const result = areTooLarge(args) ? undefined : compute?.(args, place);
  return isScalar(result) ? scalarTerm(result, place) : result;
}
