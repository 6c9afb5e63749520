// The syntax of Ray's own node labels, and of the selectors that pick nodes by them.

const NAME = String.raw`[a-zA-Z\d](?:[\w.-]{0,61}[a-zA-Z\d])?`;
const KEY = new RegExp(String.raw`^(?:[\w.-]{0,253}/)?${NAME}$`);
const VALUE = new RegExp(`^(?:${NAME})?$`);
const CONDITION = new RegExp(String.raw`^(?:!?(?:${NAME}|(?:in)?\(${NAME}(?:, ?${NAME})*\)))?$`);
const LONGEST_CONDITION = 4000;

export const ACCELERATOR_LABEL = "ray.io/accelerator-type";

export const isLabelKey = (key: string): boolean => KEY.test(key);
export const isLabelValue = (value: string): boolean => VALUE.test(value);
export const isLabelCondition = (text: string): boolean => text.length > LONGEST_CONDITION || CONDITION.test(text);

/** Ray's spelling of a condition that is written as in Kubernetes, such as `notin (a, b)`. */
export function intendedCondition(text: string): string | undefined {
  const [, negation, values] = /^(not ?|! ?)?in ?(\(.*\))$/i.exec(text.trim()) ?? [];
  const meant = values && `${negation ? "!" : ""}in${values.replaceAll(" ", "")}`;
  return meant && isLabelCondition(meant) ? meant : undefined;
}
