// Which facts a change is checked under. It cannot get past its own check by changing them.
import { isDeepStrictEqual } from "node:util";
import type { Pin } from "../data/pin.js";
import { Version } from "../model/formats/version.js";
import { type Component, COMPONENTS, newestOf } from "../model/releases.js";
import { compareVersions, type FactName, type Facts, pinnedVersions } from "./facts.js";
import type { Stated } from "./settings.js";

/** What one tree says about one deployment. */
export interface Evidence {
  facts: Facts;
  /** The pins that govern it, or would if the settings stated no version. */
  pins: Pin[];
  /** The releases that prose names. */
  mentions: Pin[];
  /** Every version that the settings state, for any deployment. */
  statedAnywhere: (component: Component) => string[];
}

/** A pin that the change moves away from the version that the settings state. */
export interface MovedPin {
  pin: Pin;
  stated: Stated<string[]>;
}

export interface FactsOfChange {
  /** The base branch's, which the base is checked under. */
  before: Facts;
  after: Facts;
  /** Where the change alters facts other than by an upgrade: `before`, with its upgrades only. */
  alsoUnder?: Facts;
  changed: FactName[];
  movedPins: MovedPin[];
}

/** A minor version stands for any of its patches. */
function agrees(pinned: string | undefined, stated: string): boolean {
  const [a, b] = [Version.parse(pinned ?? ""), Version.parse(stated)];
  return a?.minorOnly === b?.minorOnly && (a?.patch === undefined || b?.patch === undefined || a.patch === b.patch);
}

function movedPins(component: Component, base: Evidence, head: Evidence): MovedPin[] {
  const [stated, earlier] = [head.facts[component], base.facts[component]];
  if (stated?.source !== "settings" || earlier?.source !== "settings") return [];
  const [version = "", earlierVersion = ""] = [stated.value[0], earlier.value[0]];
  const onlyIn = (side: Evidence, other: Evidence): Pin[] =>
    side.pins.filter(
      (pin) =>
        pin.component === component &&
        !other.pins.some(({ place, version: same }) => place.file === pin.place.file && same === pin.version),
    );
  const left = onlyIn(base, head).flatMap((pin) => pin.version ?? []);
  const wasStated = left.some((old) => agrees(old, earlierVersion));
  // Such a pin is another cluster's.
  const wasStatedElsewhere = left.some((old) => base.statedAnywhere(component).some((other) => agrees(old, other)));
  const movesAway = (to: string): boolean =>
    wasStated || (!wasStatedElsewhere && [version, ...left].every((from) => compareVersions(to, from) > 0));
  return onlyIn(head, base)
    .filter(({ version: to }) => to && left.length > 0 && !left.includes(to) && !agrees(to, version) && movesAway(to))
    .map((pin) => ({ pin, stated }));
}

/** The head's facts, in which a moved pin counts in place of the settings that it leaves behind. */
function following(moved: readonly MovedPin[], { facts, pins }: Evidence): Facts {
  const followed = { ...facts };
  for (const { pin, stated } of moved) {
    const isInForce = (other: Pin): boolean =>
      moved.some((one) => one.pin === other) || agrees(other.version, stated.value[0] ?? "");
    followed[pin.component] = pinnedVersions(pins.filter((one) => one.component === pin.component && isInForce(one)));
  }
  return followed;
}

/** Only a pin may move past the known releases: to write such a version into the settings would silence the check. */
function isUpgrade(component: Component, from: Facts[Component], to: Facts[Component]): boolean {
  if (!to) return false;
  const newest = newestOf(component);
  const range = (versions: string[] = []): string[] => [versions[0] ?? newest, versions.at(-1) ?? newest];
  const old = range(from?.value);
  return range(to.value).every(
    (version, index) =>
      ((to.source === "pin" && from !== undefined) || compareVersions(version, newest) <= 0) &&
      compareVersions(version, old[index] ?? newest) >= 0,
  );
}

function withHints(facts: Facts, { facts: earlier, mentions }: Evidence): Facts {
  const hints = COMPONENTS.filter((component) => !facts[component]).flatMap((component) => {
    const deleted = earlier[component]?.source === "pin" ? earlier[component].value : [];
    const named = mentions.flatMap((mention) => (mention.component === component && mention.version) || []);
    return deleted.length + named.length > 0 ? [[component, [...new Set([...deleted, ...named])]] as const] : [];
  });
  return hints.length > 0 ? { ...facts, hints: Object.fromEntries(hints) } : facts;
}

/** The facts of a tree that is checked without a base. */
export function factsOfTree(evidence: Evidence): FactsOfChange {
  const facts = withHints(evidence.facts, evidence);
  return { before: facts, after: facts, changed: [], movedPins: [] };
}

/** Takes what the pull request changes from its head, and everything else from the base branch's tip. */
export function factsOfChange(tip: Evidence, base: Evidence, head: Evidence): FactsOfChange {
  const moved = COMPONENTS.flatMap((component) => movedPins(component, base, head));
  const own = following(moved, head);
  const names = Object.keys(own) as FactName[];
  const differs = (name: FactName, { facts }: Evidence): boolean =>
    !isDeepStrictEqual(facts[name]?.value, own[name]?.value);
  const changed = names.filter((name) => differs(name, base) && differs(name, tip));
  const taking = (taken: FactName[]): Facts =>
    withHints({ ...tip.facts, ...Object.fromEntries(taken.map((name) => [name, own[name]])) }, tip);
  const upgraded = COMPONENTS.filter(
    (component) => changed.includes(component) && isUpgrade(component, tip.facts[component], own[component]),
  );
  return {
    before: taking([]),
    after: taking([...changed, ...names.filter((name) => !differs(name, tip))]),
    alsoUnder: upgraded.length < changed.length ? taking(upgraded) : undefined,
    changed,
    movedPins: moved.filter(({ pin }) => changed.includes(pin.component)),
  };
}
