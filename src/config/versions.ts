import type { VersionInForce } from "../data/result.js";
import { listed } from "../data/words.js";
import type { Environment } from "../model/environment.js";
import { Version } from "../model/formats/version.js";
import { type Component, newestOf, RELEASES } from "../model/releases.js";
import type { Facts } from "./facts.js";

/** The version that is checked, and the others that the team may be running. */
export interface VersionChoice {
  version: Version;
  certainty: "stated" | "assumed" | "disputed" | "newer" | "older";
  alternatives: Version[];
}

export function chooseVersion(component: Component, facts: Facts): VersionChoice {
  const { known, assumedFrom } = RELEASES[component];
  const [oldest, newest] = [Version.of(known[0]), Version.of(newestOf(component))];
  const releases = known.map((text) => Version.of(text));
  const stated = (facts[component]?.value ?? []).flatMap((text) => Version.parse(text) ?? []);
  const last = stated.at(-1);
  if (!last)
    return {
      version: newest,
      certainty: "assumed",
      alternatives: releases.filter((release) => release !== newest && release.atLeast(assumedFrom)),
    };

  const clamped = (version: Version): Version =>
    version.before(known[0]) ? oldest : version.compare(newest) > 0 ? newest : version;
  if (stated.length > 1)
    return { version: clamped(last), certainty: "disputed", alternatives: stated.slice(0, -1).map(clamped) };
  if (last.before(known[0])) return { version: oldest, certainty: "older", alternatives: releases.slice(1) };
  return { version: clamped(last), certainty: clamped(last) === last ? "stated" : "newer", alternatives: [] };
}

export function environmentOf(facts: Facts): Environment {
  const installed = (component: Component): { version: Version; assumed: boolean; newerThanKnown: boolean } => {
    const { version } = chooseVersion(component, facts);
    const newest = Version.parse(facts[component]?.value.at(-1) ?? "");
    return {
      version,
      assumed: !newest,
      newerThanKnown: newest !== undefined && newest.compare(Version.of(newestOf(component))) > 0,
    };
  };
  return {
    kuberay: {
      featureGates: facts.kuberayGates?.value ?? {},
      batchScheduler: facts.batchScheduler?.value,
      ...installed("kuberay"),
      olderThanKnown: Version.parse(facts.kuberay?.value[0] ?? "")?.before(RELEASES.kuberay.known[0]) ?? false,
    },
    kueue: {
      featureGates: facts.kueueGates?.value ?? {},
      manageJobsWithoutQueueName: facts.manageJobsWithoutQueueName?.value ?? false,
      ...installed("kueue"),
    },
    yunikorn: installed("yunikorn"),
  };
}

export function describeVersion(component: Component, facts: Facts): VersionInForce {
  const { version, certainty } = chooseVersion(component, facts);
  const stated = facts[component];
  const notes = {
    stated: undefined,
    assumed: undefined,
    disputed: `pins disagree (${listed(stated?.value ?? [])}), so only errors on all of them block`,
    newer: `newer than any known, so checked as ${version.toString()}`,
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
