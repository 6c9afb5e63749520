// The values of a `helm_release`, or of a module that takes the same arguments.
import { Tree } from "../../repo/tree.js";
import type { Values } from "../deployers.js";
import { childOfTerm, isNull, type Term, textOfTerm, unknownTerm } from "../terms/term.js";
import { composedValues, withGivenTerms } from "../terms/values.js";
import { combineValues, fileValues } from "../values/layers.js";

const MAX_PARAMETERS = 500;

function listed(release: Term, ...keys: string[]): Term[] {
  return keys
    .flatMap((key) => childOfTerm(release, key) ?? [])
    .flatMap((value) => (value.type === "list" ? value.items : isNull(value) ? [] : [value]))
    .slice(0, MAX_PARAMETERS);
}

export const valuesFilesOf = (release: Term): string[] =>
  listed(release, "values").flatMap((value) => (value.type === "string" && (value.file ?? value.template)) || []);

export async function valuesOfRelease(release: Term, tree: Tree): Promise<Values> {
  const all: Values[] = [];
  for (const value of listed(release, "values"))
    all.push(
      value.type === "string" && value.file !== undefined ? await fileValues(tree, value.file) : composedValues(value),
    );
  const parameters = listed(release, "set", "set_list", "set_sensitive", "set_wo").map((entry) => ({
    name: textOfTerm(childOfTerm(entry, "name")),
    value: childOfTerm(entry, "value") ?? unknownTerm(entry.place),
    isString: textOfTerm(childOfTerm(entry, "type")) === "string",
  }));
  return withGivenTerms(combineValues(all), parameters);
}
