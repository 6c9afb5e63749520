import { linesOfText } from "../data/place.js";
import type { CheckResult } from "../data/result.js";
import { decode, type Snapshot } from "../repo/snapshot.js";
import { formatSarif } from "../report/sarif.js";
import { formatText, type TextOptions } from "../report/text.js";
import { formatWorkflowCommands } from "../report/workflow.js";
import { RuleSet } from "../rules/rule-set.js";
import { packageVersion } from "./usage.js";

const FORMATS = ["text", "json", "sarif", "github"] as const;
export type Format = (typeof FORMATS)[number];

const PROGRESS_AFTER_MS = 1000;
const PROGRESS_EVERY_MS = 100;

export function parseFormat(name: string): Format {
  const format = FORMATS.find((candidate) => candidate === name);
  if (!format) throw new Error(`--format must be text, json, sarif or github, not "${name}".`);
  return format;
}

function wantsColour(stream: NodeJS.WriteStream): boolean {
  const { FORCE_COLOR, NO_COLOR, TERM } = process.env;
  return FORCE_COLOR ? FORCE_COLOR !== "0" : !NO_COLOR && TERM !== "dumb" && stream.isTTY;
}

async function linesOfFindings(
  { findings }: CheckResult,
  snapshot: Snapshot | undefined,
): Promise<Map<string, string[]>> {
  const files = [...new Set(findings.map(({ file }) => file))].filter((file) => snapshot?.files.has(file));
  const contents = (await snapshot?.read(files)) ?? [];
  return new Map(
    files.flatMap((file, index) => (contents[index] ? [[file, linesOfText(decode(contents[index]))] as const] : [])),
  );
}

export async function print(
  result: CheckResult,
  format: Format,
  snapshot: Snapshot | undefined,
  shown?: TextOptions["shown"],
  stream: NodeJS.WriteStream = process.stdout,
): Promise<void> {
  if (format === "json") stream.write(`${JSON.stringify(result, null, 2)}\n`);
  else if (format === "sarif") stream.write(formatSarif(result, { version: packageVersion(), rules: new RuleSet() }));
  else if (format === "github") stream.write(formatWorkflowCommands(result));
  else {
    const lines = await linesOfFindings(result, snapshot);
    stream.write(formatText(result, { colour: wantsColour(stream), linesOf: (file) => lines.get(file), shown }));
  }
}

/** Shows how far a long run is, on a terminal only. */
export async function withProgress<Result>(
  run: (onProgress: (step: string, done: number, total: number) => void) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  const start = performance.now();
  let shownAt = 0;
  try {
    return await run((step, done, total) => {
      const now = performance.now();
      if (now - start < PROGRESS_AFTER_MS || now - shownAt < PROGRESS_EVERY_MS || !stderr.isTTY) return;
      shownAt = now;
      stderr.write(`\r\u001b[K${step} ${done} of ${total}`);
    });
  } finally {
    if (shownAt > 0) stderr.write("\r\u001b[K");
  }
}
