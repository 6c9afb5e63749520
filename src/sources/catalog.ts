// Which chart a release names, and whether it is wanted.
import type { WrittenText } from "../repo/node.js";
import { folderOf, inFolder, lastPartOf, resolvePath } from "../repo/paths.js";
import type { Tree } from "../repo/tree.js";
import type { HelmRelease, OperatorChart } from "./deployers.js";
import { publishedChart, upstreamFolder } from "./pins/upstream.js";

export const RAY_CLUSTER = "ray-cluster";

/** Whether a remote chart's name says that it deploys Ray. The operator's own charts don't. */
export function isRayChartName(name: string): boolean {
  return (
    /(?:^|[-_])ray-?(?:cluster|job|service|serve|cronjob)?(?:$|[-_])/i.test(name) &&
    !/operator|crd|(?:^|[-_])[xv]-ray/i.test(name)
  );
}

/** An operator's chart in its own Git repository. */
export function upstreamChart(url: string | undefined, path: string, revision: WrittenText): OperatorChart | undefined {
  const upstream = upstreamFolder(url, path);
  return upstream?.contains === "chart"
    ? { component: upstream.component, version: revision.text, place: revision.place }
    : undefined;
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
      const name = /ray/i.test(file.text) ? file.node.at("name").string : undefined;
      if (name !== undefined && isRayChartName(name) && !own.has(name)) own.set(name, folderOf(file.path));
    }
    return new ChartCatalog(tree, own);
  }

  /** A chart of a Helm repository or registry. Undefined where it is neither Ray's nor an operator's. */
  published(reference: WrittenText, version?: WrittenText, repository?: string): HelmRelease["chart"] | undefined {
    const operator = publishedChart(reference.text);
    if (!operator) return this.named(reference.text ?? "", version?.text, repository);
    const isStated = operator.version === undefined && version?.text !== undefined;
    return { ...operator, ...(isStated && { version: version.text }), place: (isStated ? version : reference).place };
  }

  /** Undefined where the name has nothing to do with Ray. */
  named(reference: string, version: string | undefined, repository = ""): HelmRelease["chart"] | undefined {
    const name = lastPartOf(reference);
    const folder = repository.includes("ray-project") ? undefined : this.own.get(name);
    if (folder !== undefined) return { folder };
    return isRayChartName(name) ? { name, version } : undefined;
  }

  local(path: string, from = ""): { folder: string } | undefined {
    const folder = resolvePath(from, path);
    return folder !== undefined && this.tree.has(inFolder(folder, "Chart.yaml")) ? { folder } : undefined;
  }
}
