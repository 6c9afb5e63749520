import { type Place, startOf } from "../../data/place.js";
import { isMap, mapValues, Unknown, type Value, valueAt, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import {
  duplicateKey,
  duplicateKeys,
  fileFaultOf,
  refusalOf,
  tooLarge,
  type Unchecked,
} from "../../repo/diagnostics.js";
import { originAt, type WrittenOrigin } from "../../repo/origin.js";
import { markPlaceholders } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";
import { splitDocuments, type YamlDocument } from "../../yaml/document.js";
import type { Values, ValuesLayer } from "../deployers.js";

export const noValues = (): Values => ({ layers: [], diagnostics: [], unchecked: [] });
/** Values that are outside the tree, and are not listed. */
export const hiddenValues = (): Values => ({ ...noValues(), incomplete: true });
export const uncheckedValues = (unchecked: Unchecked): Values => ({ ...noValues(), unchecked: [unchecked] });

/**
 * Values that come from somewhere the tree doesn't show, and may override those before them.
 * @param why A clause that says where they come from.
 */
export function unknownValues(origin: WrittenOrigin, why: string): Values {
  const gap = { place: origin.locate([]).place, reason: `${why}, so only the values that override those were checked` };
  const layer = { value: { [Unknown.KEY]: new Unknown() }, origin, isAssignments: true };
  return { ...noValues(), layers: [layer], incomplete: true, gaps: [gap] };
}

/** Later ones win. */
export function combineValues(all: readonly Values[]): Values {
  return {
    layers: all.flatMap(({ layers }) => layers),
    incomplete: all.some(({ incomplete }) => incomplete),
    isUncertain: all.some(({ isUncertain }) => isUncertain),
    diagnostics: all.flatMap(({ diagnostics }) => diagnostics),
    unchecked: all.flatMap(({ unchecked }) => unchecked),
    gaps: all.flatMap(({ gaps = [] }) => gaps),
  };
}

export function valuesOf(value: Value | undefined, origin: WrittenOrigin): Values {
  const marked = markPlaceholders(value ?? {});
  if (marked instanceof Unknown) return unknownValues(origin, "some values are filled in by a template");
  if (isMap(marked)) return { ...noValues(), layers: [{ value: marked, origin }] };
  return uncheckedValues({
    place: origin.locate([]).place,
    reason: "the values are not a map, so Helm cannot read them",
    fault: { rule: "source/invalid-yaml", offending: JSON.stringify(value) },
  });
}

/** Some releases of Helm merge every document of a values file, and others read only the first. */
function laterDocument({ value }: YamlDocument, origin: WrittenOrigin): Values {
  if (!isMap(value)) return noValues();
  const unknown = (map: ValueMap): ValueMap => mapValues(map, (item) => (isMap(item) ? unknown(item) : new Unknown()));
  const reason = "not every release of Helm reads past the first document of a values file";
  return {
    ...noValues(),
    layers: [{ value: unknown(value), origin }],
    gaps: [{ place: origin.locate([]).place, reason }],
  };
}

/** @param namedAt The line that names the file, where a missing one is reported. */
export async function fileValues(tree: Tree, path: string, namedAt: Place = startOf(path)): Promise<Values> {
  if (!tree.has(path)) {
    const why = tree.isBehindLink(path) ? "behind a symbolic link, which is never followed" : "not in this repository";
    return uncheckedValues({ place: namedAt, reason: `the values file ${code(path)} is ${why}` });
  }
  const file = await tree.yaml(path);
  if (!file) return uncheckedValues(tooLarge(tree, path));
  const document = file.first ?? file.documents[0];
  if (!document) return noValues();
  const fault = fileFaultOf(file);
  if (fault) return uncheckedValues(fault);
  const origin = file.origin(document);
  if (valueAt(document.value, ["sops", "mac"]) !== undefined)
    return unknownValues(origin, "these values are encrypted");
  const later = file.documents.slice(file.documents.indexOf(document) + 1);
  return combineValues([
    { ...valuesOf(document.value, origin), diagnostics: duplicateKeys(path, document) },
    ...later.map((other) => laterDocument(other, file.origin(other))),
  ]);
}

/**
 * A values file that a deployer fails without.
 * @param isHere The deployer evidently looks for it in this repository.
 */
export async function deployedValues(tree: Tree, path: string, namedAt: Place, isHere: boolean): Promise<Values> {
  const values = await fileValues(tree, path, namedAt);
  if (tree.has(path) || tree.isBehindLink(path)) return values;
  const stem = path.replace(/\.ya?ml$/, "");
  const twin = [`${stem}.yaml`, `${stem}.yml`].find((other) => tree.has(other));
  const rule = "deploy/values-file-missing";
  const advice = twin === undefined ? "Add it, or correct the path" : `Rename ${code(twin)}, or correct the path`;
  const fault = {
    reason: `the values file ${code(path)} does not exist, so the release cannot be rendered. ${advice}`,
    fault: { rule, offending: path },
  } as const;
  const isMistake = isHere || twin !== undefined;
  const missing: Unchecked["missing"] = { paths: [path], rule };
  return { ...values, unchecked: values.unchecked.map((own) => ({ ...own, missing, ...(isMistake && fault) })) };
}

/** Values that are written inside another object, as a map or as a string of YAML. */
export function inlineValues(value: Value | undefined, origin: WrittenOrigin): Values {
  if (typeof value !== "string") return valuesOf(value, origin);
  const document = splitDocuments(value).find((part) => part.value !== null);
  if (!document) return valuesOf({}, origin);
  // Any path into a block that cannot be read leads to its error.
  const fault = refusalOf("", document);
  if (fault) {
    const withoutFix = fault.fault && { ...fault.fault, fix: undefined };
    return uncheckedValues({ ...fault, fault: withoutFix, place: origin.locate([""]).place });
  }
  const diagnostics = document.duplicates.flatMap(({ path, first, last }) => {
    const { place, exact } = origin.locate(path);
    return exact ? duplicateKey(path, place, `on line ${place.line - (last.line - first.line)}`) : [];
  });
  return { ...valuesOf(document.value, origin), diagnostics };
}

/** What a chart's dependency gets of its parent's values: those under its name or alias. */
export function layersUnder(layers: readonly ValuesLayer[], key: string): ValuesLayer[] {
  return layers.map((layer) => {
    const own = valueAt(layer.value, [key]);
    const isUnknown = own instanceof Unknown || (own === undefined && Unknown.KEY in layer.value);
    const value = isMap(own) ? own : isUnknown ? { [Unknown.KEY]: new Unknown() } : {};
    return { ...layer, value, origin: originAt(layer.origin, [key]) };
  });
}
