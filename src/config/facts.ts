import type { Pin } from "../data/pin.js";
import { type ApplyMode, BATCH_SCHEDULERS, type BatchScheduler } from "../model/environment.js";
import { Version } from "../model/formats/version.js";
import { type Component, COMPONENTS } from "../model/releases.js";
import type { Paths, Settings, Stated } from "./settings.js";

type Gates = Readonly<Record<string, boolean>>;

/**
 * What a tree says about the cluster that one target goes to.
 * A component's value lists its versions, oldest first and floating ones last.
 */
export interface Facts extends Partial<Record<Component, Stated<string[]>>> {
  kuberayGates?: Stated<Gates>;
  batchScheduler?: Stated<BatchScheduler>;
  crds?: Stated<CrdFiles>;
  kueueGates?: Stated<Gates>;
  /** The components whose pins don't show all their gates, and whose gates the settings don't list. */
  hiddenGates?: Stated<Component[]>;
  manageJobsWithoutQueueName?: Stated<boolean>;
  apply?: Stated<ApplyMode>;
  rayImages?: Stated<string[]>;
  /** Releases that may be running where the version is assumed: the base's prose names them, or a deleted pin did. */
  hints?: Partial<Record<Component, string[]>>;
}

/** The facts that a change can alter. */
export type FactName = Exclude<keyof Facts, "hints">;

export interface CrdFiles {
  /** Each glob that adds files, with its index in the setting. */
  matches: { glob: string; index: number; paths: string[] }[];
  /** The hash of each file that matches. */
  hashes: Record<string, string>;
}

/** A floating name, such as `nightly`, is later than every release. */
export function compareVersions(a: string, b: string): number {
  const [first, second] = [Version.parse(a), Version.parse(b)];
  return first && second ? first.compare(second) : Number(!first) - Number(!second);
}

export function pinnedVersions(pins: readonly Pin[]): Stated<string[]> | undefined {
  const versioned = pins
    .flatMap(({ version, place }) => (version === undefined ? [] : { version, place }))
    .sort((a, b) => compareVersions(a.version, b.version));
  const newest = versioned.at(-1);
  return newest && { value: [...new Set(versioned.map(({ version }) => version))], source: "pin", place: newest.place };
}

/** Where equally near pins disagree on a gate it counts as on, since a gate that is off is what rejects a manifest. */
function mergedGates(pins: readonly Pin[], stated: readonly Stated<Gates>[]): Stated<Gates> | undefined {
  const pinned = pins.flatMap(({ featureGates }): Stated<Gates>[] =>
    featureGates ? [{ ...featureGates, source: "pin" }] : [],
  );
  const entries = [
    ...pinned.flatMap(({ value }) => Object.entries(value)).sort(([, a], [, b]) => Number(a) - Number(b)),
    ...stated.flatMap(({ value }) => Object.entries(value)),
  ];
  const last = stated.at(-1) ?? pinned.at(-1);
  return last && { ...last, value: Object.fromEntries(entries.sort(([a], [b]) => a.localeCompare(b))) };
}

function agreed<Type>(statements: readonly (Omit<Stated<Type>, "source"> | undefined)[]): Stated<Type> | undefined {
  const [first] = statements;
  return first && statements.every((other) => other?.value === first.value) ? { ...first, source: "pin" } : undefined;
}

/** @param pins Those that govern it. */
export function factsFor(
  paths: Paths,
  settings: Settings,
  pins: readonly Pin[],
  crdFiles: (globs: string[]) => CrdFiles,
): Facts {
  const pinsOf = (component: Component): Pin[] => pins.filter((pin) => pin.component === component);
  const [kuberayPins, kueuePins] = [pinsOf("kuberay"), pinsOf("kueue")];
  const statedGates = (component: "kuberay" | "kueue"): Stated<Gates>[] =>
    settings.all(paths, [component, "featureGates"], (values) => values[component]?.featureGates);
  const hiding = (["kuberay", "kueue"] as const).flatMap((component) =>
    statedGates(component).length > 0 ? [] : (pinsOf(component).find(({ incomplete }) => incomplete) ?? []),
  );
  const pinnedScheduler = agreed(kuberayPins.map(({ batchScheduler }) => batchScheduler));
  const scheduler = BATCH_SCHEDULERS.find((name) => name === pinnedScheduler?.value);
  const crds = settings.all(paths, ["kuberay", "crds"], (values) => values.kuberay?.crds).at(-1);
  const named = crds && crdFiles(crds.value);
  const facts: Facts = {
    kuberayGates: mergedGates(kuberayPins, statedGates("kuberay")),
    kueueGates: mergedGates(kueuePins, statedGates("kueue")),
    hiddenGates: hiding[0] && {
      value: hiding.map(({ component }) => component),
      source: "pin",
      place: hiding[0].place,
    },
    batchScheduler:
      settings.all(paths, ["kuberay", "batchScheduler"], (values) => values.kuberay?.batchScheduler).at(-1) ??
      (pinnedScheduler && scheduler && { ...pinnedScheduler, value: scheduler }),
    manageJobsWithoutQueueName:
      settings
        .all(paths, ["kueue", "manageJobsWithoutQueueName"], (values) => values.kueue?.manageJobsWithoutQueueName)
        .at(-1) ?? agreed(kueuePins.map(({ manageJobsWithoutQueueName }) => manageJobsWithoutQueueName)),
    crds: crds && named?.matches.length ? { ...crds, value: named } : undefined,
    apply: settings.all(paths, ["apply"], (values) => values.apply).at(-1),
    rayImages: settings.all(paths, ["ray", "images"], (values) => values.ray?.images).at(-1),
  };
  for (const component of COMPONENTS) {
    const stated = settings.all(paths, [component, "version"], (values) => values[component]?.version).at(-1);
    facts[component] = stated
      ? { ...stated, value: [String(Version.parse(stated.value))] }
      : pinnedVersions(pinsOf(component));
  }
  return facts;
}
