import { isScalar } from "yaml";
import { type Place, startOf } from "../data/place.js";
import type { Path } from "../data/value.js";
import { splitDocuments, YamlDocument } from "../yaml/document.js";
import { editDocument } from "../yaml/edit.js";
import { BYTE_ORDER_MARK } from "../yaml/parts.js";
import { walk } from "../yaml/walk.js";
import { Node } from "./node.js";
import { inexactOrigin, originAt, type WrittenOrigin } from "./origin.js";

/** A path may go on inside a string that contains YAML. */
export function spellingIn({ tree }: YamlDocument, path: Path): string | undefined {
  const { node, rest } = tree ? walk(tree, path) : { node: null, rest: [] };
  if (!isScalar(node)) return undefined;
  if (rest.length === 0) return node.source;
  return rest.length < path.length ? spellingIn(new YamlDocument(node.source), rest) : undefined;
}

export class YamlFile {
  readonly documents: YamlDocument[];

  /** @param isGarbled Some of its bytes are not text in its encoding. */
  constructor(
    readonly path: string,
    readonly text: string,
    readonly isGarbled = false,
  ) {
    this.documents = splitDocuments(text);
  }

  /** The first document that contains anything: all that is read of a values file, a kustomization or the settings. */
  get first(): YamlDocument | undefined {
    return this.documents.find((document) => document.value !== null);
  }

  /** The first document, which doesn't exist where it is not YAML. */
  get node(): Node {
    const { first, path } = this;
    return Node.of(first?.value, first ? this.origin(first) : inexactOrigin(() => startOf(path)));
  }

  place(document: YamlDocument, path: Path): Place {
    return { file: this.path, ...document.locate(path).span };
  }

  /** For the value at `prefix`, which may be a string that contains YAML. */
  origin(document: YamlDocument, prefix: Path = []): WrittenOrigin {
    const file = this.path;
    const markOf = (line: number): string =>
      line === 1 && this.text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    const whole: WrittenOrigin = {
      locate(path) {
        const { span, exact, aliases } = document.locate(path);
        const related = aliases.map((alias) => ({ file, ...alias, message: "Used here through an alias" }));
        return { place: { file, ...span }, exact, related };
      },
      spelling: (path) => spellingIn(document, path),
      edit(changes) {
        // An edit replaces whole lines.
        if (document.columnsBefore !== undefined) return undefined;
        const edits = editDocument(document, changes)?.map((edit) => ({
          ...edit,
          file,
          lines: edit.lines.map((text, index) => (index === 0 ? markOf(edit.line) : "") + text),
        }));
        if (!edits) return undefined;
        return changes.some(({ at }) => document.locate(at).aliases.length > 0) ? { isShared: true, edits } : { edits };
      },
    };
    return originAt(whole, prefix);
  }
}
