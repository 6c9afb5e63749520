import type { Place } from "../data/place.js";
import type { Unchecked } from "../repo/diagnostics.js";
import { perTree, Tree } from "../repo/tree.js";
import { ChartCatalog } from "./catalog.js";
import type { HelmRelease } from "./deployers.js";
import { type Extraction, nothingLoaded } from "./source.js";
import { uncheckedValues } from "./values/layers.js";

type Extract = (tree: Tree, charts: ChartCatalog) => Promise<Partial<Extraction>>;

/** For a source whose values come from evaluating its files: a tree in which a fix was applied is evaluated again. */
export function evaluatedAnew(extract: Extract): Extract {
  return async (tree, charts) => {
    const found = await extract(tree, charts);
    const again = perTree((current) =>
      current.snapshot === tree.snapshot ? Promise.resolve(found) : extract(current, charts),
    );
    const gone = (place: Place): Unchecked => ({ place, reason: "it is no longer found" });
    const releases = found.releases?.map((release): HelmRelease => ({
      ...release,
      async values(current) {
        const own =
          release.pinsOnly || "component" in release.chart
            ? release
            : (await again(current)).releases?.find(({ id }) => id === release.id);
        return own?.values(current) ?? uncheckedValues(gone(release.place));
      },
    }));
    const targets = found.targets?.map((target) => ({
      ...target,
      load: async (current: Tree) =>
        (await again(current)).targets?.find(({ id }) => id === target.id)?.load(current) ?? nothingLoaded(),
    }));
    return { ...found, releases, targets };
  };
}
