import { uniqueBy } from "../../data/collections.js";
import { isMap, listAt, type Path, valueAt } from "../../data/value.js";
import type { Delivery } from "../../model/environment.js";
import { globTest } from "../../repo/globs.js";
import { inFolder, resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../charts.js";
import { type Declaration, literal, nameOrUnknown, textAt } from "../declarations.js";
import type { Declared, DeployedDirectory, HelmRelease, RayFolderTest } from "../deployers.js";
import { rewritesOf } from "../rewrites.js";
import { deliveryOf } from "./delivery.js";
import { fill, generateAll, type Generated, NOTHING_GENERATED } from "./generators.js";
import { expanded, helmValuesOf, type ValueFile, valueFileOf } from "./helm-values.js";

/** One Application: written out, or made by an ApplicationSet. */
class Application {
  private readonly spec: Path;

  constructor(
    private readonly declaration: Declaration,
    private readonly prefix: Path,
    private readonly generated: Generated,
    private readonly delivery: Delivery,
    private readonly tree: Tree,
  ) {
    this.spec = [...prefix, "spec"];
  }

  get sources(): Path[] {
    const several = listAt(this.declaration.value, [...this.spec, "sources"]);
    return several.length > 0
      ? several.map((_source, index) => [...this.spec, "sources", index])
      : [[...this.spec, "source"]];
  }

  chartOf(source: Path, charts: ChartCatalog): HelmRelease["chart"] | undefined {
    const [name, path, url = "", revision] = ["chart", "path", "repoURL", "targetRevision"].map((key) =>
      this.text([...source, key]),
    );
    if (name !== undefined) return charts.named(name, revision, url);
    if (url.startsWith("oci://") && (path ?? ".") === ".") return charts.named(url, revision, url);
    if (path === undefined || this.has([...source, "plugin"])) return undefined;
    const isChart = this.has([...source, "helm"]) || url.includes("ray-project/kuberay");
    return charts.local(path) ?? (isChart ? charts.named(path, revision ?? "HEAD", url) : undefined);
  }

  valueFilesOf(source: Path, isLocal = false): ValueFile[] {
    const [list, path] = [[...source, "helm", "valueFiles"], this.text([...source, "path"])];
    const folder = path === undefined || this.text([...source, "chart"]) ? undefined : resolvePath("", path);
    return listAt(this.declaration.value, list).flatMap((_entry, index) =>
      valueFileOf(this.text([...list, index]) ?? "", index, folder, isLocal).flatMap((file) =>
        expanded(file, this.tree),
      ),
    );
  }

  releaseOf(source: Path, chart: HelmRelease["chart"], ordinal: number): HelmRelease {
    const { declaration, prefix, delivery } = this;
    const folder = "folder" in chart && !this.text([...source, "chart"]) ? chart.folder : undefined;
    const [helm, files] = [[...source, "helm"], this.valueFilesOf(source, folder !== undefined)];
    const ownName = [...prefix, "metadata", "name"];
    const nameAt = this.text([...helm, "releaseName"]) ? [...helm, "releaseName"] : ownName;
    const paths = files.flatMap((file) => ("path" in file ? file.path : []));
    const name = literal(this.text(ownName));
    const suffixes = name === undefined ? [""] : ["", `-${name}`];
    const overrideFiles =
      folder === undefined ? [] : suffixes.map((suffix) => inFolder(folder, `.argocd-source${suffix}.yaml`));
    const instance = prefix.length === 0 ? "" : `#${name ?? ["folder" in chart ? chart.folder : "", ...paths].join()}`;
    return {
      id: `${declaration.id}${instance}#${ordinal}`,
      root: declaration.root,
      label: `${declaration.root} (${name ?? declaration.name})`,
      place: declaration.place([...source, "folder" in chart ? "path" : "targetRevision"]),
      chart,
      name: nameOrUnknown(this.text(nameAt)),
      namePlace: declaration.place(nameAt),
      namespace: literal(this.text([...this.spec, "destination", "namespace"])),
      delivery,
      inputs: [...declaration.files, ...this.generated.files, ...paths, ...overrideFiles],
      values: (tree) =>
        declaration.valuesIn(tree, (current) =>
          helmValuesOf(current, helm, { files, overrideFiles }, this.generated, tree),
        ),
    };
  }

  directoryOf(source: Path, holdsRay: RayFolderTest): DeployedDirectory | undefined {
    const path = literal(this.text([...source, "path"]));
    const folder = path === undefined || this.text([...source, "chart"]) ? undefined : resolvePath("", path);
    if (folder === undefined) return undefined;
    const options = [...source, "directory"];
    const [include, exclude] = ["include", "exclude"].map((key) => {
      const glob = this.text([...options, key]);
      return glob === undefined ? undefined : globTest(glob, true);
    });
    const substitutes = this.has([...source, "plugin"]);
    const recurses = substitutes || valueAt(this.declaration.value, [...options, "recurse"]) === true;
    const takes = (file: string): boolean =>
      /\.(?:ya?ml|json)$/.test(file) &&
      (recurses || !file.includes("/")) &&
      (include?.(file) ?? true) &&
      !exclude?.(file);
    const rayPatches = this.declaration.rayPatchesAt([...source, "kustomize"], (own) => holdsRay(folder, own));
    const rewrites = rewritesOf(valueAt(this.declaration.value, [...source, "kustomize"]), rayPatches.length > 0);
    return { folder, delivery: this.delivery, substitutes, takes, rayPatches, rewrites };
  }

  private has(path: Path): boolean {
    return isMap(valueAt(this.declaration.value, path));
  }

  private text(path: Path): string | undefined {
    const text = textAt(this.declaration.value, path);
    return text === undefined ? undefined : fill(text, this.generated) || undefined;
  }
}

/** What an Application deploys, or each Application that an ApplicationSet makes. */
export async function deployedByArgo(
  declaration: Declaration,
  charts: ChartCatalog,
  holdsRay: RayFolderTest,
  tree: Tree,
): Promise<Declared> {
  const declared: Declared = { releases: [], directories: [], unrelatedValues: [] };
  const isSet = declaration.value.kind === "ApplicationSet";
  const prefix = isSet ? ["spec", "template"] : [];
  const delivery = deliveryOf(declaration, [...prefix, "spec"]);
  const all = isSet
    ? await generateAll({ value: declaration.value, place: (path) => declaration.place(path) }, tree)
    : [NOTHING_GENERATED];
  for (const generated of all) {
    const application = new Application(declaration, prefix, generated, delivery, tree);
    let releases = 0;
    for (const source of application.sources) {
      const chart = application.chartOf(source, charts);
      const directory = chart ? undefined : application.directoryOf(source, holdsRay);
      if (chart) declared.releases.push(application.releaseOf(source, chart, releases++));
      else
        declared.unrelatedValues.push(
          ...application.valueFilesOf(source).flatMap((file) => ("path" in file ? file.path : [])),
        );
      if (directory) declared.directories.push(directory);
    }
    // A generator's file may be a values file too, and then holds keys for both.
    declared.unrelatedValues.push(...generated.files);
  }
  return {
    ...declared,
    releases: uniqueBy(declared.releases, ({ id, inputs, chart }) => JSON.stringify([id, inputs, chart])),
  };
}
