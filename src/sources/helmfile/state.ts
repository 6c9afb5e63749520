// A helmfile under one environment: its parts rendered in turn, each with the values that those before it define.
import { type Place, startOf } from "../../data/place.js";
import { isMap, mapValues, Unknown, type Value } from "../../data/value.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import { Node } from "../../repo/node.js";
import { folderOf, resolveInTree } from "../../repo/paths.js";
import { isPlaceholder, withPlaceholdersAsText } from "../../repo/placeholders.js";
import { Tree } from "../../repo/tree.js";
import { GoTemplates, wholeFile } from "../go-template/render.js";
import { ComposedYaml } from "../terms/composed.js";
import { type Piece, sliced, type SourceText, sourceTextIn, textOfPieces } from "../terms/piece.js";
import {
  childOfTerm,
  mapTerm,
  mergedTerms,
  scalarOf,
  scalarTerm,
  type Term,
  termOfNode,
  textOfTerm,
  unknownTerm,
} from "../terms/term.js";

const MAX_BASES = 50;
const MAX_GLOBBED = 100;
const SECRET_REFERENCE = /^(?:secret)?ref\+\w+:/;

/** The paths that an entry names. One without wildcards is given even where it is missing. */
export function pathsNamed(entry: Term, folder: string, tree: Tree): string[] | undefined {
  const written = scalarOf(entry);
  const path = typeof written === "string" && !isPlaceholder(written) ? resolveInTree(folder, written) : undefined;
  if (path === undefined || !/[*?[]/.test(path)) return path === undefined ? undefined : [path];
  return tree.globbed(path).slice(0, MAX_GLOBBED);
}

export const itemsOf = (holder: Term | undefined, key: string): Term[] => {
  const list = childOfTerm(holder, key);
  return list?.type === "unknown" ? [list] : list?.type === "list" ? list.items : [];
};

/** What helmfile looks up in a vault is unknown. With `isEncrypted`, only the keys can be read. */
export function withoutSecrets(value: Value, isEncrypted = false): Value {
  if (Array.isArray(value)) return isEncrypted ? new Unknown() : value.map((item) => withoutSecrets(item));
  if (isMap(value)) return mapValues(value, (item) => withoutSecrets(item, isEncrypted));
  return isEncrypted || (typeof value === "string" && SECRET_REFERENCE.test(value)) ? new Unknown() : value;
}

export class HelmfileState {
  readonly folder: string;
  readonly inputs = new Set<string>();
  readonly faults: Unchecked[] = [];
  /** The documents of its bases, and then its own. */
  readonly parts: Term[] = [];
  private values: Term;
  private bases = 0;

  /** @param given What the helmfile that includes it passes. */
  constructor(
    readonly tree: Tree,
    readonly path: string,
    readonly environment: string,
    private readonly given: readonly Term[] = [],
  ) {
    this.folder = folderOf(path);
    this.values = mergedTerms(given, this.place, true);
  }

  readonly place = (): Place => startOf(this.path);

  get environments(): string[] {
    const maps = this.parts.map((part) => childOfTerm(part, "environments"));
    return [...new Set(maps.flatMap((map) => (map?.type === "map" ? [...map.entries.keys()] : [])))];
  }

  /** What a template sees. Outside a release, its fields are left for later. */
  dot(release?: Term): Term {
    const { values, place } = this;
    const later = ["Name", "Namespace", "Chart"].map(
      (key) => [key, scalarTerm(`{{ .Release.${key} }}`, place)] as const,
    );
    const Environment = mapTerm(Object.entries({ Name: scalarTerm(this.environment, place), Values: values }), place);
    return mapTerm(
      Object.entries({ Values: values, StateValues: values, Environment, Release: release ?? mapTerm(later, place) }),
      place,
    );
  }

  async load(path = this.path): Promise<this> {
    const file = await this.read(path);
    const starts = [0, ...[...(file?.text.matchAll(/^---$/gm) ?? [])].map(({ index }) => index)];
    for (const [index, start] of file ? starts.entries() : []) {
      const pieces = file ? sliced(wholeFile(file), start, starts[index + 1] ?? Infinity) : [];
      // Before version 1, a part could use the environment that it defines itself.
      const draft = this.rendered(pieces);
      const part = "reason" in draft ? undefined : draft;
      for (const entry of itemsOf(part, "bases"))
        for (const base of pathsNamed(entry, this.folder, this.tree) ?? [])
          if (this.bases++ < MAX_BASES) await this.load(base);
      if (part) await this.addValues([...this.parts, part]);
      const final = textOfPieces(pieces).includes("{{") ? this.rendered(pieces) : draft;
      if ("reason" in final) this.faults.push(final);
      else this.parts.push(final);
    }
    return this;
  }

  read(path: string): Promise<SourceText | undefined> {
    this.inputs.add(path);
    return sourceTextIn(this.tree, path);
  }

  /** The maps that a list of files and inline values stands for. */
  async mapsOf(entries: readonly Term[], isEncrypted = false): Promise<Term[]> {
    const maps: Term[] = [];
    for (const entry of entries) {
      const paths = entry.type === "string" ? pathsNamed(entry, this.folder, this.tree) : undefined;
      if (!paths) maps.push(entry.type === "map" ? entry : unknownTerm(entry.place));
      for (const path of paths ?? []) {
        const file = await this.read(path);
        const pieces =
          file &&
          (path.endsWith(".gotmpl") ? new GoTemplates(true).render(wholeFile(file), this.dot()) : wholeFile(file));
        const yaml =
          Array.isArray(pieces) && !path.endsWith(".hcl") ? new ComposedYaml(pieces, entry.place) : undefined;
        const [fault, first] = [yaml?.fault, yaml?.documents[0]];
        if (fault?.fault) this.faults.push(fault);
        if (!yaml || fault) maps.push(unknownTerm(entry.place));
        else if (first) maps.push(termOfNode(Node.of(withoutSecrets(first.value, isEncrypted), first.origin)));
      }
    }
    return maps;
  }

  private rendered(written: readonly Piece[]): Term | Unchecked {
    const pieces = new GoTemplates(true).render(written, this.dot());
    if (!Array.isArray(pieces)) return pieces;
    const yaml = new ComposedYaml(pieces, this.place);
    const [first] = yaml.documents;
    return (
      yaml.fault ??
      (first ? termOfNode(Node.of(withPlaceholdersAsText(first.value), first.origin)) : mapTerm([], this.place))
    );
  }

  private async addValues(parts: readonly Term[]): Promise<void> {
    const own = parts.map((part) => childOfTerm(childOfTerm(part, "environments"), this.environment));
    const maps = await this.mapsOf(parts.flatMap((part) => itemsOf(part, "values")));
    for (const environment of own) {
      const listed = await this.mapsOf(itemsOf(environment, "values"));
      maps.push(...(textOfTerm(childOfTerm(environment, "mergeStrategy")) === "fallback" ? listed.reverse() : listed));
      maps.push(...(await this.mapsOf(itemsOf(environment, "secrets"), true)));
    }
    this.values = mergedTerms([...maps, ...this.given], this.place, true);
  }
}
