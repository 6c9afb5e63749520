import { leavesOf, mapLeaves, Unknown, type Value } from "../data/value.js";
import { printable } from "../data/words.js";
import { render } from "../engine/render.js";
import { renderBlock } from "../yaml/render.js";
import { parseArguments } from "./arguments.js";
import { localInput, STDIN_PATH } from "./input.js";
import { say } from "./output.js";

const UNKNOWN_TEXT = "(unknown)";

/** A value that only the deployment knows stays as it is written, where it is. */
const withPlaceholders = (value: Value): Value =>
  mapLeaves(value, (leaf) => (leaf instanceof Unknown ? (leaf.text ?? UNKNOWN_TEXT) : leaf));

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArguments("render", args, { config: { type: "string" } }, true);
  const { input, shown } = await localInput(positionals, values.config);
  const { resources, unrendered } = await render(input);
  for (const { value, source, mayBePatched } of resources) {
    const isPartial = leavesOf(value).some(({ leaf }) => leaf instanceof Unknown);
    const lines = [
      "---",
      `# Source: ${printable(source === STDIN_PATH ? shown(source) : source)}`,
      ...(isPartial ? ["# Some of its values or keys are only known when it is deployed."] : []),
      ...(mayBePatched ? ["# Its deployer has patches that are not applied here."] : []),
      ...renderBlock(withPlaceholders(value)),
    ];
    process.stdout.write(`${lines.join("\n")}\n`);
  }
  for (const { file, line, reason } of unrendered) say(`Not rendered: ${shown(file)}:${line}: ${reason}`);
  return unrendered.some(({ needs }) => needs) ? 2 : unrendered.some(({ isBroken }) => isBroken) ? 1 : 0;
}
