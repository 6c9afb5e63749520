// The parameters of one of an ApplicationSet's Applications, and how its template is filled in with them.
import { isScalar, type Path } from "../../data/value.js";
import { Node, type WrittenText } from "../../repo/node.js";
import { lastPartOf } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";

/** No line writes one such as a folder's name. */
export type Parameter = [name: string, { text: string; node?: Node }];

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
  /** The cluster that it is for, where the repository shows several. */
  cluster?: string;
  /** The same for the Applications that differ only in their cluster. */
  family?: string;
  /** For the generators inside: `clusters` gives those that the repository shows. */
  showsClusters?: true;
}

export const generatedOf = (parameters: Parameter[], ...files: string[]): Generated => ({
  parameters: new Map(parameters),
  files,
});

export const NOTHING_GENERATED = generatedOf([]);

const REFERENCE = /\{\{-? ?(?:index \.([\w.]+) "?([\w./-]{1,200})"?|\.?([\w./[\]-]{1,200})) ?-?\}\}/g;

export const referencesIn = (text: string): string[] =>
  [...text.matchAll(REFERENCE)].map(([, list, index = "", plain = ""]) => (list ? `${list}.${index}` : plain));

/** Fills in the plain references, and leaves any other expression standing. */
export function fill(text: string, { parameters }: Generated, asWritten = false): string {
  return text.replace(REFERENCE, (whole, list: string | undefined, index: string, name: string) => {
    const given = parameters.get(list ? `${list}.${index}` : name);
    return (asWritten && typeof given?.node?.value === "number" ? given.node.text : given?.text) ?? whole;
  });
}

/** The parameters that a text refers to and that a line writes. */
export function giversOf(text: string, { parameters }: Generated): { name: string; node: Node }[] {
  return referencesIn(text).flatMap((name) => {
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

export function flattened(parent: Node, prefix = ""): Parameter[] {
  return [...parent.entries, ...parent.items.entries()].flatMap(([key, node]): Parameter[] => {
    const name = prefix === "" ? String(key) : `${prefix}.${key}`;
    return isScalar(node.value) ? [[name, { text: String(node.value ?? ""), node }]] : flattened(node, name);
  });
}

export const normalizedName = (name: string): string => name.toLowerCase().replace(/[^a-z\d.-]/g, "-");

export function pathParameters(folder: string, prefix: string, file?: string): Parameter[] {
  const named = { basename: lastPartOf(folder), ...(file !== undefined && { filename: lastPartOf(file) }) };
  const parameter = (suffix: string, text: string): Parameter => [prefix + suffix, { text }];
  return [
    ...["", ".path"].map((suffix) => parameter(suffix, folder || ".")),
    ...Object.entries(named).flatMap(([key, name]) => [
      parameter(`.${key}`, name),
      parameter(`.${key}Normalized`, normalizedName(name)),
    ]),
    ...folder
      .split("/")
      .flatMap((name, index) => [parameter(`[${index}]`, name), parameter(`.segments.${index}`, name)]),
  ];
}

export const joined = (first: Generated, second: Generated): Generated => ({
  ...generatedOf([...first.parameters, ...second.parameters], ...first.files, ...second.files),
  isPartial: first.isPartial ?? second.isPartial,
  isOpen: first.isOpen ?? second.isOpen,
  cluster: first.cluster ?? second.cluster,
});

/** Whether a label selector takes these parameters, as far as they are known. */
export function maySelect(selector: Node, { parameters, isOpen }: Generated): boolean {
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
