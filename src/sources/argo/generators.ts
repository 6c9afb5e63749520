// The parameters that an ApplicationSet's generators give its template, as far as the repository shows them.
import { leavesOf } from "../../data/value.js";
import { fixedFolderOf, globTest } from "../../repo/globs.js";
import { Node } from "../../repo/node.js";
import { folderOf, foldersAbove } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";
import { sourcesOf } from "../gitops/paths.js";
import { clustersOf, forEachMatch } from "./clusters.js";
import {
  fill,
  flattened,
  type Generated,
  generatedOf,
  joined,
  maySelect,
  NOTHING_GENERATED,
  pathParameters,
  referencesIn,
} from "./parameters.js";

const MAX_APPLICATIONS = 2000;

const FROM_ELSEWHERE: Generated = { ...NOTHING_GENERATED, isOpen: true };

const itemsOf = (list: Node): Node[] => list.items.slice(0, MAX_APPLICATIONS);

/** Git selects the files, and there `*` also crosses folders. */
function fileTest(glob: string): (path: string) => boolean {
  const tests = [globTest(glob), globTest(glob.replace(/\*+/g, "*"), true)];
  return (path) => tests.some((test) => test(path));
}

function selected(
  entries: Node,
  outer: Generated,
  candidates: (folder: string) => Iterable<string>,
  testOf: typeof fileTest = globTest,
): string[] {
  const globs = entries.items
    .map((entry) => ({
      glob: fill(entry.at("path").string ?? "", outer),
      excludes: entry.at("exclude").value === true,
    }))
    .filter(({ glob }) => !isPlaceholder(glob));
  const excluded = globs.filter(({ excludes }) => excludes).map(({ glob }) => testOf(glob));
  const matches = globs.flatMap(({ glob, excludes }) =>
    excludes ? [] : [...candidates(fixedFolderOf(glob))].filter(testOf(glob)),
  );
  return [...new Set(matches)].filter((path) => !excluded.some((isMatch) => isMatch(path))).slice(0, MAX_APPLICATIONS);
}

async function fromGit(git: Node, outer: Generated, tree: Tree): Promise<Generated[]> {
  const ownPrefix = git.at("pathParamPrefix").string;
  const prefix = ownPrefix ? `${ownPrefix}.path` : "path";
  const foldersUnder = (folder: string): Set<string> =>
    new Set([...new Set(tree.under(folder).map(folderOf))].flatMap((own) => foldersAbove(`${own}/`)));
  const generated = selected(git.at("directories"), outer, foldersUnder)
    .filter((folder) => !/(?:^|\/)\.|^$/.test(folder))
    .map((folder) => generatedOf(pathParameters(folder, prefix)));

  const files = selected(git.at("files"), outer, (folder) => tree.under(folder), fileTest);
  await tree.read(files);
  for (const file of files) {
    const content = await tree.node(file);
    for (const item of Array.isArray(content.value) ? itemsOf(content) : [content])
      generated.push(generatedOf([...flattened(item), ...pathParameters(folderOf(file), prefix, file)], file));
  }
  return generated;
}

async function fromMatrix(generators: Node, outer: Generated, tree: Tree): Promise<Generated[]> {
  const product: Generated[] = [];
  for (const left of await generate(generators.at(0), outer, tree)) {
    if (product.length >= MAX_APPLICATIONS) break;
    product.push(
      ...(await generate(generators.at(1), { ...outer, ...joined(outer, left) }, tree)).map((right) =>
        joined(right, left),
      ),
    );
  }
  return product;
}

