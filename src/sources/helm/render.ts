import { type Path, valueAt, type ValueMap } from "../../data/value.js";
import { RAY_KINDS } from "../../model/kuberay/schema/kinds.js";
import { splitDocuments, type YamlDocument } from "../../yaml/document.js";
import type { HelmRelease } from "../deployers.js";
import { runTool, type ToolResult } from "../sandbox/run.js";
import { type Bundle, CHART_FOLDER, type Template } from "./bundle.js";

/** One run of `helm template`. */
export interface Request {
  bundle: Bundle;
  name: string;
  namespace: string;
  capabilities: HelmRelease["capabilities"];
  /** Contains no unknown value. */
  values: ValueMap;
  /** Whole numbers that the release sets as by `--set`. From a file they would be floats, and print as `2e+09`. */
  integers: readonly Path[];
  rewrite?: (text: string, template: Template) => string;
  /** Print the output even where it is not YAML. */
  evenIfInvalid?: boolean;
}

export interface RenderedDocument {
  /** The name that helm gives its template. */
  source: string;
  /** How many documents that template gave before this one. */
  ordinal: number;
  document: YamlDocument;
}

/** Charts ask whether the cluster serves these before they render an object. */
export const RAY_APIS = ["ray.io/v1", ...Object.keys(RAY_KINDS).map((kind) => `ray.io/v1/${kind}`)];
const MAX_APIS = 50;

/** The other APIs that a chart's templates test for. */
export function apisAskedFor({ templates }: Bundle): string[] {
  const names = [...templates.values()].flatMap(({ text }) => text.match(/(?<=\.APIVersions\.Has ")[\w./-]+/g) ?? []);
  return [...new Set(names)].filter((name) => !RAY_APIS.includes(name)).slice(0, MAX_APIS);
}

function setOption(values: ValueMap, path: Path): string[] {
  const value = valueAt(values, path);
  const keys = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key.replace(/\W/gu, "\\$&")}`));
  const name = keys.join("").slice(1);
  return typeof value === "number" && !/\p{Cc}/u.test(name) ? [`--set=${name}=${value}`] : [];
}

function capabilityOptions({ kubeVersion, apiVersions = RAY_APIS }: Request["capabilities"] = {}): string[] {
  const version = /^v?\d+\.\d+(?:\.\d+)?/.exec(kubeVersion ?? "");
  return [
    ...(version ? [`--kube-version=${version[0]}`] : []),
    ...apiVersions.filter((name) => /^[\w./-]+$/.test(name)).map((name) => `--api-versions=${name}`),
  ];
}

export function render(request: Request): Promise<ToolResult> {
  const { bundle, name, namespace, values, integers, rewrite, evenIfInvalid } = request;
  const files = new Map(bundle.otherFiles).set("values.json", JSON.stringify(values));
  for (const [path, template] of bundle.templates) files.set(path, rewrite?.(template.text, template) ?? template.text);
  const options = [
    "--skip-schema-validation",
    "--values=values.json",
    ...integers.flatMap((path) => setOption(values, path)),
    `--namespace=${namespace}`,
    ...capabilityOptions(request.capabilities),
    ...(evenIfInvalid ? ["--debug"] : []),
  ];
  return runTool("helm", ["template", ...options, "--", name, `./${CHART_FOLDER}`], files);
}

export function documentsOf(stdout: string): RenderedDocument[] {
  const counts = new Map<string, number>();
  let source = "";
  return splitDocuments(stdout).flatMap(({ text }) => {
    const [header = "", named] = /^---.*\n?(?:# Source: (.*)\n)?/.exec(text) ?? [];
    source = named ?? source;
    // Without its header and the blank lines that helm trims, a document reads the same with and without `--debug`.
    const [document] = splitDocuments(text.slice(header.length).trimStart());
    if (!document || document.text === "") return [];
    const ordinal = counts.get(source) ?? 0;
    counts.set(source, ordinal + 1);
    return [{ source, ordinal, document }];
  });
}

export function sameDocumentIn(
  documents: readonly RenderedDocument[],
  { source, ordinal }: RenderedDocument,
): YamlDocument | undefined {
  return documents.find((other) => other.source === source && other.ordinal === ordinal)?.document;
}
