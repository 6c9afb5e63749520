import { perObject } from "../data/collections.js";
import { nearest } from "../data/nearest.js";
import { isMap, listAt, type Path, stringAt, Unknown, type Value, valueAt, type ValueMap } from "../data/value.js";
import { isRayKind } from "../model/kuberay/schema/kinds.js";
import { isObjectKind, OBJECT_KINDS, type ObjectKind } from "../model/neighbours/kinds.js";
import { markPlaceholders } from "../repo/placeholders.js";
import { splitDocuments, type YamlDocument } from "../yaml/document.js";
import { countNewlines } from "../yaml/lines.js";

export interface FoundObject {
  value: ValueMap;
  /** It may go on inside a string that contains YAML. */
  path: Path;
  /** A workflow fills in its placeholders. */
  isInWorkflow?: boolean;
}

const RAY_GROUP = "ray.io";
const WORKFLOW_KINDS = new Set(["Workflow", "WorkflowTemplate", "ClusterWorkflowTemplate", "CronWorkflow"]);

function isRayObject(object: ValueMap): boolean {
  const { apiVersion, kind } = object;
  const [group = "", version] = typeof apiVersion === "string" ? apiVersion.split("/") : [];
  const isWhole = "metadata" in object && "spec" in object;
  if (group === RAY_GROUP) return typeof kind === "string" || (isWhole && !("kind" in object));
  // A CRD's group has a dot. Without a group of its own, one of these kinds can only have been meant for KubeRay.
  const hasOwnGroup = version !== undefined && group.includes(".") && !nearest(group, [RAY_GROUP]);
  return !hasOwnGroup && typeof kind === "string" && isRayKind(kind) && isWhole;
}

function isYuniKornPod(object: ValueMap): boolean {
  return object.kind === "Pod" && stringAt(object, ["spec", "schedulerName"]) === "yunikorn";
}

/** A controller creates what is wrapped, which drops its nulls however the wrapper is applied. */
export function withoutNulls(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)]])),
  );
}

/** The manifests that an Argo Workflow submits whole. Those that it patches, reads or deletes are only fragments. */
export function workflowManifestsIn(workflow: Value | undefined): { document: YamlDocument; path: Path }[] {
  const kind = stringAt(workflow, ["kind"]) ?? "";
  if (!WORKFLOW_KINDS.has(kind) || !stringAt(workflow, ["apiVersion"])?.startsWith("argoproj.io/")) return [];
  const templates = kind === "CronWorkflow" ? ["spec", "workflowSpec", "templates"] : ["spec", "templates"];
  return listAt(workflow, templates).flatMap((template, index) => {
    const manifest = valueAt(template, ["resource", "manifest"]);
    const text = manifest instanceof Unknown ? manifest.text : manifest;
    const isSubmitted = ["create", "apply", "replace"].includes(stringAt(template, ["resource", "action"]) ?? "");
    if (typeof text !== "string" || !isSubmitted || !text.includes("Ray")) return [];
    const document = splitDocuments(text).find(({ value }) => value !== null);
    return document ? { document, path: [...templates, index, "resource", "manifest"] } : [];
  });
}

function wrappedIn(wrapper: ValueMap, path: Path): FoundObject[] {
  if (wrapper.kind !== "AppWrapper")
    return workflowManifestsIn(wrapper)
      .flatMap((manifest) =>
        objectsIn(withoutNulls(markPlaceholders(manifest.document.value ?? null)), [...path, ...manifest.path]),
      )
      .map((object) => ({ ...object, isInWorkflow: true }));
  const lists = [
    { list: ["spec", "components"], key: "template" },
    { list: ["spec", "resources", "GenericItems"], key: "generictemplate" },
  ];
  return lists.flatMap(({ list, key }) =>
    listAt(wrapper, list).flatMap((item, index) =>
      objectsIn(withoutNulls(valueAt(item, [key]) ?? null), [...path, ...list, index, key]),
    ),
  );
}

/** The object itself, or the items of a List at any depth. */
function itemsOf(value: Value | undefined, path: Path): FoundObject[] {
  if (!isMap(value)) return [];
  if (!stringAt(value, ["kind"])?.endsWith("List")) return [{ value, path }];
  return listAt(value, ["items"]).flatMap((item, index) => itemsOf(item, [...path, "items", index]));
}

