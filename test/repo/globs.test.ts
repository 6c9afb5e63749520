import { expect, test } from "@jest/globals";
import { matcher, rootsOf } from "../../src/repo/globs.js";

test.each([
  ["teams/ads/**", "teams/ads", "teams/ads/ray.yaml"],
  ["./teams/ads/", "teams/ads", "teams/ads/a/ray.yaml"],
  ["/teams/ads/ray.yaml", "teams/ads/ray.yaml", "teams/ads/ray.yaml"],
  [".argo/ads-*/ray.yaml", ".argo", ".argo/ads-eu/ray.yaml"],
  ["teams/{ads,search/eu}/**", "teams", "teams/search/eu/ray.yaml"],
  ["teams/ad?", "teams", "teams/ads/ray.yaml"],
  ["teams/my team/**", "teams", "teams/my team/ray.yaml"],
  ["**/prod/**", "", "teams/prod/ray.yaml"],
  ["teams/ads|search", "", "search"],
])("all that %s selects lies in %j", (glob, root, selected) => {
  expect([matcher([glob])(selected), rootsOf([glob, "!other/**"])]).toEqual([true, [root]]);
});
