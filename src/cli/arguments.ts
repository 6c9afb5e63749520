import { parseArgs, type ParseArgsConfig } from "node:util";
import { nearest } from "../data/nearest.js";
import { listed } from "../data/words.js";

type Options = NonNullable<ParseArgsConfig["options"]>;

/** A command's flags and arguments. Node's own messages speak to programmers, so the mistakes are found here first. */
export function parseArguments<const Own extends Options>(
  command: string,
  args: string[],
  options: Own,
  allowPositionals = false,
): ReturnType<typeof parseArgs<{ options: Own; allowPositionals: true }>> {
  const flags = Object.keys(options).map((name) => `--${name}`);
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional" && !allowPositionals)
      throw new Error(`${command} takes no argument, but got "${token.value}".`);
    if (token.kind !== "option") continue;
    const { name, rawName, value, inlineValue } = token;
    const type = Object.hasOwn(options, name) ? options[name]?.type : undefined;
    if (!type) {
      const written = args[token.index]?.split("=")[0] ?? rawName;
      const meant = nearest(written, flags);
      const advice = meant ? `Did you mean ${meant}?` : flags.length > 0 ? `It has ${listed(flags)}.` : "It has none.";
      throw new Error(`${command} has no flag ${written}. ${advice}`);
    }
    if (type === "boolean" && value !== undefined) throw new Error(`${rawName} takes no value.`);
    if (type === "string" && (value === undefined || (!inlineValue && /^-./.test(value))))
      throw new Error(`${rawName} needs a value. \`ray-review --help\` says which.`);
  }
  return parseArgs({ args, options, allowPositionals: true });
}

export function parseChoice<Choice extends string>(flag: string, value: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((candidate) => candidate === value);
  if (!choice) throw new Error(`${flag} must be ${listed(choices, "or")}, not "${value}".`);
  return choice;
}
