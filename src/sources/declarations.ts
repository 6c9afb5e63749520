// An Application, a HelmRelease or the like: an object that says how something else is deployed.
import { isMap, type Path, Unknown, valueAt, type ValueMap } from "../data/value.js";
import { duplicateKeys, faultOf, refusalOf, type Unchecked } from "../repo/diagnostics.js";
import { Node } from "../repo/node.js";
import { originAt } from "../repo/origin.js";
import { isPlaceholder } from "../repo/placeholders.js";
import { decode } from "../repo/snapshot.js";
import { mayContainYaml } from "../repo/traits.js";
import { perTree, type Tree } from "../repo/tree.js";
import { YamlFile } from "../repo/yaml-file.js";
import type { YamlDocument } from "../yaml/document.js";
import type { Values, ValuesLayer } from "./deployers.js";
import { withoutCrds } from "./objects.js";
import { NAMES_A_COMPONENT } from "./pins/upstream.js";
import { combineValues, inlineValues, uncheckedValues } from "./values/layers.js";
import { mergeLayers, writerOf } from "./values/merge.js";

/** No document that installs something comes near this, and the CRDs that often share its file are far above it. */
export const LARGEST_PARSED = 256 * 1024;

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

/** How a chart has rendered a declaration. */
export interface Rendered {
  /** Tells it from the same one in another release of the chart. */
  instance: string;
  files: string[];
  /** Those that the release is given. */
  valuesFiles: string[];
  again(tree: Tree): Promise<Declaration | undefined>;
}

/** JSON has escapes of its own, and is read by a parser of its own. */
export const declarationFaultOf = (path: string, document: YamlDocument): Unchecked | undefined =>
  (/^\s*\{/.test(document.text) ? faultOf : refusalOf)(path, document);

export class Declaration extends Node {
  declare readonly value: ValueMap;

  /** @param parts The object as it is written, and then an overlay's patches. */
  private constructor(
    readonly address: Address,
    readonly document: YamlDocument,
    private readonly parts: readonly [ValuesLayer, ...ValuesLayer[]],
    readonly isTemplate = false,
    readonly overlay?: Overlay,
    readonly rendering?: Rendered,
  ) {
    super(parts.length === 1 ? parts[0].value : mergeLayers(parts), {
      originAt: (path) => originAt((writerOf(parts, path)?.layer ?? parts[0]).origin, path),
    });
  }

  /** The object in a document, or the items of a List. */
  static allIn(file: YamlFile, index: number): Declaration[] {
    const document = file.documents[index];
    // A template is never rendered, so it can show a pin and nothing else.
    if (!document || (document.error && !NAMES_A_COMPONENT.test(document.text))) return [];
    const whole = Node.in(file, document);
    const items = whole.at("items");
    return (Array.isArray(items.value) ? items.items : [whole]).flatMap(({ value, origin, path, root }) => {
      const address = { file: file.path, document: index, path };
      return isMap(value) ? new Declaration(address, document, [{ value, origin }], root.isTemplate) : [];
    });
  }

  static rendered(file: string, document: YamlDocument, object: ValuesLayer, rendering: Rendered): Declaration {
    return new Declaration({ file, document: 0, path: [] }, document, [object], false, undefined, rendering);
  }

  get kind(): string {
    return this.at("kind").string ?? "";
  }

  get name(): string {
    return this.at("metadata", "name").string ?? "";
  }

  get namespace(): string | undefined {
    return this.at("metadata", "namespace").string;
  }

  /** The file that it is deployed from. */
  get home(): string {
    return this.overlay?.root ?? this.address.file;
  }

  get id(): string {
    return `${this.home}#${this.namespace === undefined ? "" : `${this.namespace}/`}${this.name}${this.rendering?.instance ?? ""}`;
  }

  get files(): string[] {
    return [this.address.file, ...(this.overlay?.files ?? []), ...(this.rendering?.files ?? [])];
  }

  is(group: string, ...kinds: string[]): boolean {
    return kinds.includes(this.kind) && this.at("apiVersion").string?.startsWith(`${group}/`) === true;
  }

  async patchedBy(overlay: Overlay, tree: Tree): Promise<Declaration> {
    const [base] = this.parts;
    const patches = (await overlay.layersOver(base, tree)).map((layer) => ({ ...layer, isPatch: true }));
    return new Declaration(this.address, this.document, [base, ...patches], this.isTemplate, overlay);
  }

  /** The Helm values that are written at one of its nodes, as a map or as text. */
  valuesAt({ value, origin, path }: Node): Values {
    if (!isMap(value)) return inlineValues(value, origin);
    const writers = this.parts.filter((part) => isMap(valueAt(part.value, path)));
    return combineValues(
      writers.map(({ value: own, origin: from, isPatch }) => {
        const values = inlineValues(valueAt(own, path), originAt(from, path));
        return { ...values, layers: values.layers.map((layer) => ({ ...layer, isPatch })) };
      }),
    );
  }

  /** Reads it again from a tree in which a fix may have been applied, and then its values. */
  async valuesIn(tree: Tree, read: (current: Declaration) => Values | Promise<Values>): Promise<Values> {
    if (this.rendering) return read((await this.rendering.again(tree)) ?? this);
    if (this.isTemplate) return { ...(await read(this)), incomplete: true };
    const { file: path, document: index } = this.address;
    const file = await tree.yaml(path);
    const document = file?.documents[index];
    const fault = document && declarationFaultOf(path, document);
    if (fault) return uncheckedValues(fault);
    const again = file && document !== this.document ? Declaration.allIn(file, index) : [];
    const current = again.find(({ address }) => address.path[1] === this.address.path[1]) ?? this;
    const values = await read(this.overlay ? await current.patchedBy(this.overlay, tree) : current);
    return { ...values, diagnostics: [...(document ? duplicateKeys(path, document) : []), ...values.diagnostics] };
  }
}

/** The YAML files that name an operator, or that write values for the `ray-cluster` chart. */
export const installerFiles = perTree(async (tree): Promise<YamlFile[]> => {
  const paths = (await tree.withTrait("pin", "ray-release")).filter(mayContainYaml);
  const withCrds = new Set(await tree.withTrait("large-crds"));
  await tree.read(paths.filter((path) => !withCrds.has(path)));
  // Past the tree, which would keep the CRDs that come with each copy of an operator's manifest.
  const readWithoutCrds = async (path: string): Promise<YamlFile> =>
    new YamlFile(path, withoutCrds(decode((await tree.snapshot.read([path]))[0] ?? "")));
  const files: (YamlFile | undefined)[] = [];
  for (const path of paths) files.push(await (withCrds.has(path) ? readWithoutCrds(path) : tree.yaml(path)));
  return files.filter((file) => file !== undefined);
});

/** The objects in some files. Only documents whose text matches every pattern are parsed. */
export function declarationsIn(files: readonly YamlFile[], ...patterns: RegExp[]): Declaration[] {
  return files.flatMap((file) =>
    file.documents.flatMap(({ text }, index) =>
      patterns.every((pattern) => pattern.test(text)) && !/^kind: CustomResourceDefinition$/m.test(text)
        ? Declaration.allIn(file, index)
        : [],
    ),
  );
}

export function nameOrUnknown(text: string | undefined): string | Unknown {
  return text === undefined || isPlaceholder(text) ? new Unknown(text) : text;
}

export function knownText(text: string | undefined): string | undefined {
  return text === undefined || isPlaceholder(text) ? undefined : text;
}