/** The objects in a document that rules apply to. */
export function objectsIn(document: Value | undefined, start: Path = []): FoundObject[] {
  return itemsOf(document, start).flatMap(({ value, path }) =>
    isRayObject(value) || isYuniKornPod(value) ? [{ value, path }] : wrappedIn(value, path),
  );
}

export const RAY_MANIFEST_LINE =
  /^[ \t\u00a0-]*"?(?:apiVersion"?:[ \u00a0]*["']?ray\.io|kind"?:[ \u00a0]*["']?Ray(?:Cluster|Job|Service|CronJob))|^[ \t]*\{.*"ray\.io\/v/m;

// A search for a word that then looks back is far quicker than one for the start of a line.
const TOP_LEVEL_KIND = /kind:(?<=^kind:) *["']?(\w+)["']? *$/gm;
const TOP_LEVEL_RAY_GROUP = /apiVersion:(?<=^apiVersion:) *["']?ray\.io/m;
const KINDS_OF_INTEREST = /^(?:Ray\w*|\w*List|Pod|AppWrapper|\w*Workflow(?:Template)?)$/i;

const topLevelKindsIn = (text: string): string[] => Array.from(text.matchAll(TOP_LEVEL_KIND), ([, kind = ""]) => kind);

/** Whether a document is clearly some other object, such as a vendored CRD, and needs no parsing. */
export function isUnrelated(text: string): boolean {
  const kinds = topLevelKindsIn(text);
  return kinds.length > 0 && !kinds.some((kind) => KINDS_OF_INTEREST.test(kind)) && !TOP_LEVEL_RAY_GROUP.test(text);
}

const CRD = "CustomResourceDefinition";

/**
 * A file with blank lines in place of its CRDs. KubeRay's are megabytes that name Ray's kinds and fields, and a
 * repository may have a copy for each cluster.
 */
export function withoutCrds(text: string): string {
  if (!text.includes(CRD)) return text;
  const isCrd = (part: string): boolean => topLevelKindsIn(part).join() === CRD && !TOP_LEVEL_RAY_GROUP.test(part);
  const parts = text.split("\n---").map((part) => (isCrd(part) ? "\n".repeat(countNewlines(part)) : part));
  return parts.join("\n---");
}

/** A whole resource has a head with an image, or else names the cluster that it runs on. */
export const isFragment = (text: string): boolean =>
  /kind: *["']?Ray/.test(text) && !/clusterSelector/i.test(text) && !(/head/i.test(text) && text.includes("image"));

const KIND_IN_TEXT = /\bkind["']?\s*:\s*["']?([A-Z]\w+)/g;

/** The kinds that rules look up, of which a text may define an object. Ray's own are not among them. */
export function otherKindsIn(text: string): ObjectKind[] {
  const kinds = new Set(Array.from(text.matchAll(KIND_IN_TEXT), ([, kind = ""]) => kind));
  return [...kinds].filter(isObjectKind).filter((kind) => {
    const { group, containing } = OBJECT_KINDS[kind];
    return group !== RAY_GROUP && text.includes(group) && (containing?.test(text) ?? true);
  });
}

/** The objects of those kinds in a value. */
export function otherObjectsOf(document: Value | undefined): FoundObject[] {
  return itemsOf(document, []).filter(({ value }) => {
    const [kind = "", apiVersion] = [stringAt(value, ["kind"]), stringAt(value, ["apiVersion"])];
    const group = apiVersion?.replace(/\/?v\d\w*$/, "");
    return isObjectKind(kind) && group === OBJECT_KINDS[kind].group && group !== RAY_GROUP;
  });
}

export const otherKindsOf = perObject(({ text }: YamlDocument) => otherKindsIn(text));

/** The same in a document, which is only parsed where its text shows one. */
export function otherObjectsIn(document: YamlDocument): FoundObject[] {
  const isWorthParsing = otherKindsOf(document).length > 0 && !topLevelKindsIn(document.text).includes(CRD);
  return isWorthParsing ? otherObjectsOf(document.value) : [];
}
