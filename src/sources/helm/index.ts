import { mayContainYaml } from "../../repo/traits.js";
import type { Source } from "../source.js";

const CHART_INPUT = /(?:^|\/)(?:templates|files)\/|(?:^|\/)(?:\.helmignore|Chart\.lock)$|\.tgz$/;

/** The repository's own charts. What they install follows from the releases that the other sources find. */
export const helm: Source = {
  traits: { chart: (path) => /(?:^|\/)Chart\.yaml$/.test(path) },
  reads: (path) => mayContainYaml(path) || CHART_INPUT.test(path),
  searches: mayContainYaml,
};
