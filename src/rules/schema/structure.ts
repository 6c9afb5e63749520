import { nearest } from "../../data/nearest.js";
import { atPath } from "../../data/ref.js";
import { formatPath, isMap, type Path, samePath, stringAt, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { KubeRay } from "../../model/environment.js";
import { isRayKind, RAY_KINDS } from "../../model/kuberay/schema/kinds.js";
import { isRaysOwn } from "../../model/kubernetes/schema/schema.js";
import { versionAdvice } from "../../model/releases.js";
import { type Context, remove, type Report, type RuleFix, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { fieldName } from "../shared/field-name.js";
import { fixOfGuess } from "../shared/guess.js";
import { adviceOnUnknownField, isRemovedInOldest, USE_V1, wrappedKeys } from "./unknown-fields.js";

/** Only where the value is fixed, or is a name that nothing depends on. */
function missingFieldFix(path: Path): RuleFix | undefined {
  const at = atPath(path);
  if (samePath(path, ["apiVersion"])) return safeFix("Add the `apiVersion`", set(at, "ray.io/v1"));
  if (!samePath(path.slice(-3), ["containers", 0, "name"])) return undefined;
  const role = path.includes("headGroupSpec") ? "head" : path.includes("workerGroupSpecs") ? "worker" : "job-submitter";
  return unsafeFix(`Name it ${code(`ray-${role}`)}`, set(at, `ray-${role}`));
}

/** `DeleteNone` for the outcome that a `deletionStrategy` omits. */
function deletionStrategyFix(path: Path, { written }: Context): RuleFix | undefined {
  const strategy = written(atPath(path));
  if (path.at(-1) !== "deletionStrategy" || !isMap(strategy) || "deletionRules" in strategy) return undefined;
  const [missing, ...more] = ["onSuccess", "onFailure"].filter((outcome) => !(outcome in strategy));
  return missing && more.length === 0
    ? unsafeFix(`Set ${code(missing)} to delete nothing`, set(atPath([...path, missing]), { policy: "DeleteNone" }))
    : undefined;
}

function whyNotServed(object: ValueMap, { version }: KubeRay): Partial<Report> & { message: string } {
  const [kind = "", apiVersion = ""] = [stringAt(object, ["kind"]), stringAt(object, ["apiVersion"])];
  const kinds = Object.keys(RAY_KINDS);
  if (!("kind" in object))
    return { message: `The resource has no \`kind\`, so the apply fails. Use one of ${kinds.join(", ")}.` };
  if (!isRayKind(kind)) {
    const [message, meant] = [`KubeRay has no kind ${code(kind)}, so the apply fails.`, nearest(kind, kinds)];
    if (!meant) return { message };
    const fix = fixOfGuess(kind, meant)(`Use ${code(meant)}`, set(atPath(["kind"]), meant));
    return { message: `${message} Did you mean ${code(meant)}?`, fix };
  }
  const { since } = RAY_KINDS[kind];
  if (since && version.before(since))
    return { message: `${kind} requires KubeRay ${since} or later, so the apply fails on ${version.toString()}.` };
  if (apiVersion === "ray.io/v1")
    return { message: `The CRDs listed in \`kuberay.crds\` don't serve ${kind} as \`ray.io/v1\`, so the apply fails.` };
  const message = `${kind} is not served as ${code(apiVersion)}, so the apply fails. Use \`ray.io/v1\`.`;
  const fix = fixOfGuess(apiVersion, "ray.io/v1")(USE_V1.title, ...USE_V1.changes);
  return { at: atPath(["apiVersion"]), message, fix };
}

export const schemaStructure: RuleTable = {
  title: "Kinds and fields",
  rules: [
    {
      id: "schema/not-served",
      severity: "error",
      summary: "The cluster does not serve this kind or API version",
      explanation:
        "KubeRay serves RayCluster, RayJob and RayService as `ray.io/v1` and `ray.io/v1alpha1`. RayCronJob exists from 1.6, as `ray.io/v1` only.",
      references: ["kuberay:ray-operator/config/crd/bases/ray.io_rayclusters.yaml"],
      example: { in: "RayCluster", bad: "apiVersion: ray.io/v1beta1", good: "apiVersion: ray.io/v1" },
      notServed: (object, { kuberay, report }) => report({ at: atPath(["kind"]), ...whyNotServed(object, kuberay) }),
    },
    {
      id: "schema/deprecated-api-version",
      severity: "notice",
      summary: "The resource uses `ray.io/v1alpha1`",
      explanation:
        "`ray.io/v1alpha1` gets no new fields. KubeRay 1.7 deprecates it and announces its removal for 1.9. All its fields exist in `ray.io/v1`.",
      references: ["kuberay:ray-operator/apis/ray/v1alpha1/raycluster_types.go"],
      example: { in: "RayCluster", bad: "apiVersion: ray.io/v1alpha1", good: "apiVersion: ray.io/v1" },
      resource(resource, { report }) {
        if (resource.apiVersion !== "ray.io/v1alpha1") return;
        report({
          at: atPath(["apiVersion"]),
          message: "`ray.io/v1alpha1` is deprecated since KubeRay 1.7 and due for removal in 1.9. Use `ray.io/v1`.",
          fix: USE_V1,
        });
      },
    },
    {
      id: "schema/unknown-field",
      severity: "error",
      summary: "The CRD has no such field",
      explanation:
        "`kubectl apply` and server-side apply reject a field that the CRD doesn't have. If a client doesn't request strict validation, the field is silently dropped. The finding says whether the field is misspelled, misplaced, or from another KubeRay release. This is only a warning on a release newer than any known, and, where the version is assumed, for a field of Ray's own that is like no known one.",
      references: ["apiextensions:pkg/apiserver/customresource_handler.go"],
      example: { in: "cluster", bad: "enableIntreeAutoscaling: true", good: "enableInTreeAutoscaling: true" },
      fault(fault, context) {
        if (fault.type !== "unknown-field") return;
        const { path, meant, block } = fault;
        const advice = adviceOnUnknownField(path, meant, context);
        const parent = path.length > 1 ? fieldName(path.slice(0, -1)) : `a ${context.resource.kind}`;
        const { assumed, olderThanKnown, version } = context.kuberay;
        if (olderThanKnown && isRemovedInOldest(path)) {
          const message = `KubeRay 1.0 and earlier accept ${fieldName(path)}. With 1.1 and later, the API server rejects or drops it.`;
          return context.report({ at: atPath(path), severity: "warning", message, offending: "" });
        }
        if (assumed && !advice && isRaysOwn(context.schema, path)) {
          const message = `${fieldName(path)} is not a field of ${parent} in any KubeRay up to ${version.toString()}, the newest known release. Unless a later release added it, the API server rejects or drops it. ${versionAdvice("kuberay")}`;
          return context.report({ at: atPath(path), severity: "warning", message, offending: "" });
        }
        const problem = `${fieldName(path)} is not a field of ${parent}, so the API server rejects or drops it.`;
        context.report({
          at: atPath(path),
          message: advice ? `${problem} ${advice.text}` : problem,
          fix: advice?.fix,
          block: block && { id: formatPath(block), key: String(path.at(-1)) },
          offending: "",
        });
      },
    },
    {
      id: "schema/missing-field",
      severity: "error",
      summary: "A required field is missing",
      explanation:
        "The API server rejects a resource that is missing a field which the CRD requires. `rayStartParams` is required up to KubeRay 1.3, where `{}` is enough. A RayJob's `entrypoint` is required up to 1.2.1.",
      references: ["apiextensions:pkg/apiserver/validation/validation.go"],
      example: {
        in: "workerContainer",
        bad: "env:\n  - value: debug",
        good: "env:\n  - name: LOG_LEVEL\n    value: debug",
      },
      fault({ type, path }, context) {
        if (type !== "missing-field" || wrappedKeys(path.slice(0, -1), context).includes(String(path.at(-1)))) return;
        const { kuberay, report } = context;
        const at = atPath(path);
        const owner = path.length > 1 ? fieldName(path.slice(0, -1)) : "The resource";
        const problem = `${owner} has no ${fieldName(path)}, so the API server rejects it.`;
        if (path.at(-1) === "rayStartParams") {
          const message = `${problem} KubeRay ${kuberay.version.toString()} requires it, even if it is empty.`;
          return report({ at, message, fix: safeFix("Add `rayStartParams: {}`", set(at, {})) });
        }
        report({ at, message: problem, fix: missingFieldFix(path) });
      },
    },
    {
      id: "schema/duplicate-item",
      severity: "error",
      summary: "Two items of a list have the same key",
      explanation:
        "The CRD identifies some list items by a key, and the API server rejects two items with the same key. Ports are identified by number and protocol. From KubeRay 1.2, containers, volumes and environment variables are identified by name, and mounts by path.",
      references: ["apiextensions:pkg/apiserver/schema/listtype/validation.go"],
      example: {
        in: "workerContainer",
        bad: "env:\n  - {name: MODE, value: fast}\n  - {name: MODE, value: safe}",
        good: "env:\n  - {name: MODE, value: safe}",
      },
      fault(fault, { report, written }) {
        if (fault.type !== "duplicate-item") return;
        const { path, first, schema, identity } = fault;
        const [key] = schema.uniqueBy ?? [];
        const [at, other] = [atPath(path), atPath([...path.slice(0, -1), first])];
        const shared =
          key === undefined ? "value" : `${code(key)}, ${code(String((JSON.parse(identity) as unknown[])[0]))}`;
        const isRepeat = JSON.stringify(written(at)) === JSON.stringify(written(other));
        report({
          at,
          offending: identity,
          message: `Two items of ${fieldName(path.slice(0, -1))} have the same ${shared}, so the API server rejects the resource. Keep only one of them.`,
          also: [{ at: other, message: "The first item" }],
          fix: isRepeat
            ? safeFix("Remove the duplicate", remove(at))
            : path.at(-2) === "env"
              ? unsafeFix("Keep the last item, as a plain Pod does", remove(other))
              : undefined,
        });
      },
    },
    {
      id: "schema/failed-condition",
      severity: "error",
      summary: "Fields violate one of the CRD's conditions",
      explanation:
        "The CRDs contain conditions across fields, which the API server enforces. This rule checks the conditions on a RayJob's `deletionStrategy` and a RayService's `clusterUpgradeOptions`, and the conditions in your own CRDs.",
      references: ["kuberay:ray-operator/apis/ray/v1/rayjob_types.go"],
      example: {
        settings: 'kuberay: {version: "1.6"}',
        in: "job",
        bad: "shutdownAfterJobFinishes: false\ndeletionStrategy:\n  onSuccess: {policy: DeleteCluster}",
        good: "shutdownAfterJobFinishes: false\ndeletionStrategy:\n  deletionRules:\n    - policy: DeleteCluster\n      condition: {jobStatus: SUCCEEDED}",
      },
      fault(fault, context) {
        if (fault.type === "failed-condition")
          context.report({
            fix: deletionStrategyFix(fault.path, context),
            at: atPath(fault.field ? [...fault.path, fault.field] : fault.path),
            offending: fault.requirement,
            message: `${fieldName(fault.path)} ${fault.requirement}. The API server rejects the resource.`,
          });
      },
    },
  ],
};
