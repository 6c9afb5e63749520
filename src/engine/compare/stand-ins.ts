// A mistake can hide a deployment from the search. So what the base deployed is followed into the head's files.
import { groupBy, uniqueBy } from "../../data/collections.js";
import { startOf } from "../../data/place.js";
import { code } from "../../data/words.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import { folderOf, inFolder, lastPartOf } from "../../repo/paths.js";
import { hasTemplateDirective } from "../../repo/placeholders.js";
import { isYamlFile } from "../../repo/traits.js";
import type { Tree } from "../../repo/tree.js";
import { declarationFaultOf } from "../../sources/declarations.js";
import { brokenDeployers } from "../../sources/gitops/paths.js";
import { CHART_FILE } from "../../sources/helm/charts.js";
import { kustomizationIn } from "../../sources/kustomize/references.js";
import { notAnObject } from "../../sources/manifest/refusals.js";
import { nothingLoaded, type Target, uncheckedTarget } from "../../sources/source.js";
import type { Comparison } from "./comparison.js";

/** @param containsObjects It is a manifest or a deployer's file, and not values or a kustomization. */
async function newlyBroken(path: string, base: Tree, head: Tree, containsObjects: boolean): Promise<Unchecked[]> {
  const [before, file] = [await base.yaml(path), await head.yaml(path)];
  // A template never was YAML. Whoever renders it says if it is broken.
  if (before && hasTemplateDirective(before.text) && /(?:^|\/)(?:templates\/|helmfile)/.test(path)) return [];
  const known = new Set(before?.documents.map(({ text }) => text));
  return (file?.documents ?? []).flatMap((document) => {
    if (!file || known.has(document.text)) return [];
    return declarationFaultOf(path, document) ?? (containsObjects ? notAnObject(file, document) : undefined) ?? [];
  });
}

/** What the target gives when it is built from the head's files all the same. */
async function rebuilt(
  target: Target,
  old: Target,
  hasLost: boolean,
  { sides, scope, before }: Comparison,
): Promise<Unchecked[]> {
  const { tree } = sides.head;
  // A release is only known to be still wanted while the file that declares it is as it was.
  if (!tree.has(old.root) || (old.isRelease && (!hasLost || scope.changed.has(old.root)))) return [];
  const reasons = new Set(before?.loaded.get(old)?.unchecked.map(({ reason }) => reason));
  const { unchecked } = await target.load(tree, true);
  return unchecked.filter(({ reason, fault, missing }) => {
    // An ApplicationSet stops making a release when its values file goes.
    if (old.isRelease) return fault !== undefined && !missing && !reasons.has(reason);
    return !reasons.has(reason) && (hasLost || fault !== undefined || missing !== undefined);
  });
}

/** A chart or an overlay that has lost the file which makes it one, while the rest of it is still in use. */
function headless({ root, inputs, delivery }: Target, base: Tree, head: Tree): Unchecked[] {
  const isGone = (path: string): boolean => base.has(path) && !head.has(path);
  const deployer = delivery?.place.file;
  if (deployer !== undefined && base.snapshot.files.get(deployer) !== head.snapshot.files.get(deployer)) return [];
  const chart = inputs.find((path) => lastPartOf(path) === CHART_FILE && isGone(path));
  const [template] = chart === undefined ? [] : head.under(inFolder(folderOf(chart), "templates"));
  if (chart !== undefined && template !== undefined) {
    const reason = `this change removes ${code(chart)}, so Helm cannot load the chart. Restore it, or remove the whole chart`;
    return [{ place: startOf(template), reason, fault: { rule: "helm/broken-template", offending: chart } }];
  }
  const folder = folderOf(root);
  const isBare = kustomizationIn(base, folder) === root && kustomizationIn(head, folder) === undefined;
  if (!delivery || !isBare || head.under(folder).length === 0) return [];
  const reason = `this change removes ${code(root)}, so ${delivery.tool} applies that folder's files as they are, without the overlay's Ray resources. Restore it, or correct the path`;
  return [{ place: delivery.place, reason, isExpected: true, fault: { rule: "deploy/missing-path", offending: root } }];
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
      (path) =>
        scope.changed.has(path) &&
        isYamlFile(path) &&
        (path === deployer || !stillRead.has(path)) &&
        !sides.isIgnored(path),
    );
    const found = isSame && successor.delivery ? [] : [...(ofDeployers.get(deployer) ?? [])];
    for (const path of dropped.filter((own) => !isSame || own === deployer)) {
      const containsObjects = path === deployer || (hasLost && path === old.id && old.inputs.length <= 2);
      const broken = await newlyBroken(path, base, head, containsObjects);
      found.push(...broken.filter(({ fault }) => fault !== undefined || hasLost));
    }
    const now = isSame ? after.loaded.get(successor) : undefined;
    const isEmptied = hasLost && !old.isRelease && now?.resources.length === 0 && now.unchecked.length === 0;
    if (found.length === 0 && (!isSame || isEmptied))
      found.push(...(await rebuilt(isSame ? successor : old, old, hasLost, comparison)));
    if (found.length === 0 && hasLost) found.push(...headless(old, base, head));
    if (found.length === 0) continue;
    const unchecked = uniqueBy(found, keyOf);
    const standIn = { ...uncheckedTarget(old.id, old.root, ...unchecked), label: old.label, isStandIn: true };
    after.loaded.set(standIn, { ...nothingLoaded(), unchecked });
    scope.earlier.set(standIn, old);
  }
}
