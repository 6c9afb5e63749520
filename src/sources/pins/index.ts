import type { Pin } from "../../data/pin.js";
import type { Tree } from "../../repo/tree.js";
import { extract } from "../extract.js";
import { operatorReleases } from "../helm/operators.js";
import { releasePins } from "./release.js";
import { settle } from "./settle.js";

/** Every place in the tree that installs KubeRay, Kueue or YuniKorn. */
export async function findPins(whole: Tree): Promise<Pin[]> {
  if ((await whole.withTrait("pin")).length === 0) return [];
  const { tree, charts, releases, pins } = await extract(whole);
  const operators = await operatorReleases(tree, releases, charts);
  const ofReleases = await Promise.all(operators.map((release) => releasePins(release, tree)));
  return settle([...ofReleases.flat(), ...pins]);
}
