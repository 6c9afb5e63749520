import { isMap, mapValues, put, Unknown, type Value, type ValueMap } from "../data/value.js";

const TEMPLATE_MARK =
  /\{\{(?:(?!\{\{)[^\n]){0,400}?\}\}|\{%(?:(?!\{%)[^\n]){0,400}?%\}|<(?<![\w<]<)[A-Za-z][\w ./:-]{0,80}>|<(?:path:[^\s<>|]{1,300}|[\w.-]{1,80}(?= ?\|))(?: ?\|[^\n<>]{1,200})?>|<(?<=\w<)[A-Z][A-Z\d_-]{1,80}>|__[A-Z][A-Z\d_]{0,80}__|%%[A-Z][A-Z\d_]{0,80}%%|#\{[\w.-]{1,80}\}/;
const VARIABLE = /\$[{(]?(?!RAY_RUNTIME_ENV_|KUBERAY_GEN_)[A-Za-z_]/;
const DIRECTIVE_LINE =
  /^[ \t]*(?:\{\{[^\n]*\}\}|\{%[^\n]*%\}|%\{[^\n]*\}|\$\{[^\n]*\}|\$[A-Za-z_]\w*|#@[^\n]*)[ \t]*$/m;

/** A shell expands the variables in these when the pod runs. */
const SHELL_FIELDS = new Set(["command", "args", "entrypoint"]);

export const isShellField = (field: string): boolean => SHELL_FIELDS.has(field);

/** A bare word for `sed` to replace, as in `namespace: YOUR_NAMESPACE`: it names its field, which takes no capitals. */
const NAMES_ITS_FIELD = new Map([
  ["namespace", /^(?:[A-Z]{1,40}[_-]){0,4}NAMESPACE(?:[_-][A-Z]{1,40}){0,4}$/],
  ["image", /^(?:[A-Z]{1,40}[_-]){0,4}IMAGE(?:[_-][A-Z]{1,40}){0,4}$/],
]);

/** Any word such as `HEAD_ACCOUNT`, in a field that contains an object's name or an amount. */
const WORD_IN_CAPITALS = /^[A-Z]{2,40}(?:_[A-Z\d]{1,40}){1,10}$/;
const TAKES_NO_CAPITALS =
  /^(?:namespace|serviceAccount|(?:serviceAccount|claim|secret|priorityClass|runtimeClass|storageClass)Name|(?:r|minR|maxR)eplicas|numOfHosts|cpu|memory|[\w.-]{1,60}\/[gt]pu)$/;
/** Under these, `name` is an object's. Elsewhere it may be a variable's, which is in capitals by custom. */
const NAMES_AN_OBJECT = /^(?:metadata|configMap|imagePullSecrets|(?:secret|configMap)(?:Key)?Ref)$/;
const PART_OF_IMAGE = /(?:^|\/)(?:[A-Z]{2,40}(?:_[A-Z]{1,40}){1,10}|REGISTRY|REPOSITORY|PROJECT)(?:$|[/:.-])/;
const ASKS_THE_READER = /(?<![A-Za-z])(?:YOUR[_ ][A-Z]{2}|(?:REPLACE|CHANGE)[_ -]?(?:ME|WITH|THIS)(?![A-Za-z]))/;

function isBareWord(text: string, field: string, parent: string): boolean {
  if (NAMES_ITS_FIELD.get(field)?.test(text)) return true;
  if (field === "image" || field === "repository") return PART_OF_IMAGE.test(text) || ASKS_THE_READER.test(text);
  if (field === "name") return NAMES_AN_OBJECT.test(parent) && WORD_IN_CAPITALS.test(text) && /NAME|YOUR/.test(text);
  return (
    (TAKES_NO_CAPITALS.test(field) && WORD_IN_CAPITALS.test(text)) ||
    (!SHELL_FIELDS.has(field) && ASKS_THE_READER.test(text))
  );
}

export function isPlaceholder(text: string, inShell = false): boolean {
  return TEMPLATE_MARK.test(text) || (!inShell && VARIABLE.test(text));
}

const BLOCK_HEADER = /^((?: *- +)* *)(?:[^#\n]*: +)?[|>][-+\d]{0,2}[ \t]*(?:#.*)?$/;

/** A text's lines, with those of its block scalars left empty: there anything is text. */
export function linesOutsideBlocks(text: string): string[] {
  let depth: number | undefined;
  return text.split("\n").map((line) => {
    const indent = line.search(/\S/);
    if (depth !== undefined && (indent === -1 || indent > depth)) return "";
    const lead = line.length < 1000 ? BLOCK_HEADER.exec(line)?.[1] : undefined;
    depth = lead === undefined ? undefined : line.includes(": ") ? lead.length : lead.lastIndexOf("-");
    if (depth === -1) depth = indent - 1;
    return line;
  });
}

/** Whether a text has lines that only a template engine can read, such as `{{- if … }}`. */
export function hasTemplateDirective(text: string): boolean {
  return (
    /\{[{%]|%\{|\$|#@/.test(text) &&
    DIRECTIVE_LINE.test(text) &&
    linesOutsideBlocks(text).some((line) => DIRECTIVE_LINE.test(line))
  );
}

export const withPlaceholdersFilled = (text: string): string => text.replace(new RegExp(TEMPLATE_MARK, "g"), "x");

/** A quick look that spares most values and keys the other tests. */
const MAY_BE_PLACEHOLDER = /[{<$%]|__|[A-Z]{2}/;

const isPlaceholderKey = (key: string): boolean => MAY_BE_PLACEHOLDER.test(key) && isPlaceholder(key);

const standsForAValue = (text: string, field: string, parent: string): boolean =>
  MAY_BE_PLACEHOLDER.test(text) && (isPlaceholder(text, SHELL_FIELDS.has(field)) || isBareWord(text, field, parent));

export function containsPlaceholder(value: Value | undefined, field = "", parent = ""): boolean {
  if (typeof value === "string") return standsForAValue(value, field, parent);
  if (Array.isArray(value)) return value.some((item) => containsPlaceholder(item, field, parent));
  return (
    isMap(value) &&
    Object.keys(value).some((key) => isPlaceholderKey(key) || containsPlaceholder(value[key], key, field))
  );
}

/** A copy in which each string that contains a placeholder is unknown. */
export function markPlaceholders(value: Value, field = "", parent = ""): Value {
  if (typeof value === "string") return standsForAValue(value, field, parent) ? new Unknown(value) : value;
  if (Array.isArray(value)) return value.map((item) => markPlaceholders(item, field, parent));
  if (!isMap(value)) return value;
  const marked: ValueMap = {};
  for (const [key, item] of Object.entries(value)) {
    if (isPlaceholderKey(key)) marked[Unknown.KEY] = new Unknown(key);
    else put(marked, key, markPlaceholders(item, key, field));
  }
  return marked;
}

/** Undoes `markPlaceholders`, for text that something else fills in later. */
export function withPlaceholdersAsText(value: Value): Value {
  if (value instanceof Unknown) return value.text ?? value;
  return Array.isArray(value)
    ? value.map(withPlaceholdersAsText)
    : isMap(value)
      ? mapValues(value, withPlaceholdersAsText)
      : value;
}
