import { groupBy } from "../../data/collections.js";
import { startOf } from "../../data/place.js";
import { folderOf, foldersAbove, inFolder, isRemote, lastPartOf, resolveInTree } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { RAY_CLUSTER } from "../catalog.js";
import type { DeployedFolder } from "../deployers.js";
import { placementOf } from "../gitops/directories.js";
import { mergeRewrites } from "../gitops/rewrites.js";
import { isFragment } from "../objects.js";
import { type PolicyGap, type Target, uncheckedTarget } from "../source.js";
import {
  KUSTOMIZATION_FILES,
  kustomizationIn,
  kustomizeNode,
  type KustomizeReference,
  pluginReferences,
  referencesOf,
} from "./references.js";

interface Kustomization {
  path: string;
  folder: string;
  isComponent: boolean;
  /** Those that stay in the tree, with the path that they lead to. */
  references: (KustomizeReference & { path: string })[];
  /** Its own text shows Ray: a chart, an inline patch or a remote manifest. */
  namesRay: boolean;
}

const REMOTE_RAY_MANIFEST = /\/ray[-_.]?(?:cluster|job|service)[^/]*\.ya?ml$/i;
const NAMED_AS_BASE = /(?:^|\/)_?(?:bases?|common|shared)\//i;
const NAMED_AS_PATCH = /(?:^|[/._-])patch(?:es)?[/._-]/i;

async function readKustomizations(tree: Tree): Promise<Kustomization[]> {
  const files = (await tree.yamlWithTrait("kustomization")).filter(
    ({ path }) => kustomizationIn(tree, folderOf(path)) === path,
  );
  const resolved = (folder: string, references: readonly KustomizeReference[]): Kustomization["references"] =>
    references.flatMap((reference) => {
      const path = resolveInTree(folder, reference.text);
      return path === undefined ? [] : [{ ...reference, path }];
    });
  const all = files.flatMap(({ path, first, text, node }): Kustomization[] => {
    const kustomization = kustomizeNode(node);
    // Flux has a kind of the same name, and some teams give its file this name too.
    if (node.at("apiVersion").string?.includes("fluxcd.io")) return [];
    // A kustomization that cannot be read still owns the files that it clearly lists.
    const listed = first?.error ? [...text.matchAll(/^[ \t-]*(?:path: *)?([\w./-]{1,300})[ \t\r]*$/gm)] : [];
    const references = [
      ...referencesOf(kustomization),
      ...listed.map(([, entry = ""]): KustomizeReference => ({ text: entry, role: "resource" })),
    ];
    const namesRay =
      kustomization.at("helmCharts").items.some((entry) => entry.at("name").value === RAY_CLUSTER) ||
      references.some(({ text: entry }) => isRemote(entry) && REMOTE_RAY_MANIFEST.test(entry.slice(-300)));
    const [folder, isComponent] = [folderOf(path), node.at("kind").value === "Component"];
    return [{ path, folder, isComponent, references: resolved(folder, references), namesRay }];
  });

  const pluginsOf = ({ references }: Kustomization): string[] =>
    references.filter(({ role }) => role === "plugin").map(({ path }) => path);
  await tree.read(all.flatMap(pluginsOf));
  for (const kustomization of all)
    for (const text of await tree.texts(pluginsOf(kustomization)))
      kustomization.references.push(...resolved(kustomization.folder, pluginReferences(text)));
  return all;
}

/** `start`, and all that `next` leads to from there. */
function reachable<Item>(start: readonly Item[], next: (item: Item) => readonly Item[]): Set<Item> {
  const found = new Set(start);
  for (const item of found) for (const other of next(item)) found.add(other);
  return found;
}

function inputsOf(tree: Tree, { folder, references }: Kustomization): string[] {
  const kustomizationFiles = (home: string): string[] => KUSTOMIZATION_FILES.map((name) => inFolder(home, name));
  return [
    ...kustomizationFiles(folder),
    ...references.flatMap(({ path, role }) => {
      if (role === "chart") return [inFolder(path, "")];
      return role !== "resource" || tree.has(path) ? [path] : [path, ...kustomizationFiles(path)];
    }),
  ];
}

/** A patch that was taken out of its kustomization is still no whole resource. */
function unusedPatch(path: string): Target {
  const reason = "it looks like a patch, and no kustomization uses it";
  return { ...uncheckedTarget(path, path, { place: startOf(path), reason }), onlyWhenChanged: true };
}

/**
 * The kustomizations that reach Ray, and that are deployed or that no other one checks. Their own files and patches are
 * `claimed`, and the manifests that they check are `listed`.
 * @param withObjects Finds those that reach these files instead, for their other objects alone.
 */
