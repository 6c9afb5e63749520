import { code } from "../../../data/words.js";
import { isTruthy } from "../../../model/formats/python.js";
import { intendedCondition, isLabelCondition, isLabelKey } from "../../../model/ray/labels.js";
import { writeFix } from "../../rule.js";
import { listOf, mapOf, section } from "./collections.js";
import { APPLICATION_FAILS } from "./document.js";
import { str } from "./scalars.js";
import { checked, nullable, type Shape } from "./shape.js";

const condition = checked(str, (text, outer) => {
  const site = outer.with({ outcome: APPLICATION_FAILS });
  const key = String(site.path.at(-1));
  if (!isLabelKey(key))
    return site.reject("invalid-value", {
      message: `${code(key)} is not a valid label key. ${site.outcome}. Use letters and digits, with \`-\`, \`_\` or \`.\` between them.`,
    });
  if (isLabelCondition(text)) return text;
  const meant = intendedCondition(text);
  const expected = "a label's value, `!value`, `in(a,b)` or `!in(a,b)`";
  return site.invalid(expected, code(text), meant && `Use ${code(meant)}.`, { fix: writeFix(site.ref, meant) });
});

export const labelSelector = mapOf(condition);

const fallbackFields = section({ label_selector: nullable(labelSelector) }, { rejectsOthers: true });
const fallback: Shape<unknown> = {
  ...fallbackFields,
  read: (value, site) =>
    isTruthy(value) ? fallbackFields.read(value, site) : site.invalid("a map with `label_selector`", "empty"),
};

export const fallbackStrategy: Shape<unknown> = listOf(fallback);
