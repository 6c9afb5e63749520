// Reports that rest on other objects.
import { at, type Ref } from "../../data/ref.js";
import { capitalised, code } from "../../data/words.js";
import type { BuiltPod, PodPart } from "../../model/kuberay/built-pods.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import type { NeighbourKind } from "../../model/neighbours/kinds.js";
import type { ResourceSide } from "../../model/neighbours/limit-ranges.js";
import type { Evidence } from "../../model/neighbours/lookup.js";
import { Field, nameFieldOf, type Neighbour, type Witness } from "../../model/neighbours/neighbour.js";
import { type Context, type Report, set, unsafeFix, WHERE } from "../rule.js";

const UNCERTAIN =
  "This is only a warning because the files don't show that both reach one cluster as they are written.";

/** Such as "ClusterQueue `vision` (`kueue.yaml:31`)". The witness must be the next of the report's `because`. */
export const cited = ({ title }: Witness): string => `${title} (${WHERE})`;

export const becauseOf = (...witnesses: Witness[]): Report["because"] => witnesses.map((witness) => ({ witness }));

/** Such as "RayJob `train`". A comment on another object's line must say which resource it is about. */
export function subjectOf({ resource }: Context): string {
  const name = known(() => resource.metadata.name);
  return name ? `${resource.kind} ${code(name)}` : `this ${resource.kind}`;
}

export function podsOf({ group }: BuiltPod, context: Context): string {
  const name = group?.role === "worker" ? known(() => group.spec.groupName) : undefined;
  const pods =
    group?.role === "worker" ? `the ${name ? `${code(name)} ` : ""}workers` : `the ${group ? "head" : "submitter"}`;
  return `${pods} of ${subjectOf(context)}`;
}

/** An error only where each object that it rests on certainly applies. */
export function provenBy(objects: readonly (Neighbour | undefined)[], report: Report): Report {
  if (report.severity === "warning" || objects.every((object) => object?.isCertain ?? true)) return report;
  return { ...report, severity: "warning", message: `${report.message} ${UNCERTAIN}` };
}

/** Where a container's amount of a resource is written, or else the nearest thing to it. */
export function amountRef({ written, ref }: PodPart, side: ResourceSide, resource: string): Ref {
  if (!written) return ref;
  const stated = [side, "limits", "requests"] as const;
  const own = stated.find((key) => has(written.resources?.[key], resource));
  return own ? at(written, "resources", own, resource) : at(written, "resources", side, resource);
}

interface Naming {
  kind: NeighbourKind;
  name: string;
  /** The resource's field that leads to the name. */
  ref: Ref;
  /** Its other fields with the same name. */
  others?: Ref[];
  /** Set where another object has the name. */
  namedBy?: Field;
  /** What happens without it. */
  outcome: string;
}

function configurationAdvice({ kind, ref, others = [] }: Naming, { resource, pathOf }: Context): string {
  const paths = [ref, ...others].map((own) =>
    pathOf(own).flatMap((key) => (typeof key === "string" ? key.replaceAll("/", "\\/") : [])),
  );
  const specs = new Set(paths.map((path) => `{kind: ${resource.kind}, path: ${path.join("/")}}`));
  return `Add a file with \`nameReference: [{kind: ${kind}, fieldSpecs: [${[...specs].join(", ")}]}]\`, and list it under \`configurations\` in the kustomization.`;
}

/** What the evidence shows, what to do, and the name that was probably meant. */
function explain({ is, object, successor }: Evidence, naming: Naming, context: Context): [string, string, string?] {
  const there = cited(nameFieldOf(object));
  switch (is) {
    case "removed":
      return successor
        ? [
            `this change renames it to ${code(successor.name)} (${WHERE})`,
            "Use the new name, or keep the old one.",
            successor.name,
          ]
        : [`this change removes it (${WHERE})`, "Keep it, or stop using it."];
    case "renamed":
      return [
        `Kustomize names it ${code(object.name)} (${WHERE}), and doesn't update names inside ${naming.namedBy ? "this kind" : "Ray's kinds"}`,
        naming.namedBy ? "Use that name." : configurationAdvice(naming, context),
      ];
    case "unlisted":
      return [`the kustomization doesn't list its file (${WHERE})`, "Add the file to `resources`."];
    case "other-namespace":
      return [
        `that is in the namespace ${code(object.namespace ?? "")} (${WHERE}), and the resource in ${code(context.neighbours.namespace ?? "")}`,
        "Put both in one namespace.",
      ];
    case "other-kind":
      return [`the repository only has the ${there}`, `Name a ${naming.kind}, or add one.`];
    case "near-miss":
      return [`the repository only has the ${there}`, `Did you mean ${code(object.name)}?`, object.name];
  }
}

/** Reports a name that no object has, but only on evidence that it is a mistake. */
export function reportMissing(context: Context, naming: Naming): void {
  const { kind, name, ref, others = [], namedBy, outcome } = naming;
  const lookup = context.neighbours.lookup(kind, name);
  const evidence = lookup.is === "absent" ? lookup.evidence : undefined;
  if (!evidence) return;
  const [shown, advice, meant] = explain(evidence, naming, context);
  const { is, object, successor } = evidence;
  const witness = nameFieldOf(successor ?? object);
  const user = namedBy ? `${cited(namedBy)}, which ${subjectOf(context)} uses,` : capitalised(subjectOf(context));
  context.report({
    at: ref,
    message: `${user} names the ${kind} ${code(name)}, but ${shown}. ${outcome} ${advice}`,
    because: [...(namedBy ? [{ witness: namedBy }] : []), { witness, isGone: is === "removed" && !successor }],
    offending: `${kind} ${name}`,
    also: others.map((other) => ({ at: other, message: "It is named here too" })),
    fix:
      meant && !namedBy
        ? unsafeFix(`Use ${code(meant)}`, ...[ref, ...others].map((own) => set(own, meant)))
        : undefined,
  });
}
