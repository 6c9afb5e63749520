import { groupBy } from "../../data/collections.js";
import { foldersAbove, inFolder, lastPartOf } from "../../repo/paths.js";
import { mayContainYaml } from "../../repo/traits.js";
import { Tree } from "../../repo/tree.js";
import { ChartCatalog } from "../catalog.js";
import { Declaration } from "../declarations.js";
import type { HelmRelease } from "../deployers.js";
import { gitOpsObjects, readOverlaid, unreadableObjects } from "../gitops/extract.js";
import { pathsThatNameNothing } from "../gitops/paths.js";
import { CHART_FILE, VALUES_FILE } from "../helm/charts.js";
import { leadsToRay } from "../leads.js";
import { combineExtractions, type Extraction, type Source } from "../source.js";
import { deployedByArgo } from "./application.js";
import { mayDefineCluster } from "./clusters.js";
import { Repositories } from "./repositories.js";

const KINDS = ["Application", "ApplicationSet"];
const MAX_CHART_DEPTH = 3;
const MAX_RENDERINGS = 50;

const isApplication = (object: Declaration): boolean => object.is("argoproj.io", ...KINDS);

/** The templates that make Applications, by their chart's folder. */
async function applicationCharts(tree: Tree): Promise<Map<string, string[]>> {
  const chartOf = (path: string): string | undefined =>
    foldersAbove(path).find(
      (folder) => path.startsWith(inFolder(folder, "templates/")) && tree.has(inFolder(folder, CHART_FILE)),
    );
  const paths = await tree.withTrait("argo");
  const texts = await tree.texts(paths);
  const templates = groupBy(
    paths.filter((path, index) => texts[index]?.includes("{{") && !lastPartOf(path).startsWith("_")),
    chartOf,
  );
  return new Map([...templates].flatMap(([folder, own]) => (folder === undefined ? [] : [[folder, own] as const])));
}

async function deployedByApplications(tree: Tree, charts: ChartCatalog): Promise<Partial<Extraction>> {
  const written = (await gitOpsObjects(tree)).filter(isApplication);
  const appCharts = await applicationCharts(tree);
  const templates = new Set([...appCharts.values()].flat());
  const objects = [...written];
  const read = (object: Declaration): Promise<Extraction> => deployedByArgo(object, charts, tree, repositories);
  let repositories = new Repositories(written, tree);
  const found: Partial<Extraction>[] = [
    await readOverlaid(
      tree,
      written.filter(({ address }) => !templates.has(address.file)),
      read,
    ),
  ];
  const rendered = new Set<string>();
  const leads = appCharts.size > 0 ? await leadsToRay(tree) : () => false;

  const follow = async (folder: string, release: HelmRelease | undefined, above: readonly string[]): Promise<void> => {
    if (above.includes(folder) || above.length >= MAX_CHART_DEPTH || found.length > MAX_RENDERINGS) return;
    reached.add(folder);
    const own = appCharts.get(folder) ?? [];
    const result = await (await import("./app-charts.js")).renderApplications(tree, folder, own, release);
    for (const path of result.files) rendered.add(path);
    const applications = result.objects.filter(isApplication);
    objects.push(...applications);
    repositories = new Repositories(objects, tree);
    const deployed = combineExtractions(await Promise.all(applications.map(read)));
    const concernsRay = (await tree.texts([...own, inFolder(folder, VALUES_FILE)])).some(leads);
    found.push({ ...deployed, unreadable: concernsRay ? result.faults : [] });
    await followAll(deployed.releases, [...above, folder]);
  };
  const reached = new Set<string>();
  const followAll = async (releases: readonly HelmRelease[], above: readonly string[]): Promise<void> => {
    for (const release of releases)
      if ("folder" in release.chart && appCharts.has(release.chart.folder))
        await follow(release.chart.folder, release, above);
  };
  await followAll(found[0]?.releases ?? [], []);
  for (const folder of appCharts.keys()) if (!reached.has(folder)) await follow(folder, undefined, []);

  const unrendered = written.filter(({ address: { file } }) => templates.has(file) && !rendered.has(file));
  const faulty = new Set(found.flatMap(({ unreadable = [] }) => unreadable.map(({ place }) => place.file)));
  const unreadable = [
    ...(await unreadableObjects(tree, "argo", KINDS)).filter(
      ({ place: { file } }) => !rendered.has(file) && !faulty.has(file),
    ),
    ...pathsThatNameNothing(objects, tree, (url) => repositories.ownerOf(url) === "this"),
  ];
  return combineExtractions([...found, await readOverlaid(tree, unrendered, read), { unreadable }]);
}

export const argo: Source = {
  traits: {
    argo: (_path, text) => text.includes("argoproj.io/") && /kind["']?\s*:\s*["']?Application/.test(text),
    "argo-skipped": (_path, text) => text.includes("+argocd:skip-file-rendering"),
    "argo-cluster": (_path, text) => mayDefineCluster(text),
  },
  reads: mayContainYaml,
  prefiltered: ["argo"],
  extract: deployedByApplications,
};
