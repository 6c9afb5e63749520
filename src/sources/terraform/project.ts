// Follows each root module as Terraform would run it: with its variable files, and down through its local modules.
import { posix } from "node:path";
import { getOrCreate, groupBy } from "../../data/collections.js";
import { foldersAbove } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../catalog.js";
import { LARGEST_PARSED } from "../declarations.js";
import { NAMES_A_COMPONENT } from "../pins/upstream.js";
import { combineExtractions, type Extraction } from "../source.js";
import { Installs, ownName } from "./installs.js";
import { ModuleScope } from "./scope.js";
import { type Block, parseHcl } from "./syntax.js";
import { childOfTerm, type HclFile, type Term, textOfTerm } from "./term.js";

const MAX_FILES_SEARCHED = 300;
const MAX_VARIABLE_FILES = 30;
const MAX_MODULE_USES = 500;
const ALWAYS_LOADED = /(?:^|\/)(?:terraform|[^/]*\.auto)\.tfvars$/;
const INSTALLING_BLOCKS = new Set(["resource", "data"]);

const isConfiguration = (path: string): boolean => path.endsWith(".tf") || posix.basename(path) === "terragrunt.hcl";

function isDisabled({ attributes }: Block): boolean {
  return attributes.some(([name, value]) => name === "count" && value.type === "literal" && value.value === 0);
}

class Project {
  /** The folders that another module calls, which so are no roots. */
  readonly called = new Set<string>();
  private readonly parsed = new Map<string, Promise<HclFile[]>>();
  private readonly folders: Map<string, string[]>;
  private uses = 0;

  /** @param promising The files that name a component. */
  constructor(
    private readonly tree: Tree,
    private readonly charts: ChartCatalog,
    private readonly promising: readonly string[],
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
      const text = (await this.tree.text(path))?.replaceAll("\r\n", "\n");
      return text === undefined || text.length > LARGEST_PARSED ? [] : [{ path, text, body: parseHcl(text) }];
    };
    return (await Promise.all(paths.map((path) => getOrCreate(this.parsed, path, () => parse(path))))).flat();
  }

  /** Nothing in a call of `modules/operators` need name a component, so its callers are looked for in every module. */
  async callersOf(folders: readonly string[]): Promise<string[]> {
    const names = folders
      .filter((folder) => /(?:^|\/)modules\//.test(folder) && !NAMES_A_COMPONENT.test(folder))
      .map((folder) => `/${posix.basename(folder)}`);
    const paths = names.length > 0 ? [...this.folders.values()].flat().slice(0, MAX_FILES_SEARCHED) : [];
    const texts = await this.tree.texts(paths);
    return paths
      .filter((_path, index) => names.some((name) => texts[index]?.includes(`${name}"`)))
      .map((path) => posix.dirname(path));
  }

  async run(folder: string, variableFiles: readonly string[], callers: readonly string[]): Promise<Extraction> {
    const blank = new ModuleScope(folder, []);
    const inputs = new Map((await this.read(variableFiles)).flatMap((file) => [...blank.entriesOf(file.body, file)]));
    const installs = new Installs(this.charts, [folder, ...variableFiles].join());
    await this.visit(installs, await this.scopeOf(folder, inputs, folder), [...this.promising, ...callers], []);
    return installs.finish();
  }

  private async scopeOf(folder: string, inputs: ReadonlyMap<string, Term>, root: string): Promise<ModuleScope> {
    return new ModuleScope(folder, await this.read(this.folders.get(folder) ?? []), inputs, root);
  }

  private async visit(
    installs: Installs,
    scope: ModuleScope,
    leads: readonly string[],
    above: readonly string[],
  ): Promise<void> {
    const chain = [...above, scope.folder];
    const call = async (source: Term | undefined, args: Term | undefined, label: string): Promise<void> => {
      if (args?.type !== "map") return;
      const address = textOfTerm(source) ?? "";
      const folder = /^\.{0,2}\//.test(address) ? scope.resolve(address, scope.folder) : undefined;
      if (folder !== undefined && this.isModule(folder)) {
        const { file, start, end } = args.source;
        const isLead =
          NAMES_A_COMPONENT.test(file.text.slice(start, end)) ||
          leads.some((lead) => `${lead}/`.startsWith(`${folder}/`));
        if (!isLead || chain.includes(folder) || this.uses++ >= MAX_MODULE_USES) return;
        this.called.add(folder);
        return this.visit(installs, await this.scopeOf(folder, args.entries, scope.root), leads, chain);
      }
      // A module that is called only `kuberay` may as well install a cluster.
      const named = [label, posix.basename(address.replace(/\?.*/, ""))]
        .filter((name) => name.toLowerCase() !== "kuberay")
        .map(ownName)
        .find((own) => own?.suffix === "");
      if (!installs.addRelease(args, scope, named?.component, true)) installs.addEntries(args.entries, scope);
    };

    for (const file of scope.files) {
      if (file.path.endsWith(".hcl")) {
        const entries = scope.entriesOf(file.body, file);
        const source = childOfTerm(childOfTerm(entries.get("terraform"), 0), "source");
        await call(source, entries.get("inputs"), posix.basename(scope.folder));
      }
      for (const block of file.body.blocks.filter((candidate) => !isDisabled(candidate))) {
        if (block.type === "module") {
          const args = scope.termOf(block, file);
          await call(childOfTerm(args, "source"), args, block.labels.join());
        } else if (block.labels[0] === "helm_release") installs.addRelease(scope.termOf(block, file), scope);
        else if (INSTALLING_BLOCKS.has(block.type) && NAMES_A_COMPONENT.test(file.text.slice(block.start, block.end)))
          installs.addValue("", scope.termOf(block, file), scope);
      }
    }
    installs.addDefinitions(scope);
  }
}

/** @param promising The files that name a component. */
export async function installsOfProject(tree: Tree, charts: ChartCatalog, promising: string[]): Promise<Extraction> {
  const project = new Project(tree, charts, promising);
  const tfvars = tree.under("").filter((path) => path.endsWith(".tfvars"));
  const variableFiles = groupBy(tfvars, (path) => project.ownerOf(path));
  const named = [...new Set(promising.map((path) => project.ownerOf(path)))];
  const callers = await project.callersOf(named);

  const runs: { folder: string; found: Extraction }[] = [];
  for (const folder of new Set([...named, ...callers])) {
    const own = (variableFiles.get(folder) ?? []).slice(0, MAX_VARIABLE_FILES);
    const always = own.filter((path) => ALWAYS_LOADED.test(path) && posix.dirname(path) === folder);
    const chosen = own.filter((path) => !always.includes(path));
    for (const files of chosen.length > 0 ? chosen.map((path) => [...always, path]) : [always])
      runs.push({ folder, found: await project.run(folder, files, callers) });
  }
  return combineExtractions(runs.filter(({ folder }) => !project.called.has(folder)).map(({ found }) => found));
}
