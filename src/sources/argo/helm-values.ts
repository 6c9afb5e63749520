import { uniqueBy } from "../../data/collections.js";
import { isScalar, Unknown, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import type { Node } from "../../repo/node.js";
import { inFolder, resolvePath } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";
import type { Declaration } from "../declarations.js";
import type { Values } from "../deployers.js";
import { assignedLayer, type Assignment, parseAssignedValue, parseValuePath } from "../values/assignments.js";
import { combineValues, deployedValues, noValues, uncheckedValues, unknownValues } from "../values/layers.js";
import { filledOrigin, filledValuesAt } from "./filled-values.js";
import { fill, type Generated } from "./parameters.js";

/** An entry of `valueFiles`, as the tree spells it. `ref` is the name of the source that it starts with. */
export type ValueFile = { index: number } & (
  | { path: string; ref?: string; /** Argo CD evidently looks for it in this repository. */ isHere?: boolean }
  | { unreadable: string; /** Its path, where that still has references in it. */ template?: string }
);

/** @param folder The chart's path, where it comes from a Git repository. */
export function valueFileOf(entry: string, index: number, folder: string | undefined, isLocal: boolean): ValueFile[] {
  // helm-secrets decrypts the file on the way.
  const [, reference, rest = ""] =
    /^(?:secrets(?:\+[\w-]+)?:\/\/(?:[^?]*\?)?)?(\$[\w-]+(?=\/))?([^]*)$/.exec(entry) ?? [];
  if (rest.includes("://")) return [{ index, unreadable: "a values file is given as a URL, and is never downloaded" }];
  if (isPlaceholder(rest))
    return [
      {
        index,
        unreadable: `the path of the values file ${code(rest)} is a template`,
        template: resolvePath(folder ?? "", rest),
      },
    ];
  const path = resolvePath(folder ?? "", rest);
  if (path === undefined) return [{ index, unreadable: `the values file ${code(rest)} is not in this repository` }];
  const isChartsOwn = !isLocal && reference === undefined && path === inFolder(folder ?? "", "values.yaml");
  return isChartsOwn ? [] : [{ index, path, ref: reference?.slice(1) }];
}

/** A glob expands to the files that it matches and no entry names, in the order of their names. Each file counts once. */
export function expanded(entries: readonly ValueFile[], tree: Tree): ValueFile[] {
  const named = new Set(entries.flatMap((file) => ("path" in file ? file.path : [])));
  const files = entries.flatMap((file): ValueFile[] => {
    if (!("path" in file) || !/[*?[]/.test(file.path) || tree.has(file.path)) return [file];
    const paths = tree.globbed(file.path);
    return paths.length > 0 ? paths.filter((path) => !named.has(path)).map((path) => ({ ...file, path })) : [file];
  });
  return uniqueBy(files, (file) => ("path" in file ? file.path : file.index));
}

/** Whether no file of the tree, other than those that are listed anyway, has such a path, whatever is filled in. */
function namesNothing(template: string | undefined, files: readonly ValueFile[], tree: Tree): boolean {
  const glob = template?.replace(/\{\{.*?\}\}/g, "*");
  return (
    glob !== undefined &&
    !isPlaceholder(glob) &&
    !tree.globbed(glob, true).some((path) => !files.some((file) => "path" in file && file.path === path))
  );
}

function parametersOf(helm: Node, kind: string, generated: Generated): (Assignment | Values)[] {
  return helm.at(kind).items.map((parameter): Assignment | Values => {
    const entry = parameter.origin;
    const path = parseValuePath(parameter.at("name").string ?? "");
    if (!path) return unknownValues(entry, "this parameter's name cannot be read");
    const written = parameter.at("value");
    const text = isScalar(written.value) ? String(written.value ?? "") : (written.text ?? "");
    const isString = parameter.at("forceString").value === true;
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

function inlineOf(declaration: Declaration, helm: Node, generated: Generated): Values {
  const [text, object] = [helm.at("values"), helm.at("valuesObject")];
  const has = ({ value }: Node): boolean => (value ?? "") !== "";
  if (!has(object)) return has(text) ? filledValuesAt(declaration, text, generated) : noValues();
  const values = filledValuesAt(declaration, object, generated);
  if (has(text))
    values.diagnostics.push({
      rule: "deploy/values-ignored",
      place: text.place,
      subject: "",
      message:
        "Argo CD ignores `values` when `valuesObject` is set, so these values have no effect. Move them into `valuesObject`.",
      related: [{ ...object.place, message: "Used instead of `values`" }],
    });
  return values;
}

/** What may change the Helm options in ways that are not followed. */
function unfollowed(declaration: Node, overrides: readonly Node[], generated: Generated): Values[] {
  const patch = declaration.at("spec", "templatePatch");
  const nodes = [
    ...(generated.helmTemplate ? [declaration.at(...generated.helmTemplate)] : []),
    ...(/helm|source/.test(patch.string ?? "") ? [patch] : []),
    ...overrides.filter((helm) => ["values", "valuesObject", "valueFiles"].some((key) => helm.at(key).value)),
  ];
  return nodes.map(({ origin }) => unknownValues(origin, "this patch may set any value"));
}

/**
 * The entries of `valueFiles` that name a file which Argo CD doesn't read.
 * @param refs The names of the Application's sources.
 * @param isPublished The chart comes from a Helm repository, so other paths lie inside it.
 */
export function unreachableFiles(
  helm: Node,
  files: readonly ValueFile[],
  refs: readonly (string | undefined)[],
  isPublished: boolean,
  tree: Tree,
): SourceDiagnostic[] {
  const outcome = helm.at("ignoreMissingValueFiles").value === true ? "its values are not used" : "the sync fails";
  return files.flatMap((file): SourceDiagnostic[] => {
    if (!("path" in file)) return [];
    const { path, ref, index } = file;
    const diagnostic = {
      rule: "deploy/values-file-missing",
      place: helm.at("valueFiles", index).place,
      subject: path,
    } as const;
    if (ref !== undefined && !refs.some((own) => own === ref || isPlaceholder(own ?? ""))) {
      const message = `No source of this Application has ${code(`ref: ${ref}`)}, so Argo CD cannot find this file and the sync fails. Add it to the source that contains the file.`;
      return [{ ...diagnostic, message }];
    }
    if (ref !== undefined || !isPublished || !tree.has(path)) return [];
    const message = `Argo CD looks for this file inside the downloaded chart, not in this repository, so ${outcome}. Add this repository to \`sources\` with \`ref: values\`, and use ${code(`$values/${path}`)}.`;
    return [{ ...diagnostic, message }];
  });
}

/** In Argo CD's order: `valueFiles`, then `values` or `valuesObject`, then `parameters`. */
export async function helmValuesOf(
  declaration: Declaration,
  helm: Node,
  { files, overrideFiles }: { files: readonly ValueFile[]; overrideFiles: readonly string[] },
  generated: Generated,
  tree: Tree,
): Promise<Values> {
  const mayBeMissing = helm.at("ignoreMissingValueFiles").value === true;
  const fromFiles = files.map(async (file) => {
    const { place } = helm.at("valueFiles", file.index);
    const isUnmatched = "unreadable" in file && namesNothing(file.template, files, tree);
    if (mayBeMissing && isUnmatched) return { ...noValues(), isUncertain: true };
    if ("unreadable" in file && generated.cluster !== undefined)
      return unknownValues(helm.at("valueFiles", file.index).origin, file.unreadable);
    if ("unreadable" in file) return uncheckedValues({ place, reason: file.unreadable });
    // It may be in another repository.
    if (mayBeMissing && !tree.has(file.path)) return { ...noValues(), isUncertain: true };
    return deployedValues(tree, file.path, place, file.isHere === true);
  });
  const written = combineValues([...(await Promise.all(fromFiles)), inlineOf(declaration, helm, generated)]);
  // An empty layer is where a fix writes the first value.
  const blank = written.layers.length === 0 ? [declaration.valuesAt(helm.at("valuesObject"))] : [];
  // Image Updater writes these files. Each is a merge patch, so its list replaces the Application's.
  const overrides = await Promise.all(overrideFiles.map(async (path) => (await tree.node(path)).at("helm")));
  const parameters = ["parameters", "fileParameters"].flatMap((kind) =>
    parametersOf(overrides.findLast(({ value }) => valueAt(value, [kind]) !== undefined) ?? helm, kind, generated),
  );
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
