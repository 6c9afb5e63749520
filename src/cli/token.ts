import { Octokit } from "@octokit/rest";
import { localLock } from "../app/local-lock.js";
import { messageOf } from "../data/words.js";
import { review } from "../engine/review.js";
import { Budget } from "../github/budget.js";
import { Caches } from "../github/cache.js";
import { DEFAULT_TIMING, fetchWithin, type Repository, withRateLimit } from "../github/client.js";
import { ignoringStatus, statusOf } from "../github/errors.js";
import { getPull, type Pull } from "../github/pulls.js";
import { botLogin } from "../github/threads.js";
import { ruleUrlUnder } from "../report/rule-pages.js";
import { reviewCommit } from "../review/commit.js";
import type { ReviewContext } from "../review/context.js";
import type { LabelHints } from "../review/override.js";
import { type PullOutcome, reviewPull } from "../review/pull.js";
import { say, withProgress } from "./output.js";

// Reviewing with a token, where the App has an installation.

const ignore = (): void => undefined;
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

async function loginOf(repository: Repository): Promise<string | undefined> {
  const user = await ignoringStatus([403, 404], repository.octokit.rest.users.getAuthenticated());
  return user?.data.login ?? botLogin(repository).catch(() => undefined);
}

export function contextFor(
  name: Repository["name"],
  token: string,
  requiresTools: boolean,
  onlyNewFixes = true,
): ReviewContext {
  const { GITHUB_API_URL, DOCS_URL } = process.env;
  const client = new Octokit({
    auth: token,
    log: SILENT,
    request: { fetch: fetchWithin(DEFAULT_TIMING) },
    ...(GITHUB_API_URL && { baseUrl: GITHUB_API_URL.replace(/\/$/, "") }),
  });
  const repository = { octokit: withRateLimit(client, new Budget(), DEFAULT_TIMING), name, timing: DEFAULT_TIMING };
  let login: Promise<string | undefined> | undefined;
  return {
    repository,
    cache: new Caches().of(0),
    engine: (input) => withProgress((onProgress) => review({ ...input, onlyNewFixes, onProgress })),
    requiresTools,
    author: { login: () => (login ??= loginOf(repository)), mayResolveThreads: () => Promise.resolve(false) },
    ruleUrl: ruleUrlUnder(DOCS_URL),
    lock: localLock(),
    log: SILENT,
    knownEnforcements: new Map(),
  };
}

/** @param tokenName What the user calls the token. */
export function readPull({ repository }: ReviewContext, number: number, tokenName: string): Promise<Pull> {
  return getPull(repository, number).catch((error: unknown) => {
    const advice = {
      401: `${tokenName} is not valid`,
      403: `${tokenName} has no permission to read pull requests`,
      404: `it doesn't exist, or ${tokenName} has no permission to read it`,
    }[statusOf(error) ?? 0];
    const { owner, repo } = repository.name;
    throw new Error(`Cannot read ${owner}/${repo}#${number}: ${advice ?? messageOf(error)}.`, { cause: error });
  });
}

/** Posts what the token allows. Only an App's token may write checks, and a fork's workflow may write nothing. */
export async function post(
  context: ReviewContext,
  pull: Pull,
  hints: LabelHints = {},
): Promise<PullOutcome & { hasCheck: boolean }> {
  const request = { headSha: pull.headSha, pulls: [pull.number], baseRef: pull.baseRef, ...hints };
  const outcome = await ignoringStatus([403, 404], reviewCommit(context, request));
  if (!outcome) {
    say("The token has no permission to write checks, so no check was set.");
    return { ...(await reviewPull(context, pull, hints)), hasCheck: false };
  }
  const index = outcome.members.findIndex(({ number }) => number === pull.number);
  const own = outcome.outcomes[Math.max(0, index)];
  if (!own) throw new Error("The pull request is closed, or got a new head meanwhile, so nothing was posted.");
  return { ...own, hasCheck: true };
}

export const exitStatusOf = ({ output, reviewed }: PullOutcome): number =>
  output.conclusion !== "failure" ? 0 : reviewed ? 1 : 2;
