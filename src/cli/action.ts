// The GitHub Action's entry point.
import { appendFileSync, readFileSync } from "node:fs";
import { isMachineFault } from "../data/machine-fault.js";
import { type CheckResult, emptyResult, type Severity } from "../data/result.js";
import { messageOf, printable } from "../data/words.js";
import { CHECK_NAME } from "../github/check-run.js";
import { groupOfEvent } from "../github/merge-queue.js";
import { plain } from "../report/markdown.js";
import { formatWorkflowCommands, workflowError } from "../report/workflow.js";
import { outputOfError } from "../review/check-output.js";
import { reviewGroup } from "../review/commit.js";
import type { LabelHints } from "../review/override.js";
import { type PullOutcome, reviewPull } from "../review/pull.js";
import { print, say } from "./output.js";
import { contextFor, exitStatusOf, post, readPull } from "./token.js";

/** What is read of the event that started the workflow. */
interface WorkflowEvent {
  action?: string;
  before?: string;
  label?: { name: string };
  sender?: { login: string };
  pull_request?: { number: number; state?: string; head?: { sha: string } };
  merge_group?: { head_sha: string; head_ref: string; base_sha: string; base_ref: string };
}

function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(name === "INPUT_TOKEN" ? "The input `token` is empty." : `${name} is not set.`);
  return value;
}

/** Undefined for a closed pull request. */
async function reviewEvent(event: WorkflowEvent): Promise<(PullOutcome & { hasCheck?: boolean }) | undefined> {
  const { pull_request: given, merge_group: group, label, sender } = event;
  if (given?.state === "closed" || event.action === "closed") return undefined;
  const [owner = "", repo = ""] = required("GITHUB_REPOSITORY").split("/");
  // A job of the check's name is that check, and a second one would make the name ambiguous.
  const isJob = (process.env.GITHUB_JOB ?? CHECK_NAME) === CHECK_NAME;
  const context = { ...contextFor({ owner, repo }, required("INPUT_TOKEN"), true), isJob };
  if (group) return reviewGroup(context, group.head_sha, groupOfEvent(group));
  if (!given)
    throw new Error(`ray-review runs on pull_request and merge_group events, not on ${required("GITHUB_EVENT_NAME")}.`);

  const pull = await readPull(context, given.number, "the token");
  if (!pull.isOpen) return undefined;
  const headSha = given.head?.sha ?? pull.headSha;
  const hints: LabelHints = {
    previousSha: event.action === "synchronize" ? event.before : undefined,
    labelled:
      event.action === "labeled" && label && sender ? { label: label.name, by: sender.login, headSha } : undefined,
  };
  if (!isJob) return post(context, pull, hints);
  // The job's result stands on the event's commit, also where a newer one has come.
  return reviewPull(context, headSha === pull.headSha ? pull : { ...pull, headSha, changedFiles: undefined }, hints);
}

function append(variable: string, text: string): void {
  const path = process.env[variable];
  if (path) appendFileSync(path, text);
}

function writeOutputs(conclusion: string, title: string, { findings, notChecked }: CheckResult): void {
  const count = (wanted: Severity): number =>
    findings.filter(({ introduced, severity }) => introduced && severity === wanted).length;
  const outputs = {
    conclusion,
    title,
    errors: count("error"),
    warnings: count("warning"),
    "not-checked": notChecked.length,
  };
  for (const [name, value] of Object.entries(outputs)) append("GITHUB_OUTPUT", `${name}=${printable(String(value))}\n`);
}

async function publish(outcome: PullOutcome & { hasCheck?: boolean }): Promise<number> {
  const { output, reviewed, error, commentsError, hasCheck } = outcome;
  append("GITHUB_STEP_SUMMARY", `## ${plain(output.title)}\n\n${output.summary}\n`);
  writeOutputs(output.conclusion, output.title, reviewed?.result ?? emptyResult());
  if (reviewed) {
    await print(reviewed.result, "text", reviewed.head);
    if (!hasCheck) process.stdout.write(formatWorkflowCommands(reviewed.result));
  } else {
    const advice = isMachineFault(error) && error.tool ? ` Install ${error.tool} in an earlier step of the job.` : "";
    process.stdout.write(workflowError(`Nothing was checked: ${messageOf(error).replace(/\.?$/, ".")}${advice}`));
  }
  if (commentsError) say(`The comments could not be posted: ${messageOf(commentsError)}`);
  if (output.conclusion === "neutral") say(output.title);
  return exitStatusOf(outcome);
}

async function run(): Promise<number> {
  const outcome = await reviewEvent(JSON.parse(readFileSync(required("GITHUB_EVENT_PATH"), "utf8")) as WorkflowEvent);
  if (outcome) return publish(outcome);
  say("The pull request is closed, so there is nothing to review.");
  writeOutputs("skipped", "The pull request is closed", emptyResult());
  return 0;
}

process.exitCode = await run().catch((error: unknown) => {
  process.stdout.write(workflowError(messageOf(error)));
  const { conclusion, title } = outputOfError(error, undefined);
  writeOutputs(conclusion, title, emptyResult());
  return 2;
});
