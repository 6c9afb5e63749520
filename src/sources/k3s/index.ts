// The HelmChart of k3s and RKE2.
import { mayContainYaml } from "../../repo/traits.js";
import { Tree } from "../../repo/tree.js";
import { Declaration, declarationsIn, knownText, nameOrUnknown } from "../declarations.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import { unreadableObjects } from "../gitops/extract.js";
import type { Source } from "../source.js";
import { withParameters } from "../values/assignments.js";
import { combineValues, unknownValues } from "../values/layers.js";

const GROUP = "helm.cattle.io";

/** A HelmChartConfig's values lie between the chart's own and its `set`. */
function valuesOf(tree: Tree, object: Declaration, config: Declaration | undefined): Promise<Values> {
  const written = (own: Declaration): Values => {
    const secrets = own.at("spec", "valuesSecrets");
    const hidden =
      secrets.items.length > 0
        ? [unknownValues(secrets.origin, "the repository does not show the values in these Secrets")]
        : [];
    return combineValues([own.valuesAt(own.at("spec", "valuesContent")), ...hidden]);
  };
  return object.valuesIn(tree, async (own) => {
    const all = [written(own), ...(config ? [await config.valuesIn(tree, written)] : [])];
    return withParameters(combineValues(all), own.at("spec", "set").entries);
  });
}

export const k3s: Source = {
  traits: { k3s: (_path, text) => text.includes(`${GROUP}/v`) },
  reads: mayContainYaml,
  async extract(tree, charts) {
    const objects = declarationsIn(await tree.yamlWithTrait("k3s"), /helm\.cattle\.io\/v/);
    const releases = objects.flatMap((object): HelmRelease[] => {
      const name = object.at("spec", "chart");
      const chart = charts.published(name, object.at("spec", "version"), object.at("spec", "repo").text);
      if (!chart) return [];
      const config = objects.find(
        (own) => own.is(GROUP, "HelmChartConfig") && own.name === object.name && own.namespace === object.namespace,
      );
      return [
        {
          ...plainRelease(name.place, chart),
          id: object.id,
          label: `${object.home} (${object.name})`,
          name: nameOrUnknown(object.name),
          namePlace: object.at("metadata", "name").place,
          namespace: knownText(object.at("spec", "targetNamespace").text),
          inputs: [...object.files, ...(config?.files ?? [])],
          values: (current) => valuesOf(current, object, config),
          ...(object.isTemplate && { pinsOnly: true }),
        },
      ];
    });
    return { releases, unreadable: await unreadableObjects(tree, "k3s", ["HelmChart"]) };
  },
};
