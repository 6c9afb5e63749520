import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Enforcement } from "../../config/settings.js";
import { groupBy, uniqueBy } from "../../data/collections.js";
import { placeOnly } from "../../data/place.js";
import { type Finding, SEVERITY_RANK } from "../../data/result.js";
import type { LocatedDiagnostic } from "../run/diagnostic.js";
import { blocks } from "../suppress/enforcement.js";

/** One target's findings on all its clusters. Where they differ about a field, the gravest counts. */
export function onAnyCluster(found: readonly LocatedDiagnostic[][]): LocatedDiagnostic[] {
  if (found.length === 1) return found.flat();
  const gravity = ({ introduced, severity }: LocatedDiagnostic): number =>
    Number(introduced) * 3 + SEVERITY_RANK[severity];
  const all = found.flatMap((findings, cluster) => findings.map((finding) => ({ finding, cluster })));
  const byField = groupBy(all, ({ finding: { resource, field, place } }) =>
    JSON.stringify([resource, field, place.file, place.line]),
  );
  return [...byField.values()].flatMap((own) => {
    const gravest = own.reduce((a, b) => (gravity(b.finding) > gravity(a.finding) ? b : a));
    return own.filter(({ cluster }) => cluster === gravest.cluster).map(({ finding }) => finding);
  });
}

/** Merges what several targets find in one place into one finding. */
export class Collector {
  private readonly merged = new Map<string, Finding>();
  private readonly fingerprints = new Map<string, number>();

  add(
    findings: readonly LocatedDiagnostic[],
    { failOn, comments, inlineIgnores }: Enforcement,
    target?: { id: string; label: string },
  ): void {
    for (const finding of findings) {
      const { rule, severity, place, message, introduced, resource, field, cause, fix, jointFix } = finding;
      const blocking = introduced && blocks(severity, { failOn });
      const comment =
        introduced && (severity === "error" ? comments !== "none" : severity === "warning" && comments === "all");
      // Overlays of one base differ in the resource's name.
      const unnamed = resource?.name ? message.replaceAll(`\`${resource.name}\``, "") : message;
      // One line of a template's loop makes several items of a list.
      const wording = unnamed.replace(/\[\d+\]/g, "[]");
      const key = JSON.stringify([rule, severity, place.file, place.line, place.column, introduced, wording, cause]);
      const labels = target ? [target.label] : [];
      const same = this.merged.get(key);
      if (same) {
        same.deployments = [...new Set([...same.deployments, ...labels])];
        same.related = uniqueBy([...same.related, ...finding.related], ({ file, line }) => `${line} ${file}`);
        same.blocking ||= blocking;
        same.comment ||= comment;
        if (!isDeepStrictEqual(same.fix?.edits, fix?.edits)) delete same.fix;
        if (!isDeepStrictEqual(same.jointFix?.edits, jointFix?.edits)) delete same.jointFix;
        continue;
      }
      const related = finding.related.filter(({ file, line }) => file !== place.file || line !== place.line);
      const fingerprint = this.fingerprint([rule, target?.id ?? place.file, resource, field]);
      const optional = {
        ...(fix && { fix }),
        ...(jointFix && { jointFix }),
        ...(resource && { resource, field }),
        ...(cause && { cause }),
        ...(!inlineIgnores && { refusesIgnores: true as const }),
        ...(finding.isEffect && { isEffect: finding.isEffect }),
      };
      this.merged.set(key, {
        rule,
        severity,
        message,
        ...placeOnly(place),
        introduced,
        blocking,
        comment,
        fingerprint,
        ...optional,
        related,
        deployments: labels,
      });
    }
  }

  get findings(): Finding[] {
    return [...this.merged.values()].sort((a, b) =>
      a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1,
    );
  }

  private fingerprint(parts: unknown[]): string {
    const identity = JSON.stringify(parts);
    const occurrence = this.fingerprints.get(identity) ?? 0;
    this.fingerprints.set(identity, occurrence + 1);
    return createHash("sha256").update(`${occurrence} ${identity}`).digest("hex").slice(0, 16);
  }
}
