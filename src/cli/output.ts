import { linesOfText } from "../data/place.js";
import type { CheckResult } from "../data/result.js";
import { printable } from "../data/words.js";
import { decode, type Snapshot } from "../repo/snapshot.js";
import { headline } from "../report/phrases.js";
import { formatSarif } from "../report/sarif.js";
import { formatText, type TextOptions } from "../report/text.js";
import { formatWorkflowCommands } from "../report/workflow.js";
import { BUILT_IN_RULES } from "../rules/rule-set.js";
import { parseChoice } from "./arguments.js";
import { packageVersion } from "./usage.js";

const FORMATS = ["text", "json", "sarif", "github"] as const;
export type Format = (typeof FORMATS)[number];

const PROGRESS_AFTER_MS = 1000;
const PROGRESS_EVERY_MS = 100;

export const parseFormat = (name: string): Format => parseChoice("--format", name, FORMATS);

export const showsOlderFixes = (format: Format): boolean => format === "json" || format === "sarif";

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

export interface PrintOptions extends Pick<TextOptions, "shown" | "quiet"> {
  stream?: NodeJS.WriteStream;
}

export async function print(
  whole: CheckResult,
  format: Format,
  snapshot: Snapshot | undefined,
  { stream = process.stdout, ...options }: PrintOptions = {},
): Promise<void> {
  // A warning that fails the check is shown all the same, or the exit status would have no reason.
  const findings = whole.findings.filter(
    ({ severity, blocking }) => !options.quiet || severity === "error" || blocking,
  );
  const result = { ...whole, findings };
  if (format === "json") stream.write(`${JSON.stringify(result, null, 2)}\n`);
  else if (format === "sarif") stream.write(formatSarif(result, { version: packageVersion(), rules: BUILT_IN_RULES }));
  else if (format === "github")
    stream.write(formatWorkflowCommands(result) + (options.quiet ? "" : `${headline(result)}\n`));
  else {
    const lines = await linesOfFindings(result, snapshot);
    stream.write(formatText(result, { colour: wantsColour(stream), linesOf: (file) => lines.get(file), ...options }));
  }
}

export const say = (text: string): void => void process.stderr.write(`ray-review: ${printable(text)}\n`);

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
