// References to the pod's own fields and resources, which variables and volumes share.
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { ObjectFieldSelector, ResourceFieldSelector } from "../../model/kubernetes/generated/kubernetes-types.js";
import { ONE, parseQuantity } from "../../model/kubernetes/quantity.js";
import { ANNOTATION_KEY, QUALIFIED_NAME } from "../../model/kubernetes/syntaxes.js";
import { safeFix, set } from "../rule.js";
import { type Checks, invalid } from "../shared/checks.js";

const IDENTITY = ["metadata.name", "metadata.namespace", "metadata.uid"];
const FIELD_PATHS = {
  variable: [
    ...IDENTITY,
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
  ],
  file: [...IDENTITY, "metadata.labels", "metadata.annotations"],
};
const RESOURCES = ["cpu", "memory", "ephemeral-storage"].flatMap((name) => [`limits.${name}`, `requests.${name}`]);
const ENTRY = /^metadata\.(labels|annotations)\['(.*)'\]$/s;
const MISQUOTED_ENTRY = /^metadata\.(labels|annotations)(?:\["?([\w./-]+)"?\]|\.([\w./-]+))$/;

export function checkFieldRef(
  selector: ObjectFieldSelector | undefined,
  use: keyof typeof FIELD_PATHS,
  check: Checks,
): void {
  if (!selector) return;
  check.choice(selector, "apiVersion", ["v1"]);
  const [path, ref] = [selector.fieldPath, at(selector, "fieldPath")];
  const [, map, key] = ENTRY.exec(path) ?? [];
  if (key !== undefined) {
    const error = (map === "labels" ? QUALIFIED_NAME : ANNOTATION_KEY).fault(key);
    return error ? check.reject(ref, invalid(key, "key in `fieldPath`", error)) : undefined;
  }
  const [, meantMap, bracketed, dotted] = MISQUOTED_ENTRY.exec(path) ?? [];
  if (meantMap) {
    const meant = `metadata.${meantMap}['${bracketed ?? dotted ?? ""}']`;
    return check.reject(ref, "A key in `fieldPath` must be in brackets and single quotes", {
      advice: `Use ${code(meant)}.`,
      fix: safeFix(`Use ${code(meant)}`, set(ref, meant)),
    });
  }
  // `spec.host` is an old name of `spec.nodeName`.
  if (use !== "variable" || path !== "spec.host") check.choice(selector, "fieldPath", FIELD_PATHS[use], "rejected");
}

function isUnit(nanos: bigint, resource: string): boolean {
  if (resource.endsWith(".cpu")) return nanos === ONE || nanos === ONE / 1000n;
  return [0n, 1n, 2n, 3n, 4n, 5n, 6n].some((power) => nanos === ONE * 1000n ** power || nanos === ONE * 1024n ** power);
}

export function checkResourceFieldRef(selector: ResourceFieldSelector | undefined, check: Checks): void {
  if (!selector) return;
  const { resource } = selector;
  if (!RESOURCES.includes(resource) && !/^(?:limits|requests)\.hugepages-/.test(resource))
    return check.choice(selector, "resource", RESOURCES, "rejected");
  const { divisor = 0 } = selector;
  const nanos = parseQuantity(divisor);
  if (nanos && !isUnit(nanos, resource))
    check.reject(at(selector, "divisor"), `The divisor ${code(divisor)} is not a valid unit for ${code(resource)}`, {
      advice: `Use ${resource.endsWith(".cpu") ? "`1` or `1m`" : "`1`, or a single unit such as `1Mi` or `1G`"}.`,
      also: [{ at: at(selector, "resource"), message: "The resource" }],
    });
}
