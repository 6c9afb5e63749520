import type { Finding } from "../data/result.js";
import { printable } from "../data/words.js";
import { cutToBytes } from "../report/markdown.js";
import { affects } from "../report/phrases.js";
import { type CheckState, readState, writeState } from "./check-state.js";
import { reconciling, type Repository } from "./client.js";
import { ignoringStatus, REFUSED, statusOf } from "./errors.js";
import { shortHash } from "./markers.js";

export const CHECK_NAME = "ray-review";
export const MAX_SUMMARY_BYTES = 65_000;
export const MAX_ANNOTATIONS = 1000;

const ANNOTATIONS_A_REQUEST = 50;
const MAX_TITLE_BYTES = 255;
const MAX_MESSAGE_BYTES = 4000;
const SHORTENED = "GitHub rejected the full report. `ray-review pr OWNER/REPO#NUMBER` prints it.";
const LEVELS = { error: "failure", warning: "warning", notice: "notice" } as const;

export type Conclusion = "success" | "neutral" | "failure";

export interface CheckOutput {
  conclusion: Conclusion;
  title: string;
  summary: string;
  /** At most `MAX_ANNOTATIONS`. */
  annotated: Finding[];
}

export interface Run {
  id: number;
  isFinished: boolean;
  annotations: number;
  startedAt?: string;
  state?: CheckState;
}

function annotationOf(finding: Finding) {
  const { file, line, endLine, column, endColumn, severity, rule, message } = finding;
  return {
    path: file,
    start_line: line,
    end_line: endLine,
    ...(line === endLine && { start_column: column, end_column: Math.max(column, endColumn - 1) }),
    annotation_level: LEVELS[severity],
    title: rule,
    message: cutToBytes(printable(`${message} ${affects(finding)}`.trim()), MAX_MESSAGE_BYTES),
  };
}

async function runsOn({ octokit, name }: Repository, headSha: string, appId?: number) {
  const query = { ...name, ref: headSha, check_name: CHECK_NAME, per_page: 100, app_id: appId };
  return (await ignoringStatus(REFUSED, octokit.rest.checks.listForRef({ ...query, filter: "all" })))?.data.check_runs;
}

/** Our runs on a commit, newest first. Without an app id, ours are those that carry a state. Undefined where GitHub won't list them. */
export async function listRuns(
  repository: Repository,
  headSha: string,
  appId: number | undefined,
): Promise<Run[] | undefined> {
  return (await runsOn(repository, headSha, appId))
    ?.filter(
      (run) =>
        run.name === CHECK_NAME &&
        (appId === undefined ? readState(run.external_id) : (run.app?.id ?? appId) === appId),
    )
    .map((run) => ({
      id: run.id,
      isFinished: run.status === "completed",
      annotations: (run.output as Partial<typeof run.output> | undefined)?.annotations_count ?? 0,
      startedAt: run.started_at ?? undefined,
      state: readState(run.external_id),
    }))
    .sort((a, b) => b.id - a.id);
}

/** When each check of our name began on a commit, where a workflow's job is that check. */
export async function jobStarts(repository: Repository, headSha: string): Promise<string[]> {
  return (await runsOn(repository, headSha))?.flatMap((run) => run.started_at ?? []) ?? [];
}

/** The check on one commit. */
export class CheckRun {
  /** GitHub wouldn't list the earlier runs, so what they remember is not known. */
  isBlind = false;
  /** Undefined after a write whose outcome is not known. */
  private runs?: Run[];
  /** Finished runs up to this id don't count as the result, so that a re-run shows as one. */
  private supersededUpTo = 0;

  constructor(
    private readonly repository: Repository,
    private readonly headSha: string,
    private readonly appId: number | undefined,
  ) {}

  async latest(): Promise<Run | undefined> {
    return (await this.list())[0];
  }

  async forceNewRun(): Promise<void> {
    this.supersededUpTo = (await this.latest())?.id ?? 0;
  }

  /** Shows the check as running, unless it is already. */
  async start(state: CheckState): Promise<void> {
    const runs = await this.list();
    if (runs[0]?.isFinished === false) return;
    const { octokit, name } = this.repository;
    this.runs = undefined;
    const { data } = await octokit.rest.checks.create({
      ...name,
      name: CHECK_NAME,
      head_sha: this.headSha,
      status: "in_progress",
      external_id: writeState(state),
    });
    this.runs = [{ id: data.id, isFinished: false, annotations: 0, state }, ...runs];
  }

  /** What GitHub rejects is sent again as a new run that says less, since the conclusion must arrive. */
  async finish(output: CheckOutput, state: CheckState): Promise<void> {
    const forms = [
      output,
      { ...output, annotated: [], summary: `${SHORTENED}\n\n${output.summary}` },
      { ...output, annotated: [], summary: SHORTENED },
    ];
    for (const form of forms) {
      try {
        return await reconciling(this.repository, () => this.write(form, state, form === output));
      } catch (error) {
        if (form === forms.at(-1) || !REFUSED.includes(statusOf(error) ?? 0)) throw error;
      }
    }
  }

  private async list(): Promise<Run[]> {
    this.runs ??= await listRuns(this.repository, this.headSha, this.appId);
    this.isBlind ||= !this.runs;
    return (this.runs ??= []);
  }

  private async write(
    { conclusion, title, summary, annotated }: CheckOutput,
    given: CheckState,
    mayContinue: boolean,
  ): Promise<void> {
    const { octokit, name } = this.repository;
    const annotations = annotated.map(annotationOf);
    const state = { ...given, digest: shortHash([conclusion, title, summary, annotations], 12) };
    const externalId = writeState(state);
    const runs = await this.list();
    this.runs = undefined;

    // Annotations only ever append, so a run is continued only if those that it has are the start of these.
    const [latest] = runs;
    const isContinued =
      mayContinue &&
      latest &&
      !latest.isFinished &&
      (latest.annotations === 0 || latest.state?.digest === state.digest);
    const isCurrent = latest?.isFinished && latest.id > this.supersededUpTo && latest.state?.digest === state.digest;
    for (const { id } of runs.filter((run) => !run.isFinished && !(run === latest && isContinued))) {
      const output = { title: "Superseded", summary: "A later run has the result." };
      await ignoringStatus(
        REFUSED,
        octokit.rest.checks.update({ ...name, check_run_id: id, status: "completed", conclusion, output }),
      );
    }
    if (isCurrent) {
      if (latest.state && writeState(latest.state) !== externalId)
        await octokit.rest.checks.update({ ...name, check_run_id: latest.id, external_id: externalId });
      return;
    }

    let id = isContinued ? latest.id : undefined;
    let sent = isContinued ? latest.annotations : 0;
    do {
      const batch = annotations.slice(sent, (sent += ANNOTATIONS_A_REQUEST));
      const output = {
        title: cutToBytes(title, MAX_TITLE_BYTES),
        summary: cutToBytes(summary, MAX_SUMMARY_BYTES),
        annotations: batch,
      };
      const status =
        sent >= annotations.length
          ? ({ status: "completed", conclusion } as const)
          : ({ status: "in_progress" } as const);
      const fields = { ...name, ...status, output, external_id: externalId };
      if (id === undefined)
        id = (await octokit.rest.checks.create({ ...fields, name: CHECK_NAME, head_sha: this.headSha })).data.id;
      else await octokit.rest.checks.update({ ...fields, check_run_id: id });
    } while (sent < annotations.length);
  }
}
