// What a rule can ask about the rest of the repository. An object that is present proves something; an absent one doesn't.
import type { ValueMap } from "../../data/value.js";
import type { NeighbourKind } from "./kinds.js";
import { Field, type Neighbour, type RenderedObject, type Witness } from "./neighbour.js";

/** Why a name that no object has is likely a mistake, and not an object that is made outside Git. */
export interface Evidence {
  is: "removed" | "renamed" | "unlisted" | "other-namespace" | "other-kind" | "near-miss";
  /** For `removed`, the one that the base had. */
  object: RenderedObject;
  /** For `removed`, what the change puts in its place. */
  successor?: RenderedObject;
}

export type Lookup =
  | { is: "found"; object: Neighbour }
  /** All that could define it in the repository was read. */
  | { is: "absent"; evidence?: Evidence }
  | { is: "unknown" };

/** What one name in a Python module's top level is. */
export interface PythonName {
  line: number;
  is: "application" | "deployment" | "function" | "other";
  /** Of a function without decorators. */
  parameters?: number;
}

export interface PythonModule {
  names: ReadonlyMap<string, PythonName>;
  /** It makes names in a way that only running it would show. */
  isDynamic: boolean;
  /** The Serve deployments that it names, with their lines. */
  deployments: ReadonlyMap<string, number>;
  /** Its applications may have deployments that it doesn't name. */
  hasOtherDeployments: boolean;
}

export interface Code {
  module: PythonModule;
  at(line: number): Witness;
}

/** How code can reach the pods from the repository. */
export type CodeSource = { in: "image" | "archive" } | { in: "ConfigMap"; file: Field };

export interface Neighbours {
  /** Undefined where the files don't say. */
  readonly namespace: string | undefined;
  /** The resource's name before a kustomization changed it. */
  readonly writtenName?: string;
  /** The same resource's before the change. */
  readonly earlier?: { name: string; neighbours: Neighbours };
  /** Whether the repository has one at all, whichever cluster it reaches. */
  has(kind: NeighbourKind, test?: (value: ValueMap) => boolean): boolean;
  /** In the resource's cluster and namespace. A Secret is also found as the ExternalSecret or SealedSecret that makes it. */
  lookup(kind: NeighbourKind, name: string): Lookup;
  /** Those that apply to the resource. */
  all(kind: NeighbourKind, namespace?: string): Neighbour[];
  /** Whether the repository shows no others that might. */
  isComplete(kind: NeighbourKind): boolean;
  /** A module, where the repository has what is evidently deployed. */
  code(module: string, source: CodeSource): Code | undefined;
  /** Whether any file of the repository could be a module. */
  hasModule(module: string): boolean;
}

export const NO_NEIGHBOURS: Neighbours = {
  namespace: undefined,
  has: () => false,
  lookup: () => ({ is: "unknown" }),
  all: () => [],
  isComplete: () => false,
  code: () => undefined,
  hasModule: () => false,
};

export function findIn(neighbours: Neighbours, kind: NeighbourKind, name: string | undefined): Neighbour | undefined {
  const found = name ? neighbours.lookup(kind, name) : undefined;
  return found?.is === "found" ? found.object : undefined;
}
