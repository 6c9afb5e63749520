// The packages of a conda environment that is written out in a runtime environment.
import { type Ref, under } from "../../data/ref.js";
import { childOf, listAt } from "../../data/value.js";
import { known } from "../../model/kubernetes/unknown.js";
import type { RuntimeEnv } from "../shared/reading/runtime-env.js";

interface Item {
  line: string;
  ref: Ref;
}

/** Conda's own dependencies, and those that it hands to pip. */
export function condaItemsOf(env: RuntimeEnv): { own: Item[]; forPip: Item[] } {
  const dependencies = listAt(
    known(() => env.conda),
    ["dependencies"],
  );
  const ref = under(env.ref, "conda", "dependencies");
  const textsIn = (items: unknown, owner: Ref): Item[] =>
    Array.isArray(items)
      ? items.flatMap((line: unknown, index) => (typeof line === "string" ? [{ line, ref: under(owner, index) }] : []))
      : [];
  return {
    own: textsIn(dependencies, ref),
    forPip: dependencies.flatMap((item, index) => textsIn(childOf(item, "pip"), under(ref, index, "pip"))),
  };
}
