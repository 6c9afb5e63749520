import { posix } from "node:path";
import { groupBy, uniqueBy } from "../../data/collections.js";
import { nearestTo, type Pin } from "../../data/pin.js";
import { Version } from "../../model/formats/version.js";

/** What a source finds, before it is settled against the other finds. */
export interface PinCandidate extends Pin {
  /** `crds` installs no operator. An `amendment`, such as a patch, changes an install that is made elsewhere. */
  role?: "crds" | "amendment";
  /** Within a group, a guess counts only for a component whose version nothing of a lower rank gives. */
  evidence?: { group: string; rank: number };
}

export type OperatorSettings = Pick<
  PinCandidate,
  "featureGates" | "batchScheduler" | "manageJobsWithoutQueueName" | "watches" | "incomplete"
>;

/** Later settings win, gate by gate. */
export function amended<Base extends OperatorSettings>(base: Base, later: OperatorSettings): Base {
  const { featureGates, batchScheduler, manageJobsWithoutQueueName, watches, incomplete } = later;
  return {
    ...base,
    ...(featureGates && {
      featureGates: { ...featureGates, value: { ...base.featureGates?.value, ...featureGates.value } },
    }),
    ...(batchScheduler && { batchScheduler }),
    ...(manageJobsWithoutQueueName && { manageJobsWithoutQueueName }),
    ...(watches && { watches }),
    ...(incomplete && { incomplete }),
  };
}

/** The CRDs come from the chart or base and the operator from the image, so two different minors both count. */
export function withAmendment(base: PinCandidate, amendment: Omit<PinCandidate, "component">): PinCandidate[] {
  const [pin, { version, place }] = [amended(base, amendment), amendment];
  if (version === undefined || version === pin.version) return [pin];
  const image = { ...pin, version, place };
  const [ofBase, ofImage] = [pin.version ?? "", version].map((text) => Version.parse(text)?.minorOnly);
  return ofBase === undefined || ofImage === undefined || ofBase === ofImage ? [image] : [pin, image];
}

/** Past this, a repository is not one that installs operators. */
const MAX_FINDS = 1000;

function applied(install: PinCandidate, amendment: PinCandidate): PinCandidate {
  const { version, place } = amendment;
  return { ...amended(install, amendment), ...(version && { version, place }) };
}

/** An amendment changes the installs in and under its folder. Of one elsewhere, a base, it makes an overlay's own copy. */
function amend(installs: readonly PinCandidate[], amendments: readonly PinCandidate[]): PinCandidate[] {
  const byFolder = groupBy(amendments, ({ component, place }) => `${component} ${posix.dirname(place.file)}`);
  const current = [...installs];
  const overlays: [index: number, amendment: PinCandidate][] = [];
  const alone: PinCandidate[] = [];
  for (const inFolder of byFolder.values()) {
    const { role: _role, ...amendment } = inFolder.reduce(applied);
    const folder = posix.dirname(amendment.place.file);
    const candidates = [...current.entries()].filter(([, { component }]) => component === amendment.component);
    if (candidates.length === 0) alone.push({ ...amendment, incomplete: true });
    for (const [index, install] of nearestTo(amendment.place.file, candidates, ([, { place }]) => place.file)) {
      if (folder === "." || install.place.file.startsWith(`${folder}/`)) current[index] = applied(install, amendment);
      else if (overlays.length < MAX_FINDS) overlays.push([index, amendment]);
    }
  }
  const copies = overlays.map(([index, amendment]) => ({
    ...applied(current[index] ?? amendment, amendment),
    home: amendment.place.file,
  }));
  return distinct([...current, ...copies, ...alone]);
}

function distinct(finds: readonly PinCandidate[]): PinCandidate[] {
  return uniqueBy(finds, ({ component, version, place, featureGates, batchScheduler, ...rest }) =>
    JSON.stringify([
      [component, version, place.file, place.line, rest.role, rest.incomplete, rest.home, rest.destination],
      [featureGates?.value, batchScheduler?.value, rest.manageJobsWithoutQueueName?.value, rest.watches?.value],
    ]),
  ).slice(0, MAX_FINDS);
}

function withoutNeedlessGuesses(all: readonly PinCandidate[]): PinCandidate[] {
  const groups = groupBy(all, ({ component, evidence }) => `${component} ${evidence?.group ?? ""}`);
  return all.flatMap(({ evidence, ...pin }) => {
    if (!evidence?.rank) return pin;
    const rivals = groups.get(`${pin.component} ${evidence.group}`) ?? [];
    const isOutranked = rivals.some((rival) => rival.version && (rival.evidence?.rank ?? 0) < evidence.rank);
    return pin.version && !isOutranked ? { ...pin, incomplete: true } : [];
  });
}

/** Folds patches into what they patch, and drops the CRDs that only repeat an operator's version. */
export function settle(all: readonly PinCandidate[]): Pin[] {
  const finds = distinct(withoutNeedlessGuesses(all));
  const withRole = (wanted: PinCandidate["role"]): PinCandidate[] => finds.filter(({ role }) => role === wanted);
  const installs = amend(withRole(undefined), withRole("amendment"));
  const installed = new Set(installs.map(({ component, version }) => `${component} ${version ?? ""}`));
  const crds = withRole("crds")
    .filter(({ component, version }) => version !== undefined && !installed.has(`${component} ${version}`))
    .map(({ role: _role, ...pin }) => ({ ...pin, incomplete: true }));
  return [...installs, ...crds];
}
