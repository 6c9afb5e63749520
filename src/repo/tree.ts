import { isUtf8 } from "node:buffer";
import { getOrCreate, groupBy, perObject } from "../data/collections.js";
import { fixedFolderOf, globTest, matcher } from "./globs.js";
import type { Node } from "./node.js";
import { foldersAbove } from "./paths.js";
import { type Content, decode, type Snapshot } from "./snapshot.js";
import type { Trait } from "./traits.js";
import { YamlFile } from "./yaml-file.js";

/** A snapshot as the sources use it. It reads and parses each file once. */
export class Tree {
  private contents = new Map<string, Promise<Content | undefined>>();
  private parsed = new Map<string, Promise<YamlFile | undefined>>();
  private index?: ReturnType<Snapshot["index"]>;
  private readonly byTraits = new Map<string, Promise<readonly string[]>>();
  private sortedPaths?: string[];

  /** @param twinOf Gives another tree that has the same content at a path, so that only one of them reads and parses it. */
  constructor(
    readonly snapshot: Snapshot,
    private readonly twinOf: (path: string) => Tree | undefined = () => undefined,
  ) {}

  /** The tree of another commit, which most files are the same in. */
  beside(snapshot: Snapshot): Tree {
    return new Tree(snapshot, (path) =>
      snapshot.files.get(path) === this.snapshot.files.get(path) ? this : undefined,
    );
  }

  has(path: string): boolean {
    return this.snapshot.files.has(path);
  }

  /** Whether a path is, or lies in, a symbolic link or a submodule. */
  isBehindLink(path: string): boolean {
    return [path, ...foldersAbove(path)].some((part) => this.snapshot.links?.has(part));
  }

  /** Every file at any depth under a folder, sorted. The root is `""`. */
  under(folder: string): string[] {
    const paths = (this.sortedPaths ??= [...this.snapshot.files.keys()].sort());
    if (folder === "" || folder === ".") return paths;
    const firstFrom = (bound: string): number => {
      let [low, high] = [0, paths.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if ((paths[middle] ?? "") < bound) low = middle + 1;
        else high = middle;
      }
      return low;
    };
    const name = folder.replace(/\/$/, "");
    // "0" is the character after "/".
    return paths.slice(firstFrom(`${name}/`), firstFrom(`${name}0`));
  }

  matching(globs: readonly string[]): string[] {
    return this.under("").filter(matcher(globs, "files"));
  }

  /** The files that a glob of the repository's own names, as the tools read it. */
  globbed(glob: string, starCrossesFolders = false): string[] {
    return this.under(fixedFolderOf(glob)).filter(globTest(glob, starCrossesFolders));
  }

  traits(): ReturnType<Snapshot["index"]> {
    return (this.index ??= this.snapshot.index());
  }

  /** Sorted. */
  withTrait(...traits: Trait[]): Promise<readonly string[]> {
    return getOrCreate(this.byTraits, traits.join(), async () => {
      const paths: string[] = [];
      for (const [path, own] of await this.traits()) if (own.some((trait) => traits.includes(trait))) paths.push(path);
      return paths.sort();
    });
  }

  /** Reads in one batch. Undefined for a path that is no regular file, and `null` for one over the size limit. */
  read(paths: readonly string[]): Promise<(Content | undefined)[]> {
    const missing = [...new Set(paths)].filter((path) => this.has(path) && !this.contents.has(path));
    for (const [twin, own] of groupBy(missing, this.twinOf)) {
      const batch = (twin ?? this.snapshot).read(own);
      for (const [index, path] of own.entries())
        this.contents.set(
          path,
          batch.then((contents) => contents[index]),
        );
    }
    return Promise.all(paths.map((path) => this.contents.get(path) ?? Promise.resolve(undefined)));
  }

  private content(path: string): Promise<Content | undefined> {
    return this.contents.get(path) ?? this.read([path]).then(([content]) => content);
  }

  /** Undefined where the file is missing or over the size limit. */
  async text(path: string): Promise<string | undefined> {
    const content = await this.content(path);
    return content === undefined || content === null ? undefined : decode(content);
  }

  /** Reads in one batch. Empty where a file is missing or over the size limit. */
  async texts(paths: readonly string[]): Promise<string[]> {
    return (await this.read(paths)).map((content) => decode(content ?? ""));
  }

  yaml(path: string): Promise<YamlFile | undefined> {
    return getOrCreate(this.parsed, path, async () => {
      const twin = this.twinOf(path);
      if (twin) return twin.yaml(path);
      const content = await this.content(path);
      if (content === undefined || content === null) return undefined;
      const text = decode(content);
      return new YamlFile(path, text, typeof content !== "string" && text.includes("\ufffd") && !isUtf8(content));
    });
  }

  /** A file's first document. It doesn't exist where the file cannot be read. */
  async node(path: string): Promise<Node> {
    return ((await this.yaml(path)) ?? new YamlFile(path, "")).node;
  }

  async yamlWithTrait(...traits: Trait[]): Promise<YamlFile[]> {
    const paths = await this.withTrait(...traits);
    await this.read(paths);
    return (await Promise.all(paths.map((path) => this.yaml(path)))).filter((file) => file !== undefined);
  }

  /** The same files, of which some have lost these traits. */
  withoutTraits(traits: readonly Trait[], isAffected: (path: string) => boolean): Tree {
    const view = new Tree(this.snapshot, this.twinOf);
    [view.contents, view.parsed, view.sortedPaths] = [this.contents, this.parsed, this.sortedPaths];
    view.index = this.traits().then(
      (index) =>
        new Map(
          [...index].map(([path, own]) => [path, isAffected(path) ? own.filter((one) => !traits.includes(one)) : own]),
        ),
    );
    return view;
  }

  /** The same tree with other text in some of its files. */
  withTexts(texts: ReadonlyMap<string, string>): Tree {
    const snapshot: Snapshot = {
      files: this.snapshot.files,
      links: this.snapshot.links,
      index: () => this.traits(),
      read: async (paths) =>
        (await this.read(paths)).map((content, index) => texts.get(paths[index] ?? "") ?? content ?? null),
    };
    const edited = new Tree(snapshot, (path) => (texts.has(path) ? undefined : this));
    edited.sortedPaths = this.sortedPaths;
    return edited;
  }
}

/** Computes something once for each tree. */
export const perTree: <Result>(compute: (tree: Tree) => Result) => (tree: Tree) => Result = perObject;
