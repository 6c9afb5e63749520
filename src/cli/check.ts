import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { FAIL_ON_LEVELS } from "../config/settings.js";
import type { CheckResult, Fix } from "../data/result.js";
import { counted, printable } from "../data/words.js";
import { review, type ReviewInput } from "../engine/review.js";
import { Version } from "../model/formats/version.js";
import { parseArguments, parseChoice } from "./arguments.js";
import { fixAll } from "./fix.js";
import { changesSince, commitSnapshot, resolveBase } from "./git.js";
import { localInput, STDIN_PATH } from "./input.js";
import { parseFormat, print, showsOlderFixes, withProgress } from "./output.js";
import { overwrite } from "./overwrite.js";
import type { WorkTree } from "./work-tree.js";

const OPTIONS = {
  base: { type: "string" },
  config: { type: "string" },
  kuberay: { type: "string" },
  format: { type: "string", default: "text" },
  fix: { type: "boolean", default: false },
  "unsafe-fixes": { type: "boolean", default: false },
  diff: { type: "boolean", default: false },
  "fail-on": { type: "string" },
  quiet: { type: "boolean", default: false },
  "require-tools": { type: "boolean", default: false },
} as const;

function baseInput(tree: WorkTree, ref: string): Partial<ReviewInput> {
  const { tip, mergeBase } = resolveBase(tree.root, ref);
  const base = commitSnapshot(tree.root, mergeBase, tree);
  const { changed, renames } = changesSince(tree.root, mergeBase);
  tree.adoptHashes(base, changed);
  return { base, renames, tip: tip === mergeBase ? undefined : commitSnapshot(tree.root, tip, tree) };
}

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArguments("check", args, OPTIONS, true);
  const { quiet, "fail-on": level } = values;
  const failOn = level === undefined ? undefined : parseChoice("--fail-on", level, FAIL_ON_LEVELS);
  const format = parseFormat(values.format);
  if (values.kuberay !== undefined && !Version.parse(values.kuberay))
    throw new Error(`--kuberay must be a version such as 1.5 or 1.5.2, not "${values.kuberay}".`);
  const readsStdin = positionals.includes("-");
  const { tree, input: local, shown } = await localInput(positionals, values.config);
  const input: ReviewInput = {
    ...local,
    failOn,
    kuberay: values.kuberay,
    onlyNewFixes: !showsOlderFixes(format),
    requiresTools: values["require-tools"],
    ...(values.base !== undefined && baseInput(tree, values.base)),
  };
  const check = (): Promise<CheckResult> => withProgress((onProgress) => review({ ...input, onProgress }));
  const found = await check();
  if (!values.fix && !values.diff && !values["unsafe-fixes"]) {
    await print(found, format, tree, { shown, quiet });
    return found.failed ? 1 : 0;
  }

  // Writing back a file that is not UTF-8 would change bytes that no fix touches.
  const isWritable = (file: string): boolean =>
    file === STDIN_PATH || (tree.files.has(file) && isUtf8(tree.bytesOf(file)));
  const isAllowed = ({ safe, edits }: Fix): boolean =>
    (safe || values["unsafe-fixes"]) && edits.every(({ file }) => isWritable(file));
  const { result, count, originals } = await fixAll(tree, found, isAllowed, check);
  const summary = `${counted(count, "fix", "fixes")} in ${counted(originals.size, "file")}`;
  if (values.diff) {
    for (const [file, text] of originals) {
      const patch = createTwoFilesPatch(
        `a/${shown(file)}`,
        `b/${shown(file)}`,
        text,
        tree.textOf(file),
        undefined,
        undefined,
        { context: 3, headerOptions: FILE_HEADERS_ONLY },
      );
      process.stdout.write(process.stdout.isTTY ? patch.split(/\r?\n/).map(printable).join("\n") : patch);
    }
    process.stderr.write(`Would apply ${summary}.\n`);
    return found.failed ? 1 : 0;
  }
  for (const file of originals.keys()) if (file !== STDIN_PATH) overwrite(join(tree.root, file), tree.textOf(file));
  if (readsStdin) process.stdout.write(tree.textOf(STDIN_PATH));
  process.stderr.write(`Applied ${summary}.\n`);
  await print(result, format, tree, { shown, quiet, stream: readsStdin ? process.stderr : process.stdout });
  return result.failed ? 1 : 0;
}
