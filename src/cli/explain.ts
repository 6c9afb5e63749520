import { readSettings } from "../config/read-settings.js";
import { Settings, SETTINGS_PATH } from "../config/settings.js";
import { uniqueBy } from "../data/collections.js";
import { nearest } from "../data/nearest.js";
import { printable } from "../data/words.js";
import { POLICY_PREFIX } from "../model/policy.js";
import { Tree } from "../repo/tree.js";
import { ruleSection } from "../report/rule-pages.js";
import { ruleOfPolicy } from "../rules/policy.js";
import { RuleSet } from "../rules/rule-set.js";
import { parseArguments } from "./arguments.js";
import { readConfig } from "./input.js";
import { repositoryAround } from "./locate-tree.js";
import { WorkTree } from "./work-tree.js";

/** The policies of the repository around the current folder, or of the file that `--config` names. */
async function policiesHere(config: string | undefined): Promise<Settings["policies"]> {
  const root = repositoryAround(process.cwd()) ?? process.cwd();
  const tree = new Tree(new WorkTree(root, [SETTINGS_PATH], new Set()));
  const { files } = await readSettings(tree, { config: readConfig(root, config) });
  return new Settings(files).policies;
}

function policySection({ policy, files }: Settings["policies"][number]): string {
  const { id, severity, summary, explanation } = ruleOfPolicy(policy);
  const facts = [`- Severity: ${severity}`, ...(files ? [`- Only for: ${files.join(", ")}`] : [])];
  return [`## ${id}`, "", summary, "", explanation, "", ...facts].map(printable).join("\n");
}

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArguments("explain", args, { config: { type: "string" } }, true);
  const [wanted, ...more] = positionals.map((name) => name.replace(/\/\*$/, ""));
  if (more.length > 0) throw new Error("explain accepts one rule or one family.");
  const policies = await policiesHere(values.config);
  const known = new RuleSet(uniqueBy(policies, ({ policy }) => policy.id).map(({ policy }) => policy));
  const own = policies.filter(({ policy }) => POLICY_PREFIX + policy.id === wanted);
  const section = own.length > 0 ? own.map(policySection).join("\n\n") : ruleSection(wanted ?? "");
  if (section !== undefined) {
    process.stdout.write(`${section}\n`);
    return 0;
  }
  const rules = known.all.filter(({ id }) => wanted === undefined || id.startsWith(`${wanted}/`));
  if (rules.length === 0) {
    if (wanted === "policy") throw new Error(`${values.config ?? SETTINGS_PATH} has no policies.`);
    const meant = nearest(wanted ?? "", known.ids) ?? known.ids.find((id) => id.endsWith(`/${wanted ?? ""}`));
    throw new Error(
      `There is no rule "${wanted ?? ""}". ${meant ? `Did you mean ${meant}?` : "`ray-review explain` lists them."}`,
    );
  }
  const width = Math.max(...rules.map(({ id }) => id.length));
  process.stdout.write(
    rules
      .map(
        ({ id, summary }) => `${id.padEnd(width)}  ${known.defaultSeverityOf(id).padEnd(7)}  ${printable(summary)}\n`,
      )
      .join(""),
  );
  return 0;
}
