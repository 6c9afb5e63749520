import { atPath } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { remove, type RuleTable, safeFix, set } from "../rule.js";
import { fieldName } from "../shared/field-name.js";

export const schemaNulls: RuleTable = {
  title: "Fields left empty",
  rules: [
    {
      id: "schema/null-field",
      severity: "error",
      summary: "A field is left empty, which server-side apply refuses",
      explanation:
        "A key with nothing after it is null. Client-side apply drops it. Server-side apply, which Flux always uses and Argo CD does with `ServerSideApply=true`, has it refused. So this is an error under server-side apply or where the field is required, a warning where the apply mode is unknown, and nothing under client-side apply. State the mode with the `apply` setting.",
      references: ["apiextensions:pkg/apiserver/schema/defaulting/prunenulls.go"],
      example: { settings: "apply: server-side", in: "workerContainer", bad: "env:", good: "env: []" },
      fault(fault, { apply, delivery, report }) {
        if (fault.type !== "null-field" || (apply === "client-side" && !fault.required)) return;
        const { path, schema, required } = fault;
        const at = atPath(path);
        if (required) {
          const fix = path.at(-1) === "rayStartParams" ? safeFix("Write `{}`", set(at, {})) : undefined;
          return report({
            at,
            fix,
            message: `${fieldName(path)} is required but left empty, so the API server refuses the resource. ${fix ? "Write `{}`." : "Give it a value."}`,
          });
        }
        // Dropping a null `emptyDir` or `resources` and writing `{}` mean the same; a probe of `{}` would be refused.
        const filler = schema.type === "array" ? [] : schema.values || path.at(-1) === "emptyDir" ? {} : undefined;
        const fix = filler
          ? safeFix(`Write ${code(JSON.stringify(filler))}`, set(at, filler))
          : safeFix("Remove the key", remove(at));
        const outcome =
          apply === "server-side"
            ? `${delivery?.apply === "server-side" ? `${delivery.tool} applies this` : "This is applied"} server-side, where the API server refuses a null.`
            : "Server-side apply (Flux, or Argo CD with `ServerSideApply=true`) refuses a null; client-side apply drops it.";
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
