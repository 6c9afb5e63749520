import { listAt, type Path, stringAt, Unknown, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Delivery } from "../../model/environment.js";
import { resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../charts.js";
import { type Declaration, literal, nameOrUnknown, textAt } from "../declarations.js";
import type { HelmRelease, Values } from "../deployers.js";
import { mergeRewrites, type Rewrites, rewritesOf } from "../rewrites.js";
import { assignedLayer, type Assignment, parseValuePath } from "../values/assignments.js";
import { combineValues, fileValues, noValues, unknownValues } from "../values/layers.js";
import type { Holder, ValuesHolders } from "./values-holders.js";

/** Flux shortens a longer name with a hash. */
const MAX_RELEASE_NAME = 53;
const VALUES_FROM = ["spec", "valuesFrom"];

export interface FluxContext {
  charts: ChartCatalog;
  holders: ValuesHolders;
  /** OCIRepositories, HelmCharts and the like, by `kind/name`. */
  sources: ReadonlyMap<string, Declaration[]>;
}

interface ChartChoice {
  chart: HelmRelease["chart"];
  /** The object that names the chart, and the path of its version there. */
  namedIn: Declaration;
  at: Path;
  valuesFiles: string[];
}

function sourceOf(from: Declaration, reference: Path, { sources }: FluxContext): Declaration | undefined {
  const [kind = "", name = "", namespace = from.namespace] = ["kind", "name", "namespace"].map((key) =>
    stringAt(from.value, [...reference, key]),
  );
  const named = sources.get(`${kind}/${name}`) ?? [];
  return (
    named.find(({ address }) => address.file === from.address.file) ??
    named.find((source) => source.namespace === namespace) ??
    named[0]
  );
}

function templateChart(namedIn: Declaration, spec: Path, context: FluxContext): ChartChoice | undefined {
  const { value } = namedIn;
  const name = stringAt(value, [...spec, "chart"]);
  if (name === undefined) return undefined;
  const source = sourceOf(namedIn, [...spec, "sourceRef"], context);
  const isFolder = ["GitRepository", "Bucket"].includes(stringAt(value, [...spec, "sourceRef", "kind"]) ?? "");
  const version = isFolder
    ? (textAt(source?.value, ["spec", "ref", "tag"]) ?? "HEAD")
    : textAt(value, [...spec, "version"]);
  const local = isFolder ? context.charts.local(name) : undefined;
  const chart = local ?? context.charts.named(name, version, stringAt(source?.value, ["spec", "url"]));
  const valuesFiles = listAt(value, [...spec, "valuesFiles"])
    .flatMap((entry) => (typeof entry === "string" ? (resolvePath("", entry) ?? []) : []))
    .filter((path) => local !== undefined || !/(?:^|\/)values\.yaml$/.test(path));
  return chart && { chart, namedIn, at: [...spec, isFolder ? "chart" : "version"], valuesFiles };
}

function chartOf(release: Declaration, context: FluxContext): ChartChoice | undefined {
  const namedIn = sourceOf(release, ["spec", "chartRef"], context);
  if (!namedIn) return templateChart(release, ["spec", "chart", "spec"], context);
  if (namedIn.value.kind === "HelmChart") return templateChart(namedIn, ["spec"], context);
  const url = stringAt(namedIn.value, ["spec", "url"]) ?? "";
  const at = ["spec", "ref", textAt(namedIn.value, ["spec", "ref", "semver"]) ? "semver" : "tag"];
  const chart = context.charts.named(url, textAt(namedIn.value, at), url);
  return chart && { chart, namedIn, at, valuesFiles: [] };
}

/** Whether Flux's Helm applies server-side by default depends on its version, so only a stated mode counts. */
function deliveryOf(release: Declaration): Delivery {
  const [install, upgrade] = [
    ["spec", "install", "serverSideApply"],
    ["spec", "upgrade", "serverSideApply"],
  ];
  const [onInstall, onUpgrade] = [valueAt(release.value, install), valueAt(release.value, upgrade)];
  if (onInstall === true || onUpgrade === "enabled")
    return { tool: "Flux", place: release.place(onInstall === true ? install : upgrade), apply: "server-side" };
  return { tool: "Flux", place: release.place(["kind"]), apply: onInstall === false ? "client-side" : undefined };
}

function rewritesOfRelease(release: Declaration): Rewrites {
  const renderers = listAt(release.value, ["spec", "postRenderers"]).map((renderer, index) =>
    rewritesOf(
      valueAt(renderer, ["kustomize"]),
      release.rayPatchesAt(["spec", "postRenderers", index, "kustomize"]).length > 0,
    ),
  );
  const commonMetadata = valueAt(release.value, ["spec", "commonMetadata"]) ?? null;
  return mergeRewrites([...renderers, rewritesOf({ commonMetadata }, false)]);
}

/** In Flux's order: the chart's `valuesFiles`, `valuesFrom`, `values`, and then the entries with a `targetPath`. */
async function valuesOf(
  release: Declaration,
  choice: ChartChoice,
  holders: (Holder | undefined)[],
  tree: Tree,
): Promise<Values> {
  const all: Values[] = [];
  if (listAt(release.value, ["spec", "postRenderers"]).some((renderer) => JSON.stringify(renderer).includes("spec")))
    all.push(unknownValues(release.origin(["spec", "postRenderers"]), "these patches may change the chart's defaults"));
  for (const path of choice.valuesFiles) all.push(await fileValues(tree, path, choice.namedIn.place(choice.at)));
  const targeted: Assignment[] = [];
  for (const [index, entry] of listAt(release.value, VALUES_FROM).entries()) {
    const [origin, holder] = [release.origin([...VALUES_FROM, index]), holders[index]];
    const path = parseValuePath(stringAt(entry, ["targetPath"]) ?? "");
    const source = code(`${stringAt(entry, ["kind"]) ?? ""}/${stringAt(entry, ["name"]) ?? ""}`);
    if (path) targeted.push({ path, value: new Unknown(), origin });
    else
      all.push(
        (await holder?.values(tree)) ?? unknownValues(origin, `the repository does not show the values in ${source}`),
      );
  }
  const hasLayer = all.some(({ layers }) => layers.some(({ isAssignments }) => !isAssignments));
  if (!hasLayer || valueAt(release.value, ["spec", "values"])) all.push(release.valuesAt(["spec", "values"]));
  const written = combineValues(all);
  return combineValues([written, { ...noValues(), layers: assignedLayer(targeted, written.layers) }]);
}

export async function releaseOfFlux(release: Declaration, context: FluxContext): Promise<HelmRelease | undefined> {
  const choice = chartOf(release, context);
  if (!choice) return undefined;
  const holders = await Promise.all(
    listAt(release.value, VALUES_FROM).map(async (entry) => {
      const [kind = "", name = "", key = "values.yaml", target] = ["kind", "name", "valuesKey", "targetPath"].map(
        (field) => stringAt(entry, [field]),
      );
      return target === undefined ? context.holders.find(release, kind, name, key) : undefined;
    }),
  );
  const [stated, target] = ["releaseName", "targetNamespace"].map((key) => textAt(release.value, ["spec", key]));
  const composed = target === undefined ? release.name : `${target}-${release.name}`;
  return {
    id: release.id,
    root: release.root,
    label: `${release.root} (${release.name})`,
    place: choice.namedIn.place(choice.at),
    chart: choice.chart,
    name: nameOrUnknown(stated ?? (composed.length > MAX_RELEASE_NAME ? undefined : composed)),
    namePlace: release.place(stated === undefined ? ["metadata", "name"] : ["spec", "releaseName"]),
    namespace: literal(target ?? release.namespace),
    delivery: deliveryOf(release),
    rewrites: rewritesOfRelease(release),
    inputs: [
      ...release.files,
      ...choice.namedIn.files,
      ...choice.valuesFiles,
      ...holders.flatMap((holder) => holder?.files ?? []),
    ],
    values: (tree) => release.valuesIn(tree, (current) => valuesOf(current, choice, holders, tree)),
  };
}
