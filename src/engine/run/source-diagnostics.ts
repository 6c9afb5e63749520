import type { SourceDiagnostic, Unchecked } from "../../repo/diagnostics.js";
import type { Loaded } from "../../sources/source.js";
import { applyModeOf, type Setup } from "./check-resource.js";
import type { LocatedDiagnostic } from "./diagnostic.js";

function uncheckedDiagnostic({ place, reason, fault, isExpected }: Unchecked, wasChecked: boolean): SourceDiagnostic {
  const diagnostic = { place, subject: "", message: `Not checked: ${reason}.` };
  if (fault?.rule === "source/over-limit") return { ...diagnostic, ...fault };
  if (fault) return { ...diagnostic, ...fault, message: `${reason.charAt(0).toUpperCase()}${reason.slice(1)}.` };
  if (!wasChecked || isExpected) return { ...diagnostic, rule: "source/not-checked", subject: reason };
  return {
    ...diagnostic,
    rule: "source/coverage-lost",
    subject: reason,
    message: `${diagnostic.message} It was checked before this change, so errors in it would no longer be found.`,
  };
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

/** A source's own findings. Coverage is lost where resources of the base are replaced by something unchecked. */
export function diagnosticsOf(loaded: Loaded, earlier?: Loaded): SourceDiagnostic[] {
  const wasChecked =
    earlier !== undefined &&
    earlier.resources.length > loaded.resources.length &&
    earlier.unchecked.length < loaded.unchecked.length;
  return [...loaded.unchecked.map((unchecked) => uncheckedDiagnostic(unchecked, wasChecked)), ...loaded.diagnostics];
}
