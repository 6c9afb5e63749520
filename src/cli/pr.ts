import { parseArgs } from "node:util";
import { Octokit } from "@octokit/rest";
import { localLock } from "../app/local-lock.js";
import { messageOf, printable } from "../data/words.js";
import { review } from "../engine/review.js";
import { Budget } from "../github/budget.js";
import { Caches } from "../github/cache.js";
import { DEFAULT_TIMING, fetchWithin, withRateLimit } from "../github/client.js";
import { ignoringStatus, statusOf } from "../github/errors.js";
import { getPull, type Pull } from "../github/pulls.js";
import { ruleUrlUnder } from "../report/rule-pages.js";
import { reviewChange } from "../review/change.js";
import { outputOfResult } from "../review/check-output.js";
import { reviewCommit } from "../review/commit.js";
import type { ReviewContext } from "../review/context.js";
import { withOverride } from "../review/override.js";
import { type PullOutcome, reviewPull } from "../review/pull.js";
import { parseFormat, print, withProgress } from "./output.js";

const REFERENCE = /^(?:https?:\/\/[^/]+\/)?([\w.-]+)\/([\w.-]+)(?:#|\/pull\/)([1-9]\d{0,9})(?:\/.*)?$/;

const say = (text: string): void => void process.stderr.write(`ray-review: ${printable(text)}\n`);
const ignore = (): void => undefined;

function gateFor(owner: string, repo: string, requiresTools: boolean): ReviewContext {
  const { GITHUB_TOKEN, GITHUB_API_URL, DOCS_URL } = process.env;
  if (!GITHUB_TOKEN) throw new Error("Set GITHUB_TOKEN to a token that can read the repository.");
  const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  const client = new Octokit({
    auth: GITHUB_TOKEN,
    log,
    request: { fetch: fetchWithin(DEFAULT_TIMING) },
    ...(GITHUB_API_URL && { baseUrl: GITHUB_API_URL.replace(/\/$/, "") }),
  });
  const octokit = withRateLimit(client, new Budget(), DEFAULT_TIMING);
  let login: string | undefined;
  return {
    repository: { octokit, name: { owner, repo }, timing: DEFAULT_TIMING },
    cache: new Caches().of(0),
    engine: (input) => withProgress((onProgress) => review({ ...input, onProgress })),
    requiresTools,
    author: {
      // A workflow's token belongs to no user.
      login: async () =>
        (login ??=
          (await ignoringStatus([403, 404], octokit.rest.users.getAuthenticated()))?.data.login ??
          "github-actions[bot]"),
      mayResolveThreads: () => Promise.resolve(false),
    },
    ruleUrl: ruleUrlUnder(DOCS_URL),
    lock: localLock(),
    log,
    knownEnforcements: new Map(),
  };
}

async function preview(context: ReviewContext, pull: Pull): Promise<PullOutcome> {
  const reviewed = await reviewChange(context, pull);
  return withOverride(
    context,
    { output: outputOfResult(reviewed.result, {}, []), reviewed, enforcement: reviewed.enforcement },
    pull,
  );
}

/** Posts what the token allows. Only an App's token may write checks, and a fork's workflow may write nothing. */
async function post(context: ReviewContext, pull: Pull): Promise<PullOutcome & { hasCheck: boolean }> {
  const outcome = await ignoringStatus(
    [403, 404],
    reviewCommit(context, { headSha: pull.headSha, pulls: [pull.number], baseRef: pull.baseRef }),
  );
  if (!outcome) {
    say("The token has no permission to write checks, so no check was set.");
    return { ...(await reviewPull(context, pull, {})), hasCheck: false };
  }
  const own =
    outcome.outcomes[
      Math.max(
        0,
        outcome.members.findIndex(({ number }) => number === pull.number),
      )
    ];
  if (!own) throw new Error("The pull request is closed, or got a new head meanwhile, so nothing was posted.");
  return { ...own, hasCheck: true };
}

export async function run(args: string[]): Promise<number> {
  const options = { post: { type: "boolean", default: false }, format: { type: "string", default: "text" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const format = parseFormat(values.format);
  const [, owner, repo, number] = REFERENCE.exec(positionals.join(" ")) ?? [];
  if (!owner || !repo) throw new Error("Specify one pull request, as OWNER/REPO#NUMBER.");
  const context = gateFor(owner, repo, values.post);
  const pull = await getPull(context.repository, Number(number)).catch((error: unknown) => {
    const advice = {
      401: "GITHUB_TOKEN is not valid",
      404: "it doesn't exist, or GITHUB_TOKEN has no permission to read it",
    }[statusOf(error) ?? 0];
    throw new Error(`Cannot read ${positionals.join()}: ${advice ?? messageOf(error)}.`, { cause: error });
  });

  const { output, reviewed, error, commentsError, hasCheck } = values.post
    ? await post(context, pull)
    : { ...(await preview(context, pull)), hasCheck: true };
  if (!reviewed) {
    say(`The review failed: ${messageOf(error)}`);
    return output.conclusion === "failure" ? 2 : 0;
  }
  if (commentsError) say(`The comments could not be posted: ${messageOf(commentsError)}`);
  await print(
    reviewed.result,
    !hasCheck && format === "text" && process.env.GITHUB_ACTIONS ? "github" : format,
    reviewed.head,
  );
  if (output.conclusion === "neutral") say(output.title);
  return output.conclusion === "failure" ? 1 : 0;
}
