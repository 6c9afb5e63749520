import type { ValueMap } from "../../data/value.js";
import {
  duplicateKeys,
  faultOf,
  refusalOf,
  type SourceDiagnostic,
  tabDiagnostics,
  tooLarge,
} from "../../repo/diagnostics.js";
import { containsPlaceholder, hasTemplateDirective, markPlaceholders } from "../../repo/placeholders.js";
import { isYamlFile } from "../../repo/traits.js";
import type { YamlFile } from "../../repo/yaml-file.js";
import type { YamlDocument } from "../../yaml/document.js";
import { LARGEST_PARSED } from "../declarations.js";
import type { DeployedFolder } from "../deployers.js";
import { lostVariables } from "../gitops/post-build.js";
import { allRewritten } from "../gitops/rewrites.js";
import { unfilledPlaceholders, unrenderedTemplates } from "../gitops/unfilled.js";
import {
  isUnrelated,
  objectsIn,
  otherKindsOf,
  otherObjectsIn,
  RAY_MANIFEST_LINE,
  workflowManifestsIn,
} from "../objects.js";
import { type Loaded, nothingLoaded, type Resource, type Target } from "../source.js";
import { hiddenResources, missingSeparator, notAnObject, parserRefusals, separatorRefusals } from "./refusals.js";

