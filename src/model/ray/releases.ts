// What is known of which Ray release. Ray 2.39, 2.52 and 2.54 were run and 2.58 was read: what two of them agree on
// applies in between.
import type { Version } from "../formats/version.js";

/** The releases for which a fact was verified. Without `to`, it is assumed to apply to every later one. */
export interface RayRange {
  from: string;
  /** A minor release, with all its patches. */
  to?: string;
}

export const RAY_FACTS = {
  /** What `ray start` and the autoscaler exit on. */
  startErrors: { from: "2.0", to: "2.54" },
  addedFlags: { from: "2.40" },
  removedFlags: { from: "2.52.1" },
  /** `no-redirect-output` exists, but `ray start` exits on it. */
  refusesNoRedirect: { from: "2.39", to: "2.52" },
  /** `labels` is read as `key=value` pairs, as well as JSON. */
  labelPairs: { after: "2.39" },
  readsSpillingAtStart: { from: "2.52" },
  workerTempDir: { from: "2.55" },
  largerHead: { from: "2.52" },
  tokenAuth: { from: "2.52" },
  /** The agent answers `/api/healthz`. */
  healthEndpoint: { from: "2.53" },
  autoscalerReadsCpuRequest: { from: "2.40" },
  /** It no longer crashes on a group with TPUs and no `nodeSelector`. */
  autoscalerWithoutTpuSelector: { from: "2.40" },
  autoscalerHeadNamedHeadgroup: { from: "2.40" },
  autoscalerWithoutStartParams: { from: "2.45" },
  defaultPython39: { from: "2.11", to: "2.51" },
  defaultPython310: { from: "2.52", to: "2.58" },

  /** What Ray rejects in a Serve config and in a runtime environment. */
  configErrors: { from: "2.39", to: "2.58" },
  /** The same for newer fields. `after` is the newest release that is known not to have them. */
  fieldsAfter29: { after: "2.9" },
  fieldsAfter239: { after: "2.39", from: "2.52", to: "2.58" },
  fieldsAfter252: { after: "2.52", from: "2.54", to: "2.58" },
  fieldsAfter254: { after: "2.54", from: "2.58", to: "2.58" },
  serveLlm: { from: "2.52", to: "2.58" },
  /** The parts of `ray.serve.llm` that change with most releases, such as its lists of engines and accelerators. */
  serveLlmDetails: { from: "2.52", to: "2.54" },
  /** A model's replica shares the first bundle with the engine. */
  replicaInFirstBundle: { from: "2.52" },
  pydantic2: { from: "2.58", to: "2.58" },
  /** A runtime environment's `mpi` and `docker` are ignored. */
  removedEnvKeys: { from: "2.52", to: "2.58" },
  noAzureUris: { from: "2.39", to: "2.39" },
  noHttpOrTarballs: { from: "2.39", to: "2.54" },
  httpAndTarballs: { from: "2.58" },
} as const;

export const isAtMost = (version: Version, minor: string): boolean =>
  version.before(minor) || version.minorOnly === minor;

export function isRayIn(version: Version | undefined, { from, to }: RayRange): boolean {
  return version !== undefined && version.atLeast(from) && (to === undefined || isAtMost(version, to));
}
