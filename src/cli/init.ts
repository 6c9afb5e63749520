import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MISTAKEN_PATHS } from "../config/read-settings.js";
import { SETTINGS_PATH } from "../config/settings.js";
import { groupBy } from "../data/collections.js";
import type { Pin } from "../data/pin.js";
import type { CheckResult } from "../data/result.js";
import { code, counted, listed, printable } from "../data/words.js";
import { Side } from "../engine/compare/side.js";
import { review } from "../engine/review.js";
import { Version } from "../model/formats/version.js";
import { type Component, COMPONENTS, newestOf, RELEASES } from "../model/releases.js";
import { Tree } from "../repo/tree.js";
import { tally, versionPhrase } from "../report/phrases.js";
import { parseArguments } from "./arguments.js";
import { localInput } from "./input.js";
import { repositoryAround } from "./locate-tree.js";
import { withProgress } from "./output.js";

const WORKFLOW_PATH = ".github/workflows/ray-review.yml";
const ACTION = /^[\w.-]+\/[\w.-]+(?:\/[\w./-]+)?@[\w./-]+$/;
const LABEL = "ray-review-skip";
const MAX_LISTED = 10;

interface Found {
  /** For the settings file. */
  lines: string[];
  note: string;
  isAssumed?: boolean;
}

/** A stated version wins over every pin, so one is only written where it is true of the whole repository. */
function versionOf(component: Component, pins: readonly Pin[], { versions }: CheckResult): Found | undefined {
  const { title } = RELEASES[component];
  const own = pins.filter((pin) => pin.component === component && pin.version !== undefined);
  const pinned = [...new Set(own.map(({ version = "" }) => version))];
  const isAssumed = versions.some((one) => one.component === title && one.source === "assumed");
  const [first] = own;
  if (!first) {
    if (component !== "kuberay" && !isAssumed) return undefined;
    return {
      lines: [
        `# State the version that you run. Until then ${title} ${newestOf(component)} is assumed.`,
        `# ${component}: {version: "X.Y"}`,
      ],
      note: `${title}: no version was found, so ${newestOf(component)} is assumed.`,
      isAssumed: true,
    };
  }
  if (pinned.length > 1 || isAssumed || !Version.parse(first.version ?? "")) {
    const note = `${title}: each deployment follows the pin of its cluster (${listed(pinned.map(code))}), so no version is stated.`;
    return { lines: [`# ${note}`], note };
  }
  const where = code(first.place.file);
  return {
    lines: [
      `${component}:`,
      `  version: ${JSON.stringify(first.version)} # From ${where}. Remove it to follow that pin.`,
    ],
    note: `${title} ${first.version ?? ""}, from ${where}.`,
  };
}

function create(root: string, path: string, text: string, others: readonly string[]): string {
  const existing = [path, ...others].find((own) => existsSync(join(root, own)));
  if (existing) return `Kept ${existing}, which exists${existing === path ? "" : `. Its name should be ${path}`}.`;
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text, { flag: "wx" });
  return `Wrote ${path}.`;
}

const some = (rows: string[]): string[] =>
  rows.length > MAX_LISTED ? [...rows.slice(0, MAX_LISTED), `…and ${rows.length - MAX_LISTED} more`] : rows;

function nextSteps(
  result: CheckResult,
  found: readonly Found[],
  label: string | undefined,
  hasWorkflow: boolean,
): string[] {
  const counts = tally(result.findings.filter(({ severity }) => severity !== "notice"));
  return [
    found.some(({ isAssumed }) => isAssumed) &&
      `State your versions in ${SETTINGS_PATH}. Until then, an error that depends on them is only a warning.`,
    counts.length > 0 &&
      `Run \`ray-review check\` to see ${listed(counts)}. Findings that are there already block no pull request.`,
    hasWorkflow
      ? "Commit these files, and open a pull request."
      : "Commit the settings, and install the App. Or add the Action: `ray-review init --action OWNER/REPO@REF`.",
    label
      ? `Create the label ${code(label)}, which lets a pull request past a wrong error.`
      : "Set an `overrideLabel`, which lets a pull request past a wrong error.",
    "In the branch's ruleset, require the status check `ray-review`.",
  ]
    .filter((step) => step !== false)
    .map((step, index) => `${index + 1}. ${step}`);
}

export async function run(args: string[]): Promise<number> {
  const { action } = parseArguments("init", args, { action: { type: "string" } }).values;
  if (action !== undefined && !ACTION.test(action))
    throw new Error(`--action must be OWNER/REPO@REF, such as acme/ray-review@v0, not "${action}".`);
  const { tree, input } = await localInput([repositoryAround(process.cwd()) ?? "."]);
  const result = await withProgress((onProgress) => review({ ...input, onProgress }));
  const { pins, settings } = await Side.open(new Tree(tree), {});
  const isNew = ![SETTINGS_PATH, ...MISTAKEN_PATHS].some((path) => existsSync(join(tree.root, path)));
  const found = isNew ? COMPONENTS.flatMap((component) => versionOf(component, pins, result) ?? []) : [];

  const text = [
    "# Settings of ray-review. Every key is optional.",
    ...found.flatMap(({ lines }) => lines),
    "",
    "# With this label a pull request passes in spite of its errors, and the check says who set it.",
    `overrideLabel: ${LABEL}\n`,
  ].join("\n");
  const written = [create(tree.root, SETTINGS_PATH, text, MISTAKEN_PATHS)];
  if (action !== undefined) {
    const template = readFileSync(new URL("../deploy/workflow.yml", import.meta.url), "utf8");
    const workflow = template.replace(/^# Copy.*\n/, "").replace(/uses: .*/, `uses: ${action}`);
    written.push(create(tree.root, WORKFLOW_PATH, workflow, []));
  }

  const kinds = [...groupBy(result.checked, ({ kind }) => kind)].map(([kind, own]) => counted(own.length, kind));
  const files = [...new Set(result.checked.map(({ file }) => file))];
  const label = isNew ? LABEL : settings.enforcementFor("").overrideLabel;
  const sections = {
    Versions: isNew ? found.map(({ note }) => note) : result.versions.map((one) => versionPhrase(one, undefined)),
    Checked: kinds.length > 0 ? [`${listed(kinds)}, from:`, ...some(files)] : ["No Ray resource was found."],
    "Not checked": [
      ...some(result.notChecked.map(({ file, line, reason }) => `${file}:${line}: ${reason}`)),
      "Whatever is made outside this repository, and the cluster itself.",
    ],
    Next: nextSteps(result, found, label, existsSync(join(tree.root, WORKFLOW_PATH))),
  };
  const report = Object.entries(sections).flatMap(([title, rows]) =>
    rows.length > 0 ? ["", title, ...rows.map((row) => `  ${row}`)] : [],
  );
  process.stdout.write(`${[...written, ...report].map(printable).join("\n")}\n`);
  return 0;
}