async function fromMerge(merge: Node, outer: Generated, tree: Tree): Promise<Generated[]> {
  const keys = merge.at("mergeKeys").items.flatMap(({ string }) => string ?? []);
  const keyOf = ({ parameters }: Generated): string => JSON.stringify(keys.map((key) => parameters.get(key)?.text));
  const sides = await Promise.all(itemsOf(merge.at("generators")).map((generator) => generate(generator, outer, tree)));
  const keyed = sides.flat().filter(({ parameters }) => keys.every((key) => parameters.has(key)));
  if (keyed.length < sides.flat().length)
    return [FROM_ELSEWHERE, ...keyed.map((item) => ({ ...item, isPartial: true, isOpen: true }))];
  const [base = [], ...others] = sides;
  const overrides = others.map((side) => new Map(side.map((item) => [keyOf(item), item])));
  return base.map((item) =>
    overrides.reduce((merged, side) => joined(merged, side.get(keyOf(item)) ?? NOTHING_GENERATED), item),
  );
}

async function generate(generator: Node, outer: Generated, tree: Tree): Promise<Generated[]> {
  const [kind = ""] = generator.entries.find(([key]) => key !== "selector") ?? [];
  const body = generator.at(kind);
  const elements = itemsOf(body.at("elements"));
  let generated = [FROM_ELSEWHERE];
  if (kind === "git") generated = await fromGit(body, outer, tree);
  else if (kind === "matrix") generated = await fromMatrix(body.at("generators"), outer, tree);
  else if (kind === "merge") generated = await fromMerge(body, outer, tree);
  else if (kind === "list" && elements.length > 0) generated = elements.map((item) => generatedOf(flattened(item)));

  const clusters = kind === "clusters" && outer.showsClusters ? await clustersOf(body, tree) : [];
  if (clusters.length > 0) generated = clusters;
  const values = flattened(body.at("values"), "values");
  return generated
    .slice(0, MAX_APPLICATIONS)
    .map((item) =>
      joined(item, generatedOf(values.map(([key, { text, node }]) => [key, { text: fill(text, item), node }]))),
    )
    .filter((item) => maySelect(generator.at("selector"), item));
}

/** Where nothing is generated, the template still says what it says without parameters. */
async function generateUnder(set: Node, outer: Generated, tree: Tree): Promise<Generated[]> {
  const all: Generated[] = [];
  for (const generator of itemsOf(set.at("spec", "generators"))) {
    if (all.length >= MAX_APPLICATIONS) break;
    const helmTemplate = generator.entries
      .map(([, body]) => body.at("template"))
      .find(({ value }) => JSON.stringify(value).includes('"helm":'))?.path;
    const own = await generate(generator, outer, tree);
    all.push(...own.map((item) => ({ ...item, helmTemplate })));
    // One side of an empty matrix may read another repository, and the other still shows versions.
    for (const side of own.length > 0 ? [] : itemsOf(generator.at("matrix", "generators")))
      all.push(...(await generate(side, NOTHING_GENERATED, tree)).map((item) => ({ ...item, isPartial: true })));
  }
  return all.some(({ isPartial }) => !isPartial) ? all : [NOTHING_GENERATED, ...all];
}

/** The clusters are only told apart where what is deployed depends on them. */
export async function generateAll(set: Node, tree: Tree): Promise<Generated[]> {
  const spec = set.at("spec", "template", "spec");
  const general = await generateUnder(set, NOTHING_GENERATED, tree);
  const sources = sourcesOf(spec)
    .flatMap(({ value }) => leavesOf(value).map(({ leaf }) => (typeof leaf === "string" ? leaf : "")))
    .join();
  const varies = general.some((own) => own.isOpen && referencesIn(fill(sources, own)).length > 0);
  if (!varies) return general;
  const familyOf = ({ parameters }: Generated): string =>
    String(
      general.findIndex((own) =>
        [...own.parameters].every(([name, { text }]) => isPlaceholder(text) || parameters.get(name)?.text === text),
      ),
    );
  return (await generateUnder(set, { ...NOTHING_GENERATED, showsClusters: true }, tree))
    .flatMap((own) => forEachMatch(own, spec, tree))
    .slice(0, MAX_APPLICATIONS)
    .map((own) => (own.cluster === undefined ? own : { ...own, family: familyOf(own) }));
}
