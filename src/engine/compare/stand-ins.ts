// A mistake can hide a deployment from the search. So what the base deployed is followed into the head's files.
import { groupBy, uniqueBy } from "../../data/collections.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import { inFolder } from "../../repo/paths.js";
import { isYamlFile } from "../../repo/traits.js";
import type { Tree } from "../../repo/tree.js";
import { declarationFaultOf } from "../../sources/declarations.js";
import { brokenDeployers } from "../../sources/gitops/paths.js";
import { notAnObject } from "../../sources/manifest/refusals.js";
import { nothingLoaded, type Target, uncheckedTarget } from "../../sources/source.js";
import type { Comparison } from "./comparison.js";

/** @param containsObjects It is a manifest or a deployer's file, and not values or a kustomization. */
async function newlyBroken(path: string, base: Tree, head: Tree, containsObjects: boolean): Promise<Unchecked[]> {
  const [before, file] = [await base.yaml(path), await head.yaml(path)];
  const known = new Set(before?.documents.map(({ text }) => text));
  return (file?.documents ?? []).flatMap((document) => {
    if (!file || known.has(document.text)) return [];
    return declarationFaultOf(path, document) ?? (containsObjects ? notAnObject(file, document) : undefined) ?? [];
  });
}

/** What the target gives when it is built from the head's files all the same. */
async function rebuilt(old: Target, hasLost: boolean, { sides, scope, before }: Comparison): Promise<Unchecked[]> {
  const { tree } = sides.head;
  // A release is only known to be still wanted while the file that declares it is as it was.
  if (!tree.has(old.root) || (old.isRelease && (!hasLost || scope.changed.has(old.root)))) return [];
  const reasons = new Set(before?.loaded.get(old)?.unchecked.map(({ reason }) => reason));
  const { unchecked } = await old.load(tree, true);
  return unchecked.filter(({ reason, fault, missing }) => {
    // An ApplicationSet stops making a release when its values file goes.
    if (old.isRelease) return fault !== undefined && !missing && !reasons.has(reason);
    return !reasons.has(reason) && (hasLost || fault !== undefined || missing !== undefined);
  });
}

const keyOf = ({ place: { file, line }, fault }: Unchecked): string => `${fault?.rule ?? ""} ${line} ${file}`;

/** Adds a target for each of the base's that a broken file has taken out of sight, or has cut off from its deployer. */
export async function addStandIns(comparison: Comparison): Promise<void> {
  const { sides, scope, before, after, pairs } = comparison;
  if (!sides.base || !before) return;
  const [base, head] = [sides.base.tree, sides.head.tree];
  const successors = new Map([...scope.earlier].map(([target, old]) => [old, target]));
  const kept = new Set(pairs.values());
  const resourcesOf = groupBy(before.resources, ({ target }) => target);
  const olds = [...before.loaded].flatMap(([old, { resources, unchecked }]) =>
    !old.onlyWhenChanged && resources.length + unchecked.length > 0 ? old : [],
  );

  const ofDeployers = new Map<string | undefined, Unchecked[]>();
  for (const [file, own] of groupBy(olds, ({ delivery }) => delivery?.place.file)) {
    const hadRay = (folder: string): boolean =>
      own.some(({ inputs }) => inputs.some((input) => input.startsWith(inFolder(folder, ""))));
    if (file !== undefined && !sides.isIgnored(file))
      ofDeployers.set(file, await brokenDeployers(file, base, head, hadRay));
  }
  const superseded = new Set([...ofDeployers.values()].flat().map(keyOf));
  for (const loaded of after.loaded.values())
    loaded.unchecked = loaded.unchecked.filter((item) => !superseded.has(keyOf(item)));

  for (const old of olds) {
    const successor = successors.get(old);
    const isSame = successor?.id === old.id;
    const deployer = old.delivery?.place.file;
    const hasLost = resourcesOf.get(old)?.some((resource) => !kept.has(resource)) === true;
    const stillRead = new Set(successor?.inputs);
    const dropped = old.inputs.filter(
      (path) => scope.changed.has(path) && isYamlFile(path) && !stillRead.has(path) && !sides.isIgnored(path),
    );
    const found = isSame && successor.delivery ? [] : [...(ofDeployers.get(deployer) ?? [])];
    for (const path of dropped.filter((own) => !isSame || own === deployer)) {
      const containsObjects = path === deployer || (hasLost && path === old.id && old.inputs.length <= 2);
      const broken = await newlyBroken(path, base, head, containsObjects);
      found.push(...broken.filter(({ fault }) => fault !== undefined || hasLost));
    }
    if (found.length === 0 && !isSame) found.push(...(await rebuilt(old, hasLost, comparison)));
    if (found.length === 0) continue;
    const unchecked = uniqueBy(found, keyOf);
    const standIn = { ...uncheckedTarget(old.id, old.root, ...unchecked), label: old.label, isStandIn: true };
    after.loaded.set(standIn, { ...nothingLoaded(), unchecked });
    scope.earlier.set(standIn, old);
  }
}
