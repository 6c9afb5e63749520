// The charts of Ray and of the operators that one of the repository's own charts depends on.
import { getOrCreate, groupBy } from "../../data/collections.js";
import { startOf } from "../../data/place.js";
import { isMap, mapValues, Unknown, valueAt, type ValueMap } from "../../data/value.js";
import type { Node } from "../../repo/node.js";
import { folderOf, inFolder, lastPartOf } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../catalog.js";
import { type HelmRelease, plainRelease, type Values, type ValuesLayer } from "../deployers.js";
import { NAMES_A_COMPONENT, publishedChart, versionOf } from "../pins/upstream.js";
import { misplacedValues } from "../ray-chart/misplaced-values.js";
import { combineValues, layersUnder } from "../values/layers.js";
import { mergeLayers } from "../values/merge.js";
import {
  type Chart,
  CHART_FILE,
  type Dependency,
  ownValuesOf,
  readChart,
  REQUIREMENTS_FILE,
  VALUES_FILE,
} from "./charts.js";

const LOCK_FILES = ["Chart.lock", "requirements.lock"];
/** Charts that share subcharts multiply. */
const MAX_INSTALLATIONS = 2000;
const MAX_DEPTH = 5;

/** One way in which a chart is installed. */
interface Installation extends Omit<HelmRelease, "chart"> {
  /** Nothing in the repository installs it, so it has only the charts' own values. */
  isUndeployed?: true;
}

function conditionsOf(dependency: Node): string[][] {
  return (dependency.at("condition").string?.split(",") ?? []).map((condition) => condition.trim().split("."));
}

/** The first condition that is a boolean decides. Without one, any enabled tag does. */
export function isDisabled(dependency: Node, values: ValueMap): boolean {
  const stated = conditionsOf(dependency)
    .map((path) => valueAt(values, path))
    .find((value) => typeof value === "boolean" || value instanceof Unknown);
  if (stated !== undefined) return stated === false;
  const tags = dependency.at("tags").items.map(({ string }) => string && valueAt(values, ["tags", string]));
  return tags.includes(false) && !tags.includes(true);
}

function withUnknown(blank: "" | null, map: ValueMap): ValueMap {
  return mapValues(map, (item) => (item === blank ? new Unknown("") : isMap(item) ? withUnknown(blank, item) : item));
}

const layersWithUnknown = (blank: "" | null, layers: readonly ValuesLayer[]): ValuesLayer[] =>
  layers.map((layer) => ({ ...layer, value: withUnknown(blank, layer.value) }));

/** What a dependency gets: its part of the parent's own values, and of those that the parent is installed with. */
async function valuesUnder(tree: Tree, parent: Chart, { key, declared }: Dependency, given: Values): Promise<Values> {
  const own = await ownValuesOf(tree, parent.folder);
  // A fix for one release belongs in that release's values, so these come last even where they are empty.
  const all = combineValues([own, given]);
  const isOff = declared !== undefined && all.unchecked.length === 0 && isDisabled(declared, mergeLayers(all.layers));
  const diagnostics = [...all.diagnostics, ...(await misplacedValues(tree, parent, all.layers))];
  // A null in the parent's own values deletes a default on Helm 3. Helm 4 ignores it unless the release has values.
  const layers = [...layersWithUnknown(null, layersUnder(own.layers, key)), ...layersUnder(given.layers, key)];
  return { ...all, diagnostics, layers, isDisabled: isOff || given.isDisabled };
}

function installationUnder(parent: Installation, chart: Chart, dependency: Dependency): Installation {
  const { folder } = chart;
  const ownFile = inFolder(folder, VALUES_FILE);
  const ownFiles = [CHART_FILE, REQUIREMENTS_FILE, ...LOCK_FILES].map((name) => inFolder(folder, name));
  return {
    ...parent,
    id: `${parent.id}#${dependency.key}`,
    inputs: [...ownFiles, ownFile, ...parent.inputs],
    values: async (tree) => valuesUnder(tree, chart, dependency, await parent.values(tree)),
  };
}

/** The version that the lock file gives a dependency, or else the one that is asked for. */
async function lockedVersion(tree: Tree, { folder }: Chart, declared: Node): Promise<Node> {
  const lockFile = LOCK_FILES.map((own) => inFolder(folder, own)).find((path) => tree.has(path));
  const entries = lockFile === undefined ? [] : (await tree.node(lockFile)).at("dependencies").items;
  const [locked, ...others] = entries.filter((entry) => entry.at("name").value === declared.at("name").value);
  return (locked?.at("version").text && others.length === 0 ? locked : declared).at("version");
}

type Wanted = "Ray" | "operators";

class DependencySearch {
  private readonly known = new Map<string, Promise<Installation[]>>();

  constructor(
    private readonly tree: Tree,
    private readonly deployed: ReadonlyMap<string | undefined, HelmRelease[]>,
    /** The folders of the charts that have a `file:` dependency, by the last part of its path. */
    private readonly linkers: ReadonlyMap<string, { folder: string }[]>,
  ) {}

