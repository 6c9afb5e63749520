import { FAILSAFE_SCHEMA, load, type State, Type } from "js-yaml";
import { MAX_NESTING } from "../data/limits.js";
import { isMap, type Value } from "../data/value.js";
import { resolvePlainScalar } from "./scalars.js";
import { hasTooManyMarks } from "./syntax.js";

const plainScalar = new Type("tag:ray-review,2026:plain", { kind: "scalar", construct: resolvePlainScalar });
const schema = FAILSAFE_SCHEMA.extend({ implicit: [plainScalar] });

/** Where the two parsers might disagree: anchors, merge keys, tags, templates, keys that are no scalars, tabs, odd line ends. */
const NEEDS_FULL_PARSER =
  // Each branch starts with a rare character and looks back from it, which lets the search skip most of the text.
  /[&!?](?<=(?:^|[:?-] |[[{,]) *.)|<<[ \t]*:|\{[ \t]*[{[]|[\]}] *:|\t(?<=^[ -]*\t)|[\r\u0085\ufeff]|[.%](?<=^.)/m;
/** What the quick parser reads although it is broken, or reads otherwise: an empty list item, or text that starts with `---`. */
const READ_TOO_LENIENTLY = /-(?<=(?:^| )-)(?: *$| +#|(?<=^ *-)--\S|(?<=^ +-)--)/m;

/** With a quote, it could be the end of a quoted value that runs over lines. */
const COMMENT_LINE = /(?<=^|\n) *#[^"'\n\r\t\u0085\u2028\u2029\ufeff]*(?=\n)/g;

const looksDoubtful = (text: string): boolean => NEEDS_FULL_PARSER.test(text) || READ_TOO_LENIENTLY.test(text);

/**
 * A document's value without positions, several times faster than the full parser. Most documents have no finding, and
 * never need positions. Gives undefined for all but plain, valid YAML without repeated keys.
 */
export function readQuickly(text: string): Value | undefined {
  if ((looksDoubtful(text) && looksDoubtful(text.replace(COMMENT_LINE, "#"))) || hasTooManyMarks(text))
    return undefined;
  let depth = 0;
  const listener = (event: string, { result }: State): void => {
    depth += event === "open" ? 1 : -1;
    // It turns a key that is a list or a map into text.
    if (event === "close" && isMap(result) && (Object.hasOwn(result, "") || "[object Object]" in result))
      throw new RangeError("A key may be no scalar");
    if (depth > MAX_NESTING / 2) throw new RangeError("Too deep to read quickly");
  };
  try {
    return (load(text, { schema, listener }) as Value | undefined) ?? null;
  } catch {
    return undefined;
  }
}
