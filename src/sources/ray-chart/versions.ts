import { isInRange } from "../../model/formats/version-range.js";
import { Version } from "../../model/formats/version.js";

const NEWEST_RELEASE = "1.7.0";
/** The newest patch of each minor, and the earlier patches whose templates differ from it. Newest first. */
const RELEASES = [NEWEST_RELEASE, "1.6.2", "1.5.2", "1.4.2", "1.3.2", "1.2.2", "1.2.1", "1.1.1"];
export const KNOWN_RANGE = "1.1 to 1.7";
export const NEWEST = Version.of(NEWEST_RELEASE);

export const isOlderThanKnown = (wanted: string): boolean => /^[\s<=~^v]{0,6}(?:0\.|1\.0\b)/.test(wanted);

/** The release that a version or a range resolves to. Undefined where the model doesn't cover it. */
export function chartVersionOf(wanted = "*"): Version | undefined {
  const exact = Version.parse(wanted);
  const releases = RELEASES.map((release) => Version.of(release));
  if (exact?.patch !== undefined)
    return releases.some(({ minorOnly }) => minorOnly === exact.minorOnly) ? exact : undefined;
  return releases.find((release) => isInRange(release, wanted));
}
