import { duplicateKeys, faultOf, type SourceDiagnostic, tabDiagnostics, tooLarge } from "../../repo/diagnostics.js";
import { markPlaceholders, mayContainPlaceholder } from "../../repo/placeholders.js";
import { isYamlFile } from "../../repo/traits.js";
import type { YamlFile } from "../../repo/yaml-file.js";
import type { DeployedFolder } from "../deployers.js";
import { allRewritten } from "../gitops/rewrites.js";
import { unfilledPlaceholders } from "../gitops/unfilled.js";
import { isUnrelated, objectsIn, workflowManifestsIn } from "../objects.js";
import { type Loaded, nothingLoaded, type Resource, type Target } from "../source.js";

const RAY_MANIFEST_LINE =
  /^[ \t-]*"?(?:apiVersion"?: *["']?ray\.io|kind"?: *["']?Ray(?:Cluster|Job|Service|CronJob))|^[ \t]*\{.*"ray\.io\/v/m;

/** A kind that no search finds, since it is written with escapes, as in `"R\x61yJob"`. */
const WRITTEN_WITH_ESCAPES = /kind["']?\s*:\s*"(?:R[A-Za-z]{0,9})?\\(?:[xU\r\n]|u00[4-7])/;

/** Whether a text may contain a Ray resource, also inside another object. */
export const mayContainRay = (text: string): boolean =>
  /apiVersion\\?["']?\s*:\s*\\?["']?ray\.io|kind\\?["']?\s*:\s*\\?["']?Ray(?:Cluster|Job|Service|CronJob)/.test(text) ||
  WRITTEN_WITH_ESCAPES.test(text) ||
  (text.includes("ray.io/v") && /Ray(?:Cluster|Job|Service|CronJob)/.test(text));

/** @param onVerbatim Called for each resource that reaches the cluster as the file has it. */
export function readManifest(file: YamlFile, onVerbatim?: (resource: Resource) => void): Loaded {
  const loaded = nothingLoaded();
  for (const document of file.documents) {
    if (isUnrelated(document.text)) continue;
    const { value, error } = document;
    if (value === undefined) {
      const isRay = RAY_MANIFEST_LINE.test(document.text) || (error?.isLimit && mayContainRay(document.text));
      const unchecked = isRay && faultOf(file.path, document, !isYamlFile(file.path));
      if (unchecked) loaded.unchecked.push(unchecked);
      continue;
    }
    const objects = objectsIn(mayContainPlaceholder(document.text) ? markPlaceholders(value) : value);
    for (const object of objects) {
      const resource = { value: object.value, origin: file.origin(document, object.path) };
      loaded.resources.push(object.isInWorkflow ? { ...resource, isCreatedAnew: true } : resource);
      if (!object.isInWorkflow) onVerbatim?.(resource);
    }
    for (const manifest of workflowManifestsIn(value)) {
      const fault = faultOf(file.path, manifest.document);
      if (fault) loaded.unchecked.push({ ...fault, place: file.place(document, [...manifest.path, ""]) });
    }
    if (objects.some((object) => object.value.kind !== "Pod"))
      for (const diagnostic of [...duplicateKeys(file.path, document), ...tabDiagnostics(file.path, document)])
        loaded.diagnostics.push(diagnostic);
  }
  return loaded;
}

/** A file that is applied as it is written. */
export function manifestTarget(path: string, deployer?: DeployedFolder): Target {
  const delivery = deployer?.delivery;
  return {
    id: path,
    root: path,
    inputs: delivery ? [path, delivery.place.file] : [path],
    delivery,
    async load(tree) {
      const file = await tree.yaml(path);
      if (!file) return { ...nothingLoaded(), unchecked: [tooLarge(tree, path)] };
      if (!deployer) return readManifest(file);
      const unfilled: Promise<SourceDiagnostic[]>[] = [];
      const loaded = readManifest(file, (resource) => {
        if (!deployer.substitutes) unfilled.push(unfilledPlaceholders(resource, deployer));
      });
      return {
        ...allRewritten(loaded, deployer.rewrites),
        diagnostics: [...loaded.diagnostics, ...(await Promise.all(unfilled)).flat()],
      };
    },
  };
}
