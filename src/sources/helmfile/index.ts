import type { Node } from "../../repo/node.js";
import { folderOf, resolvePath } from "../../repo/paths.js";
import { mayContainYaml } from "../../repo/traits.js";
import type { Tree } from "../../repo/tree.js";
import { declarationsIn, installerFiles } from "../declarations.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import type { Source } from "../source.js";
import { withParameters } from "../values/assignments.js";
import { combineValues, fileValues, hiddenValues, inlineValues } from "../values/layers.js";

const KEYS_THAT_HIDE_VALUES = ["secrets", "inherit", "valuesTemplate", "setTemplate"];

async function valuesOf(release: Node, folder: string, tree: Tree): Promise<Values> {
  const all = KEYS_THAT_HIDE_VALUES.some((key) => release.at(key).exists) ? [hiddenValues()] : [];
  for (const { text, value, origin, place } of release.at("values").items)
    all.push(text ? await fileValues(tree, resolvePath(folder, text) ?? text, place) : inlineValues(value, origin));
  const parameters = release.at("set").items.map((item) => [item.at("name").text, item.at("value")] as const);
  return withParameters(combineValues(all), parameters);
}

export const helmfile: Source = {
  reads: mayContainYaml,
  async extract(tree, charts) {
    const helmfiles = declarationsIn(await installerFiles(tree), /^releases:/m);
    const releases = helmfiles.flatMap((file) =>
      file.at("releases").items.flatMap((release): HelmRelease[] => {
        const [folder, name] = [folderOf(file.home), release.at("chart")];
        if (name.text === undefined || release.at("installed").value === false) return [];
        const chart = charts.local(name.text, folder) ?? charts.published(name, release.at("version"));
        if (!chart) return [];
        const paths = release.at("values").items.flatMap(({ text }) => (text && resolvePath(folder, text)) ?? []);
        const values: HelmRelease["values"] = (current) =>
          file.valuesIn(current, (own) => valuesOf(own.at(...release.path), folder, current));
        return [{ ...plainRelease(name.place, chart), inputs: [file.home, ...paths], values, pinsOnly: true }];
      }),
    );
    return { releases };
  },
};
