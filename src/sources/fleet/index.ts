// A `fleet.yaml` of Rancher's Fleet.
import type { Place } from "../../data/place.js";
import { Node } from "../../repo/node.js";
import { folderOf, resolveInTree } from "../../repo/paths.js";
import { mayContainYaml } from "../../repo/traits.js";
import { Tree } from "../../repo/tree.js";
import { ChartCatalog } from "../catalog.js";
import { Declaration, declarationsIn, knownText, nameOrUnknown } from "../declarations.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import { rewritesOf } from "../gitops/rewrites.js";
import { unreadableInstallers } from "../leads.js";
import type { Source } from "../source.js";
import { combineValues, deployedValues, unknownValues } from "../values/layers.js";

const filesOf = (helm: Node, folder: string): { path: string; place: Place }[] =>
  helm.at("valuesFiles").items.flatMap(({ text, place }) => {
    const path = text && resolveInTree(folder, text);
    return path ? { path, place } : [];
  });

/** In Fleet's order: `values`, `valuesFiles` and `valuesFrom`, each of the bundle and then of the customization. */
async function valuesOf(bundle: Declaration, blocks: readonly Node[], tree: Tree): Promise<Values> {
  const all: Values[] = [];
  for (const helm of blocks) {
    if (helm.at("values").exists) all.push(bundle.valuesAt(helm.at("values")));
    for (const { path, place } of filesOf(helm, folderOf(bundle.home)))
      all.push(await deployedValues(tree, path, place, true));
  }
  const sources = blocks.flatMap((helm) => helm.at("valuesFrom").items);
  return combineValues([
    ...all,
    ...sources.map(({ origin }) => unknownValues(origin, "the repository does not show these values")),
  ]);
}

function releaseOf(bundle: Declaration, customization: Node | undefined, charts: ChartCatalog): HelmRelease[] {
  const folder = folderOf(bundle.home);
  const blocks = [bundle.at("helm"), ...(customization ? [customization.at("helm")] : [])];
  const option = (key: string): Node => (blocks.findLast((helm) => helm.at(key).exists) ?? bundle.at("helm")).at(key);
  const [named, name, repository] = [option("chart"), option("releaseName"), option("repo")];
  const local = repository.exists ? undefined : charts.local(named.text ?? ".", folder);
  const chart = local ?? charts.published(named.exists ? named : repository, option("version"), repository.text);
  if (!chart) return [];
  const target = customization && (customization.at("name").text ?? String(customization.path.at(-1)));
  return [
    {
      ...plainRelease(named.place, chart),
      id: `${bundle.home}#${target ?? ""}`,
      label: target === undefined ? bundle.home : `${bundle.home} (${target})`,
      name: nameOrUnknown(name.text),
      namePlace: name.place,
      namespace: knownText(bundle.at("namespace").text ?? bundle.at("defaultNamespace").text),
      inputs: [bundle.home, ...blocks.flatMap((helm) => filesOf(helm, folder).map(({ path }) => path))],
      skipsSchema: option("skipSchemaValidation").value === true,
      rewrites: rewritesOf(
        undefined,
        [bundle, customization].some((own) => own?.at("kustomize").exists),
      ),
      values: (tree) =>
        bundle.valuesIn(tree, (own) =>
          valuesOf(
            own,
            blocks.map(({ path }) => own.at(...path)),
            tree,
          ),
        ),
    },
  ];
}

export const fleet: Source = {
  traits: { fleet: (path, text) => /(?:^|\/)fleet\.ya?ml$/.test(path) && text.includes("helm:") },
  reads: mayContainYaml,
  async extract(tree, charts) {
    const releases = declarationsIn(await tree.yamlWithTrait("fleet"), /helm:/).flatMap((bundle) => {
      const customizations = bundle
        .at("targetCustomizations")
        .items.filter((own) => own.at("doNotDeploy").value !== true);
      // The bundle's own values may be incomplete without any of them.
      return (customizations.length > 0 ? customizations : [undefined]).flatMap((own) =>
        releaseOf(bundle, own, charts),
      );
    });
    return { releases, unreadable: await unreadableInstallers(tree, "fleet") };
  },
};
