// The parameters that an ApplicationSet's generators give its template, as far as the repository shows them.
import { type Place, startOf } from "../../data/place.js";
import {
  childOf,
  isMap,
  isScalar,
  leavesOf,
  listAt,
  type Path,
  stringAt,
  type Value,
  valueAt,
} from "../../data/value.js";
import { fixedFolderOf, globTest } from "../../repo/globs.js";
import { folderOf, foldersAbove, lastPartOf } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";

const MAX_APPLICATIONS = 2000;

export interface Generated {
  /** By dotted name. What a generator takes from a cluster or a service is missing. */
  parameters: ReadonlyMap<string, string>;
  /** The files that the parameters come from. */
  files: string[];
  /** Undefined for a parameter that no line writes, such as a folder's name. */
  placeOf?: (name: string) => Place | undefined;
  /** The path of the generator's own template, where that has Helm options, which win over the set's. */
  helmTemplate?: Path;
}

/** A value of the ApplicationSet, or of a generator's file. */
export interface GeneratedParameters {
  value: Value | undefined;
  place: (path: Path) => Place;
}

function inside({ value, place }: GeneratedParameters, ...path: Path): GeneratedParameters {
  return { value: valueAt(value, path), place: (rest) => place([...path, ...rest]) };
}

const itemsOf = (parent: GeneratedParameters, ...path: Path): GeneratedParameters[] =>
  listAt(parent.value, path)
    .slice(0, MAX_APPLICATIONS)
    .map((_item, index) => inside(parent, ...path, index));

function placesIn({ value, place }: GeneratedParameters): Generated["placeOf"] {
  return (name) => {
    const leaf = [...leavesOf(value ?? null)].find(({ path }) => path.join(".") === name);
    return leaf && place(leaf.path);
  };
}

export const NOTHING_GENERATED: Generated = { parameters: new Map(), files: [] };

const REFERENCE = /\{\{-? ?(?:index \.([\w.]+) (\d+)|\.?([\w.[\]-]{1,200})) ?-?\}\}/g;

/** Fills in the plain references, and leaves any other expression standing. */
export function fill(text: string, { parameters }: Generated): string {
  return text.replace(
    REFERENCE,
    (whole, list: string | undefined, index: string, name: string) =>
      parameters.get(list ? `${list}.${index}` : name) ?? whole,
  );
}

export function referencesIn(text: string): string[] {
  return [...text.matchAll(REFERENCE)].map(([, list, index = "", name = ""]) => (list ? `${list}.${index}` : name));
}

function flattened(value: Value | undefined, prefix = ""): [string, string][] {
  if (isScalar(value)) return [[prefix, String(value ?? "")]];
  const entries = isMap(value) || Array.isArray(value) ? Object.entries<Value>(value) : [];
  return entries.flatMap(([key, item]) => flattened(item, prefix === "" ? key : `${prefix}.${key}`));
}

function pathParameters(folder: string, prefix: string, file?: string): [string, string][] {
  const normalized = (name: string): string => name.toLowerCase().replace(/[^a-z\d.-]/g, "-");
  const named = { basename: lastPartOf(folder), ...(file !== undefined && { filename: lastPartOf(file) }) };
  return [
    [prefix, folder || "."],
    [`${prefix}.path`, folder || "."],
    ...Object.entries(named).flatMap(([key, name]): [string, string][] => [
      [`${prefix}.${key}`, name],
      [`${prefix}.${key}Normalized`, normalized(name)],
    ]),
    ...folder.split("/").flatMap((segment, index): [string, string][] => [
      [`${prefix}[${index}]`, segment],
      [`${prefix}.segments.${index}`, segment],
    ]),
  ];
}

function selected(entries: Value[], outer: Generated, candidates: (folder: string) => Iterable<string>): string[] {
  const globs = entries
    .map((entry) => ({
      glob: fill(stringAt(entry, ["path"]) ?? "", outer),
      excludes: childOf(entry, "exclude") === true,
    }))
    .filter(({ glob }) => !isPlaceholder(glob));
  const excluded = globs.filter(({ excludes }) => excludes).map(({ glob }) => globTest(glob));
  const matches = globs.flatMap(({ glob, excludes }) =>
    excludes ? [] : [...candidates(fixedFolderOf(glob))].filter(globTest(glob)),
  );
  return [...new Set(matches)].filter((path) => !excluded.some((isMatch) => isMatch(path))).slice(0, MAX_APPLICATIONS);
}

