import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../data/collections.js";
import { placeOnly } from "../../data/place.js";
import { Unknown, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import type { Loaded, Resource } from "../../sources/source.js";
import { nameOf } from "../compare/pairing.js";

const NAME = ["metadata", "name"];

const hasFixedName = ({ value, isCreatedAnew }: Resource): boolean =>
  !isCreatedAnew &&
  typeof valueAt(value, NAME) === "string" &&
  !(valueAt(value, ["metadata", "namespace"]) instanceof Unknown);

async function diagnosticOf(first: Resource, later: Resource): Promise<SourceDiagnostic> {
  const { kind, name, namespace = "" } = nameOf(later.value);
  const [earlier, { place }] = await Promise.all([first.origin.locate(NAME), later.origin.locate(NAME)]);
  return {
    rule: "source/duplicate-resource",
    place,
    subject: `${kind} ${namespace}/${name}`,
    message: `Another ${code(kind)} that is applied with this one is also named ${code(name)}. Only one of them will exist, or the apply fails. Use a different name for each.`,
    related: [{ ...placeOnly(earlier.place), message: "The other resource with this name" }],
  };
}

/** Adds a finding for each name that one target gives to resources that differ. An exact repeat loses nothing. */
export async function withRepeatedNames(loaded: Loaded): Promise<Loaded> {
  if (loaded.resources.length < 2) return loaded;
  const namesakes = groupBy(loaded.resources.filter(hasFixedName), ({ value }) => JSON.stringify(nameOf(value)));
  const diagnostics = [...loaded.diagnostics];
  for (const [first, ...others] of namesakes.values()) {
    const later = others.find(({ value }) => !isDeepStrictEqual(value, first.value));
    if (later) diagnostics.push(await diagnosticOf(first, later));
  }
  return { ...loaded, diagnostics };
}
