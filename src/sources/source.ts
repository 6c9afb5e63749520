import type { Place, RelatedPlace } from "../data/place.js";
import type { Fix, Severity } from "../data/result.js";
import type { NamedRuleId } from "../data/rule-ids.js";
import type { ValueMap } from "../data/value.js";
import type { Delivery } from "../model/environment.js";
import type { Origin } from "../repo/origin.js";
import type { Tree } from "../repo/tree.js";

export interface Resource {
  value: ValueMap;
  origin: Origin;
  /** Something creates it afresh on each run, so a change to it edits no live object. */
  isCreatedAnew?: true;
  /** Its deployer holds patches that are not applied here, and that may cure any fault. */
  mayBePatched?: true;
}

/** A finding of a source's own. */
export interface SourceDiagnostic {
  /** One of the rules without hooks. */
  rule: NamedRuleId;
  severity?: Severity;
  /** Only server-side apply refuses it. `severity` holds where the apply mode is unknown. */
  onlyServerSide?: true;
  place: Place;
  message: string;
  /** Tells it from the rule's other findings in the deployment, and stays the same when lines move. */
  subject: string;
  /** What makes it a new finding when it changes. */
  offending?: string;
  related?: RelatedPlace[];
  fix?: Fix;
}

export interface Unchecked {
  place: Place;
  /** A clause that completes "Not checked:". */
  reason: string;
  /** Where the file itself is at fault: the rule of the error, and the text at fault, which decides whether it is new. */
  fault?: { rule: NamedRuleId; offending: string };
}

export interface Loaded {
  resources: Resource[];
  diagnostics: SourceDiagnostic[];
  unchecked: Unchecked[];
}

/** One thing that is applied to a cluster: a manifest, an overlay, a release of a chart. */
export interface Target {
  /** The same on both sides of a change. It contains `root`, so that a moved file can be followed. */
  id: string;
  /** The manifest, kustomization, Application or values file. Settings' globs and pins are matched against it. */
  root: string;
  /** How findings name it. By default `root`. */
  label?: string;
  /** The files whose change can change it, existing or not. A folder ends in `/`, and the whole tree is `""`. */
  inputs: readonly string[];
  delivery?: Delivery;
  /** It says nothing unless one of its inputs changed, such as a values file that nothing claims. */
  onlyWhenChanged?: boolean;
  /** It speaks in a check without a base too, where silence would pass for coverage. */
  isListedInFull?: boolean;
  /** Must read everything from `tree`: a fix is verified by loading again from a tree with the fix applied. */
  load(tree: Tree): Promise<Loaded>;
}

export const nothingLoaded = (): Loaded => ({ resources: [], diagnostics: [], unchecked: [] });

export function isInput(inputs: readonly string[], path: string): boolean {
  return inputs.some((input) => (input === "" || input.endsWith("/") ? path.startsWith(input) : path === input));
}
