import { startOf } from "../../data/place.js";
import { isRule } from "../../data/rule-ids.js";
import { isMap, listAt, mapLeaves, stringAt, Unknown, type ValueMap } from "../../data/value.js";
import { encodingFaultOf, fileFaultOf, type SourceDiagnostic, tooLarge } from "../../repo/diagnostics.js";
import type { Node } from "../../repo/node.js";
import { folderOf, resolveInTree } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import type { YamlFile } from "../../repo/yaml-file.js";
import type { YamlDocument } from "../../yaml/document.js";
import type { DeployedFolder } from "../deployers.js";
import { readManifest } from "../manifest/read.js";
import { isUnrelated, objectsIn, otherObjectsIn } from "../objects.js";
import { quoted } from "../sandbox/run.js";
import { readGenerators } from "./generators.js";
import { loadChartEntry } from "./helm-charts.js";
import { LayerReader } from "./layer-reader.js";
import type { Layer, Plan } from "./model.js";
import { kustomizationIn, kustomizeNode, referencesOf } from "./references.js";
import { shapeFaultOf } from "./shape.js";
import { readSteps, STEP_KEYS } from "./steps.js";

/** Overlays that share bases multiply. */
const MAX_LAYERS = 500;
/** Reads as a placeholder when it comes back. */
const UNKNOWN_TEXT = "<unknown>";

const COPIED_KEYS = ["generatorOptions", "vars"];
const READ_KEYS =
  "kind resources bases components crds configurations openapi configMapGenerator secretGenerator generators helmCharts helmGlobals".split(
    " ",
  );
/** These change no object. Validators are plugins. */
const DROPPED_KEYS = ["apiVersion", "metadata", "buildMetadata", "sortOptions", "validators"];

const emptyLayer = (index: number, origin: Layer["origin"], isComponent: boolean): Layer => ({
  folder: `layer-${index}`,
  isComponent,
  origin,
  fixed: {},
  resources: [],
  bases: [],
  components: [],
  steps: [],
});

class Planner {
  readonly plan: Omit<Plan, "root"> = {
    files: new Map(),
    places: new Map(),
    sources: [],
    others: [],
    secrets: [],
    isPartial: false,
    hasPlaceholders: false,
    isBlind: false,
    unchecked: [],
    diagnostics: [],
  };
  private layers = 0;

  constructor(
    private readonly tree: Tree,
    private readonly deployer: DeployedFolder | undefined,
  ) {}

  /** @param above The kustomizations that lead here, nearest first, and `users` their files with the components'. */
  async read(path: string, above: readonly Layer[], users: readonly string[]): Promise<Layer> {
    const { tree, plan } = this;
    const file = await tree.yaml(path);
    const { value, origin } = await tree.node(path);
    const kustomization = kustomizeNode({ value: value ?? {}, origin });
    const layer = emptyLayer(this.layers++, origin, kustomization.at("kind").value === "Component");
    const reader = new LayerReader(tree, plan, layer, folderOf(path), this.deployer);
    const fault = file
      ? (fileFaultOf(file) ??
        shapeFaultOf(kustomization, users.length === 0 && this.deployer?.delivery.tool === "Flux"))
      : tooLarge(tree, path);
    if (fault) reader.skip(fault, !layer.isComponent && above.length > 0);
    if (fault || !file) return layer;

    reader.noteTemplate(file.text);
    layer.fixed = reader.only(kustomization, COPIED_KEYS, [...READ_KEYS, ...STEP_KEYS, ...DROPPED_KEYS]);
    const references = referencesOf(kustomization);
    await tree.read(references.flatMap(({ text }) => resolveInTree(reader.folder, text) ?? []));

    const named = (...keys: string[]): Node[] =>
      keys.flatMap((key) => kustomization.at(key).items).filter(({ string }) => string);
    const chain = layer.isComponent ? above : [layer, ...above];
    for (const entry of named("resources", "bases")) {
      const base = await this.nested(reader, entry, chain, [path, ...users]);
      if (base === undefined) await this.addManifest(reader, entry, chain);
      if (!base) continue;
      layer.bases.push(base);
      layer.resources.push(`../${base.folder}`);
    }
    for (const entry of kustomization.at("helmCharts").items) await this.addChart(reader, kustomization, entry, chain);
    for (const entry of named("components")) {
      const component = await this.nested(reader, entry, chain, [path, ...users]);
      if (component) layer.components.push(component);
      else if (component === undefined && reader.fileOf(entry, false) !== undefined)
        reader.reject(entry, "a component must be a folder");
    }
    Object.assign(
      layer.fixed,
      await readGenerators(reader, kustomization, chain),
      await this.schemasOf(reader, kustomization),
    );
    layer.steps = await readSteps(reader, kustomization);
    return layer;
  }

  /** Undefined where the entry names no kustomization, and `null` where that one is rejected. */
  private async nested(
    reader: LayerReader,
    entry: Node,
    chain: readonly Layer[],
    users: readonly string[],
  ): Promise<Layer | null | undefined> {
    const folder = resolveInTree(reader.folder, entry.string ?? "");
    const path = folder === undefined ? undefined : kustomizationIn(this.tree, folder);
    if (path === undefined) return undefined;
    if (users.includes(path)) {
      const reason = `${quoted(entry.string ?? "")} refers back to this kustomization, so the overlay cannot be built`;
      reader.skip({ place: entry.place, reason, fault: { rule: "kustomize/build-fails", offending: path } }, false);
      return null;
    }
    if (this.layers < MAX_LAYERS) return this.read(path, chain, users);
    if (!this.plan.isBlind)
      reader.reject(entry, `the overlay uses more than the limit of ${MAX_LAYERS} kustomizations`);
    return null;
  }

