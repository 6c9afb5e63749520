import { hasTemplateDirective, isPlaceholder, markPlaceholders, mayHoldPlaceholder } from "../repo/placeholders.js";
import { isYamlFile, traitsOf } from "../repo/traits.js";
import type { YamlFile } from "../repo/yaml-file.js";
import type { YamlDocument, YamlError } from "../yaml/document.js";
import type { DeployedFolder } from "./deployers.js";
import { isUnrelated, objectsIn, workflowManifestsIn } from "./objects.js";
import { allRewritten } from "./rewrites.js";
import {
  type Loaded,
  nothingLoaded,
  type Resource,
  type SourceDiagnostic,
  type Target,
  type Unchecked,
} from "./source.js";
import { unfilledPlaceholders } from "./unfilled.js";
import { duplicateKeys, invalidYaml, tabDiagnostics, tooLarge } from "./unreadable.js";
import { faultOf } from "./values/layers.js";

const RAY_MANIFEST_LINE =
  /^[ \t-]*"?(?:apiVersion"?: *["']?ray\.io|kind"?: *["']?Ray(?:Cluster|Job|Service|CronJob))|^[ \t]*\{.*"ray\.io\/v/m;

function unreadable({ path }: YamlFile, document: YamlDocument, error: YamlError): Unchecked | undefined {
  if (!RAY_MANIFEST_LINE.test(document.text) && !(error.isLimit && traitsOf(path, document.text).includes("ray")))
    return undefined;
  const faultyLine = document.text.split("\n")[error.span.line - document.linesAbove - 1] ?? "";
  const isTemplate = !isYamlFile(path) || hasTemplateDirective(document.text) || isPlaceholder(faultyLine, true);
  if (error.isLimit || !isTemplate) return invalidYaml(path, document, error);
  return {
    place: { file: path, ...error.span },
    reason: "it is a template that cannot be read as YAML until it is rendered",
  };
}

/** @param onVerbatim Called for each resource that reaches the cluster as the file has it. */
export function readManifest(file: YamlFile, onVerbatim?: (resource: Resource) => void): Loaded {
  const loaded = nothingLoaded();
  for (const document of file.documents) {
    if (isUnrelated(document.text)) continue;
    const { value, error } = document;
    if (value === undefined) {
      const unchecked = error && unreadable(file, document, error);
      if (unchecked) loaded.unchecked.push(unchecked);
      continue;
    }
    const objects = objectsIn(mayHoldPlaceholder(document.text) ? markPlaceholders(value) : value);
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
