// A chart as helm gets it: its dependencies resolved from the tree, and nothing left that names a remote place.
import { startOf } from "../../data/place.js";
import { isMap, type Path, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import { duplicateKeys, fileFaultOf, type SourceDiagnostic, tooLarge, type Unchecked } from "../../repo/diagnostics.js";
import type { Node } from "../../repo/node.js";
import { mappedOrigin } from "../../repo/origin.js";
import { inFolder, isPlainPath, lastPartOf, pathFrom } from "../../repo/paths.js";
import { decode } from "../../repo/snapshot.js";
import type { Tree } from "../../repo/tree.js";
import type { ValuesLayer } from "../deployers.js";
import { fileValues } from "../values/layers.js";
import {
  type Chart,
  CHART_FILE,
  CHART_VERSION,
  chartFaultOf,
  coreFilesOf,
  type Dependency,
  readChart,
  readsFiles,
  SCHEMA_FILE,
  VALUES_FILE,
} from "./charts.js";

export const CHART_FOLDER = "chart";

/** Subcharts that share dependencies multiply. */
const MAX_CHARTS = 200;
const METADATA_KEYS = [
  "apiVersion",
  "appVersion",
  "description",
  "type",
  "annotations",
  "home",
  "keywords",
  "icon",
  "maintainers",
  "sources",
  "deprecated",
];
const DEPENDENCY_KEYS = ["alias", "condition", "tags", "enabled", "import-values"];
/** The first is modelled, and the second contains no Ray resource. Neither has helpers that a parent could need. */
const KUBERAY_CHARTS = new Set(["ray-cluster", "kuberay-operator"]);
/** The schema can name URLs and files outside the chart. The others are rewritten, or would contradict what is. */
const LEFT_OUT = /^(?:values\.schema\.json|Chart\.(?:yaml|lock)|requirements\.(?:yaml|lock)|charts\/.*|crds\/.*)$/s;

export interface Template {
  /** Its path in the tree. */
  file: string;
  text: string;
  /** The keys that its chart's values are under. */
  scope: Path;
}

export interface Bundle {
  /** By path in the temporary folder. */
  templates: Map<string, Template>;
  otherFiles: Map<string, string | Uint8Array>;
  /** Those of `otherFiles` that a template may print as YAML. */
  embedded: Map<string, Template>;
  /** The templates by the name that helm gives them, which has aliases instead of folders. */
  named: Map<string, Template>;
  /** Each chart's `values.yaml`, subcharts first. */
  defaults: ValuesLayer[];
  /** Each `values.schema.json`, with the entry that makes its chart a dependency. */
  schemas: { path: string; scope: Path; declared?: Node }[];
  /** The dependencies that the tree doesn't contain. */
  absent: Dependency[];
  unchecked: Unchecked[];
  diagnostics: SourceDiagnostic[];
}

interface Mount {
  chart: Chart;
  /** Its folder in the temporary folder, and its name in helm's output. */
  at: string;
  shownAs: string;
  scope: Path;
  parents: readonly string[];
  declared?: Node;
}

const pick = (map: ValueMap, keys: readonly string[]): ValueMap =>
  Object.fromEntries(Object.entries(map).filter(([key]) => keys.includes(key)));

function versionOf({ metadata: { version } }: Chart): string {
  return typeof version === "string" && CHART_VERSION.test(version) ? version : "0.0.0";
}

function layerUnder({ value, origin }: ValuesLayer, scope: Path): ValuesLayer {
  const nested = scope.reduceRight<ValueMap>((inner, key) => ({ [key]: inner }), value);
  return { value: nested, origin: mappedOrigin(origin, (path) => path.slice(scope.length)) };
}

class Bundler {
  readonly bundle: Bundle = {
    templates: new Map(),
    otherFiles: new Map(),
    embedded: new Map(),
    named: new Map(),
    defaults: [],
    schemas: [],
    absent: [],
    unchecked: [],
    diagnostics: [],
  };
  private charts = 0;

  /** @param leftOut The `values.yaml` that the release replaces. */
  constructor(
    private readonly tree: Tree,
    private readonly leftOut?: string,
  ) {}

  async add(mount: Mount): Promise<void> {
    const { chart, at } = mount;
    const path = inFolder(chart.folder, CHART_FILE);
    const fault = await chartFaultOf(this.tree, path);
    if (fault) this.bundle.unchecked.push(fault);
    const schema = inFolder(chart.folder, SCHEMA_FILE);
    if (this.tree.has(schema)) this.bundle.schemas.push({ path: schema, scope: mount.scope, declared: mount.declared });
    const dependencies: ValueMap[] = [];
    for (const dependency of chart.dependencies) {
      const added = await this.addDependency(mount, dependency);
      if (added && dependency.declared)
        dependencies.push({ ...pick(dependency.declared.value as ValueMap, DEPENDENCY_KEYS), ...added });
    }
    const metadata = { ...pick(chart.metadata, METADATA_KEYS), name: chart.name, version: versionOf(chart) };
    this.bundle.otherFiles.set(`${at}/${CHART_FILE}`, JSON.stringify({ ...metadata, apiVersion: "v2", dependencies }));
    await this.addFiles(mount);
    await this.addDefaults(mount);
  }

  private async addDependency(parent: Mount, dependency: Dependency): Promise<ValueMap | undefined> {
    const { name, key, folder, archive, declared } = dependency;
    const parents = [...parent.parents, parent.chart.folder];
    if (folder !== undefined && !parents.includes(folder) && ++this.charts <= MAX_CHARTS) {
      const chart = await readChart(this.tree, folder);
      // Aliases of one chart share its folder. The tree's own folder name may be one that helm skips.
      const at = `${parent.at}/charts/chart-${parent.chart.dependencies.findIndex((other) => other.folder === folder)}`;
      await this.add({
        chart,
        at,
        shownAs: `${parent.shownAs}/charts/${key}`,
        scope: [...parent.scope, key],
        parents,
        declared,
      });
      return { name: chart.name, version: versionOf(chart) };
    }
    if (KUBERAY_CHARTS.has(name)) return undefined;
    const [content] = archive === undefined ? [] : await this.tree.read([archive]);
    if (archive === undefined || !content) return void this.bundle.absent.push(dependency);
    this.bundle.otherFiles.set(`${parent.at}/charts/${lastPartOf(archive)}`, content);
    return { name, version: declared?.at("version").value ?? "*" };
  }

  private async addFiles({ chart: { folder }, at, shownAs, scope }: Mount): Promise<void> {
    const { tree, bundle } = this;
    const core = [inFolder(folder, ".helmignore"), ...coreFilesOf(tree, folder)];
    const wanted = (await readsFiles(tree, folder)) ? tree.under(folder) : core;
    const paths = wanted.filter((path) => path !== this.leftOut && !LEFT_OUT.test(pathFrom(folder, path)));
    for (const [index, content] of (await tree.read(paths)).entries()) {
      const file = paths[index] ?? "";
      const name = pathFrom(folder, file);
      const isTemplate = name.startsWith("templates/");
      if (content === null && isTemplate) bundle.unchecked.push(tooLarge(tree, file));
      if (content === null || content === undefined || (!isTemplate && !isPlainPath(name))) continue;
      if (!isTemplate && name !== VALUES_FILE && /\.(?:ya?ml|tpl)$/.test(name))
        bundle.embedded.set(`${at}/${name}`, { file, text: decode(content), scope });
      if (!isTemplate) bundle.otherFiles.set(`${at}/${name}`, content);
      else {
        const template = bundle.templates.get(`${at}/${name}`) ?? { file, text: decode(content), scope };
        bundle.templates.set(`${at}/${name}`, template);
        bundle.named.set(`${shownAs}/${name}`, template);
      }
    }
    const prefix = inFolder(folder, "templates/");
    const link = [...(tree.snapshot.links?.keys() ?? [])].find(
      (path) => `${path}/`.startsWith(prefix) || path === inFolder(folder, VALUES_FILE),
    );
    if (link !== undefined) {
      const reason = `the chart needs ${code(link)}, a symbolic link or submodule, which is never followed`;
      bundle.unchecked.push({ place: startOf(inFolder(folder, CHART_FILE)), reason });
    }
  }

  private async addDefaults({ chart, scope }: Mount): Promise<void> {
    const path = inFolder(chart.folder, VALUES_FILE);
    if (!this.tree.has(path) || path === this.leftOut) return;
    const file = await this.tree.yaml(path);
    if (!file) return void this.bundle.unchecked.push(tooLarge(this.tree, path));
    const document = file.first;
    const fault = fileFaultOf(file);
    if (fault) this.bundle.unchecked.push(fault);
    else if (document && !isMap(document.value))
      this.bundle.unchecked.push(...(await fileValues(this.tree, path)).unchecked);
    if (!document || !isMap(document.value)) return;
    this.bundle.defaults.push(layerUnder({ value: document.value, origin: file.origin(document) }, scope));
    for (const diagnostic of duplicateKeys(path, document)) this.bundle.diagnostics.push(diagnostic);
  }
}

export async function bundleChart(tree: Tree, folder: string, withoutDefaults = false): Promise<Bundle> {
  const bundler = new Bundler(tree, withoutDefaults ? inFolder(folder, VALUES_FILE) : undefined);
  const chart = await readChart(tree, folder);
  await bundler.add({ chart, at: CHART_FOLDER, shownAs: chart.name, scope: [], parents: [] });
  return bundler.bundle;
}
