// Another Ray release may accept what the known ones reject, so such a finding is an error only where it was verified.
import type { Version } from "../../model/formats/version.js";
import type { Group } from "../../model/kuberay/views.js";
import { autoscalerRayVersion } from "../../model/ray/autoscaler.js";
import { configRayVersion } from "../../model/ray/image.js";
import { isRayIn, RAY_FACTS, type RayRange } from "../../model/ray/releases.js";
import type { StartCommand } from "../../model/ray/start.js";
import type { Context, Report } from "../rule.js";

export function errorIfVerified(report: Report, ray: Version | undefined, range: Required<RayRange>): Report {
  if (isRayIn(ray, range)) return report;
  const releases = range.from === range.to ? range.from : `${range.from} to ${range.to}`;
  const image = ray ? `runs ${ray.toString()}` : "doesn't show which release it runs";
  const reason = `This is only a warning because it was verified for Ray ${releases}, and the image ${image}.`;
  return { ...report, severity: "warning", message: `${report.message} ${reason}` };
}

/** For a start parameter. It is a warning unless it is sure to reach `ray start` and make it exit. */
export function startError({ line, ray }: StartCommand, report: Report, exits = true): Report {
  if (!exits || line === "unknown") return { ...report, severity: "warning" };
  return errorIfVerified(report, ray, RAY_FACTS.startErrors);
}

export const autoscalerError = ({ cluster }: Group, report: Report): Report =>
  errorIfVerified(report, autoscalerRayVersion(cluster).certain, RAY_FACTS.startErrors);

/** For a Serve config or a runtime environment. */
export function reportConfigError(context: Context, report: Report, range?: Required<RayRange>): void {
  context.report(errorIfVerified(report, configRayVersion(context.cluster).certain, range ?? RAY_FACTS.configErrors));
}
