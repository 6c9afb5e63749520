import type { Path } from "./value.js";

/** A field, named from any object inside the resource. The field itself need not exist. */
export interface Ref {
  /** Undefined for the resource itself. */
  owner?: object;
  keys: Path;
}

export const at = (owner: object, ...keys: Path): Ref => ({ owner, keys });
export const atPath = (keys: Path): Ref => ({ keys });
export const under = (ref: Ref, ...keys: Path): Ref => ({ owner: ref.owner, keys: [...ref.keys, ...keys] });
