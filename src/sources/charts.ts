// Which chart a release names, and who renders it.
import { stringAt } from "../data/value.js";
import { code } from "../data/words.js";
import { folderOf, inFolder, lastPartOf, resolvePath } from "../repo/paths.js";
import type { Tree } from "../repo/tree.js";
import type { HelmRelease } from "./deployers.js";
import { allRewritten } from "./rewrites.js";
import { type Loaded, nothingLoaded, type Target } from "./source.js";

export const RAY_CLUSTER = "ray-cluster";

/** Whether a remote chart's name says that it deploys Ray. The operator's own charts don't. */
export function isRayChartName(name: string): boolean {
  return (
    /(?:^|[-_])ray-?(?:cluster|job|service|serve|cronjob)?(?:$|[-_])/i.test(name) &&
    !/operator|crd|(?:^|[-_])[xv]-ray/i.test(name)
  );
}

export class ChartCatalog {
  private constructor(
    private readonly tree: Tree,
    /** The folders of the repository's own charts with Ray in their names. */
    private readonly own: ReadonlyMap<string, string>,
  ) {}

  static async of(tree: Tree): Promise<ChartCatalog> {
    const own = new Map<string, string>();
    for (const file of await tree.yamlWithTrait("chart")) {
      const name = /ray/i.test(file.text) ? stringAt(file.first?.value, ["name"]) : undefined;
      if (name !== undefined && isRayChartName(name) && !own.has(name)) own.set(name, folderOf(file.path));
    }
    return new ChartCatalog(tree, own);
  }

  /** A chart of a Helm repository or registry. Undefined where it has nothing to do with Ray. */
  named(reference: string, version: string | undefined, repository = ""): HelmRelease["chart"] | undefined {
    const name = lastPartOf(reference);
    const folder = repository.includes("ray-project") ? undefined : this.own.get(name);
    if (folder !== undefined) return { folder };
    return isRayChartName(name) ? { name, version } : undefined;
  }

  local(path: string): { folder: string } | undefined {
    const folder = resolvePath("", path);
    return folder !== undefined && this.tree.has(inFolder(folder, "Chart.yaml")) ? { folder } : undefined;
  }
}

/** Renders a release of a chart that is not in the tree. Only `ray-cluster` can be, and only Ray charts are listed. */
export async function renderChart(release: HelmRelease, tree: Tree): Promise<Loaded> {
  const { chart, place } = release;
  if (!("name" in chart) || !(release.isListed ?? isRayChartName(chart.name))) return nothingLoaded();
  if (chart.name === RAY_CLUSTER)
    return (await import("./ray-chart/index.js")).renderRayCluster(release, chart.version, tree);
  if ((await release.values(tree)).isDisabled) return nothingLoaded();
  const reason = `the chart ${code(chart.name)} is not in this repository, and charts are never downloaded`;
  return { ...nothingLoaded(), unchecked: [{ place, reason }] };
}

export function releaseTarget(release: HelmRelease): Target {
  const { id, root, label, delivery } = release;
  const inputs = [...new Set([root, ...release.inputs, ...(delivery ? [delivery.place.file] : [])])];
  return {
    id,
    root,
    label,
    delivery,
    inputs,
    load: async (tree) => allRewritten(await renderChart(release, tree), release.rewrites),
  };
}
