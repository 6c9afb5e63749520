// The objects of an overlay that are not Ray's.
import { stringAt, type ValueMap } from "../../data/value.js";
import { markPlaceholders } from "../../repo/placeholders.js";
import { Tree } from "../../repo/tree.js";
import type { DeployedFolder } from "../deployers.js";
import { objectRewritten } from "../gitops/rewrites.js";
import { type Loaded, nothingLoaded, type OtherObject } from "../source.js";
import { Builder } from "./build.js";
import { type ResourceFile, stepsOf } from "./model.js";
import { OverlayOrigin } from "./origin.js";
import { planOverlay } from "./plan.js";

export function objectsOfBuild(
  builder: Builder,
  built: ReadonlyMap<ResourceFile, ValueMap>,
  deployer: DeployedFolder | undefined,
): Pick<Loaded, "objects" | "hasMoreObjects"> {
  const { others, isPartial } = builder.plan;
  const objects = others.flatMap((source): OtherObject[] => {
    const value = built.get(source);
    if (!value) return [];
    const isGenerated = source.file === "";
    // A partial build lacks some of a generator's files, and skips the replacements that don't concern Ray.
    const mayDiffer = isGenerated || source.chain.flatMap(stepsOf).some(({ effect }) => effect === "replacement");
    const object: OtherObject = {
      value: markPlaceholders(value) as ValueMap,
      origin: isGenerated ? source.origin : new OverlayOrigin(builder, source, value, []),
      writtenName: stringAt(source.value, ["metadata", "name"]),
      ...(isPartial && mayDiffer && { mayBePatched: true }),
    };
    return [objectRewritten(object, deployer?.rewrites)];
  });
  return { objects, hasMoreObjects: isPartial };
}

/** For an overlay that is not itself under review. */
export async function loadObjects(tree: Tree, path: string, deployer: DeployedFolder | undefined): Promise<Loaded> {
  const builder = new Builder(await planOverlay(tree, path, deployer));
  const build = builder.plan.isBlind ? undefined : await builder.whole();
  return { ...nothingLoaded(), ...(build?.type === "done" && objectsOfBuild(builder, build.objects, deployer)) };
}
