#!/usr/bin/env node
import { messageOf, printable } from "../data/words.js";
import { loadCheck } from "./precompiled.js";
import { packageVersion, USAGE } from "./usage.js";

/** Each command is loaded on its own, so that `check` doesn't pay for the App's libraries. */
const COMMANDS: Record<string, () => Promise<{ run: (args: string[]) => Promise<number> | number }>> = {
  check: () => Promise.resolve(loadCheck().command),
  pr: () => import("./pr.js"),
  explain: () => import("./explain.js"),
  render: () => import("./render.js"),
  init: () => import("./init.js"),
  doctor: () => import("./doctor.js"),
  serve: () => import("./serve.js"),
};

const COULD_NOT_CHECK = 2;

async function main([name, ...args]: string[]): Promise<number> {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  if (name === "--version" || name === "-v") process.stdout.write(`${packageVersion()}\n`);
  else if (name === "help" || [name, ...options].some((arg) => arg === "--help" || arg === "-h"))
    process.stdout.write(USAGE);
  else if (name !== undefined && Object.hasOwn(COMMANDS, name))
    return (await COMMANDS[name]?.())?.run(args) ?? COULD_NOT_CHECK;
  else
    throw new Error(
      `${name === undefined ? "A command is required." : `There is no command "${name}".`}\n\n${USAGE.trimEnd()}`,
    );
  return 0;
}

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exit(COULD_NOT_CHECK);
});

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  process.stderr.write(`ray-review: ${messageOf(error).split("\n").map(printable).join("\n")}\n`);
  process.exitCode = COULD_NOT_CHECK;
}