export async function findOverlays(
  tree: Tree,
  folders: readonly DeployedFolder[],
  gapBetween: PolicyGap,
  withObjects?: readonly string[],
): Promise<{ targets: Target[]; claimed: string[]; listed: ReadonlySet<string> }> {
  const all = await readKustomizations(tree);
  if (all.length === 0) return { targets: [], claimed: [], listed: new Set() };
  const rayFiles = new Set(withObjects ?? (await tree.withTrait("ray", "yunikorn-pod")));
  const aboveRay = new Set([...rayFiles].flatMap(foldersAbove));
  const byFolder = new Map(all.map((kustomization) => [kustomization.folder, kustomization]));
  const basesOf = ({ references }: Kustomization): Kustomization[] =>
    references.flatMap(({ path, role }) => (role === "resource" && byFolder.get(path)) || []);
  const usersOf = groupBy(
    all.flatMap((user) => basesOf(user).map((base) => ({ user, base }))),
    ({ base }) => base,
  );
  const containsRay = ({ path, namesRay, references }: Kustomization): boolean =>
    namesRay ||
    rayFiles.has(path) ||
    references.some((other) => (other.role === "chart" ? aboveRay : rayFiles).has(other.path) && other.role !== "data");
  const withRay = reachable(all.filter(containsRay), (base) => usersOf.get(base)?.map(({ user }) => user) ?? []);

  const deployed = groupBy(
    folders.filter(({ isPlain }) => !isPlain),
    ({ folder }) => folder,
  );
  // Flux makes a kustomization for a folder that has none, and takes in those that it finds below.
  const deployersAbove = ({ folder }: Kustomization): DeployedFolder[] => {
    const nearest = foldersAbove(folder).find((above) => byFolder.has(above) || deployed.has(above));
    const deployers = nearest === undefined || byFolder.has(nearest) ? undefined : deployed.get(nearest);
    return deployers?.filter(({ delivery }) => delivery.tool === "Flux") ?? [];
  };

  const targets: Target[] = [];
  const built = new Set<Kustomization>();
  /** The kustomizations and manifests that some overlay checks under settings as strict as their own. */
  const covered = new Set<string>();
  const add = (root: Kustomization, deployers: readonly DeployedFolder[]): void => {
    const closure = [...reachable([root], basesOf)];
    const covers = (path: string): boolean => {
      const gap = path.startsWith(inFolder(root.folder, "")) ? undefined : gapBetween(root.path, path);
      const signs = [deployers.length > 0, NAMED_AS_BASE.test(path)];
      // What a lax overlay builds on may be a mere base, which is incomplete on its own.
      return !gap || (gap === "laxer" ? signs.some(Boolean) : signs.every(Boolean));
    };
    for (const member of closure) {
      built.add(member);
      if (!covers(member.path)) continue;
      covered.add(member.path);
      for (const { role, path } of member.references)
        if (role === "resource" && (path.startsWith(inFolder(member.folder, "")) || covers(path))) covered.add(path);
    }
    const strictest = deployers.find(({ delivery }) => delivery.apply === "server-side") ?? deployers[0];
    const deployer = strictest && { ...strictest, rewrites: mergeRewrites(deployers.map(({ rewrites }) => rewrites)) };
    const inputs = [
      ...closure.flatMap((member) => inputsOf(tree, member)),
      ...deployers.map(({ delivery }) => delivery.place.file),
    ];
    targets.push({
      id: root.path,
      root: root.path,
      inputs: [...new Set(inputs)],
      delivery: deployer?.delivery,
      placement: deployer && placementOf(deployers),
      load: async (current, hadRay) =>
        withObjects
          ? (await import("./objects.js")).loadObjects(current, root.path, deployer)
          : (await import("./load.js")).loadOverlay(current, root.path, deployer, hadRay),
    });
  };
  const candidates = all.filter((kustomization) => withRay.has(kustomization) && !kustomization.isComponent);
  for (const root of candidates) {
    const deployers = deployed.get(root.folder) ?? deployersAbove(root);
    if (deployers.length > 0 || !usersOf.has(root)) add(root, deployers);
  }
  // What is left is used only in a cycle, or by a component that nothing uses.
  for (const root of candidates) if (!built.has(root)) add(root, []);
  const isHidden = ({ path }: Kustomization): boolean => !covered.has(path);
  const isOutermost = (own: Kustomization): boolean =>
    !usersOf.get(own)?.some(({ user }) => !user.isComponent && isHidden(user));
  for (let next; (next = candidates.find((own) => isHidden(own) && isOutermost(own)));) add(next, []);

  const isHiddenBy = ({ path: own, folder }: Kustomization, patch: string): boolean =>
    !patch.startsWith(inFolder(folder, "")) && gapBetween(own, patch) === "ignored" && !NAMED_AS_PATCH.test(patch);
  const claimed = new Set(
    all.flatMap((kustomization) => [
      kustomization.path,
      ...kustomization.references
        .filter(({ role, path }) => role === "plugin" || (role === "patch" && !isHiddenBy(kustomization, path)))
        .map(({ path }) => path),
    ]),
  );
  const patchFolders = new Set(all.filter((own) => own.isComponent || withRay.has(own)).map(({ folder }) => folder));
  const unused: string[] = [];
  for (const path of rayFiles) {
    const home =
      claimed.has(path) || covered.has(path) ? undefined : foldersAbove(path).find((above) => byFolder.has(above));
    if (home === undefined) continue;
    const isBeside = home === folderOf(path);
    const isNamed = NAMED_AS_PATCH.test(isBeside ? lastPartOf(path) : path.slice(home.length));
    const signs = [isNamed, patchFolders.has(home) && (isNamed || isBeside), isFragment((await tree.text(path)) ?? "")];
    if (signs.filter(Boolean).length >= 2) unused.push(path);
  }
  return {
    targets: [...targets, ...unused.map(unusedPatch)],
    claimed: [...[...claimed].filter((path) => tree.has(path)), ...unused],
    listed: covered,
  };
}
