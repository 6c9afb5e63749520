import { FAILSAFE_SCHEMA, load, type State, Type } from "js-yaml";
import { aliasLimitOf, MAX_NESTING } from "../data/limits.js";
import { isMap, put, type Value, type ValueMap } from "../data/value.js";
import { resolvePlainScalar } from "./scalars.js";
import { hasTooManyMarks } from "./syntax.js";
import { CHARACTERS_A_VALUE } from "./tree.js";

const plainScalar = new Type("tag:ray-review,2026:plain", { kind: "scalar", construct: resolvePlainScalar });
const schema = FAILSAFE_SCHEMA.extend({ implicit: [plainScalar] });

/** Where the two parsers might disagree: anchors, merge keys, tags, templates, keys that are no scalars, tabs, odd line ends. */
const NEEDS_FULL_PARSER =
  // Each branch starts with a rare character and looks back from it, which lets the search skip most of the text.
  /[&!?](?<=(?:^|[:?-] |[[{,]) *.)|<<[ \t]*:|\{[ \t]*[{[]|[\]}] *:|\t(?<=^[ -]*\t)|[\r\u0085\ufeff]|[.%](?<=^.)/m;
/** What the quick parser reads although it is broken, or reads otherwise: an empty list item, or text that starts with `---`. */
const READ_TOO_LENIENTLY = /-(?<=(?:^| )-)(?: *$| +#|(?<=^ *-)--\S|(?<=^ +-)--)/m;
/** A quote that is not closed on its line. The quick parser takes what follows its end for the next key. */
const OPEN_QUOTE = /"(?<=[:-] +")[^"\n]*$|'(?<=[:-] +')[^'\n]*$/m;

/** With a quote, it could be the end of a quoted value that runs over lines. */
const COMMENT_LINE = /#(?<=(?:^|\n) *#)[^"'\n\r\t\u0085\u2028\u2029\ufeff]*(?=\n)/g;
/** As people write them: an anchor on the value of a key, and a merge key at the start of an entry. */
const USUAL_ANCHOR = /&(?<=^[ -]{0,200}[\w./-]{1,200}: +&)[\w-]+(?= +[\w"'|>[{#]| *$)/gm;
const USUAL_MERGE_KEY = /<<(?<=^[ -]*<<)(?=: +[*[])/gm;
/** An alias that may be a key or with an odd name, and a merge key in quotes. */
const UNUSUAL_ALIAS = /\*[\w-]+(?: *:|[^\w\s,\]}-])|\*(?<=(?:^|[{,]) *\*)(?<!<<: \[[\w*, -]{0,200})\w|["']<</m;

const looksDoubtful = (text: string): boolean =>
  NEEDS_FULL_PARSER.test(text) || READ_TOO_LENIENTLY.test(text) || OPEN_QUOTE.test(text);

/** The parser turns a key that is a list or a map into text. */
function refuseOddKeys(event: string, { result }: State): void {
  if (event === "close" && isMap(result) && (Object.hasOwn(result, "") || "[object Object]" in result))
    throw new RangeError("A key may be no scalar");
}

/** A copy in which each alias is a value of its own, and merge keys are applied. */
function expanded(root: Value, limit: number): Value {
  let left = limit;
  const copyOf = (value: Value, depth: number): Value => {
    left -= 1 + (typeof value === "string" ? value.length / CHARACTERS_A_VALUE : 0);
    if (left < 0 || depth > MAX_NESTING / 2) throw new RangeError("Too large to read quickly");
    if (Array.isArray(value)) return value.map((item) => copyOf(item, depth + 1));
    if (!isMap(value)) return value;
    const copy: ValueMap = {};
    for (const [key, item] of Object.entries(value)) {
      left -= key.length / CHARACTERS_A_VALUE;
      // The later of two keys wins, and an object forgets where those that are numbers stood.
      if (key === "<<" && Object.keys(copy).some((other) => /^\d/.test(other))) throw new RangeError("Unknown order");
      if (key !== "<<") put(copy, key, copyOf(item, depth + 1));
      else
        for (const source of [copyOf(item, depth + 1)].flat().reverse()) {
          if (!isMap(source)) throw new RangeError("Only maps can be merged");
          for (const [merged, own] of Object.entries(source)) put(copy, merged, own);
        }
    }
    return copy;
  };
  return copyOf(root, 0);
}

/**
 * A document's value without positions, several times faster than the full parser. Most documents have no finding, and
 * never need positions. Gives undefined for all but plain, valid YAML without repeated keys.
 */
export function readQuickly(text: string): Value | undefined {
  let hasAnchors = false;
  if (looksDoubtful(text)) {
    const code = text.replace(COMMENT_LINE, "#");
    const withoutAnchors = code.replace(USUAL_ANCHOR, "").replace(USUAL_MERGE_KEY, "key");
    hasAnchors = withoutAnchors !== code;
    if (looksDoubtful(withoutAnchors) || (hasAnchors && UNUSUAL_ALIAS.test(code))) return undefined;
  }
  if (hasTooManyMarks(text)) return undefined;
  try {
    // It gives up past 100 levels.
    const listener = /\{(?!\})/.test(text) ? refuseOddKeys : undefined;
    const value = (load(text, { schema, listener }) as Value | undefined) ?? null;
    return hasAnchors ? expanded(value, aliasLimitOf(text.length, 0)) : value;
  } catch {
    return undefined;
  }
}
