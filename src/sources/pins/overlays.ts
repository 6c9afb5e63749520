// An overlay that patches the Application or HelmRelease of a component decides its version.
import { isDeepStrictEqual } from "node:util";
import { listAt, type Path, valueAt } from "../../data/value.js";
import { folderOf, lastPartOf, resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { Overlays } from "../declaration-patches.js";
import { type Declaration, declarationsIn, isKind, textAt } from "../declarations.js";
import type { PinCandidate, Search } from "./search.js";
import { versionOf } from "./upstream.js";

const INSTALLER = /^kind: *["']?(?:Application|HelmRelease|OCIRepository)\b/m;
/** Where a HelmRelease may switch a gate. */
const FLUX_GATES: Path[] = [
  ["spec", "valuesFrom"],
  ["spec", "values", "featureGates"],
  ["spec", "values", "managerConfig"],
  ["spec", "values", "controllerManager", "featureGates"],
];

function versionPaths({ value }: Declaration): Path[] {
  return [
    ["spec", "source", "targetRevision"],
    ...listAt(value, ["spec", "sources"]).map((_source, index) => ["spec", "sources", index, "targetRevision"]),
    ["spec", "chart", "spec", "version"],
    ["spec", "ref", "tag"],
    ["spec", "ref", "semver"],
  ].filter((path) => textAt(value, path) !== undefined);
}

/** Only the kustomizations whose words lead to one of the files are parsed. */
async function overlaysOver(tree: Tree, files: readonly string[]): Promise<Overlays> {
  const waiting = new Set(await tree.yamlWithTrait("kustomization"));
  const kustomizations: Declaration[] = [];
  const included = new Set(files);
  for (const path of included) {
    const name = lastPartOf(path);
    for (const file of [...waiting].filter(({ text }) => text.includes(name))) {
      const folder = folderOf(file.path);
      const words = file.text.match(/[\w./-]+/g) ?? [];
      if (!words.some((word) => word.includes(name) && resolvePath(folder, word) === path)) continue;
      waiting.delete(file);
      included.add(folder);
      kustomizations.push(...declarationsIn(file, /\S/));
    }
  }
  const flux = (await tree.yamlWithTrait("flux")).flatMap((file) => declarationsIn(file, /kustomize\.toolkit/));
  const deployers = flux.filter((one) => isKind(one, "kustomize.toolkit.fluxcd.io", "Kustomization"));
  return new Overlays(tree, kustomizations, deployers);
}

function patched(find: PinCandidate, base: Declaration, variant: Declaration, path: Path): PinCandidate {
  const gatePaths = [[...path.slice(0, -1), "helm"], ...FLUX_GATES];
  const [before, after] = [base, variant].map(({ value }) => gatePaths.map((at) => valueAt(value, at)));
  return {
    ...find,
    version: versionOf(textAt(variant.value, path)),
    place: variant.place(path),
    ...(!isDeepStrictEqual(before, after) && { incomplete: true }),
  };
}

/** Each find as the overlays above it leave it. */
export async function overlaid({ tree, files }: Search, finds: readonly PinCandidate[]): Promise<PinCandidate[]> {
  const withFinds = new Set(finds.map(({ place }) => place.file));
  const written = files
    .filter(({ path }) => withFinds.has(path))
    .flatMap((file) => declarationsIn(file, INSTALLER))
    .flatMap((base) => versionPaths(base).map((path) => ({ base, path, place: base.place(path) })));
  if (written.length === 0) return [...finds];
  const overlays = await overlaysOver(
    tree,
    written.map(({ place }) => place.file),
  );
  const all: PinCandidate[] = [];
  for (const find of finds) {
    const own = written.find(({ place }) => place.file === find.place.file && place.line === find.place.line);
    const variants = own ? await overlays.variantsOf(own.base) : [];
    if (!own || variants.length === 0) all.push(find);
    else
      all.push(
        ...variants.map((variant) => (variant === own.base ? find : patched(find, own.base, variant, own.path))),
      );
  }
  return all;
}
