// Whether an installer's file may deploy Ray, going by its words alone. This may say too much, never too little.
import { wordsInText } from "../data/words.js";
import { refusalOf, type Unchecked } from "../repo/diagnostics.js";
import { folderOf, foldersAbove, lastPartOf } from "../repo/paths.js";
import type { Trait } from "../repo/traits.js";
import { perTree, Tree } from "../repo/tree.js";
import { VALUES_FILE } from "./helm/charts.js";
import { NAMES_RAY } from "./prefilter.js";

const NAMES_RAY_ITSELF = /ray-cluster|ray\.io\/v/;

/** It names Ray's chart or API, a chart of the repository that has Ray in it, or a file that does. */
export const leadsToRay = perTree(async (tree): Promise<(text: string) => boolean> => {
  const [files, charts] = await Promise.all([tree.withTrait("ray", "ray-values"), tree.withTrait("chart")]);
  const texts = await tree.texts(charts);
  const withRay = new Set(files.flatMap(foldersAbove));
  const folders = charts
    .map(folderOf)
    .filter((folder, index) => withRay.has(folder) || NAMES_RAY.test(texts[index] ?? ""));
  const names = new Set([...files, ...folders].map(lastPartOf));
  // A chart at the root has no name in a path.
  if (names.has("")) return () => true;
  names.delete(VALUES_FILE);
  return (text) => NAMES_RAY_ITSELF.test(text) || (names.size > 0 && wordsInText(text).some((word) => names.has(word)));
});

/** The files with a trait whose words lead to Ray, or that lie in a chart or in a folder that is named for it. */
export async function filesLeadingToRay(tree: Tree, trait: Trait): Promise<string[]> {
  const paths = await tree.withTrait(trait);
  if (paths.length === 0) return [];
  const [texts, leads] = await Promise.all([tree.texts(paths), leadsToRay(tree)]);
  return paths.filter((path, index) => leads(`${folderOf(path)} ${texts[index] ?? ""}`));
}

/** The documents of such files that are not YAML. */
export async function unreadableInstallers(tree: Tree, trait: Trait): Promise<Unchecked[]> {
  const files = await Promise.all((await filesLeadingToRay(tree, trait)).map((path) => tree.yaml(path)));
  return files.flatMap((file) => file?.documents.flatMap((document) => refusalOf(file.path, document) ?? []) ?? []);
}
