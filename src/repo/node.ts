import type { Place } from "../data/place.js";
import { childOf, isMap, type Path, Unknown, type Value } from "../data/value.js";
import { YamlDocument } from "../yaml/document.js";
import { originAt, type WrittenOrigin } from "./origin.js";
import type { YamlFile } from "./yaml-file.js";

const TEMPLATE_LINE = /^[ \t]*\{\{.*\}\}[ \t]*$/gm;

/** What the nodes of one document share. */
export interface NodeRoot {
  originAt(path: Path): WrittenOrigin;
  /** Lines that only a template engine can read were omitted. */
  isTemplate?: boolean;
  /** Keys are found without regard to case, as kustomize does. */
  ignoresCase?: boolean;
}

/** A cursor over YAML: a value, how it is spelled and where it is written. It need not exist. */
export class Node {
  /** @param value `null` where there is none. */
  constructor(
    readonly value: Value,
    readonly root: NodeRoot,
    readonly path: Path = [],
  ) {}

  static of(value: Value | undefined, origin: WrittenOrigin, options?: Omit<NodeRoot, "originAt">): Node {
    return new Node(value ?? null, { ...options, originAt: (path) => originAt(origin, path) });
  }

  /** A document that is not YAML is read without its template lines. It doesn't exist where that fails too. */
  static in(file: YamlFile, document: YamlDocument): Node {
    if (!document.error) return Node.of(document.value, file.origin(document));
    const plain = new YamlDocument(document.text.replace(TEMPLATE_LINE, ""), document.linesAbove);
    // A key that is given twice stood in two branches, of which either may be taken.
    return Node.of(plain.duplicates.length > 0 ? null : plain.value, file.origin(plain), { isTemplate: true });
  }

  at(...path: Path): Node {
    return path.reduce<Node>((parent, key) => parent.child(key), this);
  }

  get exists(): boolean {
    return this.value !== null;
  }

  get string(): string | undefined {
    return typeof this.value === "string" ? this.value : undefined;
  }

  /** A string that is not empty, or a number as it is spelled: `1.10` is not `1.1`. */
  get text(): string | undefined {
    const { value } = this;
    if (typeof value === "number") return this.origin.spelling?.([]) ?? String(value);
    return value instanceof Unknown ? value.text : value === "" ? undefined : this.string;
  }

  get items(): Node[] {
    return Array.isArray(this.value) ? this.value.map((_item, index) => this.child(index)) : [];
  }

  get entries(): [key: string, node: Node][] {
    return isMap(this.value) ? Object.keys(this.value).map((key) => [key, this.child(key)]) : [];
  }

  get origin(): WrittenOrigin {
    return this.root.originAt(this.path);
  }

  /** Where it is written, or else its nearest parent. */
  get place(): Place {
    return this.origin.locate([]).place;
  }

  private child(key: string | number): Node {
    const { value, root, path } = this;
    const mayDiffer = root.ignoresCase && typeof key === "string" && isMap(value) && !Object.hasOwn(value, key);
    const own = mayDiffer
      ? (Object.keys(value).find((other) => other.toLowerCase() === key.toLowerCase()) ?? key)
      : key;
    return new Node(childOf(value, own) ?? null, root, [...path, own]);
  }
}

/** A node, or text that is put together from several. */
export type WrittenText = Pick<Node, "text" | "place">;
