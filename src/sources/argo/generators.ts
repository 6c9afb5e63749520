// The parameters that an ApplicationSet's generators give its template, as far as the repository shows them.
import { isScalar, type Path } from "../../data/value.js";
import { fixedFolderOf, globTest } from "../../repo/globs.js";
import { Node, type WrittenText } from "../../repo/node.js";
import { folderOf, foldersAbove, lastPartOf } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";

const MAX_APPLICATIONS = 2000;

/** No line writes one such as a folder's name. */
type Parameter = [name: string, { text: string; node?: Node }];

export interface Generated {
  /** By dotted name. What a generator takes from a cluster or a service is missing. */
  parameters: ReadonlyMap<string, Parameter[1]>;
  /** The files that the parameters come from. */
  files: string[];
  /** The path of the generator's own template, where that has Helm options, which win over the set's. */
  helmTemplate?: Path;
  /** It is one side of a merge or matrix whose other side is not in the tree. */
  isPartial?: boolean;
  /** A cluster or a service gives it more parameters. */
  isOpen?: boolean;
}

const generatedOf = (parameters: Parameter[], ...files: string[]): Generated => ({
  parameters: new Map(parameters),
  files,
});

export const NOTHING_GENERATED = generatedOf([]);
const FROM_ELSEWHERE: Generated = { ...NOTHING_GENERATED, isOpen: true };

const itemsOf = (list: Node): Node[] => list.items.slice(0, MAX_APPLICATIONS);

const REFERENCE = /\{\{-? ?(?:index \.([\w.]+) (\d+)|\.?([\w.[\]-]{1,200})) ?-?\}\}/g;

/** Fills in the plain references, and leaves any other expression standing. */
export function fill(text: string, { parameters }: Generated, asWritten = false): string {
  return text.replace(REFERENCE, (whole, list: string | undefined, index: string, name: string) => {
    const given = parameters.get(list ? `${list}.${index}` : name);
    return (asWritten && typeof given?.node?.value === "number" ? given.node.text : given?.text) ?? whole;
  });
}

/** The parameters that a text refers to and that a line writes. */
export function giversOf(text: string, { parameters }: Generated): { name: string; node: Node }[] {
  return [...text.matchAll(REFERENCE)].flatMap(([, list, index = "", plain = ""]) => {
    const name = list ? `${list}.${index}` : plain;
    const node = parameters.get(name)?.node;
    return node ? { name, node } : [];
  });
}

/** A name or a version in the template. It lies where the last of its parameters is written. */
export function filledText(node: Node, generated: Generated): WrittenText {
  const { text = "" } = node;
  return {
    text: fill(text, generated, true) || undefined,
    get place() {
      return (giversOf(text, generated).at(-1)?.node ?? node).place;
    },
  };
}

function flattened(parent: Node, prefix = ""): Parameter[] {
  return [...parent.entries, ...parent.items.entries()].flatMap(([key, node]): Parameter[] => {
    const name = prefix === "" ? String(key) : `${prefix}.${key}`;
    return isScalar(node.value) ? [[name, { text: String(node.value ?? ""), node }]] : flattened(node, name);
  });
}

function pathParameters(folder: string, prefix: string, file?: string): Parameter[] {
  const normalized = (name: string): string => name.toLowerCase().replace(/[^a-z\d.-]/g, "-");
  const named = { basename: lastPartOf(folder), ...(file !== undefined && { filename: lastPartOf(file) }) };
  const parameter = (suffix: string, text: string): Parameter => [prefix + suffix, { text }];
  return [
    ...["", ".path"].map((suffix) => parameter(suffix, folder || ".")),
    ...Object.entries(named).flatMap(([key, name]) => [
      parameter(`.${key}`, name),
      parameter(`.${key}Normalized`, normalized(name)),
    ]),
    ...folder
      .split("/")
      .flatMap((name, index) => [parameter(`[${index}]`, name), parameter(`.segments.${index}`, name)]),
  ];
}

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

const joined = (first: Generated, second: Generated): Generated => ({
  ...generatedOf([...first.parameters, ...second.parameters], ...first.files, ...second.files),
  isPartial: first.isPartial ?? second.isPartial,
  isOpen: first.isOpen ?? second.isOpen,
});

async function fromMatrix(generators: Node, outer: Generated, tree: Tree): Promise<Generated[]> {
  const product: Generated[] = [];
  for (const left of await generate(generators.at(0), outer, tree)) {
    if (product.length >= MAX_APPLICATIONS) break;
    product.push(...(await generate(generators.at(1), joined(outer, left), tree)).map((right) => joined(right, left)));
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

/** Whether a label selector takes these parameters, as far as they are known. */
function maySelect(selector: Node, { parameters, isOpen }: Generated): boolean {
  const labels = flattened(selector.at("matchLabels")).map(([key, { text }]) => ({
    key,
    operator: "In",
    texts: [text],
  }));
  const expressions = selector.at("matchExpressions").items.map((item) => ({
    key: item.at("key").text ?? "",
    operator: item.at("operator").text ?? "",
    texts: flattened(item.at("values")).map(([, { text }]) => text),
  }));
  return [...labels, ...expressions].every(({ key, operator, texts }) => {
    const text = parameters.get(key)?.text;
    if ((text === undefined && isOpen) || [text ?? "", ...texts].some((one) => isPlaceholder(one))) return true;
    const isMatch = text !== undefined && (operator.includes("Exist") || texts.includes(text));
    return isMatch !== operator.includes("Not");
  });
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

  const values = flattened(body.at("values"), "values");
  return generated
    .slice(0, MAX_APPLICATIONS)
    .map((item) =>
      joined(item, generatedOf(values.map(([key, { text, node }]) => [key, { text: fill(text, item), node }]))),
    )
    .filter((item) => maySelect(generator.at("selector"), item));
}

/** Where nothing is generated, the template still says what it says without parameters. */
export async function generateAll(set: Node, tree: Tree): Promise<Generated[]> {
  const all: Generated[] = [];
  for (const generator of itemsOf(set.at("spec", "generators"))) {
    if (all.length >= MAX_APPLICATIONS) break;
    const helmTemplate = generator.entries
      .map(([, body]) => body.at("template"))
      .find(({ value }) => JSON.stringify(value).includes('"helm":'))?.path;
    const own = await generate(generator, NOTHING_GENERATED, tree);
    all.push(...own.map((item) => ({ ...item, helmTemplate })));
    // One side of an empty matrix may read another repository, and the other still shows versions.
    for (const side of own.length > 0 ? [] : itemsOf(generator.at("matrix", "generators")))
      all.push(...(await generate(side, NOTHING_GENERATED, tree)).map((item) => ({ ...item, isPartial: true })));
  }
  return all.some(({ isPartial }) => !isPartial) ? all : [NOTHING_GENERATED, ...all];
}
