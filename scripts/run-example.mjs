// Runs a rule's example, so that its page shows what the product really says.
import { spawnSync } from "node:child_process";
import { parse } from "yaml";

/** The component whose releases a rule's result can depend on. The others depend on none that the settings state. */
const VERSIONED_BY = {
  crd: "kuberay",
  kuberay: "kuberay",
  kubernetes: "kuberay",
  ray: "kuberay",
  "batch-scheduler": "kuberay",
  kueue: "kueue",
  yunikorn: "yunikorn",
};

/** The example's finding, and its severity on each known minor release. */
export async function runExample({ id, component, example }, { check, exampleInput, RELEASES }) {
  if (example.needs && spawnSync(example.needs, ["version"]).error)
    throw new Error(`The example of ${id} needs ${example.needs} on PATH.`);
  const input = exampleInput(example, "bad");
  const findingUnder = async (config) => (await check({ ...input, config })).findings.find(({ rule }) => rule === id);
  const finding = await findingUnder(undefined);
  if (!finding) throw new Error(`The example of ${id} doesn't get its finding.`);

  const key = VERSIONED_BY[component];
  if (!key) return { finding };
  const settings = parse(example.settings ?? "{}");
  const severities = [];
  for (const version of RELEASES[key].known.filter((release) => release.split(".").length === 2)) {
    const found = await findingUnder({ ...settings, [key]: { ...settings[key], version } });
    severities.push({ version, severity: found?.severity });
  }
  return { finding, versions: { title: RELEASES[key].title, severities } };
}
