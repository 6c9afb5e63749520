// The targets that a change reaches only through another object, or through code.
import { isDeepStrictEqual } from "node:util";
import { wordsInText } from "../../data/words.js";
import { isRayKind } from "../../model/kuberay/schema/kinds.js";
import { isObjectKind, OBJECT_KINDS } from "../../model/neighbours/kinds.js";
import { DEFAULT_QUEUE } from "../../model/neighbours/queues.js";
import { BUILT_IN_RULES } from "../../rules/rule-set.js";
import { isReadBySource } from "../../sources/index.js";
import { type Batch, Batches } from "../../sources/neighbours/batches.js";
import { closenessOf } from "../../sources/neighbours/closeness.js";
import { kindsByFile } from "../../sources/neighbours/index.js";
import { kueueConfigurationsOf, operatorsOf } from "../../sources/neighbours/installs.js";
import { loadBatches, type PlacedObject } from "../../sources/neighbours/objects.js";
import { isBeside } from "../../sources/neighbours/sight.js";
import { moduleNameOf } from "../../sources/python/files.js";
import type { Target } from "../../sources/source.js";
import { checkResource } from "../run/check-resource.js";
import { loadAll } from "../run/load.js";
import { type BatchesOfSides, lookupsOf } from "./neighbourhood.js";
import type { TargetResource } from "./pairing.js";
import { Side } from "./side.js";
import { Sides } from "./sides.js";

const identityOf = ({ batch, kind, namespace, name }: PlacedObject): string =>
  JSON.stringify([batch.target.id, kind, namespace, name]);

async function objectsOfChange(
  batches: Batches,
  changed: ReadonlySet<string>,
  isChanged: (target: Target) => boolean,
): Promise<PlacedObject[]> {
  const { tree } = batches;
  const kinds = await kindsByFile(tree);
  const seeds = [...changed].filter((path) => tree.has(path) && isReadBySource(path));
  const all = (await batches.around(seeds)).filter(
    ({ target, files }) => isChanged(target) && (target.isRelease ?? files.some((path) => kinds.has(path))),
  );
  return [...(await loadBatches(tree, all)).values()].flatMap(({ objects }) => objects);
}

/** Those that are added, changed or removed, as either side has them. Of Ray's own, others only use the name. */
function differing(before: readonly PlacedObject[], after: readonly PlacedObject[]): PlacedObject[] {
  const notIn = (own: readonly PlacedObject[], others: readonly PlacedObject[]): PlacedObject[] => {
    const values = new Map(others.map((object) => [identityOf(object), object.value]));
    return own.filter((object) => {
      const other = values.get(identityOf(object));
      return isRayKind(object.kind) ? !other : !isDeepStrictEqual(other, object.value);
    });
  };
  return [...notIn(before, after), ...notIn(after, before)];
}

/** Whether a target may use an object, going by the words of its files. */
function mayUse(object: PlacedObject, user: Batch, text: string, words: ReadonlySet<string>): boolean {
  const { kind, name, value, batch } = object;
  if (!isObjectKind(kind)) return kind === "Operator" || text.includes("kueue");
  const { search, usedWith, containing } = OBJECT_KINDS[kind];
  const closeness = closenessOf(user, batch, false);
  const namespace = kind === "Namespace" ? name : object.namespace;
  const isInNamespace =
    isBeside(closeness) ||
    words.has(namespace ?? "") ||
    (namespace !== undefined && namespace === user.target.placement?.namespace);
  if (!closeness) return false;
  if (kind === "LocalQueue" && name === DEFAULT_QUEUE) return isInNamespace;
  if (isRayKind(kind)) return text.includes("clusterSelector");
  if (search === "name") return kind.endsWith("Binding") ? usedWith?.test(text) === true : words.has(name);
  if (usedWith) return usedWith.test(text);
  if (kind === "PeerAuthentication") return true;
  return isInNamespace && (containing?.test(JSON.stringify(value)) ?? true);
}

async function candidatesAmong(
  targets: readonly Target[],
  { head }: BatchesOfSides,
  objects: readonly PlacedObject[],
  modules: readonly string[],
): Promise<Target[]> {
  const filesOf = (target: Target): string[] =>
    head
      .ofTarget(target)
      .files.filter(isReadBySource)
      .filter((path) => !path.endsWith(".py"));
  await head.tree.read(targets.flatMap(filesOf));
  const kept: Target[] = [];
  for (const target of targets) {
    const text = (await head.tree.texts(filesOf(target))).join("\n");
    const words = new Set(wordsInText(text));
    const imports =
      text.includes("import_path") &&
      modules.some((module) => [...words].some((word) => word.split(".").includes(module)));
    if (imports || objects.some((object) => mayUse(object, head.ofTarget(target), text, words))) kept.push(target);
  }
  return kept;
}

/**
 * Those of some unchanged targets whose rules get other answers from the head than from the base.
 * @param earlier What each was before.
 */
export async function dependentsAmong(
  targets: readonly Target[],
  sides: Sides,
  batches: BatchesOfSides,
  change: {
    changed: ReadonlySet<string>;
    hasChangedInput: (target: Target) => boolean;
    earlier: ReadonlyMap<Target, Target>;
  },
): Promise<Set<Target>> {
  const { changed, hasChangedInput, earlier } = change;
  const { head, base } = sides;
  if (!base || !batches.base || targets.length === 0 || changed.size === 0) return new Set();
  const objectsOf = async ({ tree, pins }: Side, own: Batches): Promise<PlacedObject[]> => [
    ...(await objectsOfChange(own, changed, hasChangedInput)),
    ...operatorsOf(pins),
    ...(await kueueConfigurationsOf(tree)),
  ];
  const objects = differing(...(await Promise.all([objectsOf(base, batches.base), objectsOf(head, batches.head)])));
  const modules = [...changed].filter((path) => path.endsWith(".py")).map(moduleNameOf);
  if (objects.length + modules.length === 0) return new Set();
  const { resources } = await loadAll(head.tree, await candidatesAmong(targets, batches, objects, modules));
  const pairs = resources.map((own) => ({
    head: own,
    base: { ...own, target: earlier.get(own.target) ?? own.target },
  }));
  const lookups = await lookupsOf(sides, batches, pairs, changed);
  const answersOf = (resource: TargetResource, target: Target): unknown => {
    const [{ facts }] = sides.clustersOf(target);
    const neighbours = lookups.get(resource);
    checkResource(resource.value, { facts: facts.after, rules: BUILT_IN_RULES, severities: {}, neighbours });
    return new Map(neighbours?.answers);
  };
  const differs = ({ head: own, base: old }: (typeof pairs)[number]): boolean =>
    !isDeepStrictEqual(answersOf(old, own.target), answersOf(own, own.target));
  return new Set(pairs.filter(differs).map((pair) => pair.head.target));
}
