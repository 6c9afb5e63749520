// Past the newest known release, nothing that upstream could have changed blocks or gets a safe fix.
import type { Facts } from "../../config/facts.js";
import { isNewerThanKnown } from "../../config/versions.js";
import { isRule } from "../../data/rule-ids.js";
import { code } from "../../data/words.js";
import { isRaysOwn, type Schema } from "../../model/kubernetes/schema/schema.js";
import { type Component, newestOf, RELEASES, versionAdvice } from "../../model/releases.js";
import { asWarning, type Diagnostic, isError, withoutSafeFix } from "./diagnostic.js";

/** The resource's built-in schema, or `own` where the team's CRDs say what their release accepts. */
export type SchemaInForce = Schema | "own" | undefined;

/** The component whose next release may accept what a diagnostic is about. */
function deciderOf(diagnostic: Diagnostic, schema: SchemaInForce): Component | undefined {
  const { component, path } = diagnostic;
  if (component === "kuberay" || component === "kueue" || component === "yunikorn") return component;
  if (component === "batch-scheduler") return "kuberay";
  if (component !== "crd" || schema === "own") return undefined;
  // A release also brings the fields and choices of a newer Kubernetes.
  const isOpen = isRule(diagnostic, "schema/not-served", "schema/unknown-field", "schema/invalid-choice");
  return path[0] !== "metadata" && (isOpen || isRaysOwn(schema, path)) ? "kuberay" : undefined;
}

function explanation(component: Component, version: string, isStated: boolean): string {
  const { title } = RELEASES[component];
  const advice = isStated ? "" : ` ${versionAdvice(component)}`;
  return `This is only a warning because ${title} ${code(version)} may differ from ${newestOf(component)}, the newest known release.${advice}`;
}

export function allowingForNewer(facts: Facts, schema: SchemaInForce, found: readonly Diagnostic[]): Diagnostic[] {
  return found.map((diagnostic) => {
    const component = deciderOf(diagnostic, schema);
    if (!component) return diagnostic;
    const stated = facts[component];
    const newer = (stated?.value ?? facts.hints?.[component])?.findLast((one) => isNewerThanKnown(component, one));
    if (newer === undefined) return diagnostic;
    return isError(diagnostic)
      ? asWarning(diagnostic, explanation(component, newer, stated !== undefined && stated.source !== "pin"))
      : withoutSafeFix(diagnostic);
  });
}
