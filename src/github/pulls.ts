import { messageOf } from "../data/words.js";
import type { Repository } from "./client.js";
import { type ChangedFile, Diff } from "./diff.js";
import { ignoringStatus, REFUSED } from "./errors.js";

export interface Pull {
  number: number;
  isOpen: boolean;
  headSha: string;
  baseRef: string;
  /** Some tip of the base branch, perhaps a stale one. */
  baseSha: string;
  labels: string[];
  createdAt: string;
  updatedAt: string;
  /** The page of the repository. */
  repositoryUrl?: string;
  changedFiles?: number;
  /** How many comments its conversation has. Lists of pull requests don't say. */
  comments?: number;
}

interface PullData {
  number: number;
  state: string;
  head: { sha: string };
  base: { ref: string; sha: string; repo?: { html_url?: string } };
  labels?: { name: string }[];
  created_at: string;
  updated_at: string;
  changed_files?: number;
  comments?: number;
}

function toPull({
  number,
  state,
  head,
  base,
  labels = [],
  created_at: createdAt,
  updated_at: updatedAt,
  changed_files: changedFiles,
  comments,
}: PullData): Pull {
  const repositoryUrl = base.repo?.html_url;
  return {
    number,
    isOpen: state === "open",
    headSha: head.sha,
    baseRef: base.ref,
    baseSha: base.sha,
    labels: labels.map((label) => label.name),
    createdAt,
    updatedAt,
    repositoryUrl,
    changedFiles,
    comments,
  };
}

export async function getPull({ octokit, name }: Repository, number: number): Promise<Pull> {
  return toPull((await octokit.rest.pulls.get({ ...name, pull_number: number })).data);
}

/** GitHub leaves out pull requests from forks here. */
export async function pullsOfCommit({ octokit, name }: Repository, sha: string): Promise<Pull[]> {
  const response = await ignoringStatus(
    REFUSED,
    octokit.rest.repos.listPullRequestsAssociatedWithCommit({ ...name, commit_sha: sha, per_page: 100 }),
  );
  return (response?.data ?? []).map(toPull);
}

export async function listOpenPulls({ octokit, name }: Repository): Promise<Pull[]> {
  return (await octokit.paginate(octokit.rest.pulls.list, { ...name, state: "open", per_page: 100 })).map(toPull);
}

/** Where GitHub rejects the list, as for a huge diff, the files that a comparison gave must do. */
export async function getDiff({ octokit, name }: Repository, number: number, compared: ChangedFile[]): Promise<Diff> {
  const files = octokit.paginate(octokit.rest.pulls.listFiles, { ...name, pull_number: number, per_page: 100 });
  return new Diff((await ignoringStatus(REFUSED, files)) ?? compared);
}

export interface Labelling {
  by?: string;
  at?: string;
  /** A force push has come since. */
  isRewritten?: boolean;
}

/** When a label was last set, and by whom. */
export async function labelling({ octokit, name }: Repository, number: number, label: string): Promise<Labelling> {
  const events = await ignoringStatus(
    REFUSED,
    octokit.paginate(octokit.rest.issues.listEvents, { ...name, issue_number: number, per_page: 100 }),
  );
  const event = events?.findLast(
    (item) => item.event === "labeled" && "label" in item && item.label.name.toLowerCase() === label.toLowerCase(),
  );
  return {
    by: (event?.actor as { login: string } | null | undefined)?.login,
    at: event && "created_at" in event ? event.created_at : undefined,
    isRewritten: event && events?.slice(events.indexOf(event)).some((item) => item.event === "head_ref_force_pushed"),
  };
}

/** Oldest first. Undefined where GitHub won't list them. */
export async function listCommits(
  { octokit, name }: Repository,
  number: number,
): Promise<{ sha: string; at?: string }[] | undefined> {
  const commits = octokit.paginate(octokit.rest.pulls.listCommits, { ...name, pull_number: number, per_page: 100 });
  return (await ignoringStatus(REFUSED, commits))?.map(({ sha, commit }) => ({ sha, at: commit.committer?.date }));
}

/** A pull request's own `base.sha` doesn't follow the branch. */
export async function tipOf({ octokit, name }: Repository, branch: string): Promise<string | undefined> {
  return (await ignoringStatus(REFUSED, octokit.rest.git.getRef({ ...name, ref: `heads/${branch}` })))?.data.object.sha;
}

export interface Comparison {
  /** The base branch's current tip. */
  tip: string;
  mergeBase: string;
  files: ChangedFile[];
  /** GitHub lists at most 300 files in a comparison. */
  isComplete: boolean;
}

const MAX_COMPARED_FILES = 300;
/** This comes with status 422 or 500. */
const DIFF_TOO_LARGE = /diff is taking too long/i;

export type CommitRange = Pick<Pull, "baseRef" | "baseSha" | "headSha" | "changedFiles"> & { isOpen?: boolean };

export async function compare(
  { octokit, name }: Repository,
  { baseRef, baseSha, headSha, changedFiles, isOpen = true }: CommitRange,
): Promise<Comparison> {
  const from = async (base: string) => {
    const query = { ...name, basehead: `${base}...${headSha}`, per_page: 1 };
    try {
      return (await octokit.rest.repos.compareCommitsWithBasehead(query)).data;
    } catch (error) {
      if (!DIFF_TOO_LARGE.test(messageOf(error))) throw error;
      // Only the first page holds the diff, and every page names the two commits.
      const { data } = await octokit.rest.repos.compareCommitsWithBasehead({ ...query, page: 2 });
      return { ...data, files: undefined };
    }
  };
  const current = await ignoringStatus([404], from(baseRef));
  // Once the head is merged, only the earlier tip shows what it changed.
  const isMerged = !isOpen && current?.merge_base_commit.sha === headSha;
  const data = current && !isMerged ? current : await from(baseSha);
  const files = data.files ?? [];
  const isComplete =
    data.files !== undefined && files.length < MAX_COMPARED_FILES && files.length >= (changedFiles ?? 0);
  return { tip: data.base_commit.sha, mergeBase: data.merge_base_commit.sha, files, isComplete };
}

/** A small file's text, or undefined where there is none. Without a ref, on the default branch. */
export async function readFile(
  { octokit }: Repository,
  name: Repository["name"],
  path: string,
  ref?: string,
): Promise<string | undefined> {
  const data = (await ignoringStatus([404], octokit.rest.repos.getContent({ ...name, path, ref })))?.data;
  return data && !Array.isArray(data) && data.type === "file"
    ? Buffer.from(data.content, "base64").toString()
    : undefined;
}
