import {
  type Alias,
  isAlias,
  isMap as isMapNode,
  isScalar,
  isSeq,
  type Pair,
  type ParsedNode,
  type Scalar as ScalarNode,
  type YAMLMap,
} from "yaml";
import { getOrCreate } from "../data/collections.js";
import { MAX_NESTING } from "../data/limits.js";
import { isMap, type Path, put, type Scalar, type Value, type ValueMap } from "../data/value.js";
import { unmask } from "./masks.js";
import { resolvePlainScalar } from "./scalars.js";

export type SyntaxNode = ParsedNode;
export type Entry = Pair<SyntaxNode, SyntaxNode | null>;

export class YamlFault extends Error {
  constructor(
    message: string,
    readonly offset: number,
    readonly isLimit = false,
  ) {
    super(message);
  }

  static tooDeep(offset: number): YamlFault {
    return new YamlFault(`it is nested deeper than the limit of ${MAX_NESTING} levels`, offset, true);
  }
}

export interface DuplicateKey {
  path: Path;
  first: Entry;
  last: Entry;
}

/** A key's entry, and the alias that it was merged in through. */
interface FoundEntry {
  entry: Entry;
  holder: YAMLMap.Parsed;
  via?: Alias.Parsed;
}

/** A long text that is used again costs as much as many short ones. */
export const CHARACTERS_A_VALUE = 64;

const isMergeKey = (key: SyntaxNode): boolean => isScalar(key) && key.type === "PLAIN" && key.value === "<<";

/** A parsed document: its value, and its nodes with their offsets. */
export class SyntaxTree {
  readonly value: Value;
  readonly duplicates: DuplicateKey[] = [];
  private readonly anchors = new Map<string, SyntaxNode>();
  private readonly targets = new Map<SyntaxNode, SyntaxNode>();
  private readonly entries = new Map<SyntaxNode, Map<string, FoundEntry>>();
  private aliasedNodes = 0;

  private constructor(
    readonly root: SyntaxNode | null,
    private readonly masked: boolean,
    private readonly aliasLimit: number,
  ) {
    this.value = this.toValue(root, [], false);
  }

  static read(root: SyntaxNode | null, masked: boolean, aliasLimit: number): SyntaxTree | YamlFault {
    try {
      return new SyntaxTree(root, masked, aliasLimit);
    } catch (error) {
      if (error instanceof YamlFault) return error;
      throw error;
    }
  }

  resolve(node: SyntaxNode | null): SyntaxNode | null {
    return node && (this.targets.get(node) ?? node);
  }

  textOf(node: ScalarNode.Parsed): string {
    return this.masked ? unmask(node.source) : node.source;
  }

  /** The entry that gives `key` its value. The last one wins, also against a merged one. */
  entryOf(map: YAMLMap.Parsed, key: string): FoundEntry | undefined {
    return this.entriesOf(map).get(key);
  }

  private entriesOf(holder: YAMLMap.Parsed): Map<string, FoundEntry> {
    return getOrCreate(this.entries, holder, () => {
      const found = new Map<string, FoundEntry>();
      for (const entry of holder.items) {
        if (!isMergeKey(entry.key)) found.set(this.keyOf(entry), { entry, holder });
        else {
          for (const source of isSeq(entry.value) ? [...entry.value.items].reverse() : [entry.value]) {
            const merged = this.resolve(source);
            if (!isMapNode(merged)) continue;
            for (const [key, inner] of this.entriesOf(merged))
              found.set(key, isAlias(source) ? { ...inner, via: source } : inner);
          }
        }
      }
      return found;
    });
  }

  private keyOf({ key }: Entry): string {
    const node = this.resolve(key);
    if (!isScalar(node)) throw new YamlFault("a key is a list or a map, which Kubernetes cannot store", key.range[0]);
    return String(this.scalarOf(node));
  }

  private scalarOf(node: ScalarNode.Parsed): Scalar {
    const isTyped = node.tag ? /:(?:int|float|bool|null)$/.test(node.tag) : node.type === "PLAIN";
    return isTyped ? resolvePlainScalar(this.textOf(node)) : this.textOf(node);
  }

  private toValue(node: SyntaxNode | null, path: (string | number)[], aliased: boolean): Value {
    if (!node) return null;
    if (path.length > MAX_NESTING) throw YamlFault.tooDeep(node.range[0]);
    if (aliased) this.countAliased(node);
    if (isAlias(node)) return this.toValue(this.targetOf(node), path, true);
    if (node.anchor && !aliased) this.anchors.set(node.anchor, node);
    if (isScalar(node)) return this.scalarOf(node);
    if (isMapNode(node)) return this.toMap(node, path, aliased);
    return node.items.map((item, index) => this.toChild(item, path, index, aliased));
  }

  private countAliased(node: SyntaxNode): void {
    this.aliasedNodes += 1 + (isScalar(node) ? Math.floor(node.source.length / CHARACTERS_A_VALUE) : 0);
    if (this.aliasedNodes > this.aliasLimit)
      throw new YamlFault(`its aliases expand past the limit of ${this.aliasLimit} values`, node.range[0], true);
  }

  private toChild(node: SyntaxNode | null, path: (string | number)[], key: string | number, aliased: boolean): Value {
    path.push(key);
    const value = this.toValue(node, path, aliased);
    path.pop();
    return value;
  }

  private targetOf(alias: Alias.Parsed): SyntaxNode {
    const target = this.targets.get(alias) ?? this.anchors.get(alias.source);
    const [offset] = alias.range;
    if (!target)
      // Its name is not shown, since it may be a password that starts with a star.
      throw new YamlFault(
        "an alias has no anchor above it in this document; quote a value that starts with `*`",
        offset,
      );
    if (offset < target.range[1] && offset >= target.range[0])
      throw new YamlFault("an alias is used inside its own anchor", offset);
    this.targets.set(alias, target);
    return target;
  }

  private toMap(node: YAMLMap.Parsed, path: (string | number)[], aliased: boolean): ValueMap {
    const map: ValueMap = {};
    const written = new Map<string, Entry>();
    for (const entry of node.items) {
      if (isMergeKey(entry.key)) {
        for (const source of [this.toChild(entry.value, path, "<<", aliased)].flat().reverse()) {
          if (!isMap(source))
            throw new YamlFault("the value of a merge key must be a map or a list of maps", entry.key.range[0]);
          for (const [key, value] of Object.entries(source)) put(map, key, value);
        }
        continue;
      }
      if (isAlias(entry.key)) this.targetOf(entry.key);
      else if (entry.key.anchor && !aliased) this.anchors.set(entry.key.anchor, entry.key);
      const key = this.keyOf(entry);
      if (key.length >= CHARACTERS_A_VALUE && (aliased || isAlias(entry.key)))
        this.countAliased(this.resolve(entry.key) ?? entry.key);
      const first = written.get(key);
      if (first && !aliased) this.duplicates.push({ path: [...path, key], first, last: entry });
      written.set(key, entry);
      put(map, key, this.toChild(entry.value, path, key, aliased));
    }
    return map;
  }
}
