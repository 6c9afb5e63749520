// The ConfigMaps and Secrets that a HelmRelease's `valuesFrom` names, where the repository holds them.
import { groupBy } from "../../data/collections.js";
import { childOf, listAt, stringAt, type Value, valueAt } from "../../data/value.js";
import { folderOf, foldersAbove, lastPartOf, resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { type Declaration, declarationsIn } from "../declarations.js";
import type { Values } from "../deployers.js";
import { fileValues } from "../values/layers.js";

export interface Holder {
  files: string[];
  values(tree: Tree): Promise<Values>;
}

interface Candidate {
  identity: string;
  namespace?: string;
  file: string;
  /** It changes what a base generates, so neither alone is what is deployed. */
  isAmendment?: boolean;
  holderOf(key: string): Holder | undefined;
}

function written(declaration: Declaration): Candidate[] {
  const { value, name, namespace, address } = declaration;
  if (value.apiVersion !== "v1" || (value.kind !== "ConfigMap" && value.kind !== "Secret")) return [];
  const holderOf = (key: string): Holder | undefined => {
    const path = [value.kind === "Secret" ? "stringData" : "data", key];
    if (typeof valueAt(value, path) !== "string" || "sops" in value) return undefined;
    return {
      files: [address.file],
      values: (tree) => declaration.valuesIn(tree, (current) => Promise.resolve(current.valuesAt(path))),
    };
  };
  return [{ identity: `${value.kind}/${name}`, namespace, file: address.file, holderOf }];
}

function generated({ value, address }: Declaration): Candidate[] {
  const candidateOf = (kind: string, generator: Value): Candidate => ({
    identity: `${kind}/${stringAt(generator, ["name"]) ?? ""}`,
    namespace: stringAt(generator, ["namespace"]),
    file: address.file,
    isAmendment: (childOf(generator, "behavior") ?? "create") !== "create",
    holderOf(key) {
      const entry = listAt(generator, ["files"])
        .filter((item) => typeof item === "string")
        .find((item) => (item.includes("=") ? item.startsWith(`${key}=`) : lastPartOf(item) === key));
      const path = entry && resolvePath(folderOf(address.file), entry.slice(entry.indexOf("=") + 1));
      return path ? { files: [address.file, path], values: (tree) => fileValues(tree, path) } : undefined;
    },
  });
  return [
    ...listAt(value, ["configMapGenerator"]).map((generator) => candidateOf("ConfigMap", generator)),
    ...listAt(value, ["secretGenerator"]).map((generator) => candidateOf("Secret", generator)),
  ];
}

export class ValuesHolders {
  private candidates?: Promise<Map<string, Candidate[]>>;

  constructor(
    private readonly tree: Tree,
    private readonly kustomizations: () => Promise<Declaration[]>,
  ) {}

  /** The files that hold or generate anything that a release takes values from. */
  async filesFor(release: Declaration): Promise<string[]> {
    const entries = listAt(release.value, ["spec", "valuesFrom"]).map((entry) =>
      this.named(release, stringAt(entry, ["kind"]) ?? "", stringAt(entry, ["name"]) ?? ""),
    );
    return (await Promise.all(entries)).flat().map(({ file }) => file);
  }

  /** Of several with the name, its overlay's or else the nearest by path. Undefined where the repository doesn't settle which. */
  async find(release: Declaration, kind: string, name: string, key: string): Promise<Holder | undefined> {
    const named = await this.named(release, kind, name);
    const ofOverlay = release.overlayFiles.flatMap((path) => named.filter(({ file }) => file === path)).at(-1);
    if (ofOverlay) return ofOverlay.holderOf(key);
    if (named.some(({ isAmendment }) => isAmendment)) return undefined;
    for (const folder of foldersAbove(release.root)) {
      const near = named.filter(({ file }) => folder === "" || file.startsWith(`${folder}/`));
      if (near.length > 0) return near.length === 1 ? near[0]?.holderOf(key) : undefined;
    }
    return undefined;
  }

  private async named(release: Declaration, kind: string, name: string): Promise<Candidate[]> {
    const all = (await (this.candidates ??= this.index())).get(`${kind}/${name}`) ?? [];
    return all.filter(({ namespace }) => !namespace || !release.namespace || namespace === release.namespace);
  }

  private async index(): Promise<Map<string, Candidate[]>> {
    const files = await this.tree.yamlWithTrait("values-holder");
    const manifests = files.flatMap((file) => declarationsIn(file, /^kind: *["']?(?:ConfigMap|Secret)\b/m));
    const candidates = [...manifests.flatMap(written), ...(await this.kustomizations()).flatMap(generated)];
    return groupBy(candidates, ({ identity }) => identity);
  }
}
