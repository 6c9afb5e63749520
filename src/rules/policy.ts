// Makes a rule of a team's policy.
import { uniqueBy } from "../data/collections.js";
import { at, type Ref } from "../data/ref.js";
import { formatPath, type Path, type Scalar, type Value, type ValueMap } from "../data/value.js";
import { code, listed } from "../data/words.js";
import { derived } from "../model/derived.js";
import { footprintOf } from "../model/kuberay/footprint.js";
import { isClusterBuilt, type ResourceView } from "../model/kuberay/views.js";
import { bytesText } from "../model/kubernetes/quantity.js";
import type { Schema } from "../model/kubernetes/schema/schema.js";
import { hide, knownField } from "../model/kubernetes/unknown.js";
import { type Policy, POLICY_PREFIX } from "../model/policy.js";
import type { ActiveRule, Context, Hooks, Report } from "./rule.js";

const TOTALS = ["cpus", "memory", "gpus"] as const;
const DOUBLE: Schema = { type: "number" };
const TOTALS_SCHEMA: Schema = { type: "object", values: { type: "object", values: DOUBLE } };

const totalsOf = derived((view: ResourceView): ValueMap => {
  const footprint = footprintOf(view);
  const totals: ValueMap = {};
  for (const key of TOTALS) {
    const range = footprint[key];
    if (range) totals[key] = { min: range.min, max: range.max ?? Infinity };
    else hide(totals, key);
  }
  return totals;
});

/** Keys may contain dots, as `nvidia.com/gpu` does, so the value decides where the path is split. */
function keysUnder(owner: unknown, field: string): Path {
  if (typeof owner !== "object" || owner === null || field === "") return field === "" ? [] : [field];
  const key = Object.keys(owner)
    .filter((own) => field === own || field.startsWith(`${own}.`))
    .reduce((longest, own) => (own.length > longest.length ? own : longest), "");
  if (key === "") return [field];
  return [Array.isArray(owner) ? Number(key) : key, ...keysUnder(knownField(owner, key), field.slice(key.length + 1))];
}

function scalarAt(root: unknown, path: Path): Scalar | undefined {
  const value = path.reduce(
    (owner, key) => (typeof owner === "object" ? knownField(owner ?? {}, key) : undefined),
    root,
  );
  return typeof value === "object" ? undefined : (value as Scalar | undefined);
}

function totalText(path: Path, amount: number): string {
  const shown = amount === Infinity ? "unlimited" : path[1] === "memory" ? bytesText(amount) : amount;
  return `${code(path.join("."))} is ${shown}`;
}

function placeOf({ field }: Policy, self: object, { resource }: Context): Ref {
  const dotted = field?.replace(/\[["']?(.*?)["']?\]/g, ".$1").replace(/^(?:self)?\./, "");
  return at(self, ...keysUnder(self, dotted ?? (self === resource ? "metadata.name" : "")));
}

function violation(policy: Policy, self: object, context: Context): Report {
  const reads = uniqueBy(policy.require.reads, formatPath);
  const totalAt = (view: ResourceView | undefined, path: Path): number =>
    Number(scalarAt({ totals: view && totalsOf(view) }, path) ?? -Infinity);
  const ofTotals = reads.filter((path) => totalAt(context, path) > -Infinity);
  const amounts = listed(ofTotals.map((path) => totalText(path, totalAt(context, path))));
  return {
    at: placeOf(policy, self, context),
    message: amounts ? `${policy.message.replace(/(?<![.!?])$/, ".")} Here ${amounts}.` : policy.message,
    offending: [
      ...reads.map((path) => scalarAt({ self, object: context.resource }, path)),
      // A total that was too high is a new finding when it grows, and not when it shrinks.
      ...ofTotals.map((path) => Math.max(totalAt(context, path), totalAt(context.before, path))),
    ].join("\n"),
  };
}

/** @param failed The resources on which the policy's failure is reported already. */
function judge(policy: Policy, self: object, context: Context, failed: WeakSet<Context>): void {
  const { resource, before, isUnchanged, report } = context;
  const objects = { self, object: resource, oldObject: isUnchanged ? resource : (before?.resource ?? null) };
  const variables = {
    ...Object.fromEntries(Object.entries(objects).map(([name, value]) => [name, { value: value as Value }])),
    totals: { value: totalsOf(context), schema: TOTALS_SCHEMA },
  };
  const resultOf = (key: "when" | "require"): boolean | undefined => {
    const { result, failure, readsUnknown } = policy[key]?.evaluate(variables) ?? { result: true };
    if (readsUnknown) return undefined;
    if (failure && !failed.has(context)) {
      failed.add(context);
      const message = `The policy ${code(policy.id)} was not checked, because its ${code(key)} fails here. ${failure}`;
      report({ at: placeOf(policy, self, context), message, severity: "warning", isFailure: true, offending: failure });
    }
    return result;
  };
  if (resultOf("when") === true && resultOf("require") === false) report(violation(policy, self, context));
}

const span = (source: string): string => `\`${source.trim().replace(/\s+/g, " ").replaceAll("`", "'")}\``;

export function ruleOfPolicy(policy: Policy): ActiveRule {
  const failed = new WeakSet<Context>();
  const check = (self: object, context: Context): void => judge(policy, self, context, failed);
  const hooks: Record<Policy["each"], Hooks> = {
    resource: { resource: check },
    workerGroup: {
      group({ role, spec }, context) {
        if (role === "worker" && isClusterBuilt(context)) check(spec, context);
      },
    },
    pod: { pod: ({ template }, context) => check(template, context) },
    container: { container: ({ spec }, context) => check(spec, context) },
  };
  const condition = policy.when ? `, where ${span(policy.when.source)},` : "";
  return {
    id: `${POLICY_PREFIX}${policy.id}`,
    component: "team",
    severity: policy.severity,
    summary: policy.message,
    explanation: `A policy of this repository or its owner. For each ${policy.each}${condition} it requires ${span(policy.require.source)}.`,
    ...hooks[policy.each],
  };
}
