// Checks of the fields that several Kubernetes objects share: label selectors, access modes and port references.
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { LabelSelector, LabelSelectorRequirement } from "../../model/kubernetes/generated/kubernetes-types.js";
import { LABEL_VALUE, MAX_PORT, PORT_NAME, QUALIFIED_NAME } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { safeFix, set, writeFix } from "../rule.js";
import type { Checks } from "./checks.js";

export const SET_OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"];

/** The operators that take no values, each with its counterpart that does. */
const COUNTERPARTS = new Map([
  ["Exists", "In"],
  ["DoesNotExist", "NotIn"],
]);

export function checkRequirement(requirement: LabelSelectorRequirement, operators: string[], check: Checks): void {
  check.syntax(requirement, "key", QUALIFIED_NAME, "label key", "rejected");
  const { operator } = requirement;
  const operatorRef = at(requirement, "operator");
  if (/^(?:equals?|==?)$/i.test(operator))
    return check.reject(operatorRef, `${code(operator)} is not a valid selector operator`, {
      advice: "Use `In`.",
      fix: writeFix(operatorRef, "In"),
    });
  if (!operators.includes(operator)) return check.choice(requirement, "operator", operators, "rejected");
  const count = requirement.values?.length ?? 0;
  const ref = at(requirement, "values");
  const also = [{ at: operatorRef, message: "The operator" }];
  const counterpart = COUNTERPARTS.get(operator);
  if (counterpart) {
    if (count > 0)
      check.reject(ref, `The operator ${code(operator)} does not accept \`values\``, {
        also,
        advice: `Use ${code(counterpart)} to compare with the values, or remove them.`,
        fix: writeFix(operatorRef, counterpart),
      });
  } else if (count === 0) {
    if (check.isWhole(requirement)) check.reject(ref, `The operator ${code(operator)} requires \`values\``, { also });
  } else if (count > 1 && !SET_OPERATORS.includes(operator))
    check.reject(ref, `The operator ${code(operator)} requires exactly one value`, { also });
}

export function checkLabelSelector(selector: LabelSelector | undefined, check: Checks): void {
  known(() => check.labels(selector?.matchLabels, "selector"));
  each(
    known(() => selector?.matchExpressions),
    (requirement) => {
      checkRequirement(requirement, SET_OPERATORS, check);
      check.eachSyntax(requirement.values, LABEL_VALUE, "label value");
    },
  );
}

interface KeyedTerm {
  labelSelector?: LabelSelector;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
}

/** The API server adds the pod's own value of each of these keys to the selector, which must not then have the key twice. */
export function checkLabelKeys(term: KeyedTerm, podLabels: () => object | undefined, check: Checks): void {
  for (const field of ["matchLabelKeys", "mismatchLabelKeys"] as const) {
    if (!term[field]?.length) continue;
    check.eachSyntax(term[field], QUALIFIED_NAME, "label key");
    if (!term.labelSelector && check.isWhole(term))
      check.reject(at(term, field), `${code(field)} only narrows a \`labelSelector\`, but none is set`, {
        also: [{ at: at(term, "labelSelector"), message: "The selector belongs here" }],
      });
  }
  const { matchLabelKeys: keys, labelSelector: selector } = term;
  if (!keys) return;
  const opposed = new Set(term.mismatchLabelKeys);
  const selected = new Set([
    ...Object.keys(selector?.matchLabels ?? {}),
    ...(selector?.matchExpressions ?? []).map(({ key }) => key),
  ]);
  const seen = new Set<string>();
  each(keys, (key, index) => {
    const isRepeat = seen.size === seen.add(key).size;
    const isAddedTwice = (isRepeat || selected.has(key)) && Object.hasOwn(podLabels() ?? {}, key);
    const other = opposed.has(key) ? "mismatchLabelKeys" : isAddedTwice ? "labelSelector" : undefined;
    if (isRepeat && isAddedTwice) check.reject(at(keys, index), `\`matchLabelKeys\` lists ${code(key)} twice`);
    else if (other)
      check.reject(at(keys, index), `The key ${code(key)} is in both \`matchLabelKeys\` and ${code(other)}`, {
        also: [{ at: at(term, other), message: "Also used here" }],
      });
  });
}

const ACCESS_MODES = ["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"];

export function checkAccessModes({ accessModes = [] }: { accessModes?: string[] }, check: Checks): void {
  each(accessModes, (_mode, index) => check.choice(accessModes, index, ACCESS_MODES, "rejected"));
  if (accessModes.includes("ReadWriteOncePod") && new Set(accessModes).size > 1)
    check.reject(at(accessModes), "`ReadWriteOncePod` cannot be combined with another access mode");
}

/** A field that accepts a port's number or its name. */
export function checkPortReference<Key extends string>(
  owner: Partial<Record<Key, string | number>> | undefined,
  key: Key,
  check: Checks,
): void {
  const port = known(() => owner?.[key]);
  if (!owner || port === undefined) return;
  const fields: Record<string, string | number | undefined> = owner;
  if (typeof port === "number") return check.range(fields, key, 1, MAX_PORT);
  if (!/^[1-9]\d{0,4}$/.test(port)) return check.syntax(fields, key, PORT_NAME, "port name", "rejected");
  const ref = at(owner, key);
  check.reject(ref, `The quoted port ${code(port)} is read as a name, and a port name must contain a letter`, {
    advice: "Remove the quotes.",
    fix: safeFix("Remove the quotes", set(ref, Number(port))),
  });
}
