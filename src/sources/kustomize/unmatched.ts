// An `images` entry or a patch's target that is meant for a Ray resource, and that Kustomize silently applies to nothing.
import { uniqueBy } from "../../data/collections.js";
import { nearest } from "../../data/nearest.js";
import { stringAt, valueAt, type ValueMap } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { isRayKind, RAY_KINDS } from "../../model/kuberay/schema/kinds.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import { lastPartOf } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import { decode } from "../../repo/snapshot.js";
import { imageName } from "../gitops/rewrites.js";
import { NAMES_RAY } from "../prefilter.js";
import { Builder } from "./build.js";
import { type Layer, type Plan, type Step, stepsOf } from "./model.js";

const IMAGE = /\bimage["']?: *["']?([^\s"',}]+)/g;
const PLAIN_NAME = /^[\w./:-]+$/;

const layersOf = (layer: Layer): Layer[] => [layer, ...layer.bases.flatMap(layersOf)];

function unmatchedImage({ entry }: Step, plan: Plan, steps: readonly Step[]): SourceDiagnostic[] {
  const name = entry.at("name").string ?? "";
  const texts = [...plan.files.values()].map(decode);
  const renamed = steps.flatMap((other) => (other.entry === entry ? [] : (other.entry.at("newName").string ?? [])));
  const isNamed = (text: string): boolean =>
    text.includes(name) && text.split(/[^\w./:-]+/).some((word) => imageName(word) === imageName(name));
  if (!PLAIN_NAME.test(name) || [...texts, ...renamed].some(isNamed)) return [];
  const imagesIn = (text: string): string[] => [...text.matchAll(IMAGE)].map(([, image = ""]) => imageName(image));
  const ofRay = [...new Set(plan.sources.flatMap(({ value }) => imagesIn(JSON.stringify(value))))];
  const hasOthers = texts.flatMap(imagesIn).some((image) => !ofRay.includes(image));
  const isLikeRays =
    NAMES_RAY.test(name) || ofRay.some((image) => lastPartOf(image) === lastPartOf(name)) || nearest(name, ofRay);
  if (ofRay.length === 0 || ofRay.some((image) => isPlaceholder(image)) || (hasOthers && !isLikeRays)) return [];
  const meant =
    ofRay.length === 1
      ? ofRay[0]
      : (ofRay.find((image) => lastPartOf(image) === lastPartOf(name)) ?? nearest(name, ofRay));
  const edit = meant === undefined ? undefined : entry.origin.edit([{ op: "set", at: ["name"], value: meant }]);
  return [
    {
      rule: "kustomize/matches-nothing",
      place: entry.at("name").place,
      subject: `image ${name}`,
      offending: JSON.stringify(entry.value),
      message: `No image in this overlay is named ${code(name)}, so this entry changes nothing. Its Ray resources use ${listed(ofRay.slice(0, 3).map(code))}.`,
      fix: edit && { title: `Use ${code(meant ?? "")}`, safe: false, edits: edit.edits },
    },
  ];
}

async function unmatchedPatch(step: Step, layer: Layer, builder: Builder): Promise<SourceDiagnostic[]> {
  const target = step.entry.at("target");
  const [kind = "", name] = [target.at("kind").string, target.at("name").string];
  const meantKind = isRayKind(kind) ? kind : nearest(kind, Object.keys(RAY_KINDS));
  if (!meantKind || !PLAIN_NAME.test(kind) || !PLAIN_NAME.test(name ?? "any")) return [];
  const sources = builder.plan.sources.filter(({ chain }) => chain.includes(layer));
  const differing = ({ apiVersion, ...object }: ValueMap): string | undefined => {
    const [group, version] = typeof apiVersion === "string" ? apiVersion.split("/") : [];
    const own = { kind: object.kind, group, version, name: valueAt(object, ["metadata", "name"]) };
    return Object.entries(own).find(
      ([key, value]) => PLAIN_NAME.test(target.at(key).string ?? "") && target.at(key).string !== value,
    )?.[0];
  };
  if (sources.some(({ value }) => !differing(value))) return [];
  // A target may also use a name that some layer on the way gives.
  const builds = await Promise.all(
    layersOf(layer).map((own) => builder.upTo(own, own === layer ? stepsOf(own).indexOf(step) : stepsOf(own).length)),
  );
  const objects = builds.flatMap((build) => (build.type === "done" ? [...build.objects.values()] : []));
  if (builds.some(({ type }) => type !== "done") || objects.some((object) => !differing(object))) return [];
  const closest = sources.find(({ value }) => value.kind === meantKind) ?? sources[0];
  const key = (closest && differing(closest.value)) ?? "kind";
  const present = sources
    .slice(0, 3)
    .map(({ value }) =>
      code(
        ["apiVersion", "kind"].map((own) => stringAt(value, [own])).join(" ") +
          ` ${stringAt(value, ["metadata", "name"]) ?? ""}`,
      ),
    );
  return [
    {
      rule: "kustomize/matches-nothing",
      place: target.at(key).place,
      subject: `target ${JSON.stringify(target.value)}`,
      message: `No resource has this ${code(key)}, so Kustomize silently skips the patch. The overlay has ${listed(present) || "no Ray resource here"}.`,
    },
  ];
}

/** A component may be meant for other overlays too, so only the overlay and its bases count. */
export async function unmatchedEntries(builder: Builder): Promise<SourceDiagnostic[]> {
  const { plan } = builder;
  const found: SourceDiagnostic[] = [];
  const all = layersOf(plan.root).flatMap(stepsOf);
  for (const layer of plan.isPartial || plan.hasPlaceholders ? [] : layersOf(plan.root)) {
    for (const step of layer.steps) {
      if (step.key === "images") found.push(...unmatchedImage(step, plan, all));
      if (step.effect === "patch") found.push(...(await unmatchedPatch(step, layer, builder)));
    }
  }
  return uniqueBy(found, ({ place }) => JSON.stringify(place));
}
