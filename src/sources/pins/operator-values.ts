// Mistakes in the values of KubeRay's operator chart.
import { listAt, stringAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import { Tree } from "../../repo/tree.js";
import type { HelmRelease } from "../deployers.js";
import { type Loaded, nothingLoaded, type Target } from "../source.js";
import { mergeLayers, writerOf } from "../values/merge.js";

const FOR_THE_DASHBOARD = /^RAY_(?:GRAFANA|PROMETHEUS)_\w+$/;

async function misplacedVariables(release: HelmRelease, tree: Tree): Promise<SourceDiagnostic[]> {
  const { layers } = await release.values(tree);
  return listAt(mergeLayers(layers), ["env"]).flatMap((entry, index) => {
    const [name = "", path] = [stringAt(entry, ["name"]), ["env", index, "name"]];
    const place = FOR_THE_DASHBOARD.test(name) && writerOf(layers, path)?.layer.origin.locate(path).place;
    const message = `Ray's dashboard reads ${code(name)} in the head pod. Here it only reaches the operator, which doesn't pass it on. Set it in the \`env\` of each head's Ray container.`;
    return place ? { rule: "install/dashboard-variable", place, subject: name, message } : [];
  });
}

/** One for each release of the chart that has such a mistake. */
export async function operatorTargets(releases: readonly HelmRelease[], tree: Tree): Promise<Target[]> {
  const targets: Target[] = [];
  for (const release of releases) {
    const { id, root, inputs, chart } = release;
    if (!("component" in chart) || chart.component !== "kuberay") continue;
    const load = async (current: Tree): Promise<Loaded> => ({
      ...nothingLoaded(),
      diagnostics: await misplacedVariables(release, current),
    });
    if ((await load(tree)).diagnostics.length > 0) targets.push({ id: `${id}#operator`, root, inputs, load });
  }
  return targets;
}
