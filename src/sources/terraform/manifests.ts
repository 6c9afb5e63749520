// Ray resources in a `kubectl_manifest` or a `kubernetes_manifest`.
import { isMap, isScalar, mapValues, type Path, type Value, type ValueMap } from "../../data/value.js";
import { schemaOf } from "../../model/kuberay/schema/fields.js";
import { originAt } from "../../repo/origin.js";
import { mayContainYaml } from "../../repo/traits.js";
import { mayContainRay } from "../manifest/read.js";
import { objectsIn, withoutNulls } from "../objects.js";
import { type Loaded, nothingLoaded } from "../source.js";
import { ComposedYaml } from "../terms/composed.js";
import { textOfPieces } from "../terms/piece.js";
import { yamlPieces } from "../terms/printing.js";
import { childOfTerm, type Term } from "../terms/term.js";

/** `kubernetes_manifest` converts each value to the type that the CRD gives its field, and leaves out nulls. */
function converted(value: Value, resource: ValueMap, path: Path = []): Value {
  if (Array.isArray(value)) return value.map((item, index) => converted(item, resource, [...path, index]));
  if (isMap(value)) return mapValues(value, (item, key) => converted(item, resource, [...path, key]));
  if (!isScalar(value) || value === null) return value;
  const [type, text] = [schemaOf(resource, path)?.type, String(value)];
  if (type === "string" || (type === "quantity" && !Number.isInteger(value))) return text;
  if (type === "integer" && /^-?\d+$/.test(text)) return Number(text);
  return type === "boolean" && /^(?:true|false)$/.test(text) ? text === "true" : value;
}

/** Undefined where it is no Ray resource, or is a plain file, which is checked as any other. */
export function manifestOf(block: Term): { template?: string; load(): Loaded } | undefined {
  const [object, body] = [childOfTerm(block, "manifest"), childOfTerm(block, "yaml_body")];
  const pieces =
    body?.type === "string" && body.file === undefined ? body.pieces : object?.type === "map" ? yamlPieces(object) : [];
  if (!mayContainRay(textOfPieces(pieces))) return undefined;
  const load = (): Loaded => {
    const { fault, documents } = new ComposedYaml(pieces, block.place);
    if (fault) return { ...nothingLoaded(), unchecked: [fault] };
    const resources = documents.flatMap(({ value, origin }) =>
      objectsIn(value).map((found) => ({
        value: object ? (withoutNulls(converted(found.value, found.value)) as ValueMap) : found.value,
        origin: originAt(origin, found.path),
      })),
    );
    return { ...nothingLoaded(), resources };
  };
  const written = body?.type === "string" ? body.template : object?.place().file;
  return { template: written !== undefined && mayContainYaml(written) ? written : undefined, load };
}
