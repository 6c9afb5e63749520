import { isMap, listAt, type Path, stringAt, Unknown, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import { fixedFolderOf, globTest } from "../../repo/globs.js";
import { inFolder, resolvePath } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";
import { Declaration, textAt } from "../declarations.js";
import type { Values } from "../deployers.js";
import { assignedLayer, type Assignment, parseAssignedValue, parseValuePath } from "../values/assignments.js";
import { combineValues, fileValues, noValues, uncheckedValues, unknownValues } from "../values/layers.js";
import { filledOrigin, filledValuesAt } from "./filled-values.js";
import { fill, type Generated } from "./generators.js";

/** An entry of `valueFiles`, as the tree spells it. */
export type ValueFile = { index: number } & ({ path: string } | { unreadable: string });

/** @param folder The chart's path, where it comes from a Git repository. */
export function valueFileOf(entry: string, index: number, folder: string | undefined, isLocal: boolean): ValueFile[] {
  // helm-secrets decrypts the file on the way.
  const [, reference, rest = ""] =
    /^(?:secrets(?:\+[\w-]+)?:\/\/(?:[^?]*\?)?)?(\$[\w-]+(?=\/))?([^]*)$/.exec(entry) ?? [];
  if (rest.includes("://")) return [{ index, unreadable: "a values file is given as a URL, and is never downloaded" }];
  if (isPlaceholder(rest)) return [{ index, unreadable: `the path of the values file ${code(rest)} is a template` }];
  const path = resolvePath(folder ?? "", rest);
  if (path === undefined) return [{ index, unreadable: `the values file ${code(rest)} is not in this repository` }];
  const isChartsOwn = !isLocal && reference === undefined && path === inFolder(folder ?? "", "values.yaml");
  return isChartsOwn ? [] : [{ index, path }];
}

/** A glob stands for the files that it matches, in the order of their names. */
export function expanded(file: ValueFile, tree: Tree): ValueFile[] {
  if (!("path" in file) || !file.path.includes("*")) return [file];
  const paths = tree.under(fixedFolderOf(file.path)).filter(globTest(file.path));
  return paths.length > 0 ? paths.map((path) => ({ ...file, path })) : [file];
}

function parametersOf(
  declaration: Declaration,
  helm: Path,
  kind: string,
  generated: Generated,
): (Assignment | Values)[] {
  return listAt(declaration.value, [...helm, kind]).map((parameter, index): Assignment | Values => {
    const entry = declaration.origin([...helm, kind, index]);
    const path = parseValuePath(stringAt(parameter, ["name"]) ?? "");
    if (!path) return unknownValues(entry, "this parameter's name cannot be read");
    const written = valueAt(parameter, ["value"]);
    const text = typeof written === "boolean" ? String(written) : (textAt(parameter, ["value"]) ?? "");
    const isString = valueAt(parameter, ["forceString"]) === true;
    const assignment: Assignment = {
      path,
      value: kind === "parameters" ? parseAssignedValue(fill(text, generated), isString) : new Unknown(),
      origin: {
        locate: (inside) => ({ ...entry.locate(["value"]), exact: inside.length === 0 }),
        edit([change]) {
          if (change?.at.length !== 0) return undefined;
          if (change.op === "quote") return entry.edit([{ op: "set", at: ["forceString"], value: true }]);
          if (change.op !== "set" || typeof change.value === "object") return undefined;
          const value = String(change.value);
          const needsForce = !isString && parseAssignedValue(value) !== change.value;
          return entry.edit([
            { op: "set", at: ["value"], value },
            ...(needsForce ? [{ op: "set", at: ["forceString"], value: true } as const] : []),
          ]);
        },
      },
    };
    return isPlaceholder(text)
      ? { ...assignment, origin: filledOrigin(assignment.origin, new Unknown(text), generated) }
      : assignment;
  });
}

function inlineOf(declaration: Declaration, helm: Path, generated: Generated): Values {
  const [text, object] = [
    [...helm, "values"],
    [...helm, "valuesObject"],
  ];
  const has = (path: Path): boolean => (valueAt(declaration.value, path) ?? "") !== "";
  if (!has(object)) return has(text) ? filledValuesAt(declaration, text, generated) : noValues();
  const values = filledValuesAt(declaration, object, generated);
  if (has(text))
    values.diagnostics.push({
      rule: "deploy/values-ignored",
      place: declaration.place(text),
      subject: "",
      message:
        "Argo CD reads `valuesObject` in place of `values`, so these values have no effect. Move them into `valuesObject`.",
      related: [{ ...declaration.place(object), message: "Read in their place" }],
    });
  return values;
}

/** The `.argocd-source` files that have Helm options. Image Updater writes them. */
async function overridesIn(paths: readonly string[], tree: Tree): Promise<Declaration[]> {
  const files = await Promise.all(paths.map((path) => tree.yaml(path)));
  return files
    .flatMap((file) => (file && Declaration.at(file, { file: file.path, document: 0, path: [] })) ?? [])
    .filter(({ value }) => isMap(value.helm));
}

/** What may change the Helm options in ways that are not followed. */
function unfollowed(declaration: Declaration, overrides: readonly Declaration[], generated: Generated): Values[] {
  const isPatched = /helm|source/.test(stringAt(declaration.value, ["spec", "templatePatch"]) ?? "");
  const origins = [
    ...(generated.helmTemplate ? [declaration.origin(generated.helmTemplate)] : []),
    ...(isPatched ? [declaration.origin(["spec", "templatePatch"])] : []),
    ...overrides
      .filter(({ value }) => ["values", "valuesObject", "valueFiles"].some((key) => valueAt(value, ["helm", key])))
      .map((override) => override.origin(["helm"])),
  ];
  return origins.map((origin) => unknownValues(origin, "this patch may set any value"));
}

/** In Argo CD's order: `valueFiles`, then `values` or `valuesObject`, then `parameters`. */
export async function helmValuesOf(
  declaration: Declaration,
  helm: Path,
  { files, overrideFiles }: { files: readonly ValueFile[]; overrideFiles: readonly string[] },
  generated: Generated,
  tree: Tree,
): Promise<Values> {
  const mayBeMissing = valueAt(declaration.value, [...helm, "ignoreMissingValueFiles"]) === true;
  const fromFiles = files.map(async (file) => {
    const place = declaration.place([...helm, "valueFiles", file.index]);
    if ("unreadable" in file) return uncheckedValues({ place, reason: file.unreadable });
    return mayBeMissing && !tree.has(file.path) ? noValues() : fileValues(tree, file.path, place);
  });
  const written = combineValues([...(await Promise.all(fromFiles)), inlineOf(declaration, helm, generated)]);
  // An empty layer is where a fix writes the first value.
  const blank = written.layers.length === 0 ? [declaration.valuesAt([...helm, "valuesObject"])] : [];
  const overrides = await overridesIn(overrideFiles, tree);
  // An override is a merge patch, so its list replaces the Application's.
  const parameters = ["parameters", "fileParameters"].flatMap((kind) => {
    const override = overrides.findLast(({ value }) => valueAt(value, ["helm", kind]) !== undefined);
    return parametersOf(override ?? declaration, override ? ["helm"] : helm, kind, generated);
  });
  const assigned = assignedLayer(
    parameters.filter((parameter) => "path" in parameter),
    written.layers,
  );
  return combineValues([
    written,
    ...blank,
    ...parameters.filter((parameter) => "layers" in parameter),
    { ...noValues(), layers: assigned },
    ...unfollowed(declaration, overrides, generated),
  ]);
}
