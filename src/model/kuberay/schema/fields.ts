// An origin is asked where a field is, not what is wrong with it. The schema tells whether that is its key or its value.
import { type Path, stringAt, type Value } from "../../../data/value.js";
import { Version } from "../../formats/version.js";
import { type Schema, schemaAt } from "../../kubernetes/schema/schema.js";
import { newestOf } from "../../releases.js";
import { builtInSchemas } from "./kinds.js";
import { inWrittenForm } from "./template-form.js";

export function schemaOf(resource: Value | undefined, path: Path): Schema | undefined {
  const newest = Version.of(newestOf("kuberay"));
  const schema = builtInSchemas(newest)(stringAt(resource, ["kind"]) ?? "", "ray.io/v1");
  return schemaAt(schema && inWrittenForm(schema, resource, newest).schema, path);
}

export function isUnknownField(resource: Value | undefined, path: Path): boolean {
  return !schemaOf(resource, path) && schemaOf(resource, path.slice(0, -1))?.fields !== undefined;
}
