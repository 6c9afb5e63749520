import type { CheckResult, Finding, Severity } from "../data/result.js";
import { isSecretField, redact } from "../data/secrets.js";
import { counted, printable } from "../data/words.js";
import { effectPhrase, footprintPhrase, totalPhrase } from "./effects.js";
import { affects, headline, isListed, resourceLabel, versionPhrase } from "./phrases.js";

export interface TextOptions {
  colour: boolean;
  /** A file's lines, for the code frame. */
  linesOf: (file: string) => readonly string[] | undefined;
  /** A path as it should be shown. */
  shown?: (file: string) => string;
  /** Only the findings, and what was not checked. */
  quiet?: boolean;
}

const STYLES = { error: "1;31", warning: "1;33", notice: "1;36", bold: "1", dim: "2" } satisfies Record<
  Severity | "bold" | "dim",
  string
>;
const FRAME_WIDTH = 160;

type Paint = (style: keyof typeof STYLES, text: string) => string;

function codeFrame(finding: Finding, lines: readonly string[], paint: Paint): string[] {
  const { line, column, endLine, endColumn, severity, field = "" } = finding;
  const written = lines[line - 1]?.replace(/^\ufeff/, "");
  if (written === undefined) return [];
  const safe = redact(written, isSecretField(field) ? "name: password" : lines[line - 2]);
  const from = Math.min(Math.max(0, column - FRAME_WIDTH / 2), Math.max(0, safe.length - FRAME_WIDTH));
  const shown = printable(safe.slice(from, from + FRAME_WIDTH)).replaceAll("\t", " ");
  const start = Math.min(column - 1 - from, shown.length);
  const width = Math.max(1, Math.min(endLine === line ? endColumn - column : Infinity, shown.length - start));
  const gutter = (label: string): string => paint("dim", `  ${label.padStart(String(line).length)} |`);
  return [
    `${gutter(String(line))} ${shown}`,
    `${gutter("")} ${" ".repeat(start)}${paint(severity, "^".repeat(width))}`,
  ];
}

export function formatText(
  result: CheckResult,
  { colour, linesOf, shown = (file) => file, quiet }: TextOptions,
): string {
  const paint: Paint = (style, text) => (colour ? `\u001b[${STYLES[style]}m${text}\u001b[0m` : text);
  const where = ({ file, line }: { file: string; line: number }): string => printable(`${shown(file)}:${line}`);
  const findings = result.findings.filter((finding) => finding.introduced && isListed(finding));
  const blocks = findings.map((finding) => {
    const { severity, rule, message, column, fix, cause, related } = finding;
    return [
      `${paint("bold", `${where(finding)}:${column}`)} ${paint(severity, severity)} ${paint("dim", rule)}`,
      `  ${printable(`${message} ${affects(finding)}`.trim())}`,
      ...codeFrame(finding, linesOf(finding.file) ?? [], paint),
      ...[...(cause ? [cause] : []), ...related.slice(0, 3)].map((place) =>
        paint("dim", `  ${where(place)}: ${printable(place.message)}`),
      ),
      ...(fix
        ? [`  Fix: ${printable(fix.title)} ${paint("dim", fix.safe ? "(--fix)" : "(--fix --unsafe-fixes)")}`]
        : []),
    ].join("\n");
  });
  const section = (title: string, rows: string[]): string[] =>
    rows.length > 0 ? [[paint("bold", title), ...rows.map((row) => `  ${printable(row)}`)].join("\n")] : [];
  const older = result.findings.filter((finding) => !finding.introduced && isListed(finding)).length;
  const closing = [
    ...result.versions.map((version) => paint("dim", versionPhrase(version, version.place && where(version.place)))),
    paint(
      result.failed ? "error" : "bold",
      `${headline(result)}${older > 0 ? ` (and ${counted(older, "older finding")})` : ""}`,
    ),
  ];
  const notChecked = section(
    "Not checked",
    result.notChecked.map((item) => `${where(item)}: ${item.reason}`),
  );
  const rest = [
    ...section("What merging will do", [
      ...result.impacts.flatMap((impact) => [
        `${resourceLabel(impact.resource)} (${impact.deployment === undefined ? shown(impact.file) : printable(impact.deployment)}): ${effectPhrase(impact)}; ${footprintPhrase(impact)}`,
        ...(impact.notices ?? []).map(({ rule, message }) => `  ${message} (${rule})`),
      ]),
      ...(result.impacts.length > 1 ? [`Total: ${totalPhrase(result.impacts)}`] : []),
    ]),
    ...section(
      "Inline ignores added",
      result.addedIgnores.map((ignore) => `${where(ignore)}: ${ignore.rule}: ${ignore.reason}`),
    ),
    closing.join("\n"),
  ];
  const text = [...blocks, ...notChecked, ...(quiet ? [] : rest)].map((part) => `${part}\n`).join("\n");
  // In a workflow's log, these would be commands to the runner.
  return text.replace(/^([ \t]*):(?=:)/gm, "$1: ").replaceAll("##[", "## [");
}
