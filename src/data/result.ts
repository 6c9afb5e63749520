import type { LineEdit, Place, RelatedPlace } from "./place.js";

export type Severity = "error" | "warning" | "notice";

export const SEVERITY_RANK: Record<Severity, number> = { notice: 0, warning: 1, error: 2 };

export interface ResourceName {
  kind: string;
  name: string;
  namespace?: string;
}

export interface Fix {
  /** True where it cannot change what the author meant. */
  safe: boolean;
  title: string;
  edits: LineEdit[];
}

export interface Finding extends Place {
  rule: string;
  severity: Severity;
  /** Plain text. Names and values stand between backticks. */
  message: string;
  /** False where the base has the same finding. */
  introduced: boolean;
  /** Whether it fails the check, under the `failOn` in effect for its file. */
  blocking: boolean;
  /** Whether the `comments` setting asks for a review comment on it. */
  comment: boolean;
  /** Stays the same when lines move or the wording changes. */
  fingerprint: string;
  fix?: Fix;
  /** Where the fixes of several findings touch one line: one that makes them all. Each of those findings carries it. */
  jointFix?: Fix;
  resource?: ResourceName;
  /** The field's path, with list items named where they have names. */
  field?: string;
  related: RelatedPlace[];
  /** The changed version or setting that brought the finding about. */
  cause?: RelatedPlace;
  /** A notice of what merging does to a live object. Its resource's impact repeats it. */
  isEffect?: true;
  /** `inlineIgnores` is off where it stands. */
  refusesIgnores?: true;
  /** What deploys the resource: a manifest, an overlay, an Application. */
  deployments: string[];
}

export interface NotChecked {
  file: string;
  line: number;
  reason: string;
}

export interface VersionInForce {
  component: "KubeRay" | "Kueue" | "YuniKorn";
  version: string;
  source: "settings" | "option" | "pin" | "assumed";
  place?: Place;
  /** Why it was not checked as stated: newer or older than any known, or pins that disagree. */
  note?: string;
  /** Where a component has several versions in effect: the manifests, overlays and Applications that get this one. */
  files?: string[];
}

/** A total at minimum and at maximum scale. `null` is unbounded. */
export interface Range {
  min: number;
  max: number | null;
}

/** CPUs in cores, memory in bytes. A total that the files don't show is left out. */
export interface Footprint {
  cpus?: Range;
  memory?: Range;
  gpus?: Range;
}

export interface Impact {
  resource: ResourceName;
  file: string;
  /** What tells it from the other things that `file` deploys. */
  deployment?: string;
  effect: "created" | "deleted" | "replaced" | "updated" | "second-cluster";
  /** The earlier name of a replaced resource. */
  replaces?: string;
  before?: Footprint;
  after?: Footprint;
  /** Where it has GPUs on both sides and their types differ: the models that its pods select, or `any`. */
  gpuTypes?: { before: string[]; after: string[] };
  /** What else is worth knowing about the merge, such as that running pods keep their template. */
  notices?: { rule: string; message: string }[];
}

export interface AddedIgnore {
  file: string;
  line: number;
  rule: string;
  reason: string;
}

export interface CheckResult {
  /** Whether any finding is blocking. */
  failed: boolean;
  findings: Finding[];
  /** `deployment` is there where `file` deploys several things, and tells them apart. */
  checked: (ResourceName & { file: string; deployment?: string })[];
  notChecked: NotChecked[];
  versions: VersionInForce[];
  /** What merging will do. Empty without a base. */
  impacts: Impact[];
  /** Inline ignores that the base doesn't have. Empty without a base. */
  addedIgnores: AddedIgnore[];
}

export function emptyResult(): CheckResult {
  return { failed: false, findings: [], checked: [], notChecked: [], versions: [], impacts: [], addedIgnores: [] };
}
