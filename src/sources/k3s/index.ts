// The HelmChart of k3s and RKE2.
import { mayContainYaml } from "../../repo/traits.js";
import { type Declaration, declarationsIn, installerFiles } from "../declarations.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import type { Source } from "../source.js";
import { withParameters } from "../values/assignments.js";

const valuesOf = (object: Declaration): Values =>
  withParameters(object.valuesAt(object.at("spec", "valuesContent")), object.at("spec", "set").entries);

export const k3s: Source = {
  reads: mayContainYaml,
  async extract(tree, charts) {
    const objects = declarationsIn(await installerFiles(tree), /helm\.cattle\.io\/v/);
    const releases = objects.flatMap((object): HelmRelease[] => {
      const name = object.at("spec", "chart");
      const chart = charts.published(name, object.at("spec", "version"), object.at("spec", "repo").text);
      const values: HelmRelease["values"] = (current) => object.valuesIn(current, valuesOf);
      return chart ? [{ ...plainRelease(name.place, chart), values, pinsOnly: true }] : [];
    });
    return { releases };
  },
};
