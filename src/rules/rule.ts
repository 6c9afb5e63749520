import type { Change, ValueFix } from "../data/change.js";
import type { Ref } from "../data/ref.js";
import type { Severity } from "../data/result.js";
import type { Path, Scalar, Value, ValueMap } from "../data/value.js";
import { code } from "../data/words.js";
import type { Environment } from "../model/environment.js";
import type { BarePod } from "../model/kuberay/admit.js";
import type { JobSpec } from "../model/kuberay/schema/job-spec.js";
import type { RayResource } from "../model/kuberay/schema/kinds.js";
import type { RayServiceSpec } from "../model/kuberay/schema/service-spec.js";
import type { Cluster, Group, Pod, PodContainer, ResourceView } from "../model/kuberay/views.js";
import type { Schema } from "../model/kubernetes/schema/schema.js";
import type { Fault } from "../model/kubernetes/schema/validate.js";
import type { NeighbourKind } from "../model/neighbours/kinds.js";
import type { Neighbours } from "../model/neighbours/lookup.js";
import type { Witness } from "../model/neighbours/neighbour.js";
import type { Component } from "../model/releases.js";
import type { UpstreamFile } from "./references.js";

export type RuleFix<Target = Ref> = ValueFix<Target>;

export const set = (ref: Ref, value: Value): Change<Ref> => ({ op: "set", at: ref, value });
export const remove = (ref: Ref): Change<Ref> => ({ op: "remove", at: ref });
export const rename = (ref: Ref, key: string): Change<Ref> => ({ op: "rename", at: ref, key });
export const move = (ref: Ref, to: Ref): Change<Ref> => ({ op: "move", at: ref, to });
export const quote = (ref: Ref): Change<Ref> => ({ op: "quote", at: ref });
export const safeFix = (title: string, ...changes: Change<Ref>[]): RuleFix => ({ title, safe: true, changes });
export const unsafeFix = (title: string, ...changes: Change<Ref>[]): RuleFix => ({ title, safe: false, changes });

/** Writes what was probably meant, if anything was. */
export const writeFix = (ref: Ref, meant: string | number | undefined): RuleFix | undefined =>
  meant ? unsafeFix(`Use ${code(meant)}`, set(ref, meant)) : undefined;
export const renameFix = (ref: Ref, key: string): RuleFix => unsafeFix(`Rename it to ${code(key)}`, rename(ref, key));

/** Stands in a message for a place that only the engine knows. `code` lets no such character through. */
export const WHERE = "\u0001";

export interface Report {
  at: Ref;
  /** What is wrong, what will happen on which versions, and what to write. Pass the user's text through `code`. */
  message: string;
  /** In place of the rule's own. */
  severity?: Severity;
  /** In place of the rule's own, for the one fault of a rule that another component rejects. */
  component?: RuleComponent;
  /** The first KubeRay release that rejects it. On an earlier one it becomes a warning about the upgrade. */
  rejectedFrom?: string;
  fix?: RuleFix;
  /** The other fields that make it a fault. Where only one of those changed, the comment goes there. */
  also?: { at: Ref; message: string }[];
  /** What it rests on outside the resource. Each `WHERE` in the message becomes the place of the next of these. */
  because?: { witness: Witness; isGone?: boolean }[];
  /** The mistake is in the first of `because`, so the finding stands there. */
  isOnNeighbour?: true;
  /** Misplaced keys with the same `id` are one slip of the indentation, and get one finding. */
  block?: { id: string; key: string };
  /** The field that identifies it, where `at` moves with the amounts. Otherwise easing a limit would make it new. */
  identity?: Ref;
  /** What makes it a different finding when it changes. By default the field's value, if that is a scalar. */
  offending?: Scalar;
  /** The rule could not be evaluated, so the settings cannot raise its severity. */
  isFailure?: true;
}

/** A string field read as YAML. Objects in `value` work with `at`, and its unknown values are hidden like any other. */
export type Embedded =
  | { value: Value; duplicateKeys: Ref[] }
  /** `error` completes "It cannot be read:". */
  | { error: string; at: Ref };

