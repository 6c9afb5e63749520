// What the sources of Argo CD and Flux have in common.
import type { Place } from "../../data/place.js";
import type { Node } from "../../repo/node.js";
import { foldersAbove, lastPartOf, resolvePath } from "../../repo/paths.js";
import { perTree, type Tree } from "../../repo/tree.js";
import { isRayChartName } from "../catalog.js";
import { type Declaration, declarationFaultOf, declarationsIn } from "../declarations.js";
import { combineExtractions, type Extraction, type Unreadable } from "../source.js";
import { Overlays } from "./overlays.js";

/** An object without any of these names neither a wanted chart nor anything in the tree, and is not parsed. */
const MENTION = /ray|kueue|yunikorn|path|valueFiles|chartRef|GitRepository|OCIRepository|Bucket|\{\{/i;
const AIMED_AT_RAY = /Ray(?:Cluster|Job|Service|CronJob)\b|"(?:kind":"Ray|group":"ray\.io")/;

export const gitOpsObjects = perTree(async (tree) => declarationsIn(await tree.yamlWithTrait("argo", "flux"), MENTION));

export const kustomizationsOf = perTree(async (tree) =>
  declarationsIn(await tree.yamlWithTrait("kustomization"), /\S/).filter(({ isTemplate }) => !isTemplate),
);

export const fluxKustomizationsOf = perTree(async (tree) =>
  (await gitOpsObjects(tree)).filter((one) => one.is("kustomize.toolkit.fluxcd.io", "Kustomization")),
);

export const overlaysOf = perTree(async (tree) => {
  const flux = (await fluxKustomizationsOf(tree)).filter(({ isTemplate }) => !isTemplate);
  return new Overlays(tree, await kustomizationsOf(tree), flux);
});

/** The folders that contain a file with a Ray kind in it, at any depth. */
export const rayFoldersOf = perTree(
  async (tree) => new Set<string | undefined>((await tree.withTrait("ray")).flatMap(foldersAbove)),
);

/**
 * The `patches` and `components` of a block of Kustomize options that may change a Ray resource.
 * @param containsRay Whether the component at a path names a Ray kind.
 */
export function rayPatchesIn(block: Node, containsRay: (component: string) => boolean = () => false): Place[] {
  return [
    ...block.at("patches").items.filter(({ value }) => AIMED_AT_RAY.test(JSON.stringify(value))),
    ...block.at("components").items.filter(({ string }) => string !== undefined && containsRay(string)),
  ].map(({ place }) => place);
}

/** What is not certain to be deployed as it was read. */
export const onlyPinsOf = ({ releases = [], pins }: Partial<Extraction>): Partial<Extraction> => ({
  releases: releases.map((release) => ({ ...release, pinsOnly: true })),
  pins,
});

/**
 * Reads each object that installs something as each overlay above it leaves it.
 * @param holderFiles The files that contain or generate what an object takes values from.
 */
export async function readOverlaid(
  tree: Tree,
  objects: readonly Declaration[],
  read: (object: Declaration) => Promise<Partial<Extraction>>,
  holderFiles?: (object: Declaration) => Promise<string[]>,
): Promise<Extraction> {
  const found: Partial<Extraction>[] = [];
  const [patches, applied] = [new Map<Declaration, Partial<Extraction>>(), new Set<string>()];
  for (const object of objects) {
    const plain = await read(object);
    const installs = plain.releases?.length || plain.pins?.length;
    const variants = installs
      ? await (await overlaysOf(tree)).variantsOf(object, await holderFiles?.(object))
      : [object];
    if (variants.length === 0) patches.set(object, plain);
    for (const variant of variants) {
      const own = variant === object ? plain : await read(variant);
      found.push(object.isTemplate ? onlyPinsOf(own) : own);
      for (const file of variant.files) applied.add(file);
    }
  }
  // The base of such a patch is not in the tree.
  for (const [{ address }, plain] of patches) if (!applied.has(address.file)) found.push(onlyPinsOf(plain));
  return combineExtractions(found);
}

/** The objects of some kinds that cannot be read. What they deploy is told from their text alone. */
export async function unreadableObjects(tree: Tree, trait: string, kinds: string[]): Promise<Unreadable[]> {
  const kind = new RegExp(`^kind: *["']?(?:${kinds.join("|")})\\b`, "m");
  return (await tree.yamlWithTrait(trait)).flatMap(({ path, documents }) =>
    documents.flatMap((document) => {
      const fault = MENTION.test(document.text) && kind.test(document.text) && declarationFaultOf(path, document);
      if (!fault) return [];
      const named = [...document.text.matchAll(/^[ \t-]{0,80}(chart|path): *["']?([\w./-]{1,400})/gm)];
      if (named.some(([, key, name = ""]) => key === "chart" && isRayChartName(lastPartOf(name)))) return fault;
      return { ...fault, folders: named.flatMap(([, , name = ""]) => resolvePath("", name) ?? []) };
    }),
  );
}
