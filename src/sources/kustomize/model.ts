// An overlay as kustomize gets it. Every kustomization is rewritten from the parts that are understood, and every
// file under a name of our own, so no path or URL that a stranger wrote reaches the tool.
import type { Value, ValueMap } from "../../data/value.js";
import type { SourceDiagnostic, Unchecked } from "../../repo/diagnostics.js";
import type { Node } from "../../repo/node.js";
import type { Origin, WrittenOrigin } from "../../repo/origin.js";

export type Effect = "patch" | "name" | "namespace" | "labels" | "annotations" | "images" | "replacement";

/** One patch or transformer. */
export interface Step {
  /** The key of the kustomization that it goes under, and its value there. Lists of several steps are joined. */
  key: string;
  value: Value;
  effect: Effect;
  /** As the author wrote it in the kustomization, or in a transformer's file. */
  entry: Node;
  /** The text of a patch: a map to merge, or a list of operations. */
  patch?: Node;
  /** The kinds that it is limited to, where it clearly is. */
  kinds?: string[];
  /** For a patch that names its own target, and fails without it: the same as one that selects its target. */
  lenient?: Value;
}

/** An object that may be or hold a Ray resource, as it is before any patch. */
export interface ResourceFile {
  /** Its file in the temporary folder. */
  file: string;
  value: ValueMap;
  origin: Origin;
  /** The kustomizations whose steps it passes through, from the one that lists it up to the overlay. */
  chain: Layer[];
}

/** A kustomization or a component, once for each time that it is used. */
export interface Layer {
  /** In the temporary folder. */
  folder: string;
  isComponent: boolean;
  origin: WrittenOrigin;
  /** Its own keys, other than those of steps. */
  fixed: ValueMap;
  resources: string[];
  bases: Layer[];
  components: Layer[];
  steps: Step[];
}

export interface Plan {
  root: Layer;
  files: Map<string, string | Uint8Array>;
  /** Where each of `files` is written in the tree. */
  places: Map<string, Pick<Node, "place">>;
  sources: ResourceFile[];
  /** The other objects that rules look up. One that a generator makes has no file. */
  others: ResourceFile[];
  /** What its generators are given, which an error may quote. */
  secrets: string[];
  /** Objects are missing from the build, so a step that finds no target may still be correct. */
  isPartial: boolean;
  /** A file contains `{{ … }}` or the like, so what kustomize is really given may differ. */
  hasPlaceholders: boolean;
  /** Something is missing that could change any object, so none can be checked. */
  isBlind: boolean;
  unchecked: Unchecked[];
  diagnostics: SourceDiagnostic[];
}

/** In the order that they run: those of the components, then its own. */
export function stepsOf(layer: Layer): Step[] {
  return [...layer.components.flatMap(stepsOf), ...layer.steps];
}

export function mayTouch({ kinds }: Step, kind: Value | undefined): boolean {
  return !kinds || typeof kind !== "string" || kinds.includes(kind);
}
