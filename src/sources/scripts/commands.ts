// The helm, kubectl and kustomize commands in a text, whatever language surrounds them.
import { readScript } from "../../model/formats/shell.js";
import type { WrittenText } from "../../repo/node.js";
import type { ScriptFile } from "./variables.js";

export interface Invocation {
  program: "helm" | "kubectl";
  /** The arguments, with variables filled in. */
  words: WrittenText[];
  line: number;
  /** It is in a comment, or is printed for someone to type. */
  isQuoted: boolean;
}

const MAX_COMMAND_LINES = 60;
const PROGRAM =
  /(?<![\w.-])(helm|kubectl|kustomize|oc)3?(?:\.exe)?(?=\s)|\$\{?(HELM|KUBECTL|KUSTOMIZE)(?:_[A-Z]+)?\}?"?(?=\s)/g;
const QUOTED = /(?:^|\s)(?:#|\/\/|@?echo\b(?![^]*(?:&&|;|\|))|printf\b(?![^]*(?:&&|;|\|)))/;
const TILT_CALL = /^\s*(?:\w+\s*=\s*)?helm_(remote|resource)\(/;

/** A backslash continues a command, and so does a flag that starts the next line of YAML's folded text. */
function linesOfCommand(lines: readonly string[], first: number): string[] {
  const own = lines.slice(first, first + MAX_COMMAND_LINES);
  const last = own.findIndex((row, index) => !/[\\`]\s*$/.test(row) && !/^\s+--?[a-z]/.test(own[index + 1] ?? ""));
  return own.slice(0, last === -1 ? undefined : last + 1).map((row) => row.replace(/(?:\\|\s`)\s*$/, ""));
}

function shellCommands(file: ScriptFile, first: number): Invocation[] {
  const row = file.lines[first] ?? "";
  return [...row.matchAll(PROGRAM)].flatMap(({ 0: all, 1: named, 2: variable = "", index }) => {
    const lines = linesOfCommand(file.lines, first);
    const text = lines.join(" ").slice(index + all.length);
    // It may be a string of another language, or Markdown's inline code.
    const opening = named && /["'`]$/.exec(row.slice(0, index))?.[0];
    const [command, next] = readScript(opening ? (text.split(opening)[0] ?? "") : text).commands;
    const words = (command?.words ?? []).map(({ text: word, raw }) => {
      const line = lines.findIndex((own) => own.includes(raw));
      return file.fill(word, first + 1 + Math.max(line, 0));
    });
    const program = (named ?? variable).toLowerCase();
    // What is only rendered is not installed.
    const renders = program === "kustomize" || words.some((word) => word.text === "template");
    if (renders && !(command?.end === "|" && next?.words.some((word) => /^(?:apply|create)$/.test(word.text))))
      return [];
    if (program === "kustomize") words.unshift(file.fill("apply", first + 1));
    return {
      program: program === "helm" ? "helm" : "kubectl",
      words,
      line: first + 1,
      isQuoted: QUOTED.test(row.slice(0, index)),
    };
  });
}

/** A string of Starlark, or a sum of strings and names, as a shell would spell it. */
const starlarkText = (expression: string): string =>
  expression
    .split("+")
    .map((part) => /^\s*["']([^]*)["']\s*$/.exec(part)?.[1] ?? `\${${part.trim()}}`)
    .join("");

const TILT_FLAGS = new Map([
  ["version", "--version"],
  ["set", "--set"],
  ["values", "--values"],
  ["flags", ""],
  ["chart", ""],
]);

/** Tilt's `helm_remote(chart, …)` and `helm_resource(name, chart, …)`, as the command that they run. */
function tiltCall(file: ScriptFile, first: number): Invocation[] {
  if (!TILT_CALL.test(file.lines[first] ?? "")) return [];
  const text = file.lines.slice(first, first + MAX_COMMAND_LINES).join("\n");
  const start = text.indexOf("(") + 1;
  const words = [file.fill("install", first + 1)];
  let flag: string | undefined = "";
  const tokens = /#.*|(\w+)\s*=|(\))|((?:"[^"\n]*"|'[^'\n]*'|\w+)(?:\s*\+\s*(?:"[^"\n]*"|'[^'\n]*'|\w+))*)/g;
  for (const { 1: keyword, 2: end, 3: value, index } of text.slice(start).matchAll(tokens)) {
    if (end) break;
    if (keyword) flag = TILT_FLAGS.get(keyword);
    if (value === undefined || flag === undefined) continue;
    const line = first + text.slice(0, start + index).split("\n").length;
    words.push(file.fill(`${flag && `${flag}=`}${starlarkText(value)}`, line));
  }
  return [{ program: "helm", words, line: first + 1, isQuoted: false }];
}

export function invocationsIn(file: ScriptFile): Invocation[] {
  return file.lines.flatMap((_row, index) => [...shellCommands(file, index), ...tiltCall(file, index)]);
}
