import { getOrCreate } from "../../data/collections.js";
import type { Ref } from "../../data/ref.js";
import { redact } from "../../data/secrets.js";
import {
  formatPath,
  isMap,
  type Path,
  put,
  startsWith,
  Unknown,
  type Value,
  valueAt,
  type ValueMap,
} from "../../data/value.js";
import { WORKLOAD_METADATA } from "../../model/kuberay/metadata.js";
import { itemKey } from "../../model/kubernetes/list-items.js";
import { hide, isHidden } from "../../model/kubernetes/unknown.js";
import { hasTemplateDirective, markPlaceholders } from "../../repo/placeholders.js";
import type { Embedded } from "../../rules/rule.js";
import { YamlDocument } from "../../yaml/document.js";

function hideUnknowns(value: Value): Value {
  if (!isMap(value) && !Array.isArray(value)) return value;
  const copy = Array.isArray(value) ? [] : (Object.create(null) as ValueMap);
  for (const [key, item] of Object.entries(value)) {
    if (key === Unknown.KEY) continue;
    if (item instanceof Unknown) hide(copy, key);
    else put(copy, key, hideUnknowns(item));
  }
  return copy;
}

/** Finds the paths of the objects that rules point at, and opens the strings that hold YAML. */
export class Refs {
  private readonly paths = new Map<object, Path>();
  private readonly unindexed: [unknown, Path][];
  private readonly blocks = new Map<string, { path: Path; written?: Value; embedded?: Embedded }>();

  constructor(
    private readonly object: ValueMap,
    admitted: object,
    workloadMetadata: Path,
  ) {
    this.unindexed = [[admitted, []]];
    this.paths.set(WORKLOAD_METADATA, workloadMetadata);
  }

  /** Most resources have no finding, so objects are only indexed once one is asked for. */
  readonly pathOf = ({ owner, keys }: Ref): Path => {
    if (!owner) return keys;
    for (let next; !this.paths.has(owner) && (next = this.unindexed.pop());) {
      const [value, path] = next;
      if (typeof value !== "object" || value === null) continue;
      this.paths.set(value, path);
      for (const key of Object.keys(value)) {
        const child: unknown = isHidden(value, key) ? undefined : Reflect.get(value, key);
        if (typeof child === "object")
          this.unindexed.push([child, [...path, Array.isArray(value) ? Number(key) : key]]);
      }
    }
    const path = this.paths.get(owner);
    if (!path) throw new Error(`A rule points at ${formatPath(keys)} in an object that is not part of the resource`);
    return [...path, ...keys];
  };

  readonly written = (ref: Ref): Value | undefined => {
    const path = this.pathOf(ref);
    const block = [...this.blocks.values()].findLast(
      (candidate) => path.length > candidate.path.length && startsWith(path, candidate.path),
    );
    return block ? valueAt(block.written, path.slice(block.path.length)) : valueAt(this.object, path);
  };

  readonly embedded = (ref: Ref): Embedded | undefined => {
    const path = this.pathOf(ref);
    return getOrCreate(this.blocks, formatPath(path), () => {
      const field = this.written(ref);
      const text = field instanceof Unknown ? field.text : field;
      if (typeof text !== "string") return { path };
      const document = new YamlDocument(text);
      const { value, error } = document;
      const isTemplate = field instanceof Unknown;
      if (value === undefined) {
        // Any path into a block that cannot be parsed is located at the fault.
        const at = { keys: [...path, "syntax"] };
        return {
          path,
          embedded: error && !(isTemplate && hasTemplateDirective(text)) ? { error: error.message, at } : undefined,
        };
      }
      const written = isTemplate ? markPlaceholders(value) : value;
      if (written instanceof Unknown) return { path };
      const visible = hideUnknowns(written);
      this.unindexed.push([visible, path]);
      return {
        path,
        written,
        embedded: {
          value: visible,
          duplicateKeys: document.duplicates.map((duplicate) => ({ keys: [...path, ...duplicate.path] })),
        },
      };
    }).embedded;
  };

  /** The path with list items named, so that it stays the same when they are reordered. */
  fieldOf(path: Path): string {
    return path
      .map((key, depth) => {
        if (typeof key === "string") return depth === 0 ? key : `.${key}`;
        const name = itemKey(this.written({ keys: path.slice(0, depth + 1) }))?.value;
        const text = name instanceof Unknown ? name.text : name;
        const shown = typeof text === "string" && /[=:]/.test(text) ? redact(text) : text;
        return `[${typeof shown === "string" || typeof shown === "number" ? shown : key}]`;
      })
      .join("");
  }
}
