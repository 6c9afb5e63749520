// Follows each root module as Terraform would run it: with its variable files, and down through its local modules.
import { posix } from "node:path";
import { getOrCreate, groupBy } from "../../data/collections.js";
import { foldersAbove } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../catalog.js";
import { leadsToRay } from "../leads.js";
import { NAMES_A_COMPONENT } from "../pins/upstream.js";
import { NAMES_RAY } from "../prefilter.js";
import { combineExtractions, type Extraction } from "../source.js";
import { type SourceText, sourceTextIn } from "../terms/piece.js";
import { childOfTerm, type Term, textOfTerm } from "../terms/term.js";
import { Installs, ownName, type Site } from "./installs.js";
import { type HclFile, ModuleScope, type Run } from "./scope.js";
import { type Block, parseHcl } from "./syntax.js";

const MAX_FILES_SEARCHED = 300;
const MAX_VARIABLE_FILES = 30;
const MAX_MODULE_USES = 500;
const MAX_STEPS = 500_000;
/** The path of a file may come from another file. */
const MAX_PASSES = 3;
const ALWAYS_LOADED = /(?:^|\/)(?:terraform|[^/]*\.auto)\.tfvars$/;
const INSTALLING_BLOCKS = new Set(["resource", "data"]);

const isConfiguration = (path: string): boolean => path.endsWith(".tf") || posix.basename(path) === "terragrunt.hcl";

function isDisabled({ attributes }: Block): boolean {
  return attributes.some(([name, value]) => name === "count" && value.type === "literal" && value.value === 0);
}

/** How a run has come to a module. */
interface Way {
  installs: Installs;
  /** The files and folders that are worth following a call to. */
  leads: readonly string[];
  /** The files that the run has read so far. */
  asked: ReadonlySet<string>;
  folders: readonly string[];
  inputs: readonly string[];
  caller?: Site;
}

class Project {
  /** The folders that another module calls, which so are no roots. */
  readonly called = new Set<string>();
  private readonly parsed = new Map<string, Promise<HclFile[]>>();
  private readonly folders: Map<string, string[]>;
  private readonly texts = new Map<string, SourceText | undefined>();
  private uses = 0;

  /** @param promising The files that name a component, or that lead to Ray. */
  constructor(
    private readonly tree: Tree,
    private readonly charts: ChartCatalog,
    private readonly promising: readonly string[],
    private readonly leadsToRay: (text: string) => boolean,
  ) {
    this.folders = groupBy(tree.under("").filter(isConfiguration), (path) => posix.dirname(path));
  }

  isModule(folder: string): boolean {
    return this.folders.has(folder);
  }

  /** The nearest module at or above a variable file, or else its own folder. */
  ownerOf(path: string): string {
    const folders = foldersAbove(path).map((folder) => folder || ".");
    return folders.find((folder) => this.isModule(folder)) ?? posix.dirname(path);
  }

  async read(paths: readonly string[]): Promise<HclFile[]> {
    await this.tree.read(paths);
    const parse = async (path: string): Promise<HclFile[]> => {
      const file = await sourceTextIn(this.tree, path);
      return file ? [{ ...file, body: parseHcl(file.text) }] : [];
    };
    return (await Promise.all(paths.map((path) => getOrCreate(this.parsed, path, () => parse(path))))).flat();
  }

