import { groupBy } from "../data/collections.js";
import type { LineEdit, Place } from "../data/place.js";
import type { CheckResult, Finding, Severity } from "../data/result.js";
import { containsSecret } from "../data/secrets.js";
import type { RuleSet } from "../rules/rule-set.js";

export interface SarifTool {
  version: string;
  rules: RuleSet;
}

const LEVELS: Record<Severity, string> = { error: "error", warning: "warning", notice: "note" };

const artifact = (file: string): object => ({ uri: file.split("/").map(encodeURIComponent).join("/") });

/** SARIF reads brackets in a message as a link, and braces as an argument. */
const text = (message: string): object => ({ text: message.replace(/[[\]]/g, "\\$&").replace(/[{}]/g, "$&$&") });

function location({ file, line, column, endLine, endColumn }: Place): object {
  return {
    physicalLocation: {
      artifactLocation: artifact(file),
      region: { startLine: line, startColumn: column, endLine, endColumn },
    },
  };
}

function replacement({ line, endLine, lines }: LineEdit): object {
  // A region without columns leaves out its last line ending, which a deletion has to take too.
  if (lines.length === 0)
    return { deletedRegion: { startLine: line, startColumn: 1, endLine: endLine + 1, endColumn: 1 } };
  return { deletedRegion: { startLine: line, endLine }, insertedContent: { text: lines.join("\n") } };
}

function fixesOf({ fix, field }: Finding): object[] | undefined {
  if (!fix || fix.edits.some(({ lines }) => containsSecret(lines, field))) return undefined;
  const artifactChanges = [...groupBy(fix.edits, ({ file }) => file)].map(([file, edits]) => ({
    artifactLocation: artifact(file),
    replacements: edits.map(replacement),
  }));
  return [{ description: text(fix.title), artifactChanges }];
}

export function formatSarif({ findings }: CheckResult, { version, rules: known }: SarifTool): string {
  const introduced = findings.filter((finding) => finding.introduced);
  const ids = [...new Set(introduced.map(({ rule }) => rule))];
  const rules = ids.map((id) => {
    const rule = known.get(id);
    return {
      id,
      ...(rule && {
        shortDescription: { text: rule.summary },
        help: { text: rule.explanation, markdown: rule.explanation },
        defaultConfiguration: { level: LEVELS[rule.severity] },
      }),
    };
  });
  const results = introduced.map((finding) => ({
    ruleId: finding.rule,
    ruleIndex: ids.indexOf(finding.rule),
    level: LEVELS[finding.severity],
    message: text(finding.message),
    locations: [location(finding)],
    relatedLocations: finding.related.map((place, id) => ({ id, ...location(place), message: text(place.message) })),
    partialFingerprints: { "rayReview/v1": finding.fingerprint },
    fixes: fixesOf(finding),
  }));
  const run = { tool: { driver: { name: "ray-review", version, rules } }, columnKind: "utf16CodeUnits", results };
  return `${JSON.stringify({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] }, null, 2)}\n`;
}
