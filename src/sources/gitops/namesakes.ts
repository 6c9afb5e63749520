// Two files of one deployed folder that define the same resource, as when a job is copied and keeps its name.
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../data/collections.js";
import { placeOnly } from "../../data/place.js";
import { isScalar, stringAt, type Value, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import { perTree, Tree } from "../../repo/tree.js";
import { readManifest } from "../manifest/read.js";
import type { Resource, Target } from "../source.js";
import { DeployedFolders } from "./directories.js";

const NAME = ["metadata", "name"];
const MAX_COMPARED = 20;

/** The files in which each word follows the first `name:` of some object. */
const filesByName = perTree(async (tree) => {
  const paths = await tree.withTrait("ray");
  const named = (await tree.texts(paths)).flatMap((text, index) =>
    [...text.matchAll(/^metadata:[^]{0,2000}?(?:^ {1,4}|\{ ?)name: *["']?([\w.-]+)/gm)].map(([, name]) => ({
      name,
      path: paths[index] ?? "",
    })),
  );
  return groupBy(named, ({ name }) => name);
});

const identityOf = ({ value }: Resource): Value[] =>
  [["kind"], NAME, ["metadata", "namespace"]].map((path) => valueAt(value, path) ?? null);

async function namesakeOf(
  resource: Resource,
  path: string,
  isBeside: (other: string) => boolean,
  tree: Tree,
): Promise<SourceDiagnostic[]> {
  const name = stringAt(resource.value, NAME);
  if (name === undefined || resource.isCreatedAnew || !identityOf(resource).every(isScalar)) return [];
  const others = ((await filesByName(tree)).get(name) ?? []).filter(
    (other) => other.path !== path && isBeside(other.path),
  );
  for (const { path: twin } of others.slice(0, MAX_COMPARED)) {
    const file = await tree.yaml(twin);
    const same =
      file && readManifest(file).resources.find((other) => isDeepStrictEqual(identityOf(other), identityOf(resource)));
    if (!same) continue;
    const [{ place }, other] = await Promise.all([resource.origin.locate(NAME), same.origin.locate(NAME)]);
    return [
      {
        rule: "source/duplicate-resource",
        place,
        twin,
        subject: identityOf(resource)
          .map((part) => JSON.stringify(part))
          .join(),
        message: `${code(twin)} is applied with this file, and also has a ${code(stringAt(resource.value, ["kind"]) ?? "")} named ${code(name)}. Only one of them will exist, or the sync fails. Use a different name for each.`,
        related: [{ ...placeOnly(other.place), message: "The other resource with this name" }],
      },
    ];
  }
  return [];
}

export function withNamesakes(target: Target, folders: DeployedFolders): Target {
  if (!target.delivery) return target;
  const isBeside = (other: string): boolean => {
    const own = folders
      .deployersOf(target.root)
      .filter(({ substitutes, rewrites }) => !substitutes && !rewrites.hasPatches);
    return folders.deployersOf(other).some((deployer) => own.includes(deployer));
  };
  return {
    ...target,
    async load(tree) {
      const loaded = await target.load(tree);
      const found = await Promise.all(
        loaded.resources.map((resource) => namesakeOf(resource, target.root, isBeside, tree)),
      );
      return { ...loaded, diagnostics: [...loaded.diagnostics, ...found.flat()] };
    },
  };
}
