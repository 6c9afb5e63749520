import { startOf } from "../../data/place.js";
import { childOf, formatPath, listAt, type Path, stringAt, type Value, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Evaluator } from "../../model/formats/cel/evaluator.js";
import type { OwnCrd } from "../../model/kuberay/schema/own.js";
import { tooLarge, type Unchecked } from "../../repo/diagnostics.js";
import type { Tree } from "../../repo/tree.js";
import { CrdError, schemaOfOpenApi } from "./openapi.js";

export interface CrdFile {
  /** Those of the group `ray.io`. */
  crds: OwnCrd[];
  /** Why the file cannot be used, as a clause. */
  fault?: Pick<Unchecked, "place" | "reason">;
}

const GROUP = "ray.io";

function crdOf(crd: Value, path: Path, evaluator: Evaluator): OwnCrd {
  const at = (...keys: Path): Path => [...path, ...keys];
  if (stringAt(crd, ["apiVersion"]) !== "apiextensions.k8s.io/v1")
    throw new CrdError(at("apiVersion"), "must be `apiextensions.k8s.io/v1`");
  const kind = stringAt(crd, ["spec", "names", "kind"]);
  if (!kind) throw new CrdError(at("spec", "names", "kind"), "is missing");
  const versions = listAt(crd, ["spec", "versions"]);
  if (versions.length === 0) throw new CrdError(at("spec", "versions"), "must list a version");

  const served = versions.flatMap((version, index) => {
    const name = stringAt(version, ["name"]);
    if (!name) throw new CrdError(at("spec", "versions", index, "name"), "is missing");
    if (childOf(version, "served") === false) return [];
    const keys = ["schema", "openAPIV3Schema"];
    const where = at("spec", "versions", index, ...keys);
    const schema = schemaOfOpenApi(valueAt(version, keys), where, evaluator);
    if (schema.type !== "object") throw new CrdError([...where, "type"], "must be `object`");
    return [[`${GROUP}/${name}`, schema] as const];
  });
  return { kind, served: new Map(served) };
}

function crdsIn(value: Value | undefined, path: Path, evaluator: Evaluator): OwnCrd[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => crdsIn(item, [...path, index], evaluator));
  const kind = stringAt(value, ["kind"]);
  if (kind?.endsWith("List")) return crdsIn(childOf(value, "items"), [...path, "items"], evaluator);
  const isRayCrd = kind === "CustomResourceDefinition" && stringAt(value, ["spec", "group"]) === GROUP;
  return value && isRayCrd ? [crdOf(value, path, evaluator)] : [];
}

/** The Ray CRDs in a YAML or JSON file: alone, among other documents, or in a list. */
export async function readCrdFile(tree: Tree, path: string): Promise<CrdFile> {
  const file = await tree.yaml(path);
  if (!file) return { crds: [], fault: tooLarge(tree, path) };
  const evaluator = new (await import("../../model/formats/cel/evaluator.js")).Evaluator();
  const crds: OwnCrd[][] = [];
  for (const document of file.documents) {
    const { value, error } = document;
    if (error) {
      const reason = error.isLimit ? error.message : `it is not valid YAML, as ${error.message}`;
      return { crds: [], fault: { place: { ...startOf(path), ...error.span }, reason } };
    }
    try {
      crds.push(crdsIn(value, [], evaluator));
    } catch (fault) {
      if (!(fault instanceof CrdError)) throw fault;
      const reason = `${code(formatPath(fault.path.slice(-3)))} ${fault.message}`;
      return { crds: [], fault: { place: file.place(document, fault.path), reason } };
    }
  }
  return { crds: crds.flat() };
}
