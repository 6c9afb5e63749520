import type { Enforcement } from "../../config/settings.js";
import { samePath } from "../../data/value.js";
import type { Location } from "../../repo/origin.js";
import type { Tree } from "../../repo/tree.js";
import type { TargetResource } from "../compare/pairing.js";
import { isSilenced } from "../suppress/inline-ignores.js";
import type { Diagnostic, LocatedDiagnostic } from "./diagnostic.js";

async function locateOne(
  { origin, name }: TargetResource,
  diagnostic: Diagnostic,
): Promise<LocatedDiagnostic & { own: Location }> {
  const isAboutKey = diagnostic.fix?.changes.some(({ op, at }) => op === "rename" && samePath(at, diagnostic.path));
  const own = await origin.locate(diagnostic.path, isAboutKey);
  const others: (Location & { message: string })[] = [];
  for (const { path, message } of diagnostic.also) others.push({ ...(await origin.locate(path)), message });

  // A chart's default is not the author's mistake, so the finding goes to what the author wrote, if anything.
  const written = own.byDefault ? others.find(({ byDefault }) => !byDefault) : own;
  const notes = [own, ...others.filter(({ byDefault }) => byDefault)].flatMap(({ note }) => note ?? []);
  const { rule, component, field, offending, block } = diagnostic;
  return {
    rule,
    component,
    field,
    offending,
    block,
    severity: !written && diagnostic.severity === "warning" ? "notice" : diagnostic.severity,
    message: [diagnostic.message, ...new Set(notes)].join(" "),
    place: (written ?? own).place,
    related: [...others.map(({ place, message }) => ({ ...place, message })), ...(own.related ?? [])],
    resource: name,
    introduced: true,
    fixable: own.exact ? diagnostic : undefined,
    own,
  };
}

/** Gives diagnostics their places, and drops those that an inline ignore silences. */
export async function locate(
  resource: TargetResource,
  diagnostics: readonly Diagnostic[],
  tree: Tree,
  enforcement: Enforcement,
): Promise<LocatedDiagnostic[]> {
  const located: LocatedDiagnostic[] = [];
  for (const diagnostic of diagnostics) {
    const { own, ...finding } = await locateOne(resource, diagnostic);
    if (
      !enforcement.inlineIgnores ||
      !(await isSilenced(tree, diagnostic.rule, [finding.place, ...(own.related ?? [])]))
    )
      located.push(finding);
  }
  return located;
}
