import type { Path, Value } from "./value.js";

/** An edit of a value, independent of how its text is laid out. */
export type Change<Target = Path> =
  /** Creates missing parents. An index equal to a list's length appends. */
  | { op: "set"; at: Target; value: Value }
  | { op: "remove"; at: Target }
  | { op: "rename"; at: Target; key: string }
  /** A target directly under the source nests the value one level deeper, and one directly above it undoes that. */
  | { op: "move"; at: Target; to: Target }
  /** Turns a scalar into a string, as it is spelled: `0755` becomes `"0755"`. */
  | { op: "quote"; at: Target };

export interface ValueFix<Target = Path> {
  /** Imperative, without a full stop: "Quote the value". */
  title: string;
  /** True only where it cannot change what the author meant. */
  safe: boolean;
  changes: Change<Target>[];
}

export function retarget<From, To>(change: Change<From>, map: (target: From) => To): Change<To> {
  return change.op === "move"
    ? { op: "move", at: map(change.at), to: map(change.to) }
    : { ...change, at: map(change.at) };
}
