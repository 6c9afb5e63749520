// Who starts Ray in a container: the operator's generated line, or the container's own command.
import { invocationOf, openingOf, readScript, type Script, scriptIndexOf, type Word } from "../formats/shell.js";
import { type Group, isOverwritten } from "../kuberay/views.js";
import type { Container } from "../kubernetes/generated/kubernetes-types.js";
import { FLAGS } from "./flags.js";
import type { Argument } from "./params.js";

export const GENERATED = "KUBERAY_GEN_RAY_START_CMD";

export interface Launch {
  /** The container's `command` and `args`. Empty where they are unknown. */
  argv: string[];
  /** The operator leaves `command` and `args` as they are, instead of putting them before its own line. */
  isOwnCommand: boolean;
  /**
   * What becomes of `rayStartParams`. `parsed`: a shell reads the generated line. `expanded`: the line comes out of a
   * variable, so it is split at spaces and its quotes stay. `unused`: the container has its own `ray start`.
   */
  line: "parsed" | "expanded" | "unused" | "unknown";
  /** The word of `argv` that runs the variable, where `line` is `expanded`. */
  expansion?: { index: number; word: Word };
  /** The container's own `ray start`, where `line` is `unused` and it can be read. `isLast`: nothing runs after it. */
  own?: { flags: Map<string, Argument>; isLast: boolean };
}

/** As the operator joins them: with two spaces, so that the items `ray` and `start` don't make `ray start`. */
export const joined = (argv: readonly string[]): string => argv.map((item) => ` ${item} `).join("");

function expansionIn(argv: string[], isOwnCommand: boolean): Launch["expansion"] {
  const index = isOwnCommand ? scriptIndexOf(argv) : argv.findIndex((item) => item.includes(GENERATED));
  if (index === undefined) return undefined;
  const word = readScript(argv[index] ?? "")
    .commands.map((command) => invocationOf(command)[0])
    .find((first) => first?.expansions.some(({ form, body }) => form === "variable" && body === GENERATED));
  return word && { index, word };
}

function flagsIn(words: Word[]): Map<string, Argument> {
  const flags = new Map<string, Argument>();
  words.forEach((word, index) => {
    const [, name, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(word.text) ?? [];
    if (name === undefined) return;
    const holder = attached === undefined ? words[index + 1] : word;
    const text = holder?.expansions.length === 0 ? (attached ?? holder.text) : undefined;
    if (attached === undefined && FLAGS.get(name)?.type === "switch") flags.set(name, { is: "bare" });
    else flags.set(name, text === undefined ? { is: "unknown" } : { is: "text", text });
  });
  return flags;
}

/** The script of `bash -c SCRIPT`, or else the items themselves. */
export function scriptIn(argv: string[]): Script {
  const index = scriptIndexOf(argv);
  return readScript(index === undefined ? joined(argv) : (argv[index] ?? ""));
}

function ownStartIn({ commands, stop }: Script): Launch["own"] {
  const real = commands.filter(({ words }) => words.length > 0);
  const [only, second] = real.filter((command) => openingOf(command).startsWith("ray start"));
  // A variable may contain any flag.
  if (!only || second || only.words.some(({ text }) => text.startsWith("$"))) return undefined;
  return { flags: flagsIn(invocationOf(only)), isLast: only === real.at(-1) && stop !== "here-document" };
}

export function launchOf(group: Group, container: Container): Launch {
  const argv = [...(container.command ?? []), ...(container.args ?? [])];
  const text = joined(argv);
  const hasOwnStart = text.includes("ray start");
  const isOwnCommand = hasOwnStart || isOverwritten(group);
  if (text.includes(GENERATED)) {
    const expansion = expansionIn(argv, isOwnCommand);
    // A script may also edit the line before it runs it.
    const isEvaluated = /\beval +"?\$\{?KUBERAY_GEN_RAY_START_CMD\}?(?:["\s;]|$)/.test(text);
    return { argv, isOwnCommand, expansion, line: expansion ? "expanded" : isEvaluated ? "parsed" : "unknown" };
  }
  if (hasOwnStart || /\bray {2}start /.test(text)) {
    const own = ownStartIn(isOwnCommand ? scriptIn(argv) : readScript(text));
    return { argv, isOwnCommand, own, line: "unused" };
  }
  return { argv, isOwnCommand, line: isOwnCommand ? "unknown" : "parsed" };
}
