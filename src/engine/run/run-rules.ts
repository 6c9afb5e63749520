import { retarget } from "../../data/change.js";
import { isScalar, stringAt, type Value, type ValueMap } from "../../data/value.js";
import type { Environment } from "../../model/environment.js";
import { type Admission, admit } from "../../model/kuberay/admit.js";
import { workloadMetadataPath } from "../../model/kuberay/metadata.js";
import { isRayKind, type SchemaLookup } from "../../model/kuberay/schema/kinds.js";
import { viewOf } from "../../model/kuberay/views.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type Neighbours, NO_NEIGHBOURS } from "../../model/neighbours/lookup.js";
import type { Runnable } from "../../rules/rule-set.js";
import type { ActiveRule, Context, Hooks, ObjectContext, Report } from "../../rules/rule.js";
import { YamlDocument } from "../../yaml/document.js";
import type { Diagnostic } from "./diagnostic.js";
import { Refs } from "./refs.js";

export interface RuleInput {
  object: ValueMap;
  /** The same object before the change: `object` itself, where it is unchanged. */
  before?: ValueMap;
  environment: Environment;
  schemas: SchemaLookup;
  neighbours?: Neighbours;
}

const parseYaml = (text: string): Value | undefined => new YamlDocument(text).value;

function toDiagnostic(rule: ActiveRule, report: Report, refs: Refs, { kuberay }: Environment): Diagnostic {
  const { at, rejectedFrom, fix } = report;
  const path = refs.pathOf(at);
  const written = refs.written(at);
  const isAhead = rejectedFrom !== undefined && kuberay.version.before(rejectedFrom);
  return {
    rule: rule.id,
    component: report.component ?? rule.component,
    severity: isAhead ? "warning" : (report.severity ?? rule.severity),
    message: isAhead
      ? `${report.message} KubeRay ${kuberay.version.toString()} still accepts it, but it will fail after an upgrade to ${rejectedFrom}.`
      : report.message,
    path,
    field: refs.fieldOf(report.identity ? refs.pathOf(report.identity) : path),
    offending: String(report.offending !== undefined ? report.offending : isScalar(written) ? written : ""),
    also: (report.also ?? []).map((other) => ({ path: refs.pathOf(other.at), message: other.message })),
    block: report.block,
    because: report.because,
    isOnNeighbour: report.isOnNeighbour,
    isFailure: report.isFailure,
    fix: fix && { ...fix, changes: fix.changes.map((change) => retarget(change, refs.pathOf)) },
  };
}

function admitted(admission: Admission, object: ValueMap): object {
  return admission.type === "ray" ? admission.resource : admission.type === "pod" ? admission.pod : object;
}

type Hook = keyof Hooks;
type Subjects = { [Name in Hook]?: readonly (Parameters<NonNullable<Hooks[Name]>>[0] | undefined)[] };

/** The order in which one rule's reports come. */
const HOOKS: readonly Hook[] = [
  "notServed",
  "barePod",
  "fault",
  "resource",
  "job",
  "service",
  "cluster",
  "group",
  "pod",
  "container",
  "edit",
];

/** One object, ready for the rules. */
interface Prepared {
  subjects: Subjects;
  context: Context | ObjectContext;
  neighbours: Neighbours;
  diagnostics: Diagnostic[];
}

function prepare(
  { object, before, environment, schemas, neighbours = NO_NEIGHBOURS }: RuleInput,
  runningRule: () => ActiveRule,
): Prepared {
  const admission = admit(object, environment.kuberay.version, schemas);
  const metadataPath = admission.type === "ray" ? workloadMetadataPath(admission.resource) : ["metadata"];
  const refs = new Refs(object, admitted(admission, object), metadataPath);
  const diagnostics: Diagnostic[] = [];
  // Spreads come last. V8 gives an object that starts with one a shape of its own, which slows every read of it.
  const basics: ObjectContext = {
    written: refs.written,
    report: (report) => void diagnostics.push(toDiagnostic(runningRule(), report, refs, environment)),
    ...environment,
  };
  if (admission.type !== "ray") {
    const subjects = admission.type === "pod" ? { barePod: [admission.pod] } : { notServed: [object] };
    return { subjects, context: basics, neighbours, diagnostics };
  }

  const { resource, schema, faults } = admission;
  const isUnchanged = before === object;
  const earlier = before && !isUnchanged ? admit(before, environment.kuberay.version, schemas) : undefined;
  const view = viewOf(resource, environment, earlier?.type === "ray" ? earlier.resource : undefined);
  const context: Context = {
    schema,
    isUnchanged,
    embedded: refs.embedded,
    pathOf: refs.pathOf,
    parseYaml,
    neighbours,
    ...view,
    ...basics,
  };
  // Of a kind that only the team's CRDs have, nothing but the schema is known.
  const subjects: Subjects = isRayKind(stringAt(object, ["kind"]) ?? "")
    ? {
        fault: faults,
        resource: [resource],
        job: [view.job],
        service: [resource.kind === "RayService" ? known(() => resource.spec) : undefined],
        cluster: [view.cluster],
        group: view.cluster?.groups,
        pod: view.pods,
        container: view.containers,
        edit: [view.before],
      }
    : { fault: faults };
  return { subjects, context, neighbours, diagnostics };
}

/**
 * Every rule's reports on each object, in the rules' order of precedence. A rule sees all the objects before the next
 * one runs, which is far quicker than the other way round: all the rules' code doesn't fit in a processor's cache.
 */
export function runRules(rules: Runnable, inputs: readonly RuleInput[]): Diagnostic[][] {
  let running: ActiveRule;
  const all = inputs.map((input) => prepare(input, () => running));
  for (const hook of HOOKS) {
    const calls: (Pick<Prepared, "context" | "neighbours"> & { subject: unknown })[] = [];
    for (const { subjects, context, neighbours } of all)
      for (const subject of subjects[hook] ?? [])
        if (subject !== undefined) calls.push({ subject, context, neighbours });
    if (calls.length === 0) continue;
    for (const { rule, run, needs } of rules.withHook(hook)) {
      running = rule;
      each(calls, ({ subject, context, neighbours }) => {
        if (!needs || needs.some((kind) => neighbours.has(kind))) run(subject, context);
      });
    }
  }
  return all.map(({ diagnostics }) =>
    diagnostics.sort((a, b) => rules.precedenceOf(a.rule) - rules.precedenceOf(b.rule)),
  );
}
