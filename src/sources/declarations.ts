// An Application, a HelmRelease or the like: an object that says how something else is deployed.
import type { Place } from "../data/place.js";
import { isMap, listAt, type Path, stringAt, Unknown, type Value, valueAt, type ValueMap } from "../data/value.js";
import type { WrittenOrigin } from "../repo/origin.js";
import { isPlaceholder } from "../repo/placeholders.js";
import type { Tree } from "../repo/tree.js";
import type { YamlFile } from "../repo/yaml-file.js";
import type { Values, ValuesLayer } from "./deployers.js";
import { duplicateKeys } from "./unreadable.js";
import { combineValues, faultOf, inlineValues, originAt, uncheckedValues } from "./values/layers.js";
import { mergeLayers, writerOf } from "./values/merge.js";

const AIMED_AT_RAY = /Ray(?:Cluster|Job|Service|CronJob)\b|"(?:kind":"Ray|group":"ray\.io")/;

/** Where a value is written. */
export interface Address {
  file: string;
  document: number;
  path: Path;
}

/** What one overlay changes in a declaration. */
export interface Overlay {
  /** The kustomization or Flux Kustomization. */
  root: string;
  files: string[];
  layersOver(base: ValuesLayer, tree: Tree): Promise<ValuesLayer[]>;
}

export class Declaration {
  readonly value: ValueMap;

  private constructor(
    readonly address: Address,
    private readonly parts: readonly [ValuesLayer, ...ValuesLayer[]],
    private readonly overlay?: Overlay,
  ) {
    this.value = parts.length === 1 ? parts[0].value : mergeLayers(parts);
  }

  static at(file: YamlFile, address: Address): Declaration | undefined {
    const document = file.documents[address.document];
    const value = valueAt(document?.value, address.path);
    return document && isMap(value)
      ? new Declaration(address, [{ value, origin: file.origin(document, address.path) }])
      : undefined;
  }

  get name(): string {
    return stringAt(this.value, ["metadata", "name"]) ?? "";
  }

  get namespace(): string | undefined {
    return stringAt(this.value, ["metadata", "namespace"]);
  }

  get root(): string {
    return this.overlay?.root ?? this.address.file;
  }

  get id(): string {
    return `${this.root}#${this.namespace === undefined ? "" : `${this.namespace}/`}${this.name}`;
  }

  get files(): string[] {
    return [this.address.file, ...this.overlayFiles];
  }

  get overlayFiles(): string[] {
    return this.overlay?.files ?? [];
  }

  async patchedBy(overlay: Overlay, tree: Tree): Promise<Declaration> {
    const [base] = this.parts;
    return new Declaration(this.address, [base, ...(await overlay.layersOver(base, tree))], overlay);
  }

  origin(path: Path): WrittenOrigin {
    return originAt((writerOf(this.parts, path)?.layer ?? this.parts[0]).origin, path);
  }

  place(path: Path): Place {
    return this.origin(path).locate([]).place;
  }

  /**
   * The `patches` and `components` of a block of Kustomize options that may change a Ray resource.
   * @param holdsRay Whether the component at a path names a Ray kind.
   */
  rayPatchesAt(block: Path, holdsRay: (component: string) => boolean = () => false): Place[] {
    const placesOf = (key: string, isWanted: (entry: Value) => boolean): Place[] =>
      listAt(this.value, [...block, key]).flatMap((entry, index) =>
        isWanted(entry) ? this.place([...block, key, index]) : [],
      );
    return [
      ...placesOf("patches", (patch) => AIMED_AT_RAY.test(JSON.stringify(patch))),
      ...placesOf("components", (path) => typeof path === "string" && holdsRay(path)),
    ];
  }

  /** The Helm values that are written at a path, as a map or as text. */
  valuesAt(path: Path): Values {
    const value = valueAt(this.value, path);
    if (!isMap(value)) return inlineValues(value, this.origin(path));
    const writers = this.parts.filter((part) => isMap(valueAt(part.value, path)));
    return combineValues(writers.map((part) => inlineValues(valueAt(part.value, path), originAt(part.origin, path))));
  }

  /** Reads it again from a tree in which a fix may have been applied, and then its values. */
  async valuesIn(tree: Tree, read: (current: Declaration) => Promise<Values>): Promise<Values> {
    const file = await tree.yaml(this.address.file);
    const document = file?.documents[this.address.document];
    const fault = document && faultOf(this.address.file, document);
    if (fault) return uncheckedValues(fault);
    const current = (file && Declaration.at(file, this.address)) ?? this;
    const values = await read(this.overlay ? await current.patchedBy(this.overlay, tree) : current);
    const duplicates = document ? duplicateKeys(this.address.file, document) : [];
    return { ...values, diagnostics: [...duplicates, ...values.diagnostics] };
  }
}

/** The objects in a file. Only documents whose text matches `mention` are parsed. */
export function declarationsIn(file: YamlFile, mention: RegExp): Declaration[] {
  return file.documents.flatMap((document, index) => {
    if (!mention.test(document.text) || /^kind: CustomResourceDefinition$/m.test(document.text)) return [];
    const items = valueAt(document.value, ["items"]);
    const paths = Array.isArray(items) ? items.map((_item, at): Path => ["items", at]) : [[]];
    return paths.flatMap((path) => Declaration.at(file, { file: file.path, document: index, path }) ?? []);
  });
}

export function isKind({ value }: Declaration, group: string, ...kinds: string[]): boolean {
  return kinds.some((kind) => kind === value.kind) && stringAt(value, ["apiVersion"])?.startsWith(`${group}/`) === true;
}

/** A version may be written as a number. */
export function textAt(value: Value | undefined, path: Path): string | undefined {
  const found = valueAt(value, path);
  if (found instanceof Unknown) return found.text;
  return (typeof found === "string" && found !== "") || typeof found === "number" ? String(found) : undefined;
}

export function nameOrUnknown(text: string | undefined): string | Unknown {
  return text === undefined || isPlaceholder(text) ? new Unknown(text) : text;
}

export function literal(text: string | undefined): string | undefined {
  return text === undefined || isPlaceholder(text) ? undefined : text;
}
