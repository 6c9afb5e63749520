import { uniqueBy } from "../../data/collections.js";
import { isMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Delivery } from "../../model/environment.js";
import { globTest } from "../../repo/globs.js";
import type { Node, WrittenText } from "../../repo/node.js";
import { inFolder, lastPartOf, resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { type ChartCatalog, upstreamChart } from "../catalog.js";
import { type Declaration, knownText, nameOrUnknown } from "../declarations.js";
import type { DeployedDirectory, HelmRelease } from "../deployers.js";
import { onlyPinsOf, rayFoldersOf, rayPatchesIn } from "../gitops/extract.js";
import { sourcesOf, TAG_OR_COMMIT } from "../gitops/paths.js";
import { rewritesOf } from "../gitops/rewrites.js";
import { kustomizationIn } from "../kustomize/references.js";
import { upstreamManifestPins } from "../pins/flags.js";
import { upstreamFolder } from "../pins/upstream.js";
import { combineExtractions, type Extraction } from "../source.js";
import { crdsTooLarge, deliveryOf, destinationOf } from "./delivery.js";
import { generateAll } from "./generators.js";
import { expanded, helmValuesOf, unreachableFiles, type ValueFile, valueFileOf } from "./helm-values.js";
import { fill, filledText, type Generated, NOTHING_GENERATED } from "./parameters.js";
import type { Repositories } from "./repositories.js";

const pathsOf = (files: readonly ValueFile[]): string[] => files.flatMap((file) => ("path" in file ? file.path : []));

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
  private readonly sources: Node[];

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
    this.sources = sourcesOf(object.at("spec"));
    const cluster = object.at("spec", "destination");
    this.delivery = {
      ...delivery,
      destination: destinationOf(this.text(cluster.at("name")) ?? this.text(cluster.at("server"))),
    };
  }

  async extract(charts: ChartCatalog): Promise<Partial<Extraction>> {
    const found = combineExtractions([]);
    let ordinal = 0;
    for (const source of this.sources) {
      const chart = this.chartOf(source, charts);
      const isOperator = chart !== undefined && "component" in chart;
      // An operator's release is no target, and takes no number from those that are.
      if (chart) found.releases.push(this.releaseOf(source, chart, isOperator ? ordinal : ordinal++));
      if (!chart || isOperator) found.unrelatedValues.push(...pathsOf(this.valueFilesOf(source)));
      if (isOperator && chart.component === "kuberay" && source.at("helm", "skipCrds").value !== true)
        found.mistakes.push(...crdsTooLarge(this.delivery, this.declaration, source));
      if (chart) continue;
      const [url, path] = [this.text(source.at("repoURL")), this.text(source.at("path"))];
      const revision = filledText(source.at("targetRevision"), this.generated);
      const { destination } = this.delivery;
      found.pins.push(
        ...upstreamManifestPins(url, path, revision, this.declaration).map((pin) => ({ ...pin, destination })),
      );
      if (upstreamFolder(url, path)?.component === "kuberay" && /crd|default|cluster-scope/.test(path ?? ""))
        found.mistakes.push(...crdsTooLarge(this.delivery, this.declaration, source));
      const directories = await this.directoryOf(source);
      found.directories.push(...directories);
      found.mistakes.push(...directories.flatMap((directory) => this.unbuilt(source, directory)));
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
    return TAG_OR_COMMIT.test(revision) && this.sources.some(isOther);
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
    const isHere = (ref: string | undefined): boolean => {
      const holder = ref === undefined ? source : this.sources.find((own) => this.text(own.at("ref")) === ref);
      if (!holder || TAG_OR_COMMIT.test(this.text(holder.at("targetRevision")) ?? "")) return false;
      return ref === undefined ? isLocal : this.repositories.ownerOf(this.text(holder.at("repoURL"))) === "this";
    };
    return expanded(entries, this.tree).map((file) => ("path" in file ? { ...file, isHere: isHere(file.ref) } : file));
  }

  private releaseOf(source: Node, chart: HelmRelease["chart"], ordinal: number): HelmRelease {
    const { declaration, object, generated, delivery } = this;
    const folder = "folder" in chart && !this.text(source.at("chart")) ? chart.folder : undefined;
    const helm = source.at("helm");
    const files = this.valueFilesOf(source, folder !== undefined).map((file): ValueFile =>
      "component" in chart && "path" in file && file.ref === undefined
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
    const cluster =
      generated.cluster === undefined || name?.includes(generated.cluster) ? "" : ` on ${generated.cluster}`;
    const shown = name === undefined ? ((object === declaration ? undefined : paths.at(-1)) ?? declaration.name) : name;
    return {
      id: `${declaration.id}${instance}${cluster}#${ordinal}`,
      family: generated.family && `${declaration.id}#${generated.family}#${ordinal}`,
      root: declaration.home,
      label: `${declaration.home} (${shown}${cluster})`,
      place: source.at("folder" in chart ? "path" : "targetRevision").place,
      chart,
      isListed: "workingCopy" in chart || undefined,
      name: nameOrUnknown(this.text(releaseName)),
      namePlace: releaseName.place,
      namespace: knownText(this.text(helm.at("namespace")) ?? this.text(object.at("spec", "destination", "namespace"))),
      namespaceMetadata: this.namespaceMetadata,
      capabilities: {
        kubeVersion: knownText(this.text(helm.at("kubeVersion"))),
        apiVersions: apiVersions.length > 0 ? apiVersions : undefined,
      },
      delivery,
      inputs: [...declaration.files, ...generated.files, ...paths, ...overrideFiles],
      valuesFiles: [...generated.files, ...paths, ...(declaration.rendering?.valuesFiles ?? [])],
      skipsSchema: helm.at("skipSchemaValidation").value === true,
      values: (tree) =>
        declaration.valuesIn(tree, async (current) => {
          const own = current.at(...helm.path);
          const refs = this.sources.map((other) => this.text(other.at("ref")));
          const diagnostics = unreachableFiles(own, files, refs, source.at("chart").exists, tree);
          const values = await helmValuesOf(current, own, { files, overrideFiles }, generated, tree);
          return { ...values, diagnostics: [...values.diagnostics, ...diagnostics] };
        }),
    };
  }

  private async directoryOf(source: Node): Promise<DeployedDirectory[]> {
    const folder = knownText(this.text(source.at("path"))) && this.folderOf(source);
    const owner = folder === "" ? this.repositories.ownerOf(this.text(source.at("repoURL"))) : "this";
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
    const forced = this.text(source.at("kustomize", "namespace"));
    const placement = {
      namespace: forced ?? this.text(this.object.at("spec", "destination", "namespace")),
      isForced: forced !== undefined,
      application: `${this.declaration.id} ${this.text(this.object.at("metadata", "name")) ?? folder}`,
      namespaceMetadata: this.namespaceMetadata,
    };
    return [{ folder, delivery, placement, substitutes: isPlugin || isDoubtful, isPlain, takes, rayPatches, rewrites }];
  }

  private get namespaceMetadata(): Node | undefined {
    const metadata = this.object.at("spec", "syncPolicy", "managedNamespaceMetadata");
    return metadata.exists && this.delivery.syncOptions?.includes("CreateNamespace=true") ? metadata : undefined;
  }

  /** A `directory` block keeps Argo CD from building the folder's kustomization. */
  private unbuilt(source: Node, directory: DeployedDirectory): Extraction["mistakes"] {
    const { folder, isPlain, substitutes } = directory;
    const path =
      isPlain && !substitutes && this.rayFolders.has(folder) ? kustomizationIn(this.tree, folder) : undefined;
    if (path === undefined || !directory.takes(lastPartOf(path))) return [];
    const message = `With \`directory\`, Argo CD doesn't build ${code(path)}. It applies that file and each patch as if they were resources. Remove \`directory\`.`;
    const { place } = source.at("directory");
    return [{ rule: "deploy/kustomization-not-built", place, subject: folder, message, inputs: [path] }];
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
