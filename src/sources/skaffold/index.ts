import { uniqueBy } from "../../data/collections.js";
import { isMap, Unknown } from "../../data/value.js";
import { Node } from "../../repo/node.js";
import { folderOf, resolveInTree } from "../../repo/paths.js";
import { mayContainYaml } from "../../repo/traits.js";
import { Tree } from "../../repo/tree.js";
import { ChartCatalog } from "../catalog.js";
import { Declaration, declarationsIn, knownText, nameOrUnknown } from "../declarations.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import { unreadableInstallers } from "../leads.js";
import type { Source } from "../source.js";
import { withParameters } from "../values/assignments.js";
import { combineValues, deployedValues, inlineValues, unknownValues } from "../values/layers.js";

const IS_SKAFFOLD = /^apiVersion: *["']?skaffold\//m;

const valuesFilesOf = (release: Node, folder: string): { path?: string; entry: Node }[] =>
  release
    .at("valuesFiles")
    .items.map((entry) => ({ entry, path: knownText(entry.text) && resolveInTree(folder, entry.text ?? "") }));

/** Nested maps stand for dotted names. */
const parametersOf = (map: Node, prefix = ""): [string, Node][] =>
  map.entries.flatMap(([key, node]) =>
    isMap(node.value) ? parametersOf(node, `${prefix}${key}.`) : [[prefix + key, node]],
  );

async function valuesOf(release: Node, folder: string, tree: Tree): Promise<Values> {
  const overrides = release.at("overrides");
  const files = valuesFilesOf(release, folder).map(async ({ path, entry }) =>
    path === undefined
      ? unknownValues(entry.origin, "this values file is chosen when it is run")
      : deployedValues(tree, path, entry.place, false),
  );
  const fromFiles = release
    .at("setFiles")
    .entries.map(([name, { origin }]) => [name, { value: new Unknown(), origin }] as const);
  return withParameters(
    combineValues([
      ...(await Promise.all(files)),
      ...(overrides.exists ? [inlineValues(overrides.value, overrides.origin)] : []),
    ]),
    [...["setValues", "setValueTemplates"].flatMap((key) => parametersOf(release.at(key))), ...fromFiles],
  );
}

function releasesOf(config: Declaration, profile: Node, charts: ChartCatalog): HelmRelease[] {
  const [folder, profileName] = [folderOf(config.home), profile === config ? undefined : profile.at("name").text];
  const entries = ["deploy", "manifests"].flatMap((stage) => profile.at(stage, "helm", "releases").items);
  const releases = entries.flatMap((release): HelmRelease[] => {
    const [path, name] = [release.at("chartPath"), release.at("name")];
    const named = path.exists ? path : release.at("remoteChart");
    const chart =
      (path.text && charts.local(path.text, folder)) ||
      charts.published(named, release.at("version"), release.at("repo").text);
    if (!chart) return [];
    const shown = [name.text, profileName].filter(Boolean).join(" in ");
    return [
      {
        ...plainRelease(named.place, chart),
        id: `${config.id}#${shown}`,
        label: `${config.home} (${shown})`,
        name: nameOrUnknown(name.text),
        namePlace: name.place,
        namespace: knownText(release.at("namespace").text),
        inputs: [config.home, ...valuesFilesOf(release, folder).flatMap((file) => file.path ?? [])],
        values: (current) => config.valuesIn(current, (own) => valuesOf(own.at(...release.path), folder, current)),
        isScripted: true,
      },
    ];
  });
  return uniqueBy(releases, ({ id }) => id);
}

export const skaffold: Source = {
  traits: { skaffold: (_path, text) => IS_SKAFFOLD.test(text) && text.includes("helm:") },
  reads: mayContainYaml,
  async extract(tree, charts) {
    const configs = declarationsIn(await tree.yamlWithTrait("skaffold"), IS_SKAFFOLD);
    return {
      releases: configs.flatMap((config) =>
        [config, ...config.at("profiles").items].flatMap((profile) => releasesOf(config, profile, charts)),
      ),
      unreadable: await unreadableInstallers(tree, "skaffold"),
    };
  },
};