  private async addManifest(reader: LayerReader, entry: Node, chain: readonly Layer[]): Promise<void> {
    const path = reader.fileOf(entry, true);
    if (path === undefined) return;
    const file = await this.tree.yaml(path);
    if (!file) return reader.skip({ ...tooLarge(this.tree, path), fault: undefined }, true);
    const { diagnostics, unchecked } = readManifest(file);
    this.plan.diagnostics.push(...diagnostics);
    for (const item of [...unchecked, encodingFaultOf(file)]) if (item) reader.skip(item, true);
    reader.noteTemplate(file.text);

    const isOfInterest = (document: YamlDocument): boolean =>
      !isUnrelated(document.text) && objectsIn(document.value).length > 0;
    const isReported = ({ text, error }: YamlDocument): boolean =>
      unchecked.some((item) => item.text === text && (error !== undefined || item.fault !== undefined));
    const others = file.documents.filter((document) => !isOfInterest(document) && !isReported(document));
    if (others.length > 0) this.addOthers(reader, file, others, chain);
    for (const document of file.documents.filter(isOfInterest)) this.addSource(reader, file, document, chain);
  }

  private addOthers(reader: LayerReader, file: YamlFile, documents: YamlDocument[], chain: readonly Layer[]): void {
    const name = reader.write(documents.map(({ text }) => text).join(""), { place: startOf(file.path) });
    reader.layer.resources.push(name);
    for (const document of documents)
      for (const { value, path } of otherObjectsIn(document)) {
        const origin = file.origin(document, path);
        this.plan.others.push({ file: `${reader.layer.folder}/${name}`, value, origin, chain: [...chain] });
      }
  }

  /** Each goes into a file of its own, since kustomize tells which file an object came from. */
  private addSource(reader: LayerReader, file: YamlFile, document: YamlDocument, chain: readonly Layer[]): void {
    const { value = null } = document;
    const name = reader.write(document.text, file.origin(document).locate([]));
    reader.layer.resources.push(name);
    const isList = stringAt(value, ["kind"])?.endsWith("List");
    for (const [index, item] of (isList ? listAt(value, ["items"]) : [value]).entries()) {
      const origin = file.origin(document, isList ? ["items", index] : []);
      if (isMap(item))
        this.plan.sources.push({ file: `${reader.layer.folder}/${name}`, value: item, origin, chain: [...chain] });
    }
  }

  private async addChart(
    reader: LayerReader,
    kustomization: Node,
    entry: Node,
    chain: readonly Layer[],
  ): Promise<void> {
    const delivery = this.deployer?.delivery;
    const { resources, diagnostics, unchecked } = await loadChartEntry(reader, kustomization, entry, delivery);
    if (delivery?.tool === "Flux")
      this.plan.diagnostics.push({
        rule: "deploy/helm-disabled",
        place: kustomization.at("helmCharts").place,
        subject: reader.folder,
        message:
          "Flux builds this overlay without Helm, so `helmCharts` makes the build fail and nothing is applied. Install the chart with a HelmRelease.",
        related: [{ ...delivery.place, message: "Flux builds it here" }],
      });
    // Only a chart's Ray resources are here, and patches may be meant for its others.
    this.plan.isPartial = true;
    this.plan.diagnostics.push(...diagnostics);
    this.plan.unchecked.push(...unchecked);
    for (const { value, origin } of resources) {
      const plain = mapLeaves(value, (leaf) => (leaf instanceof Unknown ? UNKNOWN_TEXT : leaf));
      const name = reader.write(JSON.stringify(plain), entry);
      reader.layer.resources.push(name);
      this.plan.sources.push({ file: `${reader.layer.folder}/${name}`, value, origin, chain: [...chain] });
    }
  }

  /** These tell kustomize which fields to rewrite and which lists to merge. */
  private async schemasOf(reader: LayerReader, kustomization: Node): Promise<ValueMap> {
    const schemas: ValueMap = {};
    for (const key of ["crds", "configurations"]) {
      const names: string[] = [];
      for (const entry of kustomization.at(key).items) names.push((await reader.copy(entry)) ?? "");
      schemas[key] = names;
    }
    const openapi = kustomization.at("openapi");
    if (openapi.value === null) return schemas;
    const path = openapi.at("path");
    const copied = path.value === null ? undefined : await reader.copy(path);
    return { ...schemas, openapi: { ...reader.only(openapi, ["version"], ["path"]), ...(copied && { path: copied }) } };
  }
}

export async function planOverlay(tree: Tree, path: string, deployer: DeployedFolder | undefined): Promise<Plan> {
  const planner = new Planner(tree, deployer);
  const { plan } = planner;
  const root = await planner.read(path, [], []);
  const isOutside = (diagnostic: SourceDiagnostic): boolean => isRule(diagnostic, "deploy/file-outside-folder");
  const mayReadOutside = plan.diagnostics.some(isOutside) && (await tree.withTrait("no-load-restrictions")).length > 0;
  return { ...plan, root, diagnostics: plan.diagnostics.filter((own) => !mayReadOutside || !isOutside(own)) };
}
