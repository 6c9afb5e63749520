// A guess must not block: an error that another cluster which the team may run would accept becomes a warning.
import type { Facts } from "../../config/facts.js";
import { SETTINGS_PATH } from "../../config/settings.js";
import { chooseVersion, isOlderThanKnown, type VersionChoice, withVersion } from "../../config/versions.js";
import { isRule } from "../../data/rule-ids.js";
import { formatPath, type Path } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import type { Environment } from "../../model/environment.js";
import { KUBERAY_GATES } from "../../model/kuberay/gates.js";
import { type Component, COMPONENTS, RELEASES, versionAdvice } from "../../model/releases.js";
import { asWarning, type Diagnostic, isError, withoutSafeFix } from "./diagnostic.js";

/** The gates that let a component accept more. */
const ADMITTING_GATES = { kuberay: Object.keys(KUBERAY_GATES), kueue: ["ElasticJobsViaWorkloadSlices"] };

/** Runs the rules under each of some other clusters: all of them, or only those with these ids. */
type Run = (environments: readonly Environment[], only?: readonly string[]) => Diagnostic[][];

interface Uncertainty {
  component: Component;
  /** The other clusters that the files leave possible. */
  alternatives: { name: string; environment: Environment }[];
  /** Says why an error is only a warning, given the names of those that accept it. */
  explain: (accepting: string[]) => string;
}

/** Whether a cluster that gives these errors rejects what a diagnostic is about, if only for another reason. */
function rejectionsIn(errors: readonly Diagnostic[]): (diagnostic: Diagnostic) => boolean {
  if (errors.some((error) => isRule(error, "schema/not-served"))) return () => true;
  const pathsOf = (diagnostics: readonly Diagnostic[]): Set<string> =>
    new Set(diagnostics.map(({ path }) => formatPath(path)));
  const [rejected, unknown] = [
    pathsOf(errors),
    pathsOf(errors.filter((error) => isRule(error, "schema/unknown-field"))),
  ];
  const isUnder = (paths: Set<string>, path: Path): boolean =>
    paths.has("") || path.some((_key, depth) => paths.has(formatPath(path.slice(0, depth + 1))));
  return ({ path, also }) => isUnder(rejected, path) || also.some((related) => isUnder(unknown, related.path));
}

function explainVersion(component: Component, { certainty, version }: VersionChoice, accepting: string[]): string {
  const { title } = RELEASES[component];
  if (certainty === "older")
    return `This depends on the version, and yours is older than ${title} ${version.toString()}, the oldest known release.`;
  const names = accepting.filter((name, _index, all) => !all.some((other) => name.startsWith(`${other}.`)));
  const uncertainty = certainty === "assumed" ? "no version is specified" : "the repository's pins disagree";
  return `This is only a warning because ${uncertainty} and ${title} ${listed([...new Set(names)])} would accept it. ${versionAdvice(component)}`;
}

function uncertainVersion(component: Component, facts: Facts, inForce: Environment): Uncertainty {
  const choice = chooseVersion(component, facts);
  return {
    component,
    alternatives: choice.alternatives.map((name) => ({ name, environment: withVersion(inForce, component, name) })),
    explain: (accepting) => explainVersion(component, choice, accepting),
  };
}

function uncertainGates(component: keyof typeof ADMITTING_GATES, facts: Facts, inForce: Environment): Uncertainty {
  const installed = inForce[component];
  const featureGates = {
    ...Object.fromEntries(ADMITTING_GATES[component].map((gate) => [gate, true])),
    ...installed.featureGates,
  };
  const environment = { ...inForce, [component]: { ...installed, featureGates } };
  return {
    component,
    alternatives: facts.hiddenGates?.value.includes(component) ? [{ name: "", environment }] : [],
    explain: () =>
      `This is only a warning because the repository doesn't show all of ${RELEASES[component].title}'s feature gates. Set them as ${code(`${component}.featureGates`)} in ${code(SETTINGS_PATH)}.`,
  };
}

function downgrade(
  diagnostics: Diagnostic[],
  { component, alternatives, explain }: Uncertainty,
  run: Run,
): Diagnostic[] {
  const isUncertain = (diagnostic: Diagnostic): boolean =>
    isError(diagnostic) && (component === "kuberay" || diagnostic.component === component);
  const uncertain = diagnostics.filter(isUncertain);
  if (uncertain.length === 0) return diagnostics;
  const environments = alternatives.map(({ environment }) => environment);
  const rejectionsBy = (only?: readonly string[]): ((diagnostic: Diagnostic) => boolean)[] =>
    run(environments, only).map((found) => rejectionsIn(found.filter(isError)));
  // Most mistakes are the same on every version. Only where one is not may another rule reject its field.
  if (rejectionsBy(uncertain.map(({ rule }) => rule)).every((rejects) => uncertain.every(rejects))) return diagnostics;
  const rejections = rejectionsBy();
  return diagnostics.map((diagnostic) => {
    const accepting = isUncertain(diagnostic)
      ? alternatives.filter((_other, index) => !rejections[index]?.(diagnostic))
      : [];
    return accepting.length > 0 ? asWarning(diagnostic, explain(accepting.map(({ name }) => name))) : diagnostic;
  });
}

/** What was found under the environment in effect, with the errors that rest on a guess as warnings. */
export function withUncertainty(
  facts: Facts,
  inForce: Environment,
  found: readonly Diagnostic[],
  run: Run,
): Diagnostic[] {
  // A fix may use what a release older than any known lacks, such as `ray.io/v1`.
  const possible = facts.kuberay?.value ?? facts.hints?.kuberay ?? [];
  const isOlder = possible.some((version) => isOlderThanKnown("kuberay", version));
  const diagnostics = isOlder ? found.map(withoutSafeFix) : [...found];
  if (!diagnostics.some(isError)) return diagnostics;
  const uncertainties = [
    ...COMPONENTS.map((component) => uncertainVersion(component, facts, inForce)),
    uncertainGates("kuberay", facts, inForce),
    uncertainGates("kueue", facts, inForce),
  ];
  return uncertainties.reduce((left, uncertainty) => downgrade(left, uncertainty, run), diagnostics);
}
