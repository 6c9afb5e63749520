import { isObjectKind, OBJECT_KINDS, type ObjectKind, RAY_OBJECT_KINDS } from "../../model/neighbours/kinds.js";
import { mayContainYaml, type Trait } from "../../repo/traits.js";
import { perTree } from "../../repo/tree.js";
import { otherKindsIn } from "../objects.js";
import type { Source } from "../source.js";

const MAKES_A_SECRET =
  /\bkind["']?\s*:\s*["']?(?!(?:External|Sealed)?Secret\b|\w*SecretStore\b)(?:\w*Secret\w*|Certificate|OnePasswordItem|ObjectBucketClaim|Bundle)\b/;

const traitOf = (kind: string): Trait => `object:${kind}`;

/** All of a file's traits are asked for in a row, and one look at its text answers them. */
let last = { text: "", kinds: new Set<string>() };

function kindsIn(text: string): ReadonlySet<string> {
  if (text !== last.text) {
    const generated = ["ConfigMap", "Secret"].filter((kind) => text.includes(`${kind.slice(1)}Generator`));
    last = { text, kinds: new Set([...otherKindsIn(text), ...generated]) };
  }
  return last.kinds;
}

/** The objects around Ray's, which are only rendered for a resource that may use them. */
export const neighbours: Source = {
  traits: {
    ...Object.fromEntries(
      Object.keys(OBJECT_KINDS).map((kind) => [
        traitOf(kind),
        (_path: string, text: string) => kindsIn(text).has(kind),
      ]),
    ),
    "makes-objects": (_path, text) => MAKES_A_SECRET.test(text),
    "kueue-resources": (_path, text) => /excludeResourcePrefixes|transformations:|IgnoreUndeclared/.test(text),
  },
  reads: mayContainYaml,
};

/** The kinds that each file may define. */
export const kindsByFile = perTree(async (tree): Promise<ReadonlyMap<string, ObjectKind[]>> => {
  const kinds = new Map<string, ObjectKind[]>();
  for (const [path, traits] of await tree.traits()) {
    const own = traits
      .flatMap((trait) => (trait === "ray" ? RAY_OBJECT_KINDS : trait.slice(traitOf("").length)))
      .filter(isObjectKind);
    if (own.length > 0) kinds.set(path, own);
  }
  return kinds;
});
