import { parseArgs } from "node:util";
import { nearest } from "../data/nearest.js";
import { ruleSection } from "../report/rule-pages.js";
import { RuleSet } from "../rules/rule-set.js";

export function run(args: string[]): number {
  const [wanted, ...more] = parseArgs({ args, allowPositionals: true }).positionals;
  if (more.length > 0) throw new Error("explain accepts one rule or one family.");
  const known = new RuleSet();
  const section = ruleSection(wanted ?? "");
  if (section !== undefined) {
    process.stdout.write(`${section}\n`);
    return 0;
  }
  const rules = known.all.filter(({ id }) => wanted === undefined || id.startsWith(`${wanted}/`));
  if (rules.length === 0) {
    const meant = nearest(wanted ?? "", known.ids) ?? known.ids.find((id) => id.endsWith(`/${wanted ?? ""}`));
    throw new Error(
      `There is no rule "${wanted ?? ""}". ${meant ? `Did you mean ${meant}?` : "`ray-review explain` lists them."}`,
    );
  }
  const width = Math.max(...rules.map(({ id }) => id.length));
  process.stdout.write(
    rules
      .map(({ id, summary }) => `${id.padEnd(width)}  ${known.defaultSeverityOf(id).padEnd(7)}  ${summary}\n`)
      .join(""),
  );
  return 0;
}
