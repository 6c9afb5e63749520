import { groupBy } from "../../data/collections.js";
import { nearestTo } from "../../data/pin.js";
import type { Values } from "../deployers.js";
import { combineValues } from "../values/index.js";
import { isLocalChart, localChartPins } from "./chart.js";
import { flagsIn } from "./flags.js";
import { chartPins, hiddenValues, releasePins, writtenValues } from "./release.js";
import { type Field, objectsLike, type PinCandidate, type Search } from "./search.js";
import { upstreamFolder, versionOf } from "./upstream.js";

/** Finds the object of a kind and name that lies nearest to a file. */
type Lookup = (kind: string | undefined, name: string | undefined, from: Field) => Field | undefined;

const isGiven = (field: Field): boolean => field.value !== undefined;
const namesChart = (release: Field): boolean =>
  isGiven(release.at("spec", "chart", "spec", "chart")) || isGiven(release.at("spec", "chartRef"));

function referred(reference: Field, lookup: Lookup): Field | undefined {
  return lookup(reference.at("kind").text, reference.at("name").text, reference);
}

/** In Flux's order of precedence. */
function revisionOf(source: Field): Field {
  const ref = source.at("spec", "ref");
  return (
    ["commit", "name", "semver", "tag", "branch"].map((key) => ref.at(key)).find(isGiven) ?? source.at("spec", "url")
  );
}

/** @param patch An overlay's patch of the release. */
async function helmReleasePins(search: Search, lookup: Lookup, release: Field, patch?: Field): Promise<PinCandidate[]> {
  const values = (): Values =>
    combineValues(
      [release, patch].flatMap((part) =>
        part
          ? [
              ...(isGiven(part.at("spec", "valuesFrom")) ? [hiddenValues()] : []),
              writtenValues(part.at("spec", "values")),
            ]
          : [],
      ),
    );
  const target = referred(release.at("spec", "chartRef"), lookup);
  if (target?.at("kind").text === "OCIRepository")
    return chartPins(target.at("spec", "url"), revisionOf(target), values);

  const template = target?.at("spec") ?? release.at("spec", "chart", "spec");
  const chart = template.at("chart");
  if (template.at("sourceRef", "kind").text !== "GitRepository") {
    const patched = patch?.at("spec", "chart", "spec", "version");
    return chartPins(chart, patched && isGiven(patched) ? patched : template.at("version"), values);
  }
  const repository = referred(template.at("sourceRef"), lookup);
  const upstream = upstreamFolder(repository?.at("spec", "url").text, chart.text);
  if (repository && upstream) return releasePins(upstream.component, revisionOf(repository), values());
  return chart.text !== undefined && isLocalChart(search, chart.text)
    ? localChartPins(search, chart.text, values())
    : [];
}

function kustomizationPins(kustomization: Field, lookup: Lookup): PinCandidate[] {
  const repository = referred(kustomization.at("spec", "sourceRef"), lookup);
  const upstream = upstreamFolder(repository?.at("spec", "url").text, kustomization.at("spec", "path").text);
  if (!repository || !upstream) return [];
  const { component, holds } = upstream;
  const { text, place } = revisionOf(repository);
  const pin = { component, version: versionOf(text), place };
  return [
    holds === "crds"
      ? { ...pin, role: "crds" }
      : { ...pin, ...flagsIn(component, kustomization.file.path, kustomization.document) },
  ];
}

export async function fluxPins(search: Search): Promise<PinCandidate[]> {
  const objects = objectsLike(search, /\.toolkit\.fluxcd\.io\/v/);
  const isPatch = (object: Field): boolean => object.at("kind").text === "HelmRelease" && !namesChart(object);
  const whole = groupBy(
    objects.filter((object) => !isPatch(object)),
    (object) => JSON.stringify([object.at("kind").text, object.at("metadata", "name").text]),
  );
  const lookup: Lookup = (kind, name, from) =>
    nearestTo(from.file.path, whole.get(JSON.stringify([kind, name])) ?? [], ({ file }) => file.path)[0];

  const pins: PinCandidate[] = [];
  for (const object of objects) {
    const kind = object.at("kind").text;
    if (kind === "Kustomization") pins.push(...kustomizationPins(object, lookup));
    if (kind !== "HelmRelease") continue;
    const release = isPatch(object) ? lookup(kind, object.at("metadata", "name").text, object) : object;
    if (release)
      pins.push(...(await helmReleasePins(search, lookup, release, release === object ? undefined : object)));
  }
  return pins;
}
