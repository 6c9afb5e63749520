import type { Delivery } from "../api/environment.js";
import type { Change } from "../data/change.js";
import type { LineEdit, Place, RelatedPlace } from "../data/place.js";
import type { Fix, Severity } from "../data/result.js";
import type { Path, ValueMap } from "../data/value.js";
import type { Tree } from "./tree.js";

export interface Location {
  /** Where a person would edit. */
  place: Place;
  /** Only exact places get fixes. */
  exact: boolean;
  related?: RelatedPlace[];
  /** A sentence for the end of the message, on how the value got there. */
  note?: string;
  /** The repository doesn't write this value: it is a default of a chart that it uses. */
  byDefault?: true;
}

/** `title` and `safe` replace the rule's own, where the edit in the source differs from the change of the resource. */
export interface Edit extends Partial<Fix> {
  edits: LineEdit[];
  /** It is made through an alias, and so changes other fields too. */
  isShared?: true;
}

/** Says where a value's fields came from. A path may name a missing field, or go on inside a string that holds YAML. */
export interface Origin {
  /** @param isAboutKey The field's name is at fault, not its value. */
  locate(path: Path, isAboutKey?: boolean): Location | Promise<Location>;
  edit(changes: readonly Change[]): Edit | undefined | Promise<Edit | undefined>;
}

export interface Resource {
  value: ValueMap;
  origin: Origin;
  /** Something creates it afresh on each run, so a change to it edits no live object. */
  isCreatedAnew?: true;
  /** Its deployer holds patches that are not applied here, and that may cure any fault. */
  mayBePatched?: true;
}

/** A finding of a source's own. */
export interface Problem {
  /** One of the rules without hooks. */
  rule: string;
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
  fault?: { rule: string; offending: string };
}

export interface Loaded {
  resources: Resource[];
  problems: Problem[];
  unchecked: Unchecked[];
}

/** One thing that is applied to a cluster: a manifest, an overlay, a release of a chart. */
export interface Deployment {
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

export const nothingLoaded = (): Loaded => ({ resources: [], problems: [], unchecked: [] });

export function isInput(inputs: readonly string[], path: string): boolean {
  return inputs.some((input) => (input === "" || input.endsWith("/") ? path.startsWith(input) : path === input));
}
