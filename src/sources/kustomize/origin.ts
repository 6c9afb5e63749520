// Finds the step that set a field, by walking back through builds that stop before each step.
import { isDeepStrictEqual } from "node:util";
import { type Change, retarget } from "../../data/change.js";
import { getOrCreate } from "../../data/collections.js";
import type { RelatedPlace } from "../../data/place.js";
import {
  existingPart,
  isMap,
  isScalar,
  type Path,
  samePath,
  stringAt,
  valueAt,
  type ValueMap,
} from "../../data/value.js";
import { code } from "../../data/words.js";
import { isUnknownField } from "../../model/kuberay/schema/fields.js";
import { SERVICE_NAME } from "../../model/kubernetes/syntaxes.js";
import type { Edit, Location, Origin } from "../../repo/origin.js";
import type { Builder } from "./build.js";
import { mayTouch, type ResourceFile, type Step, stepsOf } from "./model.js";
import {
  inJsonPatch,
  inMergePatch,
  inTransformer,
  leavesAlone,
  near,
  type PatchSite,
  pathIn,
  replacedList,
  siteOf,
} from "./sites.js";

const NAME = ["metadata", "name"];

export interface Transition {
  step: Step;
  /** Undefined where the overlay cannot be built that far. */
  before?: ValueMap;
  after?: ValueMap;
}

/** The steps that may change an object, last first, each with the object on both sides of it. */
export async function* transitionsOf(
  builder: Builder,
  source: ResourceFile,
  isWanted: (step: Step) => boolean,
): AsyncGenerator<Transition> {
  for (const layer of source.chain.toReversed()) {
    const objectAt = async (count: number): Promise<ValueMap | undefined> => {
      const build = await builder.upTo(layer, count);
      return build.type === "done" ? build.objects.get(source) : undefined;
    };
    for (const [index, step] of [...stepsOf(layer).entries()].reverse()) {
      if (!mayTouch(step, source.value.kind) || !isWanted(step)) continue;
      const [before, after] = await Promise.all([objectAt(index), objectAt(index + 1)]);
      if (!before || !after || !isDeepStrictEqual(before, after)) yield { step, before, after };
    }
  }
}

export function replacementNote(list: Path): string {
  return `A merge patch replaces the whole ${code(String(list.at(-1)))} list, so anything that it omits is lost. Repeat the omitted fields in the patch, or change individual fields with a JSON patch (\`op\`, \`path\`, \`value\`).`;
}

/** Each step that may concern a field costs two builds. */
function concerns({ effect, patch }: Step, path: Path, built: ValueMap): boolean {
  // A patch can also give an object another name or namespace, or bring the parent that lacks a field.
  if (patch && path[0] === "spec" && valueAt(built, path) !== undefined && leavesAlone(patch.value, path)) return false;
  if (effect === "patch" || effect === "replacement") return true;
  if (effect === "labels" || effect === "annotations") return path.includes(effect);
  return path.at(-1) === (effect === "images" ? "image" : effect);
}

/** Whether a step gave a field its value, took it away, or brought the parent that lacks it. */
function isChanged(before: ValueMap, after: ValueMap, path: Path, earlier: Path | undefined): boolean {
  if (!earlier) return true;
  const [now, then] = [valueAt(after, path), valueAt(before, earlier)];
  if (now !== undefined) return isScalar(now) ? now !== then : then === undefined || isMap(now) !== isMap(then);
  const reached = existingPart(after, path);
  const [parent, earlierParent] = [valueAt(after, reached), valueAt(before, earlier.slice(0, reached.length))];
  return then !== undefined || earlierParent === undefined || (isScalar(parent) && parent !== earlierParent);
}

function hasValidName(object: ValueMap): boolean {
  const name = stringAt(object, NAME) ?? "";
  return SERVICE_NAME.fault(name) === undefined && name.length <= (object.kind === "RayCluster" ? 53 : 47);
}

