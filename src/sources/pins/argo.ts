import { posix } from "node:path";
import type { Values } from "../deployers.js";
import { combineValues, noValues } from "../values/index.js";
import { isLocalChart, localChartPins } from "./chart.js";
import { flagsIn } from "./flags.js";
import {
  chartPins,
  hiddenValues,
  parametersIn,
  releasePins,
  valuesFile,
  withParameters,
  writtenValues,
  type WrittenVersion,
} from "./release.js";
import { type Field, objectsLike, type PinCandidate, type Search } from "./search.js";
import { upstreamFolder, versionOf } from "./upstream.js";

const PARAMETER = /\{\{-? ?\.?([\w.-]{1,100}) ?-?\}\}/g;
const MAX_ELEMENTS = 200;

/** A template's field with a generator's element filled in. It lies where the last of its parameters is written. */
function filled(field: Field, element: Field | undefined): WrittenVersion {
  let source = field;
  const text = field.text?.replace(PARAMETER, (parameter, name: string) => {
    const given = element?.at(...name.split("."));
    if (given?.text === undefined) return parameter;
    source = given;
    return given.text;
  });
  return {
    text,
    get place() {
      return source.place;
    },
  };
}

function elementsOf(generators: Field): Field[] {
  return generators.items.flatMap((generator) => [
    ...generator.at("list", "elements").items,
    ...["matrix", "merge"].flatMap((kind) =>
      generator.at(kind, "generators").items.flatMap((inner) => inner.at("list", "elements").items),
    ),
  ]);
}

async function valuesOf(search: Search, helm: Field, element: Field | undefined, folder?: string): Promise<Values> {
  const all: Values[] = [];
  for (const item of helm.at("valueFiles").items) {
    const name = filled(item, element).text ?? "";
    const [, fromRoot] = /^(?:\$[\w-]+)?\/(.*)$/.exec(name) ?? [];
    const path = fromRoot ?? (folder === undefined ? undefined : posix.join(folder, name));
    all.push(
      path !== undefined ? await valuesFile(search, path) : name === "values.yaml" ? noValues() : hiddenValues(),
    );
  }
  const inline = helm.at(helm.at("valuesObject").value === undefined ? "values" : "valuesObject");
  return withParameters(combineValues([...all, writtenValues(inline)]), parametersIn(helm.at("parameters")));
}

async function sourcePins(search: Search, source: Field, element: Field | undefined): Promise<PinCandidate[]> {
  const read = (key: string): WrittenVersion => filled(source.at(key), element);
  const [chart, repository, revision, path] = [
    read("chart"),
    read("repoURL"),
    read("targetRevision"),
    read("path").text,
  ];
  const values = (folder?: string): Promise<Values> => valuesOf(search, source.at("helm"), element, folder);
  if (chart.text !== undefined) return chartPins(chart, revision, values);
  if (repository.text?.startsWith("oci://")) return chartPins(repository, revision, values);
  if (path === undefined) return [];

  const upstream = upstreamFolder(repository.text, path);
  if (!upstream) return isLocalChart(search, path) ? localChartPins(search, path, await values(path)) : [];
  const { component, holds } = upstream;
  if (holds === "chart") return releasePins(component, revision, await values());
  const pin = { component, version: versionOf(revision.text), place: revision.place };
  return [
    holds === "crds" ? { ...pin, role: "crds" } : { ...pin, ...flagsIn(component, source.file.path, source.document) },
  ];
}

export async function argoPins(search: Search): Promise<PinCandidate[]> {
  const pins: PinCandidate[] = [];
  for (const object of objectsLike(search, /argoproj\.io\/v/)) {
    const kind = object.at("kind").text;
    if (kind !== "Application" && kind !== "ApplicationSet") continue;
    const spec = kind === "Application" ? object.at("spec") : object.at("spec", "template", "spec");
    const elements = elementsOf(object.at("spec", "generators")).slice(0, MAX_ELEMENTS);
    const sources = spec.at("sources").items.slice(0, MAX_ELEMENTS);
    const found: PinCandidate[] = [];
    for (const source of sources.length > 0 ? sources : [spec.at("source")])
      for (const element of elements.length > 0 ? elements : [undefined])
        found.push(...(await sourcePins(search, source, element)));
    // In a matrix, the elements of one list give the version and those of the other don't.
    const versioned = new Set(found.filter(({ version }) => version).map(({ component }) => component));
    pins.push(...found.filter(({ component, version }) => version !== undefined || !versioned.has(component)));
  }
  return pins;
}
