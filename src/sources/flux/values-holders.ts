// The ConfigMaps and Secrets that a HelmRelease's `valuesFrom` names, where the repository contains them.
import { groupBy } from "../../data/collections.js";
import type { Node } from "../../repo/node.js";
import { folderOf, foldersAbove, resolvePath } from "../../repo/paths.js";
import { perTree, type Tree } from "../../repo/tree.js";
import { type Declaration, declarationsIn } from "../declarations.js";
import type { Values } from "../deployers.js";
import { kustomizationsOf, overlaysOf } from "../gitops/extract.js";
import type { Overlays } from "../gitops/overlays.js";
import { generatorFileOf } from "../kustomize/references.js";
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
  withKey(key: string): Holder | undefined;
}

function written(object: Declaration, overlays: Overlays): Candidate[] {
  const { value, kind, name, namespace, address } = object;
  if (value.apiVersion !== "v1" || (kind !== "ConfigMap" && kind !== "Secret") || object.isTemplate) return [];
  const withKey = (key: string): Holder | undefined => {
    const { string, path } = object.at(kind === "Secret" ? "stringData" : "data", key);
    if (string === undefined || "sops" in value) return undefined;
    return {
      files: [address.file],
      values: async (tree) => ({
        ...(await object.valuesIn(tree, (current) => current.valuesAt(current.at(...path)))),
        isUncertain: (await overlays.variantsOf(object)).some(({ overlay }) => overlay),
      }),
    };
  };
  return [{ identity: `${kind}/${name}`, namespace, file: address.file, withKey }];
}

function generated(kustomization: Declaration): Candidate[] {
  const { file } = kustomization.address;
  const candidateOf = (kind: string, generator: Node): Candidate => ({
    identity: `${kind}/${generator.at("name").string ?? ""}`,
    namespace: generator.at("namespace").string,
    file,
    isAmendment: (generator.at("behavior").value ?? "create") !== "create",
    withKey(key) {
      const entry = generator
        .at("files")
        .items.map(generatorFileOf)
        .find((own) => own.key === key);
      const path = entry && resolvePath(folderOf(file), entry.reference);
      return path ? { files: [file, path], values: (tree) => fileValues(tree, path) } : undefined;
    },
  });
  return [
    ...kustomization.at("configMapGenerator").items.map((generator) => candidateOf("ConfigMap", generator)),
    ...kustomization.at("secretGenerator").items.map((generator) => candidateOf("Secret", generator)),
  ];
}

const candidatesOf = perTree(async (tree) => {
  const manifests = declarationsIn(await tree.yamlWithTrait("values-holder"), /^kind: *["']?(?:ConfigMap|Secret)\b/m);
  const overlays = await overlaysOf(tree);
  const candidates = [
    ...manifests.flatMap((object) => written(object, overlays)),
    ...(await kustomizationsOf(tree)).flatMap(generated),
  ];
  return groupBy(candidates, ({ identity }) => identity);
});

async function namedBy(release: Declaration, entry: Node, tree: Tree): Promise<Candidate[]> {
  const all = (await candidatesOf(tree)).get(`${entry.at("kind").string ?? ""}/${entry.at("name").string ?? ""}`) ?? [];
  return all.filter(({ namespace }) => !namespace || !release.namespace || namespace === release.namespace);
}

/** The files that contain or generate anything that a release takes values from. */
export async function holderFilesOf(release: Declaration, tree: Tree): Promise<string[]> {
  const named = release.at("spec", "valuesFrom").items.map((entry) => namedBy(release, entry, tree));
  return (await Promise.all(named)).flat().map(({ file }) => file);
}

/** Of several with the name, its overlay's or else the nearest by path. Undefined where the repository doesn't settle which. */
export async function holderOf(release: Declaration, entry: Node, tree: Tree): Promise<Holder | undefined> {
  if (entry.at("targetPath").string !== undefined) return undefined;
  const [named, key] = [await namedBy(release, entry, tree), entry.at("valuesKey").string ?? "values.yaml"];
  const ofOverlay = release.overlay?.files.flatMap((path) => named.filter(({ file }) => file === path)).at(-1);
  if (ofOverlay) return ofOverlay.withKey(key);
  if (named.some(({ isAmendment }) => isAmendment)) return undefined;
  for (const folder of foldersAbove(release.home)) {
    const near = named.filter(({ file }) => folder === "" || file.startsWith(`${folder}/`));
    if (near.length > 0) return near.length === 1 ? near[0]?.withKey(key) : undefined;
  }
  return undefined;
}
