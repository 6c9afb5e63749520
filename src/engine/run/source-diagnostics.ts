import { isRule } from "../../data/rule-ids.js";
import { capitalised, code } from "../../data/words.js";
import type { SourceDiagnostic, Unchecked } from "../../repo/diagnostics.js";
import type { Loaded } from "../../sources/source.js";
import type { Accounts } from "../compare/accounts.js";
import { applyModeOf, type Setup } from "./check-resource.js";
import type { LocatedDiagnostic } from "./diagnostic.js";

type Judged = Partial<Pick<Accounts, "losses" | "removals" | "additions">>;

const WAY_OUT =
  "It was checked before this change, so errors in it would no longer be found. Make it readable again, or waive the check: add its path to `ignore` in an earlier pull request, or set the override label.";

export const isReported = (item: Unchecked, { removals, additions }: Judged): boolean =>
  !item.missing?.isOptional || [removals, additions].some((own) => own?.has(item));

function uncheckedDiagnostic(item: Unchecked, { losses, removals }: Judged): SourceDiagnostic {
  const { place, reason, fault, missing } = item;
  const diagnostic = { place, subject: "", message: `Not checked: ${reason}.` };
  if (missing && removals?.has(item)) {
    const [path = ""] = missing.paths;
    const message = `This change removes or renames what ${code(path)} names, so this deployment can no longer be built. Restore it, or update this line.`;
    return { ...diagnostic, rule: missing.rule, severity: "error", offending: `removed ${path}`, message };
  }
  if (fault?.rule === "source/over-limit") return { ...diagnostic, ...fault };
  if (fault) {
    const message = `${capitalised(reason)}.`;
    // A mistake that may be none on its own is one where it takes a checked resource out of sight.
    const isLoss = losses?.has(item) && !isRule(fault, "helm/no-ray-by-default");
    return { ...diagnostic, ...fault, message, ...(isLoss && { severity: "error" }) };
  }
  if (!losses?.has(item)) return { ...diagnostic, rule: "source/not-checked", subject: reason };
  return { ...diagnostic, rule: "source/coverage-lost", subject: reason, message: `${diagnostic.message} ${WAY_OUT}` };
}

export function resolveSeverities(diagnostics: readonly SourceDiagnostic[], setup: Setup): LocatedDiagnostic[] {
  const apply = applyModeOf(setup);
  return diagnostics.flatMap(
    ({ rule, severity: own, onlyServerSide, subject, offending = "", related = [], ...rest }) => {
      if (onlyServerSide && apply === "client-side") return [];
      const { component, severity: usual } = setup.rules.get(rule) ?? { component: "ray-review", severity: "error" };
      const severity = setup.severities[rule] ?? (onlyServerSide && apply ? "error" : own) ?? usual;
      return severity === "off"
        ? []
        : [{ ...rest, rule, component, severity, field: subject, offending, related, introduced: true }];
    },
  );
}

/** A source's own findings. */
export function diagnosticsOf({ unchecked, diagnostics }: Loaded, accounts: Judged = {}): SourceDiagnostic[] {
  const reported = unchecked.filter((item) => isReported(item, accounts));
  return [...reported.map((item) => uncheckedDiagnostic(item, accounts)), ...diagnostics];
}