async function fromGit(git: Value, outer: Generated, tree: Tree): Promise<Generated[]> {
  const ownPrefix = stringAt(git, ["pathParamPrefix"]);
  const prefix = ownPrefix ? `${ownPrefix}.path` : "path";
  const foldersUnder = (folder: string): Set<string> =>
    new Set([...new Set(tree.under(folder).map(folderOf))].flatMap((own) => foldersAbove(`${own}/`)));
  const folders = selected(listAt(git, ["directories"]), outer, foldersUnder).filter(
    (folder) => !/(?:^|\/)\.|^$/.test(folder),
  );
  const generated = folders.map((folder): Generated => ({
    parameters: new Map(pathParameters(folder, prefix)),
    files: [],
  }));

  const files = selected(listAt(git, ["files"]), outer, (folder) => tree.under(folder));
  await tree.read(files);
  for (const file of files) {
    const document = (await tree.yaml(file))?.first;
    const content: GeneratedParameters = {
      value: document?.value ?? {},
      place: (path) => (document ? { file, ...document.locate(path).span } : startOf(file)),
    };
    for (const item of Array.isArray(content.value) ? itemsOf(content) : [content])
      generated.push({
        parameters: new Map([...flattened(item.value), ...pathParameters(folderOf(file), prefix, file)]),
        files: [file],
        placeOf: placesIn(item),
      });
  }
  return generated;
}

function joined(first: Generated, second: Generated): Generated {
  return {
    parameters: new Map([...first.parameters, ...second.parameters]),
    files: [...first.files, ...second.files],
    placeOf: (name) => (second.parameters.has(name) ? second : first).placeOf?.(name),
  };
}

async function fromMatrix([first, second]: GeneratedParameters[], outer: Generated, tree: Tree): Promise<Generated[]> {
  const product: Generated[] = [];
  for (const left of await generate(first, outer, tree)) {
    if (product.length >= MAX_APPLICATIONS) break;
    product.push(...(await generate(second, joined(outer, left), tree)).map((right) => joined(right, left)));
  }
  return product;
}

async function fromMerge(merge: GeneratedParameters, outer: Generated, tree: Tree): Promise<Generated[]> {
  const keys = listAt(merge.value, ["mergeKeys"]).filter((key) => typeof key === "string");
  const keyOf = ({ parameters }: Generated): string => JSON.stringify(keys.map((key) => parameters.get(key)));
  const sides = await Promise.all(itemsOf(merge, "generators").map((generator) => generate(generator, outer, tree)));
  if (sides.flat().some(({ parameters }) => keys.some((key) => !parameters.has(key)))) return [NOTHING_GENERATED];
  const [base = [], ...others] = sides;
  const overrides = others.map((side) => new Map(side.map((item) => [keyOf(item), item])));
  return base.map((item) =>
    overrides.reduce((merged, side) => joined(merged, side.get(keyOf(item)) ?? NOTHING_GENERATED), item),
  );
}

async function generate(located: GeneratedParameters | undefined, outer: Generated, tree: Tree): Promise<Generated[]> {
  if (!located) return [NOTHING_GENERATED];
  const generator = located.value;
  const kinds = isMap(generator) ? Object.entries(generator) : [];
  const [kind = "", body = null] = kinds.find(([key]) => key !== "selector") ?? [];
  const elements = itemsOf(located, kind, "elements");
  let generated = [NOTHING_GENERATED];
  if (kind === "git") generated = await fromGit(body, outer, tree);
  else if (kind === "matrix") generated = await fromMatrix(itemsOf(located, kind, "generators"), outer, tree);
  else if (kind === "merge") generated = await fromMerge(inside(located, kind), outer, tree);
  else if (kind === "list" && elements.length > 0)
    generated = elements.map((element) => ({
      parameters: new Map(flattened(element.value)),
      files: [],
      placeOf: placesIn(element),
    }));

  const labels = flattened(valueAt(generator, ["selector", "matchLabels"]));
  const values = flattened(childOf(body, "values"), "values");
  return generated
    .slice(0, MAX_APPLICATIONS)
    .filter(({ parameters }) => labels.every(([key, wanted]) => (parameters.get(key) ?? wanted) === wanted))
    .map((item) =>
      joined(item, {
        parameters: new Map(values.map(([key, text]) => [key, fill(text, item)])),
        files: [],
        placeOf: placesIn(inside(located, kind)),
      }),
    );
}

/** Where nothing is generated, the template still says what it says without parameters. */
export async function generateAll(set: GeneratedParameters, tree: Tree): Promise<Generated[]> {
  const all: Generated[] = [];
  for (const [index, generator] of itemsOf(set, "spec", "generators").entries()) {
    if (all.length >= MAX_APPLICATIONS) break;
    const helmTemplate = Object.keys(isMap(generator.value) ? generator.value : {})
      .map((kind): Path => ["spec", "generators", index, kind, "template"])
      .find((path) => JSON.stringify(valueAt(set.value, path) ?? "").includes('"helm":'));
    all.push(...(await generate(generator, NOTHING_GENERATED, tree)).map((item) => ({ ...item, helmTemplate })));
  }
  return all.length > 0 ? all : [NOTHING_GENERATED];
}
