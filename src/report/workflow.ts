import type { CheckResult } from "../data/result.js";
import { printable } from "../data/words.js";
import { affects, worstFirst } from "./phrases.js";

// The runner also honours the older `##[command]` form anywhere in a line.
const escapeData = (text: string): string =>
  printable(text.replaceAll("%", "%25").replaceAll("\r", "%0D").replaceAll("\n", "%0A")).replaceAll("##[", "## [");
const escapeProperty = (text: string): string => escapeData(text).replaceAll(":", "%3A").replaceAll(",", "%2C");

/** GitHub Actions' workflow commands. Errors come first, since a step keeps only ten annotations of each level. */
export function formatWorkflowCommands(result: CheckResult): string {
  const commands = worstFirst(result.findings.filter(({ introduced }) => introduced)).map((finding) => {
    const { severity, file, line, endLine, column, endColumn, rule, message } = finding;
    const properties = { file, line, endLine, ...(line === endLine && { col: column, endColumn }), title: rule };
    const listed = Object.entries(properties).map(([name, value]) => `${name}=${escapeProperty(String(value))}`);
    return `::${severity} ${listed.join(",")}::${escapeData(`${message} ${affects(finding)}`.trim())}\n`;
  });
  return commands.join("");
}

export const workflowError = (message: string): string => `::error title=ray-review::${escapeData(message)}\n`;
