// Which of the repository's files is the module that a Serve config imports.
import { getOrCreate, groupBy } from "../../data/collections.js";
import { nearestTo } from "../../data/pin.js";
import { startOf } from "../../data/place.js";
import { stringAt, Unknown, valueAt, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Code, CodeSource, PythonModule } from "../../model/neighbours/lookup.js";
import { Field, type Witness } from "../../model/neighbours/neighbour.js";
import { globTest } from "../../repo/globs.js";
import { foldersAbove, lastPartOf, resolvePath } from "../../repo/paths.js";
import { perTree, Tree } from "../../repo/tree.js";

const DOCKERFILE = /(?:^|\/)(?:Dockerfile|Containerfile)[^/]*$|\.dockerfile$/i;
const COPY = /^\s*(?:COPY|ADD)\s+(?!.*--from=)(.*)/gim;
/** Each may cost a request. */
const MAX_DOCKERFILES = 2;
const MAX_PARSED_LENGTH = 512 * 1024;

/** The last part of the name by which a file is imported. */
export const moduleNameOf = (path: string): string => lastPartOf(path.replace(/(?:\/__init__)?\.py$/, ""));

const byFileName = perTree((tree) =>
  groupBy(
    tree.under("").filter((path) => path.endsWith(".py") || DOCKERFILE.test(path)),
    (path) => (path.endsWith(".py") ? moduleNameOf(path) : "Dockerfile"),
  ),
);

const pathsOf = (module: string): string[] => [".py", "/__init__.py"].map((end) => module.replaceAll(".", "/") + end);

/** The files that could be a module, wherever Python starts its search. */
export function filesOfModule(tree: Tree, module: string): string[] {
  const named = byFileName(tree).get(module.split(".").at(-1) ?? "") ?? [];
  return named.filter((path) => pathsOf(module).some((end) => `/${path}`.endsWith(`/${end}`)));
}

/** The modules that a resource's Serve config imports, read from its text. */
export function importedBy(resource: ValueMap): string[] {
  const config = valueAt(resource, ["spec", "serveConfigV2"]);
  const text = (config instanceof Unknown ? config.text : stringAt(config, [])) ?? "";
  return Array.from(text.matchAll(/import_path["']?: *["']?([\w.]+)[:.]\w+/g), ([, module = ""]) => module);
}

function copies(dockerfile: string, text: string, file: string): boolean {
  const sources = [...text.replace(/\\\r?\n/g, " ").matchAll(COPY)].flatMap(([, line = ""]) =>
    line
      .split(/[\s",[\]]+/)
      .filter((word) => word && !word.startsWith("--"))
      .slice(0, -1),
  );
  // The build's context is not in the Dockerfile. `.` is taken to be its own folder.
  return sources.some((source) =>
    foldersAbove(dockerfile).some((context, depth) => {
      const path = resolvePath(context, source);
      if (path === undefined || (depth > 0 && path === context)) return false;
      return path === file || foldersAbove(file).includes(path) || (path.includes("*") && globTest(path)(file));
    }),
  );
}

async function isInImage(tree: Tree, file: string): Promise<boolean> {
  const dockerfiles = nearestTo(file, byFileName(tree).get("Dockerfile") ?? [], (path) => path).slice(
    0,
    MAX_DOCKERFILES,
  );
  return (await tree.texts(dockerfiles)).some((text, index) => copies(dockerfiles[index] ?? "", text, file));
}

interface ModuleFile {
  path: string;
  module: PythonModule;
  isInImage: boolean;
}

/** The Python that some resources import. The parser is only loaded where there is any. */
export class PythonFiles {
  private readonly files = new Map<string, ModuleFile>();
  private readonly parsed = new Map<string, PythonModule>();
  private readModule?: (text: string) => PythonModule;

  constructor(private readonly tree: Tree) {}

  /** @param isMounted A ConfigMap may hold the module. */
  async load(root: string, module: string, isMounted: boolean): Promise<void> {
    const path = this.pathOf(root, module);
    if (path === undefined && !isMounted) return;
    this.readModule ??= (await import("./module.js")).readModule;
    if (path === undefined || this.files.has(path)) return;
    const [text = "", isCopied] = await Promise.all([this.tree.text(path), isInImage(this.tree, path)]);
    const read = /^\s*(?:from|import) +ray\b/m.test(text) ? this.parse(text) : undefined;
    if (read) this.files.set(path, { path, module: read, isInImage: isCopied });
  }

  code(root: string, name: string, source: CodeSource): Code | undefined {
    if (source.in === "ConfigMap") return this.inConfigMap(name, source.file);
    const file = this.files.get(this.pathOf(root, name) ?? "");
    if (!file || !(source.in === "image" ? file.isInImage : pathsOf(name).includes(file.path))) return undefined;
    const { path, module } = file;
    const title = `the module ${code(name)}`;
    const at = (line: number): Witness => ({
      title,
      inputs: [path],
      place: () => ({ ...startOf(path), line, endLine: line }),
    });
    return { module, at };
  }

  private inConfigMap(name: string, file: Field): Code | undefined {
    const module = file.verbatim === undefined ? undefined : this.parse(file.verbatim);
    const title = `the module ${code(name)}`;
    const at = (own: number): Witness => ({
      title,
      inputs: file.inputs,
      async place() {
        const place = await file.place();
        return place.file.endsWith(".py") ? { ...place, line: own, endLine: own } : place;
      },
    });
    return module && { module, at };
  }

  private parse(text: string): PythonModule | undefined {
    const { readModule } = this;
    if (!readModule || text.length > MAX_PARSED_LENGTH) return undefined;
    return getOrCreate(this.parsed, text, () => readModule(text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n")));
  }

  /** The only such file, or else the only one that shares a folder with the resource and no other does. */
  private pathOf(root: string, module: string): string | undefined {
    const [path, other] = nearestTo(root, filesOfModule(this.tree, module), (own) => own);
    return other === undefined ? path : undefined;
  }
}
