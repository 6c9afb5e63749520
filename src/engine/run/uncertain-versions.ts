// A guess must not block: an error that another cluster which the team may run would accept becomes a warning.
import type { Facts } from "../../config/facts.js";
import { SETTINGS_PATH } from "../../config/settings.js";
import { chooseVersion, type VersionChoice } from "../../config/versions.js";
import { isRule } from "../../data/rule-ids.js";
import { formatPath, type Path } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import type { Environment } from "../../model/environment.js";
import type { Version } from "../../model/formats/version.js";
import { KUBERAY_GATES } from "../../model/kuberay/gates.js";
import { type Component, COMPONENTS, RELEASES } from "../../model/releases.js";
import { type Diagnostic, isError } from "./diagnostic.js";

/** The gates that let a component accept more. */
const ADMITTING_GATES = { kuberay: Object.keys(KUBERAY_GATES), kueue: ["ElasticJobsViaWorkloadSlices"] };

interface Uncertainty {
  component: Component;
  /** The other clusters that the files leave possible. */
  alternatives: Environment[];
  /** Says why an error is only a warning, given those of them that accept it. */
  explain: (accepting: Environment[]) => string;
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

function explainVersion(component: Component, { certainty, version }: VersionChoice, accepting: Version[]): string {
  const { title } = RELEASES[component];
  if (certainty === "older")
    return `This depends on the version, and yours is older than ${title} ${version.toString()}, the oldest known release.`;
  const names = accepting.map(String).filter((name, _index, all) => !all.some((other) => name.startsWith(`${other}.`)));
  const uncertainty = certainty === "assumed" ? "no version is specified" : "the repository's pins disagree";
  return `This is only a warning because ${uncertainty} and ${title} ${listed([...new Set(names)])} would accept it. Set your version as ${code(`${component}.version`)} in ${code(SETTINGS_PATH)}.`;
}

function uncertainVersion(component: Component, facts: Facts, inForce: Environment): Uncertainty {
  const choice = chooseVersion(component, facts);
  return {
    component,
    alternatives: choice.alternatives.map((version) => ({
      ...inForce,
      [component]: { ...inForce[component], version },
    })),
    explain: (accepting) =>
      explainVersion(
        component,
        choice,
        accepting.map((other) => other[component].version),
      ),
  };
}

function uncertainGates(component: keyof typeof ADMITTING_GATES, facts: Facts, inForce: Environment): Uncertainty {
  const installed = inForce[component];
  const featureGates = {
    ...Object.fromEntries(ADMITTING_GATES[component].map((gate) => [gate, true])),
    ...installed.featureGates,
  };
  const areHidden =
    facts.hiddenGates?.value.includes(component) || chooseVersion(component, facts).certainty === "newer";
  return {
    component,
    alternatives: areHidden ? [{ ...inForce, [component]: { ...installed, featureGates } }] : [],
    explain: () =>
      `This is only a warning because the repository doesn't show all of ${RELEASES[component].title}'s feature gates. Set them as ${code(`${component}.featureGates`)} in ${code(SETTINGS_PATH)}.`,
  };
}

function downgrade(
  diagnostics: Diagnostic[],
  { component, alternatives, explain }: Uncertainty,
  run: (environment: Environment) => Diagnostic[],
): Diagnostic[] {
  const isUncertain = (diagnostic: Diagnostic): boolean =>
    isError(diagnostic) && (component === "kuberay" || diagnostic.component === component);
  if (!diagnostics.some(isUncertain)) return diagnostics;
  const rejections = alternatives.map((environment) => rejectionsIn(run(environment).filter(isError)));
  return diagnostics.map((diagnostic) => {
    const accepting = isUncertain(diagnostic)
      ? alternatives.filter((_other, index) => !rejections[index]?.(diagnostic))
      : [];
    return accepting.length > 0
      ? { ...diagnostic, severity: "warning", message: `${diagnostic.message} ${explain(accepting)}` }
      : diagnostic;
  });
}

/** What was found under the environment in effect, with the errors that rest on a guess as warnings. */
export function withUncertainty(
  facts: Facts,
  inForce: Environment,
  found: readonly Diagnostic[],
  run: (environment: Environment) => Diagnostic[],
): Diagnostic[] {
  // A fix may use what a release older than any known lacks, such as `ray.io/v1`.
  const isOlder = chooseVersion("kuberay", facts).certainty === "older";
  const diagnostics = found.map((diagnostic) =>
    isOlder && diagnostic.fix ? { ...diagnostic, fix: { ...diagnostic.fix, safe: false } } : diagnostic,
  );
  if (!diagnostics.some(isError)) return diagnostics;
  const uncertainties = [
    ...COMPONENTS.map((component) => uncertainVersion(component, facts, inForce)),
    uncertainGates("kuberay", facts, inForce),
    uncertainGates("kueue", facts, inForce),
  ];
  return uncertainties.reduce((left, uncertainty) => downgrade(left, uncertainty, run), diagnostics);
}
