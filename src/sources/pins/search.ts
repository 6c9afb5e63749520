import { posix } from "node:path";
import { isScalar } from "yaml";
import type { Pin } from "../../data/pin.js";
import type { Place } from "../../data/place.js";
import { listAt, type Path, type Value, valueAt } from "../../data/value.js";
import type { WrittenOrigin } from "../../repo/origin.js";
import type { Tree } from "../../repo/tree.js";
import type { YamlFile } from "../../repo/yaml-file.js";
import { YamlDocument } from "../../yaml/document.js";
import { walk } from "../../yaml/walk.js";
import { NAMES_A_COMPONENT } from "./upstream.js";

/** What a form finds, before it is settled against the other finds. */
export interface PinCandidate extends Pin {
  /** `crds` installs no operator. An `amendment`, such as a patch, changes an install that is made elsewhere. */
  role?: "crds" | "amendment";
}

export interface Search {
  tree: Tree;
  /** The YAML files that name a component. */
  files: YamlFile[];
  /** Charts, values files and patches that an install has used, and which so make no pin of their own. */
  claimed: Set<string>;
}

/** No document that installs something comes near this, and the CRDs that often share its file are far above it. */
export const LARGEST_PARSED = 256 * 1024;
const DIRECTIVE_LINE = /^[ \t]*\{\{.*\}\}[ \t]*$/gm;

/** A field of a document, which need not exist. */
export class Field {
  /** @param isTemplate Lines that only a template engine can read were left out. */
  constructor(
    readonly file: YamlFile,
    readonly document: YamlDocument,
    private readonly path: Path = [],
    readonly isTemplate = false,
  ) {}

  at(...keys: Path): Field {
    return new Field(this.file, this.document, [...this.path, ...keys], this.isTemplate);
  }

  get value(): Value | undefined {
    return valueAt(this.document.value, this.path) ?? undefined;
  }

  /** A string, or a number as it is spelt: `0.10` is not `0.1`. */
  get text(): string | undefined {
    const { value, document, path } = this;
    if (typeof value !== "number" || !document.tree) return typeof value === "string" ? value : undefined;
    const { node } = walk(document.tree, path);
    return isScalar(node) ? node.source : undefined;
  }

  get items(): Field[] {
    return listAt(this.document.value, this.path).map((_item, index) => this.at(index));
  }

  get place(): Place {
    return this.file.place(this.document, this.path);
  }

  get origin(): WrittenOrigin {
    return this.file.origin(this.document, this.path);
  }
}

export function rootOf(file: YamlFile, document: YamlDocument): Field | undefined {
  if (document.text.length > LARGEST_PARSED) return undefined;
  if (!document.error) return new Field(file, document);
  const plain = new YamlDocument(document.text.replace(DIRECTIVE_LINE, ""), document.linesAbove);
  // A key that is given twice stood in two branches, of which either may be taken.
  return plain.error || plain.duplicates.length > 0 ? undefined : new Field(file, plain, [], true);
}

/** Parses only the documents that name a component and match `promising`. A List gives its items. */
export function objectsLike({ files }: Search, promising: RegExp): Field[] {
  return files.flatMap((file) =>
    file.documents
      .filter(({ text }) => text.length <= LARGEST_PARSED && promising.test(text) && NAMES_A_COMPONENT.test(text))
      .flatMap((document) => rootOf(file, document) ?? [])
      .flatMap((root) => (root.at("kind").text === "List" ? root.at("items").items : [root])),
  );
}

export async function firstObjectIn(tree: Tree, path: string): Promise<Field | undefined> {
  const file = await tree.yaml(path);
  const document = file && file.text.length <= LARGEST_PARSED ? file.first : undefined;
  return file && document && rootOf(file, document);
}

export const beside = (file: string, relative: string): string => posix.join(posix.dirname(file), relative);
