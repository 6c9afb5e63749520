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
  rules: Runnable;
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

/** Every rule's reports on one object, in the rules' order of precedence. */
export function runRules({
  object,
  before,
  environment,
  schemas,
  rules,
  neighbours = NO_NEIGHBOURS,
}: RuleInput): Diagnostic[] {
  const admission = admit(object, environment.kuberay.version, schemas);
  const metadataPath = admission.type === "ray" ? workloadMetadataPath(admission.resource) : ["metadata"];
  const refs = new Refs(object, admitted(admission, object), metadataPath);
  const diagnostics: Diagnostic[] = [];
  let current: ActiveRule;
  const inOrder = (): Diagnostic[] =>
    diagnostics.sort((a, b) => rules.precedenceOf(a.rule) - rules.precedenceOf(b.rule));

  function call<Hook extends keyof Hooks>(
    hook: Hook,
    subjects: readonly (Parameters<NonNullable<Hooks[Hook]>>[0] | undefined)[],
    context: Parameters<NonNullable<Hooks[Hook]>>[1],
  ): void {
    for (const subject of subjects) {
      if (subject === undefined) continue;
      each(rules.withHook(hook), ({ rule, run }) => {
        if (rule.needs && !rule.needs.some((kind) => neighbours.has(kind))) return;
        current = rule;
        run(subject, context);
      });
    }
  }

  // Spreads come last. V8 gives an object that starts with one a shape of its own, which slows every read of it.
  const basics: ObjectContext = {
    written: refs.written,
    report: (report) => void diagnostics.push(toDiagnostic(current, report, refs, environment)),
    ...environment,
  };
  if (admission.type === "not-served") call("notServed", [object], basics);
  else if (admission.type === "pod") call("barePod", [admission.pod], basics);
  else {
    const { resource, schema, faults } = admission;
    const isUnchanged = before === object;
    const earlier = before && !isUnchanged ? admit(before, environment.kuberay.version, schemas) : undefined;
    const view = viewOf(resource, environment, earlier?.type === "ray" ? earlier.resource : undefined);
    const { job, cluster, pods, containers } = view;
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
    call("fault", faults, context);
    // Of a kind that only the team's CRDs have, nothing but the schema is known.
    if (!isRayKind(stringAt(object, ["kind"]) ?? "")) return inOrder();
    call("resource", [resource], context);
    call("job", [job], context);
    call("service", [resource.kind === "RayService" ? known(() => resource.spec) : undefined], context);
    call("cluster", [cluster], context);
    call("group", cluster?.groups ?? [], context);
    call("pod", pods, context);
    call("container", containers, context);
    call("edit", [view.before], context);
  }
  return inOrder();
}
