// What a kustomization installs of the operators, and what it changes in them.
import type { Component } from "../../model/releases.js";
import { Node } from "../../repo/node.js";
import { folderOf, resolveInTree } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import type { YamlFile } from "../../repo/yaml-file.js";
import type { YamlDocument } from "../../yaml/document.js";
import type { ChartCatalog } from "../catalog.js";
import { LARGEST_PARSED } from "../declarations.js";
import type { HelmRelease } from "../deployers.js";
import { flagsIn } from "../pins/flags.js";
import { amended, type OperatorSettings, type PinCandidate, withAmendment } from "../pins/settle.js";
import { componentOfImage, NAMES_A_COMPONENT, upstreamUrl, versionOf, versionOfTag } from "../pins/upstream.js";
import type { Extraction } from "../source.js";
import { releaseOfEntry } from "./helm-charts.js";
import { referencesOf } from "./references.js";

const OPERATOR_NAMES: [Component, RegExp][] = [
  ["kuberay", /kuberay-operator/],
  ["kueue", /kueue-controller-manager/],
];
const MAX_PATCH_FILES = 50;

function remoteBases(kustomization: Node): PinCandidate[] {
  return ["resources", "bases", "components"]
    .flatMap((key) => kustomization.at(key).items)
    .flatMap((item): PinCandidate[] => {
      const upstream = upstreamUrl(item.text ?? "");
      if (!upstream) return [];
      const pin = { component: upstream.component, version: versionOf(upstream.revision), place: item.place };
      return [upstream.contains === "crds" ? { ...pin, role: "crds" } : pin];
    });
}

function imageOverrides(kustomization: Node): PinCandidate[] {
  return kustomization.at("images").items.flatMap((image) => {
    const component = componentOfImage(image.at("name").text) ?? componentOfImage(image.at("newName").text);
    const version = component && versionOfTag(component, image.at("newTag").text);
    return component && version ? { component, version, place: image.at("newTag").place } : [];
  });
}

/** The documents in which its patches are written: its own, and those of the files that it names. */
async function patchesOf(file: YamlFile, kustomization: Node, tree: Tree): Promise<[string, YamlDocument][]> {
  const paths = referencesOf(kustomization)
    .flatMap(({ role, text }) => (role === "patch" ? (resolveInTree(folderOf(file.path), text) ?? []) : []))
    .slice(0, MAX_PATCH_FILES);
  await tree.read(paths);
  return [file, ...(await Promise.all(paths.map((path) => tree.yaml(path))))].flatMap((own) =>
    own && own.text.length <= LARGEST_PARSED ? own.documents.map((one): [string, YamlDocument] => [own.path, one]) : [],
  );
}

export async function installsOf(file: YamlFile, charts: ChartCatalog, tree: Tree): Promise<Partial<Extraction>> {
  if (!NAMES_A_COMPONENT.test(file.text) || !file.first) return {};
  const kustomization = Node.in(file, file.first);
  const [bases, images] = [remoteBases(kustomization), imageOverrides(kustomization)];
  const entries = kustomization.at("helmCharts").items.flatMap((entry) => {
    const chart = charts.published(entry.at("name"), entry.at("version"));
    // Ray's releases are rendered as a part of the overlay.
    return chart && "component" in chart ? { entry, chart } : [];
  });
  const operators = [...bases.filter(({ role }) => role !== "crds"), ...entries.map(({ chart }) => chart)];
  const patched = OPERATOR_NAMES.filter(([, name]) => name.test(file.text)).map(([component]) => ({ component }));

  const [pins, releases] = [bases.filter(({ role }) => role === "crds"), [] as HelmRelease[]];
  for (const component of new Set([...operators, ...images, ...patched].map((one) => one.component))) {
    const isOwn = (one: { component: Component }): boolean => one.component === component;
    const settings = (await patchesOf(file, kustomization, tree))
      .map(([path, document]) => flagsIn(component, path, document))
      .reduce<OperatorSettings>(amended, {});
    const image = images.findLast(isOwn);
    const amendment = { component, place: kustomization.place, ...image, ...settings };
    pins.push(...bases.filter((pin) => isOwn(pin) && !pin.role).flatMap((pin) => withAmendment(pin, amendment)));
    for (const { entry, chart } of entries.filter((one) => isOwn(one.chart)))
      releases.push(releaseOfEntry(entry, folderOf(file.path), { ...chart, amendment }));
    if (!operators.some(isOwn) && (image ?? Object.keys(settings).length > 0))
      pins.push({ ...amendment, role: "amendment" });
  }
  return { pins, releases };
}
