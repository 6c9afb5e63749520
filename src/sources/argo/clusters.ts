// The clusters of a `clusters` generator, where the repository shows them: as Secrets, or by their values files.
import { uniqueBy } from "../../data/collections.js";
import { Node } from "../../repo/node.js";
import { folderOf, resolvePath } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import { perTree, Tree } from "../../repo/tree.js";
import { declarationsIn, knownText } from "../declarations.js";
import { sourcesOf } from "../gitops/paths.js";
import { valueFileOf } from "./helm-values.js";
import {
  fill,
  flattened,
  type Generated,
  generatedOf,
  joined,
  maySelect,
  normalizedName,
  type Parameter,
  referencesIn,
} from "./parameters.js";

const IS_CLUSTER = "argocd.argoproj.io/secret-type";
const MAX_CLUSTERS = 100;

export const mayDefineCluster = (text: string): boolean =>
  /argocd\.argoproj\.io\/secret-type["']?: *["']?cluster/.test(text);

/** Also the Secret that an ExternalSecret or a SealedSecret makes. */
const clusterSecrets = perTree(async (tree) =>
  declarationsIn(await tree.yamlWithTrait("argo-cluster"), /secret-type/).flatMap((object) => {
    const secret = [object, object.at("spec", "target", "template"), object.at("spec", "template")].find(
      (own) => own.at("metadata", "labels", IS_CLUSTER).value === "cluster",
    );
    return secret ? { secret, file: object.address.file, isPlain: secret === object } : [];
  }),
);

export async function clustersOf(generator: Node, tree: Tree): Promise<Generated[]> {
  const clusters = (await clusterSecrets(tree)).flatMap(({ secret, file, isPlain }): Generated[] => {
    const data = secret.at(isPlain ? "stringData" : "data");
    const name = knownText(data.at("name").string);
    if (name === undefined) return [];
    const labels = generatedOf(flattened(secret.at("metadata", "labels")));
    const parameters: Parameter[] = [
      ...flattened(data).filter(([key, { text }]) => /^(?:name|server|project)$/.test(key) && !isPlaceholder(text)),
      ["nameNormalized", { text: normalizedName(name) }],
      ...["labels", "annotations"].flatMap((key) => flattened(secret.at("metadata", key), `metadata.${key}`)),
    ];
    return maySelect(generator.at("selector"), labels)
      ? [{ ...generatedOf(parameters, file), cluster: name, isOpen: true }]
      : [];
  });
  return clusters.slice(0, MAX_CLUSTERS);
}

/** The parameters under which a path with references in it names something in the tree. */
export function fillings(template: string, tree: Tree): Parameter[][] {
  const names = referencesIn(template);
  const parts = template.split(/\{\{.*?\}\}/);
  if (names.length === 0 || names.length > 3 || names.length !== parts.length - 1) return [];
  const pattern = new RegExp(`^${parts.map((part) => part.replace(/[^\w/-]/g, "\\$&")).join("([^/]{1,100})")}(?=$|/)`);
  const found = tree.under(folderOf(parts[0] ?? "")).flatMap((path) => {
    const texts = pattern.exec(path)?.slice(1) ?? [];
    const agrees = texts.length > 0 && names.every((name, index) => texts[names.indexOf(name)] === texts[index]);
    return agrees ? [names.map((name, index): Parameter => [name, { text: texts[index] ?? "" }])] : [];
  });
  return uniqueBy(found, (parameters) => JSON.stringify(parameters)).slice(0, MAX_CLUSTERS);
}

/** One Application for each file or folder that a parameter from elsewhere may select. Its last such path decides. */
export function forEachMatch(generated: Generated, spec: Node, tree: Tree): Generated[] {
  const paths = sourcesOf(spec).flatMap((source) => {
    const folder = fill(source.at("path").string ?? "", generated);
    const files = source
      .at("helm", "valueFiles")
      .items.flatMap(({ string = "" }) => valueFileOf(fill(string, generated), 0, folder, true));
    return [
      resolvePath("", folder) ?? "",
      ...files.map((file) => ("path" in file ? file.path : (file.template ?? ""))),
    ];
  });
  const matches = paths.map((path) => (generated.isOpen && !generated.isPartial ? fillings(path, tree) : []));
  const index = matches.findLastIndex(({ length }) => length > 0);
  const each = (matches[index] ?? []).map((parameters) => ({
    ...joined(generated, generatedOf(parameters)),
    cluster: generated.cluster ?? parameters.map(([, { text }]) => text).join("-"),
  }));
  // Such as `values-common.yaml`, which is listed for all of them.
  const own = each.filter((one) => !paths.includes(fill(paths[index] ?? "", one)));
  return own.length > 0 ? own : [generated];
}