  async releasesOf(folder: string, catalog: ChartCatalog, wanted: Wanted): Promise<HelmRelease[]> {
    const parent = await readChart(this.tree, folder);
    const releases: HelmRelease[] = [];
    for (const dependency of parent.dependencies) {
      const { name, key, declared } = dependency;
      if (!declared || (publishedChart(name) ? "operators" : "Ray") !== wanted) continue;
      const repository = declared.at("repository").string ?? "";
      const isLinked = repository.startsWith("file:");
      // A Ray chart that is in the tree is rendered with its parent.
      if (wanted === "Ray" && (isLinked || dependency.folder !== undefined)) continue;
      const asked = declared.at("version");
      const isEnough = wanted === "Ray" ? /^v?\d+\.\d+\.\d+/.test(asked.text ?? "") : versionOf(asked.text);
      const version = isEnough ? asked : await lockedVersion(this.tree, parent, declared);
      // The number of a chart that the team keeps itself is the team's own.
      const named = catalog.published(declared.at("name"), isLinked ? undefined : version, repository);
      if (!named) continue;
      // A wrapper often takes the name of the chart that it wraps.
      const chart = wanted === "Ray" && name === parent.name ? { name, version: version.text } : named;
      const switches = conditionsOf(declared).flatMap(([first, next]) => (first === key && next ? next : []));
      const own = { chart, place: declared.place, alias: key, otherKeys: ["enabled", ...switches] };
      for (const installation of await this.installationsOf(folder, 0)) {
        const release = { ...installationUnder(installation, parent, dependency), ...own };
        releases.push(installation.isUndeployed ? leftToInstaller(release) : release);
      }
    }
    return releases;
  }

  /** Each release of a chart and of the charts that contain it, or else the chart with its own values. */
  private installationsOf(folder: string, depth: number): Promise<Installation[]> {
    return getOrCreate(this.known, `${depth} ${folder}`, async () => {
      const found: Installation[] = [...(this.deployed.get(folder) ?? [])];
      for (const holder of depth < MAX_DEPTH ? await this.possibleHoldersOf(folder) : []) {
        for (const dependency of holder.dependencies.filter((own) => own.folder === folder)) {
          const room = Math.max(0, MAX_INSTALLATIONS - found.length);
          const above = (await this.installationsOf(holder.folder, depth + 1)).slice(0, room);
          found.push(...above.map((installation) => installationUnder(installation, holder, dependency)));
        }
      }
      return found.length > 0 ? found : [this.undeployed(folder)];
    });
  }

  private possibleHoldersOf(folder: string): Promise<Chart[]> {
    const above = folderOf(folderOf(folder));
    const folders = new Set([
      ...(this.tree.has(inFolder(above, CHART_FILE)) ? [above] : []),
      ...(this.linkers.get(lastPartOf(folder)) ?? []).map((linker) => linker.folder),
    ]);
    folders.delete(folder);
    return Promise.all([...folders].map((own) => readChart(this.tree, own)));
  }

  private undeployed(folder: string): Installation {
    const ownFile = inFolder(folder, VALUES_FILE);
    const root = this.tree.has(ownFile) ? ownFile : inFolder(folder, CHART_FILE);
    return { ...plainRelease(startOf(root), { folder }), isUndeployed: true };
  }
}

/** In a chart that nothing here deploys, an empty default is for whoever installs it to fill in. */
function leftToInstaller(release: HelmRelease): HelmRelease {
  return {
    ...release,
    async values(tree) {
      const values = await release.values(tree);
      return { ...values, layers: layersWithUnknown("", values.layers) };
    },
  };
}

/** A release for each such dependency, in each way that its parent is installed. */
export async function dependencyReleases(
  tree: Tree,
  releases: readonly HelmRelease[],
  catalog: ChartCatalog,
  wanted: Wanted,
): Promise<HelmRelease[]> {
  const lists = (await tree.withTrait("chart")).map((path) => {
    const separate = inFolder(folderOf(path), REQUIREMENTS_FILE);
    return tree.has(separate) ? separate : path;
  });
  const texts = (await tree.texts(lists)).map((text, index) => ({ folder: folderOf(lists[index] ?? ""), text }));
  const links = texts.flatMap(({ folder, text }) =>
    (text.match(/file:[^\s"',}]+/g) ?? []).map((link) => ({ folder, name: lastPartOf(link) })),
  );
  const search = new DependencySearch(
    tree,
    groupBy(releases, ({ chart }) => ("folder" in chart ? chart.folder : undefined)),
    groupBy(links, ({ name }) => name),
  );
  const mention = wanted === "Ray" ? /ray/i : NAMES_A_COMPONENT;
  const parents = texts.filter(({ text }) => text.includes("dependencies") && mention.test(text));
  const found = await Promise.all(parents.map(({ folder }) => search.releasesOf(folder, catalog, wanted)));
  return found.flat();
}
