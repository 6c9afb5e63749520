import { retarget } from "../../data/change.js";
import { uniqueBy } from "../../data/collections.js";
import { isMap, leavesOf, put, stringAt, Unknown, type Value, type ValueMap } from "../../data/value.js";
import { markPlaceholders } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";
import type { DeployedFolder } from "../deployers.js";
import { lostVariables } from "../gitops/post-build.js";
import { rewritten } from "../gitops/rewrites.js";
import { unfilledPlaceholders } from "../gitops/unfilled.js";
import { objectsIn } from "../objects.js";
import { type Loaded, nothingLoaded, type Resource } from "../source.js";
import { assign, copyOf } from "../values/assignments.js";
import { Builder } from "./build.js";
import { explainBuildFailure } from "./failure.js";
import { lostFields } from "./lost-fields.js";
import { mayTouch, type ResourceFile, stepsOf } from "./model.js";
import { objectsOfBuild } from "./objects.js";
import { OverlayOrigin } from "./origin.js";
import { planOverlay } from "./plan.js";
import { unmatchedEntries } from "./unmatched.js";

/** Without a build, an object is still checked if nothing patches it. What transformers would set in it is unknown. */
function unbuilt({ value, origin, chain }: ResourceFile): Resource[] {
  const effects = new Set(
    chain
      .flatMap(stepsOf)
      .filter((step) => mayTouch(step, value.kind) && step.key !== "replicas")
      .map(({ effect }) => effect),
  );
  if (effects.has("patch") || effects.has("replacement")) return [];
  const masked = copyOf(markPlaceholders(value)) as ValueMap;
  for (const effect of effects) if (effect !== "images") assign(masked, ["metadata", effect], new Unknown());
  for (const { path } of effects.has("images") ? leavesOf(value) : [])
    if (path.at(-1) === "image") assign(masked, path, new Unknown());
  return objectsIn(masked).map((object) => ({
    value: object.value,
    origin: {
      locate: (path) => origin.locate([...object.path, ...path]),
      edit: (changes) => origin.edit(changes.map((change) => retarget(change, (path) => [...object.path, ...path]))),
    },
  }));
}

/** A chart's maps that may contain more keys lose that mark on their way through kustomize. */
function restoreUnknownKeys(built: Value | undefined, source: Value): void {
  if (Array.isArray(built) && Array.isArray(source))
    for (const [index, item] of source.entries()) restoreUnknownKeys(built[index], item);
  if (!isMap(built) || !isMap(source)) return;
  for (const [key, item] of Object.entries(source)) {
    if (key === Unknown.KEY) put(built, key, item);
    else restoreUnknownKeys(built[key], item);
  }
}

/** @param hadRay Builds it even without a Ray resource, since it may be a mistake that hides one. */
export async function loadOverlay(
  tree: Tree,
  path: string,
  deployer: DeployedFolder | undefined,
  hadRay = false,
): Promise<Loaded> {
  const plan = await planOverlay(tree, path, deployer);
  // A base that is used twice is read twice.
  const once = <Item>(items: Item[]): Item[] => uniqueBy(items, (item) => JSON.stringify(item));
  const loaded: Loaded = { ...nothingLoaded(), diagnostics: once(plan.diagnostics), unchecked: once(plan.unchecked) };
  if (plan.isBlind || (plan.sources.length === 0 && !hadRay)) return loaded;

  const builder = new Builder(plan);
  const build = await builder.whole();
  if (build.type !== "done") {
    const failure =
      build.type === "stopped"
        ? { place: plan.root.origin.locate([]).place, reason: build.reason, needs: build.needs }
        : await explainBuildFailure(builder, build.error);
    const isReported =
      build.type === "failed" &&
      /MalformedYAML|yaml: /.test(build.error) &&
      plan.diagnostics.some(({ rule }) => rule === "source/invalid-yaml");
    const isExplained = build.type === "failed" && /already defined/.test(build.error);
    const duplicate = isExplained ? plan.diagnostics.find(({ rule }) => rule === "source/duplicate-key") : undefined;
    return {
      hasMoreObjects: true,
      resources: plan.sources.flatMap(unbuilt).map((resource) => rewritten(resource, deployer?.rewrites)),
      diagnostics: loaded.diagnostics.filter((diagnostic) => diagnostic !== duplicate),
      unchecked: [
        ...loaded.unchecked,
        {
          ...failure,
          place: duplicate?.place ?? failure.place,
          ...(isReported && { fault: undefined, isExpected: true }),
        },
      ],
    };
  }
  loaded.diagnostics.push(...(await unmatchedEntries(builder)));
  for (const source of plan.sources) {
    const built = build.objects.get(source);
    if (!built) continue;
    const marked = markPlaceholders(built);
    restoreUnknownKeys(marked, source.value);
    for (const object of objectsIn(marked)) {
      const resource = { value: object.value, origin: new OverlayOrigin(builder, source, built, object.path) };
      const writtenName = stringAt(source.value, [...object.path, "metadata", "name"]);
      loaded.resources.push(rewritten({ ...resource, writtenName }, deployer?.rewrites));
      if (deployer && !deployer.substitutes && !object.isInWorkflow && !plan.isPartial)
        loaded.diagnostics.push(...(await unfilledPlaceholders(resource, deployer)));
      if (deployer) loaded.diagnostics.push(...(await lostVariables(resource, deployer)));
    }
    loaded.diagnostics.push(...(await lostFields(builder, source, built)));
  }
  return { ...loaded, ...objectsOfBuild(builder, build.objects, deployer) };
}
