// Terms as the values of a Helm release.
import { isScalar, Unknown, type Value } from "../../data/value.js";
import { inexactOrigin, type WrittenOrigin } from "../../repo/origin.js";
import type { Values } from "../deployers.js";
import { parseAssignedValue, parseValuePath, withAssignments } from "../values/assignments.js";
import { noValues, uncheckedValues, unknownValues, valuesOf } from "../values/layers.js";
import { ComposedYaml } from "./composed.js";
import { yamlPieces } from "./printing.js";
import { placeOf, scalarOf, type Term } from "./term.js";

/** A text of YAML, or a map, as one layer of a release's values. */
export function composedValues(value: Term): Values {
  if (value.type === "unknown")
    return unknownValues(inexactOrigin(value.place), "some values are not known until it is deployed");
  const yaml = new ComposedYaml(value.type === "string" ? value.pieces : yamlPieces(value), value.place);
  const [{ fault }, [first]] = [yaml, yaml.documents];
  return fault ? uncheckedValues(fault) : first ? valuesOf(first.value, first.origin) : noValues();
}

/** The origin of a value that is given as by `--set`. */
function originOfTerm(value: Term): WrittenOrigin {
  return {
    locate: (path) => ({ place: placeOf(value), exact: path.length === 0 }),
    edit([change, ...others]) {
      const isPlain = change?.op === "set" && change.at.length + others.length === 0;
      const edits = isPlain && isScalar(change.value) && value.set?.(change.value);
      return edits ? { edits } : undefined;
    },
  };
}

/** As with Helm's `--set`, which takes every value as text. Where a name is unknown, the other values are still checked. */
export function withGivenTerms(
  values: Values,
  parameters: readonly { name?: string; value: Term; isString?: boolean }[],
): Values {
  const assignments = parameters.flatMap(({ name = "", value, isString }) => {
    const parsed = (own: Term): Value => {
      const scalar = own.isBlank ? undefined : scalarOf(own);
      return own.type === "list"
        ? own.items.map(parsed)
        : scalar === undefined
          ? new Unknown()
          : parseAssignedValue(String(scalar), isString);
    };
    const path = parseValuePath(name);
    return path ? { path, value: parsed(value), origin: originOfTerm(value) } : [];
  });
  return {
    ...withAssignments(values, assignments),
    incomplete: values.incomplete === true || assignments.length < parameters.length,
  };
}
