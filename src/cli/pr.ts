import { messageOf } from "../data/words.js";
import type { Pull } from "../github/pulls.js";
import { reviewChange } from "../review/change.js";
import { outputOfResult } from "../review/check-output.js";
import type { ReviewContext } from "../review/context.js";
import { withOverride } from "../review/override.js";
import type { PullOutcome } from "../review/pull.js";
import { parseArguments } from "./arguments.js";
import { parseFormat, print, say, showsOlderFixes } from "./output.js";
import { contextFor, exitStatusOf, post, readPull } from "./token.js";

const REFERENCE = /^(?:https?:\/\/[^/]+\/)?([\w.-]+)\/([\w.-]+)(?:#|\/pull\/)([1-9]\d{0,9})(?:\/.*)?$/;

async function preview(context: ReviewContext, pull: Pull): Promise<PullOutcome> {
  const reviewed = await reviewChange(context, pull);
  return withOverride(
    context,
    { output: outputOfResult(reviewed, {}), reviewed, enforcement: reviewed.enforcement },
    pull,
  );
}

export async function run(args: string[]): Promise<number> {
  const options = { post: { type: "boolean", default: false }, format: { type: "string", default: "text" } } as const;
  const { values, positionals } = parseArguments("pr", args, options, true);
  const format = parseFormat(values.format);
  const [, owner, repo, number] = REFERENCE.exec(positionals.join(" ")) ?? [];
  if (!owner || !repo) throw new Error("Specify one pull request, as OWNER/REPO#NUMBER.");
  const token = process.env.GITHUB_TOKEN;
  if (!token) throw new Error("Set GITHUB_TOKEN to a token that can read the repository.");
  const context = contextFor({ owner, repo }, token, values.post, !showsOlderFixes(format));
  const pull = await readPull(context, Number(number), "GITHUB_TOKEN");

  const outcome = values.post ? await post(context, pull) : { ...(await preview(context, pull)), hasCheck: true };
  const { output, reviewed, error, commentsError, hasCheck } = outcome;
  if (!reviewed) {
    say(`The review failed: ${messageOf(error)}`);
    return exitStatusOf(outcome);
  }
  if (commentsError) say(`The comments could not be posted: ${messageOf(commentsError)}`);
  await print(
    reviewed.result,
    !hasCheck && format === "text" && process.env.GITHUB_ACTIONS ? "github" : format,
    reviewed.head,
  );
  if (output.conclusion === "neutral") say(output.title);
  return exitStatusOf(outcome);
}
