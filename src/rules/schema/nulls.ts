import { atPath } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { remove, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { fieldName } from "../shared/field-name.js";

export const schemaNulls: RuleTable = {
  title: "Empty fields",
  rules: [
    {
      id: "schema/null-field",
      severity: "error",
      summary: "A field is empty, which server-side apply rejects",
      explanation:
        "A key with nothing after it is null. Client-side apply drops it. Server-side apply, which Flux always uses and Argo CD does with `ServerSideApply=true`, rejects it. So this is an error with server-side apply, or if the field is required. It is a warning if the apply mode is unknown. It is not reported with client-side apply. Specify the mode with the `apply` setting.",
      references: ["apiextensions:pkg/apiserver/schema/defaulting/prunenulls.go"],
      example: { settings: "apply: server-side", in: "workerContainer", bad: "env:", good: "env: []" },
      fault(fault, { apply, delivery, report }) {
        if (fault.type !== "null-field" || (apply === "client-side" && !fault.required)) return;
        const { path, schema, required } = fault;
        const at = atPath(path);
        if (required) {
          const fix = path.at(-1) === "rayStartParams" ? safeFix("Use `{}`", set(at, {})) : undefined;
          return report({
            at,
            fix,
            message: `${fieldName(path)} is required but is empty, so the API server rejects the resource. ${fix ? "Use `{}`." : "Give it a value."}`,
          });
        }
        // Dropping a null `emptyDir` or `resources` and writing `{}` mean the same; a probe of `{}` would be rejected.
        const filler = schema.type === "array" ? [] : schema.values || path.at(-1) === "emptyDir" ? {} : undefined;
        // A volume without a source is an `emptyDir`.
        const fixOfRemoval = path.at(-3) === "volumes" ? unsafeFix : safeFix;
        const fix = filler
          ? safeFix(`Use ${code(JSON.stringify(filler))}`, set(at, filler))
          : fixOfRemoval("Remove the key", remove(at));
        const outcome =
          apply === "server-side"
            ? `${delivery?.apply === "server-side" ? `${delivery.tool} applies this` : "This is applied"} server-side, where the API server rejects a null.`
            : "Server-side apply (Flux, or Argo CD with `ServerSideApply=true`) rejects a null; client-side apply drops it.";
        report({
          at,
          fix,
          severity: apply === "server-side" ? "error" : "warning",
          message: `${fieldName(path)} is null. ${outcome} ${fix.title}.`,
        });
      },
    },
  ],
};
