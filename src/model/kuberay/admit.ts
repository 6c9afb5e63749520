import {
  childOf,
  formatPath,
  isMap,
  type Path,
  put,
  samePath,
  stringAt,
  type Value,
  valueAt,
  type ValueMap,
} from "../../data/value.js";
import { Version } from "../formats/version.js";
import type { ObjectMeta, PodSpec } from "../kubernetes/generated/kubernetes-types.js";
import { intendedPath, type Misplaced, slippedTogether } from "../kubernetes/schema/intent.js";
import { kubernetesSchema } from "../kubernetes/schema/kubernetes.js";
import { type Schema, schemaAt } from "../kubernetes/schema/schema.js";
import { type Fault, validate } from "../kubernetes/schema/validate.js";
import { each, hide, known } from "../kubernetes/unknown.js";
import { RELEASES } from "../releases.js";
import { builtInSchemas, type RayResource, resourceSchema, type SchemaLookup } from "./schema/kinds.js";
import { inOtherForm, inWrittenForm, JOB_TEMPLATE, writtenForm } from "./schema/template-form.js";
import { clusterSpecOf } from "./views.js";

export interface BarePod {
  metadata: ObjectMeta;
  spec: PodSpec;
}

/** What the API server does with an object. */
export type Admission =
  | { type: "ray"; resource: RayResource; schema: Schema; faults: Fault[] }
  | { type: "pod"; pod: BarePod }
  | { type: "not-served" };

/** Past this many, a file is not a manifest with typos in it. */
const MAX_EXPLAINED_FIELDS = 200;

/** A field's schema in a release, whichever form of a job template the path has. */
export function fieldIn(release: Version, kind: string, apiVersion: string, path: Path): Schema | undefined {
  const schema = builtInSchemas(release)(kind, apiVersion);
  return schemaAt(schema, path) ?? schemaAt(schema, inOtherForm(path));
}

/** The KubeRay releases, oldest first, that have a field. */
export function releasesWithField(kind: string, apiVersion: string, path: Path): string[] {
  return RELEASES.kuberay.known.filter((release) => fieldIn(Version.of(release), kind, apiVersion, path));
}

/** Hides the field that was meant, so that no rule reports it as absent or checks its default. */
function hideMeant(copy: ValueMap, object: ValueMap, meant: Path): void {
  known(() => {
    let owner: Value = copy;
    for (const [depth, key] of meant.entries()) {
      const next: Value | undefined = childOf(owner, key);
      const isDefault = valueAt(object, meant.slice(0, depth + 1)) === undefined;
      if (next === undefined || isDefault) return isMap(owner) ? hide(owner, key) : undefined;
      owner = next;
    }
  });
}

/** The operator leaves a zero out of the RayCluster that it creates, and the API server then fills in the default. */
function defaultZeroHosts(resource: RayResource): void {
  each(clusterSpecOf(resource)?.workerGroupSpecs, (group) => {
    if (group.numOfHosts === 0) put(group, "numOfHosts", 1);
  });
}

export function admit(object: ValueMap, kuberay: Version, schemas: SchemaLookup): Admission {
  const kind = stringAt(object, ["kind"]) ?? "";
  if (kind === "Pod") {
    const { copy } = validate(object, resourceSchema(kubernetesSchema("PodSpec", kuberay), kuberay));
    return { type: "pod", pod: copy as unknown as BarePod };
  }
  // A missing or unknown `apiVersion` is read as the usual one.
  const apiVersion = stringAt(object, ["apiVersion"]) ?? "ray.io/v1";
  const served = schemas(kind, apiVersion);
  if (!served) return { type: "not-served" };

  const { schema, isOtherForm } = inWrittenForm(served, object, kuberay);
  const { copy, faults } = validate(object, schema);
  if (isOtherForm) faults.unshift({ type: "other-form", path: [...JOB_TEMPLATE, "spec"], schema });
  // In a job template that mixes the two forms, a field of the other form is only misplaced.
  const isMixed = !writtenForm(valueAt(object, JOB_TEMPLATE));
  const isFieldOfARelease = (path: Path): boolean =>
    !(isMixed && samePath(path.slice(0, -1), JOB_TEMPLATE)) && releasesWithField(kind, "ray.io/v1", path).length > 0;
  const meantPaths = new Set<string>();
  const misplaced: (Misplaced & { block: Path })[] = [];
  for (const fault of faults.filter(({ type }) => type === "unknown-field").slice(0, MAX_EXPLAINED_FIELDS)) {
    if (fault.type !== "unknown-field" || isFieldOfARelease(fault.path)) continue;
    fault.meant = intendedPath(object, schema, fault.path);
    if (!fault.meant) continue;
    hideMeant(copy, object, fault.meant);
    const own = { path: fault.path, meant: fault.meant };
    if (!samePath(own.path.slice(0, -1), own.meant.slice(0, -1))) {
      fault.block = misplaced.find((other) => slippedTogether(object, other, own))?.block ?? own.path;
      misplaced.push({ ...own, block: fault.block });
    }
    for (const depth of fault.meant.keys()) meantPaths.add(formatPath(fault.meant.slice(0, depth + 1)));
  }
  const isExplained = ({ type, path }: Fault): boolean =>
    (type === "missing-field" || type === "null-field") && meantPaths.has(formatPath(path));
  const resource = copy as unknown as RayResource;
  if (kind !== "RayCluster") known(() => defaultZeroHosts(resource));
  return {
    type: "ray",
    resource,
    schema,
    faults: faults.filter((fault) => !isExplained(fault)),
  };
}
