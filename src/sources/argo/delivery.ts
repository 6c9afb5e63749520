import { listAt, type Path, stringAt, type Value, valueAt } from "../../data/value.js";
import type { Delivery } from "../../model/environment.js";
import type { Declaration } from "../declarations.js";

function ignoredIn(entry: Value): string[] {
  const [group = "", kind = ""] = [stringAt(entry, ["group"]), stringAt(entry, ["kind"])];
  if (!["ray.io", "*"].includes(group) || !/^(?:Ray|\*$)/.test(kind)) return [];
  return [
    ...["jsonPointers", "jqPathExpressions"].flatMap((key) => listAt(entry, [key])),
    ...(listAt(entry, ["managedFieldsManagers"]).length > 0 ? ["*"] : []),
  ].filter((expression) => typeof expression === "string");
}

/** @param spec The path of the Application's spec, which in an ApplicationSet lies in its template. */
export function deliveryOf(declaration: Declaration, spec: Path): Delivery {
  const policy = [...spec, "syncPolicy"];
  const options = listAt(declaration.value, [...policy, "syncOptions"]);
  // Replacing takes precedence over applying.
  const serverSide = options.includes("Replace=true") ? -1 : options.indexOf("ServerSideApply=true");
  const automated = valueAt(declaration.value, [...policy, "automated"]);
  const mayBePatched =
    stringAt(declaration.value, ["spec", "templatePatch"])?.includes("syncOptions") === true ||
    options.some((option) => typeof option !== "string" || option.includes("{{"));
  return {
    tool: "Argo CD",
    place: declaration.place(serverSide === -1 ? policy : [...policy, "syncOptions", serverSide]),
    apply: serverSide !== -1 ? "server-side" : mayBePatched ? undefined : "client-side",
    selfHeal: valueAt(automated, ["selfHeal"]) === true && valueAt(automated, ["enabled"]) !== false,
    ignoredDifferences: listAt(declaration.value, [...spec, "ignoreDifferences"]).flatMap(ignoredIn),
  };
}
