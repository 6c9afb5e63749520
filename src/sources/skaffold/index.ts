import type { Node } from "../../repo/node.js";
import { folderOf, resolvePath } from "../../repo/paths.js";
import { mayContainYaml } from "../../repo/traits.js";
import type { Tree } from "../../repo/tree.js";
import { declarationsIn, installerFiles } from "../declarations.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import type { Source } from "../source.js";
import { withParameters } from "../values/assignments.js";
import { combineValues, fileValues, inlineValues } from "../values/layers.js";

const valuesFilesOf = (release: Node, folder: string): string[] =>
  release.at("valuesFiles").items.flatMap(({ text }) => (text && resolvePath(folder, text)) ?? []);

async function valuesOf(release: Node, folder: string, tree: Tree): Promise<Values> {
  const overrides = release.at("overrides");
  const files = await Promise.all(valuesFilesOf(release, folder).map((path) => fileValues(tree, path)));
  return withParameters(
    combineValues([...files, inlineValues(overrides.value, overrides.origin)]),
    ["setValues", "setValueTemplates"].flatMap((key) => release.at(key).entries),
  );
}

const releasesIn = (config: Node): Node[] =>
  [config, ...config.at("profiles").items].flatMap((profile) =>
    ["deploy", "manifests"].flatMap((stage) => profile.at(stage, "helm", "releases").items),
  );

export const skaffold: Source = {
  reads: mayContainYaml,
  async extract(tree, charts) {
    const configs = declarationsIn(await installerFiles(tree), /^apiVersion: *["']?skaffold\//m);
    const releases = configs.flatMap((config) =>
      releasesIn(config).flatMap((release): HelmRelease[] => {
        const [folder, name] = [folderOf(config.home), release.at("remoteChart")];
        const chart = charts.published(name, release.at("version"));
        if (!chart || !("component" in chart)) return [];
        const values: HelmRelease["values"] = (current) =>
          config.valuesIn(current, (own) => valuesOf(own.at(...release.path), folder, current));
        const inputs = [config.home, ...valuesFilesOf(release, folder)];
        return [{ ...plainRelease(name.place, chart), inputs, values, pinsOnly: true, isScripted: true }];
      }),
    );
    return { releases };
  },
};
