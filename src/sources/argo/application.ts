import { uniqueBy } from "../../data/collections.js";
import { isMap } from "../../data/value.js";
import type { Delivery } from "../../model/environment.js";
import { globTest } from "../../repo/globs.js";
import type { Node, WrittenText } from "../../repo/node.js";
import { inFolder, resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { type ChartCatalog, upstreamChart } from "../catalog.js";
import { type Declaration, knownText, nameOrUnknown } from "../declarations.js";
import type { DeployedDirectory, HelmRelease } from "../deployers.js";
import { onlyPinsOf, rayFoldersOf, rayPatchesIn } from "../gitops/extract.js";
import { rewritesOf } from "../gitops/rewrites.js";
import { kustomizationIn } from "../kustomize/references.js";
import { upstreamManifestPins } from "../pins/flags.js";
import { combineExtractions, type Extraction } from "../source.js";
import { deliveryOf, destinationOf } from "./delivery.js";
import { fill, filledText, generateAll, type Generated, NOTHING_GENERATED } from "./generators.js";
import { expanded, helmValuesOf, type ValueFile, valueFileOf } from "./helm-values.js";
import type { Repositories } from "./repositories.js";

const pathsOf = (files: readonly ValueFile[]): string[] => files.flatMap((file) => ("path" in file ? file.path : []));

const TAG_OR_COMMIT = /^(?:[\w-]*v?\d+\.\d+\.\d+(?:-[\w.]+)?|[\da-f]{40})$/;

/** Argo CD drops a block in which nothing is set. */
const hasOptions = (source: Node, tool: string): boolean =>
  source
    .at(tool)
    .entries.some(([, { value }]) =>
      typeof value === "object" ? Object.keys(value ?? {}).length > 0 : Boolean(value),
    );

/** One Application: written out, or made by an ApplicationSet. */
class Application {
  private readonly delivery: Delivery;

  /** @param object The declaration itself, or its template. */
  constructor(
    private readonly declaration: Declaration,
    private readonly object: Node,
    private readonly generated: Generated,
    delivery: Delivery,
    private readonly tree: Tree,
    private readonly repositories: Repositories,
    private readonly rayFolders: ReadonlySet<string | undefined>,
  ) {
    const cluster = object.at("spec", "destination");
    this.delivery = {
      ...delivery,
      destination: destinationOf(this.text(cluster.at("name")) ?? this.text(cluster.at("server"))),
    };
  }

  async extract(charts: ChartCatalog): Promise<Partial<Extraction>> {
    const found = combineExtractions([]);
    const several = this.object.at("spec", "sources").items;
    let ordinal = 0;
    for (const source of several.length > 0 ? several : [this.object.at("spec", "source")]) {
      const chart = this.chartOf(source, charts);
      const isOperator = chart !== undefined && "component" in chart;
      // An operator's release is no target, and takes no number from those that are.
      if (chart) found.releases.push(this.releaseOf(source, chart, isOperator ? ordinal : ordinal++));
      if (!chart || isOperator) found.unrelatedValues.push(...pathsOf(this.valueFilesOf(source)));
      if (chart) continue;
      const [url, path] = [this.text(source.at("repoURL")), this.text(source.at("path"))];
      const revision = filledText(source.at("targetRevision"), this.generated);
      const { destination } = this.delivery;
      found.pins.push(
        ...upstreamManifestPins(url, path, revision, this.declaration).map((pin) => ({ ...pin, destination })),
      );
      found.directories.push(...(await this.directoryOf(source)));
    }
    // A generator's file may be a values file too, and then contains keys for both.
    found.unrelatedValues.push(...this.generated.files);
    return this.generated.isPartial ? onlyPinsOf(found) : found;
  }

  private chartOf(source: Node, charts: ChartCatalog): HelmRelease["chart"] | undefined {
    const read = (key: string): WrittenText => filledText(source.at(key), this.generated);
    const [name, repository, revision] = [read("chart"), read("repoURL"), read("targetRevision")];
    const [path, url = ""] = [this.text(source.at("path")), repository.text];
    if (name.text !== undefined) return charts.published(name, revision, url);
    if (url.startsWith("oci://") && (path ?? ".") === ".") return charts.published(repository, revision, url);
    if (path === undefined || !this.mayBeChart(source, path)) return undefined;
    const isChart = isMap(source.at("helm").value) || url.includes("ray-project/kuberay");
    const local = charts.local(path);
    if (local && this.rayFolders.has(local.folder) && this.isHeldBack(source))
      return { name: path, version: revision.text, workingCopy: local.folder };
    return (
      upstreamChart(url, path, revision) ??
      local ??
      (isChart ? charts.named(path, revision.text ?? "HEAD", url) : undefined)
    );
  }

  /** The chart stays at a tag or a commit while its values follow another revision, so the two never meet as they are here. */
  private isHeldBack(source: Node): boolean {
    const revision = this.text(source.at("targetRevision")) ?? "";
    const isOther = (other: Node): boolean =>
      other.at("ref").exists && this.text(other.at("targetRevision")) !== revision;
    return TAG_OR_COMMIT.test(revision) && this.object.at("spec", "sources").items.some(isOther);
  }

  /** A block of options says which tool builds a folder. Without one, a kustomization wins over a chart. */
  private mayBeChart(source: Node, path: string): boolean {
    if (isMap(source.at("plugin").value) || hasOptions(source, "kustomize") || hasOptions(source, "directory"))
      return false;
    const folder = resolvePath("", path);
    return hasOptions(source, "helm") || folder === undefined || kustomizationIn(this.tree, folder) === undefined;
  }

  /** Undefined for a source that names a chart. */
  private folderOf(source: Node): string | undefined {
    const path = this.text(source.at("path"));
    return path === undefined || this.text(source.at("chart")) ? undefined : resolvePath("", path);
  }

  private valueFilesOf(source: Node, isLocal = false): ValueFile[] {
    const entries = source
      .at("helm", "valueFiles")
      .items.flatMap((entry, index) => valueFileOf(this.text(entry) ?? "", index, this.folderOf(source), isLocal));
    return expanded(entries, this.tree);
  }

  private releaseOf(source: Node, chart: HelmRelease["chart"], ordinal: number): HelmRelease {
    const { declaration, object, generated, delivery } = this;
    const folder = "folder" in chart && !this.text(source.at("chart")) ? chart.folder : undefined;
    const helm = source.at("helm");
    const files = this.valueFilesOf(source, folder !== undefined).map((file): ValueFile =>
      "component" in chart && "path" in file && !file.hasRef
        ? { index: file.index, unreadable: "the values file is inside the operator's chart" }
        : file,
    );
    const apiVersions = helm.at("apiVersions").items.flatMap((item) => this.text(item) ?? []);
    const ownName = object.at("metadata", "name");
    const releaseName = this.text(helm.at("releaseName")) ? helm.at("releaseName") : ownName;
    const [paths, name] = [pathsOf(files), knownText(this.text(ownName))];
    const suffixes = name === undefined ? [""] : ["", `-${name}`];
    const overrideFiles =
      folder === undefined ? [] : suffixes.map((suffix) => inFolder(folder, `.argocd-source${suffix}.yaml`));
    const instance =
      object === declaration ? "" : `#${name ?? ["folder" in chart ? chart.folder : "", ...paths].join()}`;
    return {
      id: `${declaration.id}${instance}#${ordinal}`,
      root: declaration.home,
      label: `${declaration.home} (${name ?? declaration.name})`,
      place: source.at("folder" in chart ? "path" : "targetRevision").place,
      chart,
      isListed: "workingCopy" in chart || undefined,
      name: nameOrUnknown(this.text(releaseName)),
      namePlace: releaseName.place,
      namespace: knownText(this.text(helm.at("namespace")) ?? this.text(object.at("spec", "destination", "namespace"))),
      capabilities: {
        kubeVersion: knownText(this.text(helm.at("kubeVersion"))),
        apiVersions: apiVersions.length > 0 ? apiVersions : undefined,
      },
      delivery,
      inputs: [...declaration.files, ...generated.files, ...paths, ...overrideFiles],
      values: (tree) =>
        declaration.valuesIn(tree, (current) =>
          helmValuesOf(current, current.at(...helm.path), { files, overrideFiles }, generated, tree),
        ),
    };
  }

  private async directoryOf(source: Node): Promise<DeployedDirectory[]> {
    const folder = knownText(this.text(source.at("path"))) && this.folderOf(source);
    const owner = folder === "" ? this.repositories.ownerOfRoot(this.text(source.at("repoURL"))) : "this";
    if (folder === undefined || owner === "other") return [];
    const [include, exclude] = ["include", "exclude"].map((key) => {
      const glob = this.text(source.at("directory", key));
      return glob === undefined ? undefined : globTest(glob, true);
    });
    const isPlugin = isMap(source.at("plugin").value);
    const recurses = isPlugin || source.at("directory", "recurse").value === true;
    // If it is another repository's root, nothing that is said of it applies to the whole of this one.
    const isDoubtful = owner === "unknown" && recurses;
    const skipped = new Set(isPlugin ? [] : await this.tree.withTrait("argo-skipped"));
    const takes = (file: string): boolean =>
      /\.(?:ya?ml|json)$/.test(file) &&
      (recurses || !file.includes("/")) &&
      (include?.(file) ?? true) &&
      !exclude?.(file) &&
      !skipped.has(inFolder(folder, file));
    const rayPatches = rayPatchesIn(source.at("kustomize"), (path) => this.rayFolders.has(resolvePath(folder, path)));
    const rewrites = rewritesOf(source.at("kustomize").value, rayPatches.length > 0);
    const delivery = isDoubtful ? { ...this.delivery, apply: undefined } : this.delivery;
    const isPlain = hasOptions(source, "directory");
    return [{ folder, delivery, substitutes: isPlugin || isDoubtful, isPlain, takes, rayPatches, rewrites }];
  }

  private text({ text }: Node): string | undefined {
    return text === undefined ? undefined : fill(text, this.generated) || undefined;
  }
}

/** What an Application deploys, or each Application that an ApplicationSet makes. */
export async function deployedByArgo(
  declaration: Declaration,
  charts: ChartCatalog,
  tree: Tree,
  repositories: Repositories,
): Promise<Extraction> {
  const isSet = declaration.kind === "ApplicationSet";
  const object = isSet ? declaration.at("spec", "template") : declaration;
  const delivery = deliveryOf(declaration, object.at("spec"));
  const rayFolders = await rayFoldersOf(tree);
  const all: Partial<Extraction>[] = [];
  for (const generated of isSet ? await generateAll(declaration, tree) : [NOTHING_GENERATED])
    all.push(
      await new Application(declaration, object, generated, delivery, tree, repositories, rayFolders).extract(charts),
    );
  const found = combineExtractions(all);
  const keyOf = ({ id, inputs, chart, pinsOnly }: HelmRelease): string => JSON.stringify([id, inputs, chart, pinsOnly]);
  return { ...found, releases: uniqueBy(found.releases, keyOf) };
}
