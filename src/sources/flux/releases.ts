import { Unknown } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Delivery } from "../../model/environment.js";
import type { Node } from "../../repo/node.js";
import { resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { type ChartCatalog, upstreamChart } from "../catalog.js";
import { type Declaration, knownText, nameOrUnknown } from "../declarations.js";
import type { HelmRelease, Values } from "../deployers.js";
import { overlaysOf, rayPatchesIn } from "../gitops/extract.js";
import { mergeRewrites, type Rewrites, rewritesOf } from "../gitops/rewrites.js";
import { type Assignment, parseValuePath, withAssignments } from "../values/assignments.js";
import { combineValues, deployedValues, unknownValues } from "../values/layers.js";
import { destinationOf, isChartless, type Lookup, revisionOf } from "./references.js";
import { type Holder, holderOf } from "./values-holders.js";

/** Flux shortens a longer name with a hash. */
const MAX_RELEASE_NAME = 53;

interface FluxContext {
  tree: Tree;
  charts: ChartCatalog;
  lookup: Lookup;
}

interface ChartChoice {
  chart: HelmRelease["chart"];
  /** The object that names the chart, and its version there. */
  namedIn: Declaration;
  at: Node;
  valuesFiles: string[];
  mayBeMissing?: boolean;
}

function templateChart(namedIn: Declaration, spec: Node, { charts, lookup }: FluxContext): ChartChoice | undefined {
  const name = spec.at("chart").string;
  if (name === undefined) return undefined;
  const source = lookup(namedIn, spec.at("sourceRef"));
  const url = source?.at("spec", "url");
  const isFolder = ["GitRepository", "Bucket"].includes(spec.at("sourceRef", "kind").string ?? "");
  const local = isFolder ? charts.local(name) : undefined;
  const chart = isFolder
    ? ((source && url && upstreamChart(url.text, name, revisionOf(source) ?? url)) ??
      local ??
      charts.named(name, source?.at("spec", "ref", "tag").text ?? "HEAD", url?.text))
    : charts.published(spec.at("chart"), spec.at("version"), url?.text);
  const valuesFiles = spec
    .at("valuesFiles")
    .items.flatMap(({ string }) => (string === undefined ? [] : (resolvePath("", string) ?? [])))
    .filter((path) => local !== undefined || !/(?:^|\/)values\.yaml$/.test(path));
  const mayBeMissing = spec.at("ignoreMissingValuesFiles").value === true;
  return chart && { chart, namedIn, at: spec.at(isFolder ? "chart" : "version"), valuesFiles, mayBeMissing };
}

function chartOf(
  release: Declaration,
  namedIn: Declaration | undefined,
  context: FluxContext,
): ChartChoice | undefined {
  if (!namedIn) return templateChart(release, release.at("spec", "chart", "spec"), context);
  if (namedIn.kind === "HelmChart") return templateChart(namedIn, namedIn.at("spec"), context);
  const [url, at] = [namedIn.at("spec", "url"), revisionOf(namedIn) ?? namedIn.at("spec", "ref", "tag")];
  const chart = context.charts.published(url, at, url.text);
  return chart && { chart, namedIn, at, valuesFiles: [] };
}

/** Whether Flux's Helm applies server-side by default depends on its version, so only a stated mode counts. */
function deliveryOf(release: Node): Delivery {
  const install = release.at("spec", "install", "serverSideApply");
  const stated = install.value === true ? install : release.at("spec", "upgrade", "serverSideApply");
  if (stated === install || stated.value === "enabled")
    return { tool: "Flux", place: stated.place, apply: "server-side" };
  return { tool: "Flux", place: release.at("kind").place, apply: install.value === false ? "client-side" : undefined };
}

function rewritesOfRelease(spec: Node): Rewrites {
  const blocks = spec.at("postRenderers").items.map((renderer) => renderer.at("kustomize"));
  return mergeRewrites([
    ...blocks.map((block) => rewritesOf(block.value, rayPatchesIn(block).length > 0)),
    rewritesOf({ commonMetadata: spec.at("commonMetadata").value }, false),
  ]);
}

/** In Flux's order: the chart's `valuesFiles`, `valuesFrom`, `values`, and then the entries with a `targetPath`. */
async function valuesOf(
  release: Declaration,
  choice: ChartChoice,
  holders: (Holder | undefined)[],
  tree: Tree,
): Promise<Values> {
  const all: Values[] = [];
  const [renderers, own] = [release.at("spec", "postRenderers"), release.at("spec", "values")];
  if (renderers.items.some(({ value }) => JSON.stringify(value).includes("spec")))
    all.push(unknownValues(renderers.origin, "these patches may change the chart's defaults"));
  const paths = choice.valuesFiles.filter((path) => !choice.mayBeMissing || tree.has(path));
  for (const path of paths) all.push(await deployedValues(tree, path, choice.at.place, "folder" in choice.chart));
  const targeted: Assignment[] = [];
  for (const [index, entry] of release.at("spec", "valuesFrom").items.entries()) {
    const path = parseValuePath(entry.at("targetPath").string ?? "");
    const source = code(`${entry.at("kind").string ?? ""}/${entry.at("name").string ?? ""}`);
    if (path) targeted.push({ path, value: new Unknown(), origin: entry.origin });
    else
      all.push(
        (await holders[index]?.values(tree)) ??
          unknownValues(entry.origin, `the repository does not show the values in ${source}`),
      );
  }
  const hasLayer = all.some(({ layers }) => layers.some(({ isAssignments }) => !isAssignments));
  if (!hasLayer || own.value) all.push(release.valuesAt(own));
  return withAssignments(combineValues(all), targeted);
}

async function releaseOf(release: Declaration, choice: ChartChoice, tree: Tree): Promise<HelmRelease> {
  const spec = release.at("spec");
  const holders = await Promise.all(spec.at("valuesFrom").items.map((entry) => holderOf(release, entry, tree)));
  const [stated, target] = [spec.at("releaseName"), spec.at("targetNamespace").text];
  const composed = target === undefined ? release.name : `${target}-${release.name}`;
  return {
    id: release.id,
    root: release.home,
    label: `${release.home} (${release.name})`,
    place: choice.at.place,
    chart: choice.chart,
    name: nameOrUnknown(stated.text ?? (composed.length > MAX_RELEASE_NAME ? undefined : composed)),
    namePlace: (stated.text === undefined ? release.at("metadata", "name") : stated).place,
    namespace: knownText(target ?? release.namespace),
    replacesDefaults: choice.valuesFiles.some((path) => tree.has(path)),
    delivery: { ...deliveryOf(release), destination: destinationOf(release) },
    skipsSchema: ["install", "upgrade"].some((key) => spec.at(key, "disableSchemaValidation").value === true),
    rewrites: rewritesOfRelease(spec),
    inputs: [
      ...release.files,
      ...choice.namedIn.files,
      ...choice.valuesFiles,
      ...holders.flatMap((holder) => holder?.files ?? []),
    ],
    values: (current) => release.valuesIn(current, (own) => valuesOf(own, choice, holders, current)),
  };
}

/** None for a chart that is not wanted. An operator's has one for each way in which overlays patch its `chartRef`. */
export async function releasesOfFlux(release: Declaration, context: FluxContext): Promise<HelmRelease[]> {
  const source = context.lookup(release, release.at("spec", "chartRef"));
  const plain = chartOf(release, source, context);
  const variants =
    source && plain && "component" in plain.chart ? await (await overlaysOf(context.tree)).variantsOf(source) : [];
  const choices = variants.length > 0 ? variants.map((variant) => chartOf(release, variant, context)) : [plain];
  return Promise.all(choices.flatMap((choice) => (choice ? releaseOf(release, choice, context.tree) : [])));
}

/** A patch that no kustomization is seen to apply is taken to be for the nearest HelmRelease of its name. */
export async function releasesOfPatch(patch: Declaration, context: FluxContext): Promise<HelmRelease[]> {
  const base = isChartless(patch) ? context.lookup(patch, patch.at("metadata"), patch.kind) : undefined;
  const overlay = {
    root: patch.home,
    files: patch.files,
    layersOver: () => Promise.resolve([{ value: patch.value, origin: patch.origin }]),
  };
  return base ? releasesOfFlux(await base.patchedBy(overlay, context.tree), context) : [];
}
