// Reads what one kustomization refers to, and rejects whatever does not resolve to a regular file of the tree.
import type { Place } from "../../data/place.js";
import { isMap, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import { encodingFaultOf, faultOf, tooLarge, type Unchecked } from "../../repo/diagnostics.js";
import type { Node } from "../../repo/node.js";
import { inFolder, isRemote, lastPartOf, resolveInTree } from "../../repo/paths.js";
import { hasTemplateDirective, isPlaceholder } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";
import { splitDocuments } from "../../yaml/document.js";
import type { DeployedFolder } from "../deployers.js";
import { quoted } from "../sandbox/run.js";
import type { Layer, Plan } from "./model.js";
import { KUSTOMIZATION_FILES, kustomizeNode } from "./references.js";

/** A document, with its text as kustomize must get it: a copy of the value would lose how a scalar is spelled. */
export interface WrittenDocument {
  node: Node;
  text: string;
}

const NAMED_AS_SECRET = /secret|credential/i;

/** The names of the copy that is committed instead of a file that each user fills in. */
const examplesOf = (path: string): string[] =>
  ["example", "sample", "template", "dist"].flatMap((word) => [
    `${path}.${word}`,
    path.replace(/\.\w+$/, `.${word}$&`),
  ]);

export class LayerReader {
  /** @param folder The kustomization's folder in the tree. */
  constructor(
    readonly tree: Tree,
    readonly plan: Omit<Plan, "root">,
    readonly layer: Layer,
    readonly folder: string,
    private readonly deployer: DeployedFolder | undefined,
  ) {}

  /** It is built from Git as it is. Argo CD's plugins can make files first. */
  private get isDeployed(): boolean {
    return this.deployer !== undefined && !(this.deployer.delivery.tool === "Argo CD" && this.deployer.substitutes);
  }

  /** Lists a part as not checked. Without one that only adds objects, the others can still be checked. */
  skip(unchecked: Unchecked, onlyAdds: boolean): void {
    this.plan.unchecked.push(unchecked);
    this.plan.isPartial = true;
    this.plan.isBlind ||= !onlyAdds;
  }

  reject({ place }: Node, reason: string, onlyAdds = false): void {
    this.skip({ place, reason }, onlyAdds);
  }

  /** The listed keys of an entry. Any other key is rejected, as it could name a file. */
  only(entry: Node, copied: readonly string[], handled: readonly string[] = []): ValueMap {
    if (!isMap(entry.value)) {
      this.reject(entry, "the kustomization has an entry of a form that is not known");
      return {};
    }
    const known = new Set([...copied, ...handled].map((key) => entry.at(key).path.at(-1)));
    const unknown = Object.keys(entry.value).find((key) => !known.has(key));
    if (unknown !== undefined) {
      const reason = `the kustomization has the key ${code(unknown)}, which is not known to be safe to build`;
      this.reject(entry.at(unknown), reason);
    }
    return Object.fromEntries(
      copied.map((key) => [key, entry.at(key).value] as const).filter(([, value]) => value !== null),
    );
  }

  /** Adds a file to the layer's temporary folder, and gives its name there. */
  write(content: string | Uint8Array, from: Pick<Node, "place">): string {
    const name = `file-${this.plan.files.size}.yaml`;
    this.plan.files.set(`${this.layer.folder}/${name}`, content);
    this.plan.places.set(`${this.layer.folder}/${name}`, from);
    return name;
  }

  /** The regular file that an entry names. Otherwise it says why there is none. */
  fileOf({ string: reference = "", place }: Node, onlyAdds: boolean): string | undefined {
    const path = this.existing(reference, place);
    if (path === undefined) this.skip({ place, ...this.absenceOf(reference, onlyAdds) }, onlyAdds);
    return path;
  }

  /** A generator's file. Secrets and settings are often kept out of Git, and no rule reads them. */
  dataFileOf({ place }: Node, reference: string): string | undefined {
    const path = this.existing(reference, place);
    if (path !== undefined) return path;
    const { reason, fault, missing } = this.absenceOf(reference, true);
    if (this.isDeployed && fault) this.skip({ place, reason, fault }, true);
    else if (missing) this.skip({ place, reason, missing: { ...missing, isOptional: true } }, true);
    return undefined;
  }

  /** Copies a file as it is. */
  async copy(entry: Node): Promise<string | undefined> {
    const path = this.fileOf(entry, false);
    if (path === undefined) return undefined;
    const [content] = await this.tree.read([path]);
    if (content !== null && content !== undefined) return this.write(content, entry);
    this.skip({ ...tooLarge(this.tree, path), fault: undefined }, false);
    return undefined;
  }

  /** The documents of the file that an entry names. */
  async documentsIn(entry: Node, onlyAdds = false): Promise<WrittenDocument[]> {
    const path = this.fileOf(entry, onlyAdds);
    const file = path === undefined ? undefined : await this.tree.yaml(path);
    if (path !== undefined && !file) this.skip(tooLarge(this.tree, path), onlyAdds);
    if (!file) return [];
    this.noteTemplate(file.text);
    const garbled = encodingFaultOf(file);
    if (garbled) this.skip(garbled, onlyAdds);
    return file.documents.flatMap((document) => {
      const fault = faultOf(file.path, document);
      if (fault) this.skip(fault, onlyAdds);
      const { value = null, text } = document;
      return value === null ? [] : [{ node: kustomizeNode({ value, origin: file.origin(document) }), text }];
    });
  }

  /** The documents of a string in the kustomization. */
  inlineDocuments(entry: Node): WrittenDocument[] {
    const text = entry.string ?? "";
    this.noteTemplate(text);
    const documents = splitDocuments(text).filter(({ value }) => value !== null);
    // A path into the string leads to its first document.
    const inexact = { locate: () => ({ ...entry.origin.locate([]), exact: false }), edit: () => undefined };
    return documents.map(({ value, text: own }, index) => ({
      node: kustomizeNode({ value, origin: index === 0 ? entry.origin : inexact }),
      text: own,
    }));
  }

  noteTemplate(text: string): void {
    this.plan.hasPlaceholders ||= hasTemplateDirective(text) || /: +\{\{|- +\{\{/.test(text);
  }

  private existing(reference: string, place: Place): string | undefined {
    const path = resolveInTree(this.folder, reference);
    if (path === undefined || !this.tree.has(path)) return undefined;
    if (this.isDeployed && this.deployer?.delivery.tool === "Argo CD" && !path.startsWith(inFolder(this.folder, "")))
      this.plan.diagnostics.push({
        rule: "deploy/file-outside-folder",
        place,
        subject: `${this.folder} ${path}`,
        message: `${quoted(reference)} is a file outside this kustomization's folder. Argo CD refuses to read it, unless \`argocd-cm\` has \`--load-restrictor LoadRestrictionsNone\` in \`kustomize.buildOptions\`. Move the file here, or give its folder a kustomization and list that folder.`,
      });
    return path;
  }

  private absenceOf(reference: string, onlyAdds: boolean): Omit<Unchecked, "place"> {
    const path = resolveInTree(this.folder, reference);
    const name = quoted(reference);
    if (isRemote(reference)) return { reason: `${name} is remote, and nothing is fetched` };
    if (path === undefined) return { reason: `${name} lies outside the repository` };
    if (this.tree.isBehindLink(path))
      return { reason: `${name} is behind a symbolic link or in a submodule, which is never followed` };
    if (isPlaceholder(reference)) return { reason: `${name} holds a placeholder` };
    const isFolder = this.tree.under(path).length > 0;
    const paths = [path, ...KUSTOMIZATION_FILES.map((file) => inFolder(path, file))];
    const missing: Unchecked["missing"] = { paths, rule: "kustomize/build-fails" };
    const absence = isFolder ? `the folder ${name} has no kustomization` : `${name} is not in the repository`;
    // A script may make the file before it builds. Argo CD and Flux build what is in Git.
    if (this.isDeployed)
      return {
        reason: `${absence}, so the overlay cannot be built`,
        fault: { rule: "kustomize/build-fails", offending: path },
      };
    if (isFolder && !onlyAdds) return { reason: `${name} is a folder, which cannot be used here`, missing };
    if (NAMED_AS_SECRET.test(lastPartOf(path)) || examplesOf(path).some((other) => this.tree.has(other)))
      return { reason: absence };
    if (!onlyAdds) return { reason: absence, missing };
    const reason = `${absence}, so the build fails unless something creates it first`;
    return { reason, fault: { rule: "kustomize/missing-resource", offending: path }, missing };
  }
}
