import { parseArgs } from "node:util";
import { nearest } from "../data/nearest.js";
import { ruleSection } from "../report/rule-pages.js";
import { RULES } from "../rules/index.js";

export function run(args: string[]): number {
  const [wanted, ...more] = parseArgs({ args, allowPositionals: true }).positionals;
  if (more.length > 0) throw new Error("explain takes one rule, or one family.");
  const rule = RULES.get(wanted ?? "");
  if (rule) {
    process.stdout.write(`${ruleSection(rule)}\n`);
    return 0;
  }
  const rules = [...RULES.values()].filter(({ id }) => wanted === undefined || id.startsWith(`${wanted}/`));
  if (rules.length === 0) {
    const meant =
      nearest(wanted ?? "", RULES.keys()) ?? [...RULES.keys()].find((id) => id.endsWith(`/${wanted ?? ""}`));
    throw new Error(
      `There is no rule "${wanted ?? ""}". ${meant ? `Did you mean ${meant}?` : "`ray-review explain` lists them."}`,
    );
  }
  const width = Math.max(...rules.map(({ id }) => id.length));
  process.stdout.write(
    rules
      .map(
        ({ id, severity, offByDefault, summary }) =>
          `${id.padEnd(width)}  ${(offByDefault ? "off" : severity).padEnd(7)}  ${summary}\n`,
      )
      .join(""),
  );
  return 0;
}
