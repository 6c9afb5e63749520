import type { Component } from "../../model/releases.js";
import type { Values } from "../deployers.js";
import { combineValues } from "../values/index.js";
import { amended, flagsIn, type OperatorSettings } from "./flags.js";
import { chartPins, valuesFile, withImage, writtenValues } from "./release.js";
import { beside, type Field, LARGEST_PARSED, type PinCandidate, rootOf, type Search } from "./search.js";
import { componentOfImage, upstreamUrl, versionOf, versionOfTag } from "./upstream.js";

const KUSTOMIZATION = /(?:^|\/)(?:kustomization\.ya?ml|Kustomization)$/;
const OPERATOR_NAMES: [Component, RegExp][] = [
  ["kuberay", /kuberay-operator/],
  ["kueue", /kueue-controller-manager/],
];
const MAX_PATCH_FILES = 50;

function remoteBases(kustomization: Field): PinCandidate[] {
  return ["resources", "bases", "components"]
    .flatMap((key) => kustomization.at(key).items)
    .flatMap((item): PinCandidate[] => {
      const upstream = upstreamUrl(item.text ?? "");
      if (!upstream) return [];
      const pin = { component: upstream.component, version: versionOf(upstream.revision), place: item.place };
      return [upstream.holds === "crds" ? { ...pin, role: "crds" } : pin];
    });
}

async function valuesOf(search: Search, chart: Field): Promise<Values> {
  const read = async (files: Field[]): Promise<Values[]> =>
    Promise.all(
      files.flatMap(({ text }) => (text === undefined ? [] : valuesFile(search, beside(chart.file.path, text)))),
    );
  const [file, inline] = [await read([chart.at("valuesFile")]), writtenValues(chart.at("valuesInline"))];
  const merge = chart.at("valuesMerge").text;
  const own =
    merge === "replace" && inline.layers.length > 0
      ? [inline]
      : merge === "merge"
        ? [inline, ...file]
        : [...file, inline];
  return combineValues([...own, ...(await read(chart.at("additionalValuesFiles").items))]);
}

function imageOverrides(kustomization: Field): Map<Component, { version: string; tag: Field }> {
  return new Map(
    kustomization.at("images").items.flatMap((image) => {
      const component = componentOfImage(image.at("name").text) ?? componentOfImage(image.at("newName").text);
      const tag = image.at("newTag");
      const version = component && versionOfTag(component, tag.text);
      return component && version ? [[component, { version, tag }] as const] : [];
    }),
  );
}

async function patchedFlags({ tree }: Search, kustomization: Field, component: Component): Promise<OperatorSettings> {
  const paths = ["patches", "patchesJson6902", "patchesStrategicMerge"]
    .flatMap((key) => kustomization.at(key).items)
    .flatMap((patch) => patch.at("path").text ?? patch.text ?? [])
    .slice(0, MAX_PATCH_FILES)
    .map((path) => beside(kustomization.file.path, path));
  await tree.read(paths);
  let settings = flagsIn(component, kustomization.file.path, kustomization.document);
  for (const path of paths) {
    const file = await tree.yaml(path);
    for (const document of file && file.text.length <= LARGEST_PARSED ? file.documents : [])
      settings = amended(settings, flagsIn(component, path, document));
  }
  return settings;
}

async function kustomizationPins(search: Search, kustomization: Field): Promise<PinCandidate[]> {
  const installs = remoteBases(kustomization);
  for (const chart of kustomization.at("helmCharts").items)
    installs.push(...(await chartPins(chart.at("name"), chart.at("version"), () => valuesOf(search, chart))));
  const images = imageOverrides(kustomization);
  const patched = OPERATOR_NAMES.filter(([, name]) => name.test(kustomization.document.text)).map(
    ([component]) => component,
  );

  const pins = installs.filter(({ role }) => role === "crds");
  const operators = installs.filter(({ role }) => role !== "crds");
  for (const component of new Set([...operators.map((pin) => pin.component), ...images.keys(), ...patched])) {
    const settings = await patchedFlags(search, kustomization, component);
    const image = images.get(component);
    const place = () => (image?.tag ?? kustomization).place;
    const own = operators.filter((pin) => pin.component === component);
    pins.push(...own.flatMap((pin) => withImage(amended(pin, settings), image?.version, place)));
    if (own.length === 0 && (image ?? Object.keys(settings).length > 0))
      pins.push({ component, role: "amendment", version: image?.version, place: place(), ...settings });
  }
  return pins;
}

export async function kustomizePins(search: Search): Promise<PinCandidate[]> {
  const pins: PinCandidate[] = [];
  for (const file of search.files.filter(
    ({ path, text }) => KUSTOMIZATION.test(path) && text.length <= LARGEST_PARSED,
  )) {
    const kustomization = file.first && rootOf(file, file.first);
    if (kustomization) pins.push(...(await kustomizationPins(search, kustomization)));
  }
  return pins;
}