export interface Context extends ResourceView {
  schema: Schema;
  /** The resource is in the base just as it is here. There is no `before` then. */
  isUnchanged: boolean;
  /** Undefined where the field is absent, or is a template that only its engine can read. */
  embedded: (ref: Ref) => Embedded | undefined;
  /** The field as it is written: without defaults, with nulls, and with `Unknown` for placeholders. */
  written: (ref: Ref) => Value | undefined;
  /** Any text read as YAML, such as a field of the earlier resource. Undefined where it doesn't parse. */
  parseYaml: (text: string) => Value | undefined;
  pathOf: (ref: Ref) => Path;
  /** The other objects and the code that reach the resource's cluster. */
  neighbours: Neighbours;
  report: (report: Report) => void;
}

export type ObjectContext = Environment & Pick<Context, "report" | "written">;

/** Each hook is called once for each of its subjects. Reading an unknown value ends that one call. */
export interface Hooks {
  resource?: (resource: RayResource, context: Context) => void;
  /** A RayJob's spec, or a RayCronJob's template. */
  job?: (job: JobSpec, context: Context) => void;
  service?: (service: RayServiceSpec, context: Context) => void;
  cluster?: (cluster: Cluster, context: Context) => void;
  group?: (group: Group, context: Context) => void;
  pod?: (pod: Pod, context: Context) => void;
  container?: (container: PodContainer, context: Context) => void;
  /** The same object before the change. Report on `context.resource`, which is the one after. */
  edit?: (before: ResourceView, context: Context) => void;
  fault?: (fault: Fault, context: Context) => void;
  /** A Pod of its own, which is only read where it names YuniKorn. */
  barePod?: (pod: BarePod, context: ObjectContext) => void;
  /** An object of the group `ray.io` whose kind or `apiVersion` the cluster doesn't serve. */
  notServed?: (object: ValueMap, context: ObjectContext) => void;
}

/** Where an example's YAML is merged into a valid manifest. Those below `cluster` lie in a RayCluster. */
export type ExampleScope =
  | "RayCluster"
  | "RayJob"
  | "RayService"
  | "RayCronJob"
  | "job"
  | "service"
  | "cronJob"
  | "cluster"
  | "head"
  | "worker"
  | "headPod"
  | "workerPod"
  | "headContainer"
  | "workerContainer";

/** Shown on the rule's page, and run by the tests: `bad` gets the finding and `good` gets none at all. */
export type Example = { settings?: string } &
  /** `beside` has the other files that the manifest is checked with, and `besideGood` those that the fix changes. */
  (
    | {
        in: ExampleScope;
        bad: string;
        good: string;
        before?: string;
        beside?: Record<string, string>;
        besideGood?: Record<string, string>;
      }
    /** Whole files. `bad` and `good` are laid over `files`, and `before` makes the base. */
    | {
        files?: Record<string, string>;
        bad: Record<string, string>;
        good: Record<string, string>;
        before?: Record<string, string>;
        needs?: "helm" | "kustomize";
      }
  );

/** Whose behaviour a rule states. `crd` is the API server as it validates against KubeRay's CRDs. */
export type RuleComponent =
  Component | "crd" | "kubernetes" | "ray" | "batch-scheduler" | "deployer" | "ray-review" | "team";

/** A rule without hooks describes a finding that a source or the engine makes. */
export interface Rule extends Hooks {
  /** `family/fault-name`. It never changes. */
  id: string;
  severity: Severity;
  offByDefault?: true;
  /** It says that something is lacking, so it waits while an error or a key that is not understood may be why. */
  waitsForOthers?: true;
  /** The kinds of object that it looks up. It only runs where the repository has one of them. */
  needs?: readonly NeighbourKind[];
  /** One line that names the fault. */
  summary: string;
  /** Markdown: who rejects it, on which versions, and what to do. */
  explanation: string;
  example: Example;
  /** By default its family's. */
  component?: RuleComponent;
  /** By default its table's. */
  references?: UpstreamFile[];
}

/** A rule with what it inherits from its table and family. */
export type ActiveRule = Omit<Rule, "example"> & { component: RuleComponent };

/** The rules of one file, which share a page of the manual. */
export interface RuleTable {
  title: string;
  /** The upstream files in which the behaviour can be read. */
  references?: UpstreamFile[];
  rules: Rule[];
}
