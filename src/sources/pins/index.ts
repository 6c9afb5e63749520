import type { Pin } from "../../data/pin.js";
import type { Tree } from "../../repo/tree.js";
import { extract } from "../extract.js";
import { findFixtures } from "../fixtures/find.js";
import { routesIn } from "../gitops/routes.js";
import { operatorReleases } from "../helm/operators.js";
import { releasePins } from "./release.js";
import { settle } from "./settle.js";

/** Every place in the tree that installs KubeRay, Kueue or YuniKorn, and the versions that its prose names. */
export async function findPins(whole: Tree): Promise<{ pins: Pin[]; mentions: Pin[] }> {
  if ((await whole.withTrait("pin", "mention")).length === 0) return { pins: [], mentions: [] };
  const { tree, charts, releases, pins, mentions } = await extract(whole);
  const operators = await operatorReleases(tree, releases, charts);
  const ofReleases = await Promise.all(operators.map((release) => releasePins(release, tree)));
  const fixtures = await findFixtures(whole);
  const installed = [...ofReleases.flat(), ...pins].filter(({ place }) => !fixtures.has(place.file));
  return { pins: (await routesIn(whole)).ofPins(settle(installed)), mentions };
}