/** The origin of the resource at `prefix` in an object that kustomize built. */
export class OverlayOrigin implements Origin {
  private readonly sites = new Map<string, Promise<PatchSite>>();

  constructor(
    private readonly builder: Builder,
    private readonly source: ResourceFile,
    private readonly built: ValueMap,
    private readonly prefix: Path,
  ) {}

  async locate(path: Path): Promise<Location> {
    return (await this.siteAt([...this.prefix, ...path])).locate();
  }

  async edit(own: readonly Change[]): Promise<Edit | undefined> {
    const translated: Change[] = [];
    const origins = new Set<Origin | undefined>();
    for (const change of own.map((item) => retarget(item, (path) => [...this.prefix, ...path]))) {
      const site = await this.siteAt(change.at);
      const result = site.translate?.(change);
      if (!result) return undefined;
      translated.push(result);
      origins.add(site.origin);
    }
    const [origin] = origins;
    return origins.size === 1 ? origin?.edit(translated) : undefined;
  }

  private siteAt(path: Path): Promise<PatchSite> {
    return getOrCreate(this.sites, JSON.stringify(path), () => this.findSite(path));
  }

  private async findSite(wanted: Path): Promise<PatchSite> {
    const { builder, source, built } = this;
    const related: RelatedPlace[] = [];
    let [path, value] = [wanted, built];
    let isWhole = true;
    const finish = (site: PatchSite, at: ValueMap): PatchSite => ({
      origin: site.origin,
      locate: async () => {
        const location = await site.locate();
        return { ...location, exact: location.exact && isWhole, related: [...(location.related ?? []), ...related] };
      },
      translate: (change) => site.translate?.(retarget(change, (own) => pathIn(at, built, own) ?? own)),
    });

    for await (const { step, before, after } of transitionsOf(builder, source, (step) =>
      concerns(step, wanted, built),
    )) {
      if (!before || !after) {
        isWhole = false;
        break;
      }
      const earlier = pathIn(before, after, path);
      const site = this.siteIn(step, before, after, path, earlier);
      // If the name was already invalid, the prefix is not the cause.
      const wasInvalid = step.effect === "name" && !hasValidName(before);
      if (site && !wasInvalid) {
        if (samePath(path, NAME))
          related.push({ ...(await source.origin.locate(NAME)).place, message: "The original name is set here" });
        return finish(site, after);
      }
      if (site) {
        related.push({ ...(await site.locate()).place, message: "This is part of the name" });
        isWhole = false;
      }
      [path, value] = [earlier ?? path, before];
    }
    const site = siteOf(source.origin, path, (own) => pathIn(source.value, value, own));
    return finish(site, value);
  }

  private siteIn(
    step: Step,
    before: ValueMap,
    after: ValueMap,
    path: Path,
    earlier: Path | undefined,
  ): PatchSite | undefined {
    const { patch } = step;
    const changed = isChanged(before, after, path, earlier);
    if (!patch) return changed ? inTransformer(step, path) : undefined;
    if (Array.isArray(patch.value)) {
      const isUnknown = isUnknownField(valueAt(after, this.prefix), path.slice(this.prefix.length));
      const site = inJsonPatch(patch, after, path, isUnknown);
      const isMoved = earlier !== undefined && !samePath(earlier, path);
      return changed ? (site ?? near(patch)) : isMoved ? undefined : site;
    }
    const site =
      inMergePatch(patch, before, after, path) ??
      (changed ? siteOf(patch.origin, path, (own) => pathIn(patch.value, after, own)) : undefined);
    const list = replacedList(patch.value, before, after, path);
    const isLost = list && earlier && valueAt(after, path) === undefined && valueAt(before, earlier) !== undefined;
    if (!site || !isLost) return site;
    // The fix for a lost field is the base's value, which a rule doesn't know.
    return { ...site, locate: async () => ({ ...(await site.locate()), exact: false, note: replacementNote(list) }) };
  }
}
