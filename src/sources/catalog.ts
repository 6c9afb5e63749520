// Which chart a release names, and whether it is wanted.
import { groupBy } from "../data/collections.js";
import { isInRange } from "../model/formats/version-range.js";
import { Version } from "../model/formats/version.js";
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

interface OwnChart {
  name: string;
  folder: string;
  version?: string;
}

const EXACT_VERSION = /^v?\d+\.\d+\.\d+(?:[-+][\w.+-]*)?$/;
const RANGE_OR_DIGEST = /^(?:[<>=!~^ ]*v?\d|sha256:)/;

/** Whether the version that a release asks for may be the one that the tree contains. */
function mayBeWanted({ version: own = "" }: OwnChart, wanted = ""): boolean {
  const version = Version.parse(own);
  if (!version || !RANGE_OR_DIGEST.test(wanted)) return true;
  return EXACT_VERSION.test(wanted) ? wanted.replace(/^v/, "") === own.replace(/^v/, "") : isInRange(version, wanted);
}

export class ChartCatalog {
  private constructor(
    private readonly tree: Tree,
    /** The repository's own charts with Ray in their names, by name. */
    private readonly own: ReadonlyMap<string, OwnChart[]>,
  ) {}

  static async of(tree: Tree): Promise<ChartCatalog> {
    const own: OwnChart[] = [];
    for (const file of await tree.yamlWithTrait("chart")) {
      const name = /ray/i.test(file.text) ? file.node.at("name").string : undefined;
      if (name !== undefined && isRayChartName(name))
        own.push({ name, folder: folderOf(file.path), version: file.node.at("version").text });
    }
    return new ChartCatalog(
      tree,
      groupBy(own, ({ name }) => name),
    );
  }

  /** A chart of a Helm repository or registry. Undefined where it is neither Ray's nor an operator's. */
  published(reference: WrittenText, version?: WrittenText, repository?: string): HelmRelease["chart"] | undefined {
    const operator = publishedChart(reference.text);
    if (!operator) return this.atVersion(reference.text ?? "", version?.text, repository);
    const isStated = operator.version === undefined && version?.text !== undefined;
    return { ...operator, ...(isStated && { version: version.text }), place: (isStated ? version : reference).place };
  }

  /** Undefined where the name has nothing to do with Ray. */
  named(reference: string, version: string | undefined, repository = ""): HelmRelease["chart"] | undefined {
    const name = lastPartOf(reference);
    const folder = this.copiesOf(name, repository)[0]?.folder;
    if (folder !== undefined) return { folder };
    return isRayChartName(name) ? { name, version } : undefined;
  }

  local(path: string, from = ""): { folder: string } | undefined {
    const folder = resolvePath(from, path);
    return folder !== undefined && this.tree.has(inFolder(folder, "Chart.yaml")) ? { folder } : undefined;
  }

  /** The repository's copy of a published chart stands for it only at the version that the copy has. */
  private atVersion(reference: string, version: string | undefined, repository = ""): HelmRelease["chart"] | undefined {
    const name = lastPartOf(reference);
    const copies = this.copiesOf(name, repository);
    const [first] = copies;
    if (!first) return this.named(reference, version, repository);
    const same = copies.find((copy) => mayBeWanted(copy, version));
    return same ? { folder: same.folder } : { name, version, workingCopy: first.folder };
  }

  private copiesOf(name: string, repository: string): OwnChart[] {
    return repository.includes("ray-project") ? [] : (this.own.get(name) ?? []);
  }
}
