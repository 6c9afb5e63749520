import type { Version } from "../../../model/formats/version.js";
import type { Cluster } from "../../../model/kuberay/views.js";
import { imageOf, rayVersionOf } from "../../../model/ray/image.js";
import type { Report } from "../../rule.js";

/** The Ray releases whose Serve config and runtime environment are known. What two of them agree on holds in between. */
export const OLDEST_RAY = "2.39";
export const MIDDLE_RAY = "2.54";
export const NEWEST_RAY = "2.58";

export interface RayVersion {
  version?: Version;
  /** The Ray project's own image shows the version. Anyscale's builds accept more than Ray does. */
  isCertain: boolean;
}

export function releaseOf(cluster: Cluster | undefined): RayVersion {
  const { version, isCertain = false } = rayVersionOf(cluster) ?? {};
  return { version, isCertain: isCertain && !imageOf(cluster?.head)?.repository.startsWith("anyscale/") };
}

export function isAtMost(version: Version, minor: string): boolean {
  return version.before(minor) || version.minorOnly === minor;
}

export function isKnownRelease({ version, isCertain }: RayVersion, from = OLDEST_RAY, to = NEWEST_RAY): boolean {
  return isCertain && version !== undefined && version.atLeast(from) && isAtMost(version, to);
}

/** For a fault that another Ray release may accept: an error only on a release that is known to refuse it. */
export function byRelease(release: RayVersion, report: Report, from = OLDEST_RAY, to = NEWEST_RAY): Report {
  if (isKnownRelease(release, from, to)) return report;
  const range = from === to ? from : `${from} to ${to}`;
  const doubt =
    release.isCertain && release.version
      ? `this cluster runs ${release.version.toString()}`
      : "the images don't show which release this cluster runs";
  return { ...report, severity: "warning", message: `${report.message} That holds for Ray ${range}; ${doubt}.` };
}
