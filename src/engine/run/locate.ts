import type { Enforcement } from "../../config/settings.js";
import { placeOnly } from "../../data/place.js";
import { samePath } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Location } from "../../repo/origin.js";
import type { Tree } from "../../repo/tree.js";
import { WHERE } from "../../rules/rule.js";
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
    severity: !written && !diagnostic.because && diagnostic.severity === "warning" ? "notice" : diagnostic.severity,
    message: [diagnostic.message, ...new Set(notes)].join(" "),
    place: (written ?? own).place,
    related: [...others.map(({ place, message }) => ({ ...place, message })), ...(own.related ?? [])],
    resource: name,
    introduced: true,
    fixable: own.exact ? diagnostic : undefined,
    own,
  };
}

/** Adds the places outside the resource that a finding rests on, also to its message. */
async function withWitnesses(
  finding: LocatedDiagnostic,
  { because, isOnNeighbour }: Diagnostic,
): Promise<LocatedDiagnostic> {
  if (!because) return finding;
  const all = await Promise.all(because.map(async (own) => ({ ...own, place: placeOnly(await own.witness.place()) })));
  const cited = all.map(({ place: { file, line }, isGone }) => code(isGone ? file : `${file}:${line}`));
  const message = finding.message.replaceAll(WHERE, () => cited.shift() ?? "");
  const [first, ...others] = all.flatMap(({ place, witness, isGone }) =>
    isGone ? [] : { ...place, message: witness.title },
  );
  const witnesses = all.map(({ place, witness: { title, inputs } }) => ({ title, inputs, place }));
  if (!first || !isOnNeighbour)
    return { ...finding, message, witnesses, related: [...(first ? [first] : []), ...others, ...finding.related] };
  const related = [{ ...placeOnly(finding.place), message: "The Ray resource" }, ...others];
  return { ...finding, message, witnesses, place: placeOnly(first), related, fixable: undefined };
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
    const { own, ...inResource } = await locateOne(resource, diagnostic);
    const finding = await withWitnesses(inResource, diagnostic);
    if (
      !enforcement.inlineIgnores ||
      !(await isSilenced(tree, diagnostic.rule, [finding.place, ...(own.related ?? [])]))
    )
      located.push(finding);
  }
  return located;
}