/** A kind that no search finds, since it is written with escapes, as in `"R\x61yJob"`. */
const WRITTEN_WITH_ESCAPES = /kind["']?\s*:\s*"(?:R[A-Za-z]{0,9})?\\(?:[xU\r\n]|u00[4-7])/;

/** UTF-16 that was appended to a file in another encoding reads as text with a zero after each letter. */
const withoutZeros = (text: string): string => (text.includes("\0") ? text.replaceAll("\0", "") : text);

/** Whether a text may contain a Ray resource, also inside another object. */
export function mayContainRay(written: string): boolean {
  const text = withoutZeros(written);
  return (
    /apiVersion\\?["']?\s*:\s*\\?["']?ray\.io|kind\\?["']?\s*:\s*\\?["']?Ray(?:Cluster|Job|Service|CronJob)/.test(
      text,
    ) ||
    WRITTEN_WITH_ESCAPES.test(text) ||
    (text.includes("ray.io/v") && /Ray(?:Cluster|Job|Service|CronJob)/.test(text))
  );
}

/** Whether a document that is not YAML was meant to be a Ray resource. */
function wasMeantForRay({ text, error }: YamlDocument): boolean {
  const plain = withoutZeros(text).replaceAll("\ufffd", "\n");
  return (RAY_MANIFEST_LINE.test(plain) && !isUnrelated(plain)) || (error?.isLimit === true && mayContainRay(text));
}

/** @param onVerbatim Called for each resource that reaches the cluster as the file has it. */
function readDocument(file: YamlFile, document: YamlDocument, onVerbatim?: (resource: Resource) => void): Loaded {
  const loaded = nothingLoaded();
  const { value, text } = document;
  if (value === undefined || text.includes("\0")) {
    const read = isYamlFile(file.path) ? refusalOf : (path: string) => faultOf(path, document, true);
    const fault = wasMeantForRay(document) ? read(file.path, document) : undefined;
    return fault ? { ...loaded, unchecked: [fault] } : loaded;
  }
  const swallowed = missingSeparator(file, document);
  if (swallowed) return { ...loaded, unchecked: [swallowed] };
  const objects = objectsIn(containsPlaceholder(value) ? markPlaceholders(value) : value);
  for (const object of objects) {
    const resource = { value: object.value, origin: file.origin(document, object.path) };
    loaded.resources.push(object.isInWorkflow ? { ...resource, isCreatedAnew: true } : resource);
    if (!object.isInWorkflow) onVerbatim?.(resource);
  }
  loaded.unchecked = hiddenResources(file, document);
  for (const manifest of workflowManifestsIn(value)) {
    const fault = faultOf(file.path, manifest.document);
    if (fault) loaded.unchecked.push({ ...fault, place: file.place(document, [...manifest.path, ""]) });
  }
  if (objects.some((object) => object.value.kind !== "Pod"))
    loaded.diagnostics = [
      ...duplicateKeys(file.path, document),
      ...tabDiagnostics(file.path, document),
      ...parserRefusals(file, document),
    ];
  return loaded;
}

/** kubectl stops at a document that it cannot read, and Argo CD and Flux then apply nothing. */
function readNeighbour(file: YamlFile, document: YamlDocument): Loaded {
  const loaded = nothingLoaded();
  if (document.text.length > LARGEST_PARSED || /^(?:#.*\n|\n)*%/.test(document.text)) return loaded;
  const fault = faultOf(file.path, document) ?? notAnObject(file, document);
  if (fault)
    return fault.fault?.rule === "source/over-limit" || !fault.fault ? loaded : { ...loaded, unchecked: [fault] };
  return { ...loaded, diagnostics: [...tabDiagnostics(file.path, document), ...parserRefusals(file, document)] };
}

const combined = (all: readonly Loaded[]): Loaded => ({
  resources: all.flatMap(({ resources }) => resources),
  diagnostics: all.flatMap(({ diagnostics }) => diagnostics),
  unchecked: all.flatMap(({ unchecked }) => unchecked),
});

function readEach(file: YamlFile, onVerbatim?: (resource: Resource) => void): Loaded[] {
  return file.documents.map((document) =>
    isUnrelated(withoutZeros(document.text)) ? nothingLoaded() : readDocument(file, document, onVerbatim),
  );
}

/** The documents of a file that concern Ray. */
export const readManifest = (file: YamlFile): Loaded => combined(readEach(file));

/** The same, with whatever else keeps kubectl from applying the file. */
function readApplied(file: YamlFile, onVerbatim?: (resource: Resource) => void): Loaded {
  const own = readEach(file, onVerbatim);
  const loaded = combined(own);
  const hasRay = loaded.resources.some(({ value }) => value.kind !== "Pod");
  if (!hasRay || !isYamlFile(file.path) || hasTemplateDirective(file.text)) return loaded;
  const others = file.documents.filter(
    (_document, index) => !own[index]?.resources.length && !own[index]?.unchecked.length,
  );
  const separators = file.documents.flatMap((document) => separatorRefusals(file, document));
  return combined([
    loaded,
    ...others.map((document) => readNeighbour(file, document)),
    { ...nothingLoaded(), diagnostics: separators },
  ]);
}

function withObjects(loaded: Loaded, file: YamlFile): Loaded {
  const objects = file.documents.flatMap((document) =>
    otherObjectsIn(document).map(({ value, path }) => ({
      value: markPlaceholders(value) as ValueMap,
      origin: file.origin(document, path),
    })),
  );
  const hasMoreObjects = file.documents.some((own) => otherKindsOf(own).length > 0 && own.value === undefined);
  return { ...loaded, objects, hasMoreObjects };
}

/** A file that is applied as it is written. */
export function manifestTarget(path: string, deployer?: DeployedFolder): Target {
  const delivery = deployer?.delivery;
  return {
    id: path,
    root: path,
    inputs: delivery ? [path, delivery.place.file] : [path],
    delivery,
    placement: deployer?.placement,
    async load(tree) {
      const file = await tree.yaml(path);
      if (!file) return { ...nothingLoaded(), unchecked: [tooLarge(tree, path)] };
      if (!deployer) return withObjects(readApplied(file), file);
      const unfilled: Promise<SourceDiagnostic[]>[] = [];
      const loaded = readApplied(file, (resource) => {
        if (!deployer.substitutes) unfilled.push(unfilledPlaceholders(resource, deployer));
        unfilled.push(lostVariables(resource, deployer));
      });
      return {
        ...allRewritten(withObjects(loaded, file), deployer.rewrites),
        diagnostics: [
          ...loaded.diagnostics,
          ...(await Promise.all(unfilled)).flat(),
          ...unrenderedTemplates(loaded, deployer),
        ],
      };
    },
  };
}
