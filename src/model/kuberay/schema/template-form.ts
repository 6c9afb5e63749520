// A RayCronJob's `jobTemplate` is a RayJob's spec up to KubeRay 1.7, and `{metadata, spec}` from 1.8.
import { isMap, type Path, startsWith, type Value, valueAt } from "../../../data/value.js";
import type { Version } from "../../formats/version.js";
import { kubernetesSchema } from "../../kubernetes/schema/kubernetes.js";
import { type Schema, schemaAt } from "../../kubernetes/schema/schema.js";

export type TemplateForm = "flat" | "nested";

export const NESTED_TEMPLATE_SINCE = "1.8";
export const JOB_TEMPLATE = ["spec", "jobTemplate"];

/** Undefined where it is neither, or a mixture. Both forms have a `metadata`, but only the nested one has maps in it. */
export function writtenForm(template: Value | undefined): TemplateForm | undefined {
  if (!isMap(template)) return undefined;
  const { metadata, spec, ...jobFields } = template;
  const hasJobFields = Object.keys(jobFields).length > 0;
  if (spec !== undefined) return hasJobFields ? undefined : "nested";
  return hasJobFields && !(isMap(metadata) && Object.values(metadata).some(isMap)) ? "flat" : undefined;
}

/** Where the other form has a field of the job. Any other path stays as it is. */
export function inOtherForm(path: Path): Path {
  if (!startsWith(path, JOB_TEMPLATE)) return path;
  const depth = JOB_TEMPLATE.length;
  return path[depth] === "spec" ? path.toSpliced(depth, 1) : path.toSpliced(depth, 0, "spec");
}

/** The same text for a field of the job in both forms, so that a migration makes no finding a new one. */
export const inEitherForm = (field: string): string => field.replace(/^spec\.jobTemplate\.spec\b/, "spec.jobTemplate");

export function nestedTemplate(job: Schema, kuberay: Version): Schema {
  const fields = { metadata: kubernetesSchema("EmbeddedMeta", kuberay), spec: job };
  return { type: "object", fields: new Map(Object.entries(fields)), required: ["spec"] };
}

function withField(schema: Schema, [key, ...rest]: readonly string[], field: Schema): Schema {
  const child = key === undefined ? undefined : schema.fields?.get(key);
  if (key === undefined || !child) return field;
  return { ...schema, fields: new Map(schema.fields).set(key, withField(child, rest, field)) };
}

/**
 * The schema with its `jobTemplate` in the form that the object uses. The wrong form is then one fault, and the job in
 * it is checked all the same.
 */
export function inWrittenForm(
  schema: Schema,
  object: Value | undefined,
  kuberay: Version,
): { schema: Schema; isOtherForm: boolean } {
  const form = writtenForm(valueAt(object, JOB_TEMPLATE));
  if (!form) return { schema, isOtherForm: false };
  const own = { ...schema, readAs: schema.readAs && inWrittenForm(schema.readAs, object, kuberay).schema };
  const template = schemaAt(schema, JOB_TEMPLATE);
  const job = template?.fields?.get("spec");
  const other = form === "flat" ? job : template?.fields && !job ? nestedTemplate(template, kuberay) : undefined;
  return { schema: other ? withField(own, JOB_TEMPLATE, other) : own, isOtherForm: other !== undefined };
}