  /** Nothing in a call of `modules/operators` need name a component, so its callers are looked for in every module. */
  async callersOf(folders: readonly string[]): Promise<string[]> {
    const names = folders
      .filter(
        (folder) => (/(?:^|\/)modules\//.test(folder) || NAMES_RAY.test(folder)) && !NAMES_A_COMPONENT.test(folder),
      )
      .map((folder) => `/${posix.basename(folder)}`);
    const paths = names.length > 0 ? [...this.folders.values()].flat().slice(0, MAX_FILES_SEARCHED) : [];
    const texts = await this.tree.texts(paths);
    return paths
      .filter((_path, index) => names.some((name) => texts[index]?.includes(`${name}"`)))
      .map((path) => posix.dirname(path));
  }

  /** Evaluating is done without waiting, so it is repeated once the files that it asked for are read. */
  async run(
    folder: string,
    always: readonly string[],
    chosen: readonly string[],
    callers: readonly string[],
  ): Promise<Extraction> {
    for (let pass = 1; ; pass++) {
      const asked = new Set<string>();
      const read = (path: string): SourceText | undefined => (asked.add(path), this.texts.get(path));
      const run = { root: folder, read, budget: { steps: MAX_STEPS } };
      const blank = new ModuleScope(folder, [], run);
      const variableFiles = [...always, ...chosen];
      const inputs = new Map((await this.read(variableFiles)).flatMap((file) => [...blank.entriesOf(file.body, file)]));
      const installs = new Installs(this.charts, folder, chosen);
      const leads = [...this.promising, ...callers];
      await this.visit(await this.scopeOf(folder, inputs, run), {
        installs,
        leads,
        asked,
        folders: [],
        inputs: variableFiles,
      });
      const unread = [...asked].filter((path) => !this.texts.has(path));
      if (unread.length === 0 || pass === MAX_PASSES) return installs.finish();
      await this.tree.read(unread);
      for (const path of unread) this.texts.set(path, await sourceTextIn(this.tree, path));
    }
  }

  private async scopeOf(folder: string, inputs: ReadonlyMap<string, Term>, run: Run): Promise<ModuleScope> {
    return new ModuleScope(folder, await this.read(this.folders.get(folder) ?? []), run, inputs);
  }

  private async visit(scope: ModuleScope, way: Way): Promise<void> {
    const { installs, leads, asked, caller } = way;
    const folders = [...way.folders, scope.folder];
    const inputs = [...way.inputs, ...scope.files.map(({ path }) => path)];
    const siteOf = (file: HclFile, name: string): Site => ({
      scope,
      root: caller?.root ?? file.path,
      address: caller ? `${caller.address}.${name}` : name,
      inputs: [...inputs, ...asked],
    });
    const isPromising = (text: string): boolean => NAMES_A_COMPONENT.test(text) || this.leadsToRay(text);
    const folderOfModule = (address: string): string | undefined => {
      const folder = /^\.{0,2}\//.test(address) ? scope.resolve(address, scope.folder) : undefined;
      return folder !== undefined && this.isModule(folder) ? folder : undefined;
    };
    const call = async (
      source: Term | undefined,
      args: Term | undefined,
      label: string,
      site: Site,
      text: string,
    ): Promise<void> => {
      if (args?.type !== "map") return;
      const address = textOfTerm(source) ?? "";
      const folder = folderOfModule(address);
      if (folder !== undefined) {
        const isLead = isPromising(text) || leads.some((lead) => `${lead}/`.startsWith(`${folder}/`));
        if (!isLead || folders.includes(folder) || this.uses++ >= MAX_MODULE_USES * MAX_PASSES) return;
        this.called.add(folder);
        return this.visit(await this.scopeOf(folder, args.entries, scope.run), {
          ...way,
          folders,
          inputs,
          caller: site,
        });
      }
      // A module that is called only `kuberay` may as well install a cluster.
      const named = [label, posix.basename(address.replace(/\?.*/, ""))]
        .filter((name) => name.toLowerCase() !== "kuberay")
        .map(ownName)
        .find((own) => own?.suffix === "");
      if (!installs.addRelease(args, site, named?.component, true)) installs.addEntries(args.entries, site);
    };

    for (const file of scope.files) {
      if (file.path.endsWith(".hcl")) {
        const entries = scope.entriesOf(file.body, file);
        const source = childOfTerm(childOfTerm(entries.get("terraform"), 0), "source");
        await call(source, entries.get("inputs"), posix.basename(scope.folder), siteOf(file, "inputs"), file.text);
      }
      for (const block of file.body.blocks.filter((candidate) => !isDisabled(candidate))) {
        const [text, [kind = ""]] = [file.text.slice(block.start, block.end), block.labels];
        const isManifest = block.type === "resource" && kind.endsWith("_manifest");
        const isRelease = kind === "helm_release" || kind === "helm_template";
        const isWanted =
          block.type === "module" ||
          isRelease ||
          (INSTALLING_BLOCKS.has(block.type) && (NAMES_A_COMPONENT.test(text) || isManifest));
        for (const { key, value } of isWanted ? scope.instancesOf(block, file) : []) {
          const name = [...(block.type === "resource" ? [] : [block.type]), ...block.labels].join(".");
          const site = siteOf(file, key === undefined ? name : `${name}["${key}"]`);
          if (block.type === "module") await call(childOfTerm(value, "source"), value, block.labels.join(), site, text);
          else if (isRelease) installs.addRelease(value, site);
          else if (NAMES_A_COMPONENT.test(text)) installs.addValue("", value, { scope });
          if (isManifest) installs.addManifest(value, site);
        }
      }
    }
    installs.addDefinitions(scope);
  }
}

/** @param promising The files that name a component, or that lead to Ray. */
export async function installsOfProject(tree: Tree, charts: ChartCatalog, promising: string[]): Promise<Extraction> {
  const project = new Project(tree, charts, promising, await leadsToRay(tree));
  const tfvars = tree.under("").filter((path) => path.endsWith(".tfvars"));
  const variableFiles = groupBy(tfvars, (path) => project.ownerOf(path));
  const named = [...new Set(promising.map((path) => project.ownerOf(path)))];
  const callers = await project.callersOf(named);

  const runs: { folder: string; found: Extraction }[] = [];
  for (const folder of new Set([...named, ...callers])) {
    const own = (variableFiles.get(folder) ?? []).slice(0, MAX_VARIABLE_FILES);
    const always = own.filter((path) => ALWAYS_LOADED.test(path) && posix.dirname(path) === folder);
    const chosen = own.filter((path) => !always.includes(path));
    for (const files of chosen.length > 0 ? chosen.map((path) => [path]) : [[]])
      runs.push({ folder, found: await project.run(folder, always, files, callers) });
  }
  return combineExtractions(runs.filter(({ folder }) => !project.called.has(folder)).map(({ found }) => found));
}
