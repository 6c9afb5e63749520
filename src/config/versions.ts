import { perObject } from "../data/collections.js";
import type { VersionInForce } from "../data/result.js";
import { listed } from "../data/words.js";
import type { Environment } from "../model/environment.js";
import { Version } from "../model/formats/version.js";
import { type Component, newestOf, RELEASES } from "../model/releases.js";
import { compareVersions, type Facts } from "./facts.js";

/** The version that is checked, and the others that the team may be running. */
export interface VersionChoice {
  version: Version;
  certainty: "stated" | "assumed" | "disputed" | "newer" | "older";
  alternatives: string[];
}

/** Whether a version is floating, or a release after the newest known. */
export const isNewerThanKnown = (component: Component, version: string): boolean =>
  compareVersions(version, newestOf(component)) > 0;

export const isOlderThanKnown = (component: Component, version: string): boolean =>
  Version.parse(version)?.before(RELEASES[component].known[0]) ?? false;

/** The known release that stands for a version. */
function checkedAs(component: Component, version: string): Version {
  if (isOlderThanKnown(component, version)) return Version.of(RELEASES[component].known[0]);
  return Version.of(isNewerThanKnown(component, version) ? newestOf(component) : version);
}

export function chooseVersion(component: Component, facts: Facts): VersionChoice {
  const { known, assumedFrom } = RELEASES[component];
  const stated = facts[component]?.value ?? [];
  const last = stated.at(-1);
  if (last === undefined) {
    const recent = known.slice(0, -1).filter((release) => Version.of(release).atLeast(assumedFrom));
    const alternatives = [...new Set([...(facts.hints?.[component] ?? []), ...recent])].sort(compareVersions);
    return { version: Version.of(newestOf(component)), certainty: "assumed", alternatives };
  }
  const version = checkedAs(component, last);
  if (stated.length > 1) return { version, certainty: "disputed", alternatives: stated.slice(0, -1) };
  if (isOlderThanKnown(component, last)) return { version, certainty: "older", alternatives: known.slice(1) };
  return { version, certainty: isNewerThanKnown(component, last) ? "newer" : "stated", alternatives: [] };
}

/** The same cluster with another version of one component. */
export function withVersion(environment: Environment, component: Component, version: string): Environment {
  const installed = { ...environment[component], version: checkedAs(component, version) };
  const olderThanKnown = environment.kuberay.olderThanKnown || isOlderThanKnown(component, version);
  return { ...environment, [component]: component === "kuberay" ? { ...installed, olderThanKnown } : installed };
}

export const environmentOf = perObject((facts: Facts): Environment => {
  const installed = (component: Component): { version: Version; assumed: boolean; newerThanKnown: boolean } => {
    const { version } = chooseVersion(component, facts);
    const newest = facts[component]?.value.at(-1);
    return { version, assumed: !newest, newerThanKnown: newest !== undefined && isNewerThanKnown(component, newest) };
  };
  return {
    kuberay: {
      featureGates: facts.kuberayGates?.value ?? {},
      batchScheduler: facts.batchScheduler?.value,
      ...installed("kuberay"),
      olderThanKnown: isOlderThanKnown("kuberay", facts.kuberay?.value[0] ?? ""),
    },
    kueue: {
      featureGates: facts.kueueGates?.value ?? {},
      manageJobsWithoutQueueName: facts.manageJobsWithoutQueueName?.value ?? false,
      ...installed("kueue"),
    },
    yunikorn: installed("yunikorn"),
    rayImages: facts.rayImages?.value,
  };
});

export function describeVersion(component: Component, facts: Facts): VersionInForce {
  const { version, certainty } = chooseVersion(component, facts);
  const stated = facts[component];
  const notes = {
    stated: undefined,
    assumed: undefined,
    disputed: `pins disagree (${listed(stated?.value ?? [])}), so only errors on all of them block`,
    newer: `${Version.parse(stated?.value[0] ?? "") ? "newer than any known" : "floating"}, so checked as ${version.toString()}`,
    older: `older than any known, so checked as ${version.toString()}`,
  };
  return {
    component: RELEASES[component].title,
    version: stated?.value.at(-1) ?? version.toString(),
    source: stated?.source ?? "assumed",
    place: stated?.place,
    note: notes[certainty],
  };
}
