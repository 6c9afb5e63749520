import type { Probot } from "probot";
import { CHECK_NAME } from "../github/check-run.js";
import { groupOfEvent } from "../github/merge-queue.js";
import type { Job } from "./job.js";

interface Delivery {
  id: string;
  payload: { installation?: { id: number } | null; repository: { name: string; owner: { login: string } | null } };
}

/** Turns webhooks into jobs. An event is only a hint: the job reads the current state from GitHub. */
export function listen(probot: Probot, enqueue: (job: Job) => Promise<void>): void {
  const add = async (
    { id, payload: { installation, repository } }: Delivery,
    job: Omit<Job, "v" | "installation" | "owner" | "repo">,
  ): Promise<void> => {
    if (installation && repository.owner)
      await enqueue({
        v: 1,
        installation: installation.id,
        owner: repository.owner.login,
        repo: repository.name,
        delivery: id,
        ...job,
      });
  };

  probot.on(
    [
      "pull_request.opened",
      "pull_request.synchronize",
      "pull_request.reopened",
      "pull_request.ready_for_review",
      "pull_request.edited",
      "pull_request.labeled",
      "pull_request.unlabeled",
      "pull_request.closed",
    ],
    async (context) => {
      const { payload } = context;
      if (payload.action === "edited" && !(payload.changes as typeof payload.changes | undefined)?.base) return;
      const { number, head, base, updated_at: updatedAt } = payload.pull_request;
      await add(context, {
        headSha: head.sha,
        pulls: [number],
        baseRef: base.ref,
        updatedAt,
        previousSha: payload.action === "synchronize" ? payload.before : undefined,
        labelled:
          "label" in payload && payload.label ? { label: payload.label.name, by: payload.sender.login } : undefined,
      });
    },
  );

  probot.on("check_run.rerequested", async (context) => {
    const { name, head_sha: headSha, pull_requests: pulls } = context.payload.check_run;
    if (name === CHECK_NAME) await add(context, { headSha, pulls: pulls.map(({ number }) => number), isRerun: true });
  });

  probot.on("check_suite.rerequested", async (context) => {
    const { head_sha: headSha, pull_requests: pulls } = context.payload.check_suite;
    await add(context, { headSha, pulls: pulls.map(({ number }) => number), isRerun: true });
  });

  probot.on("merge_group.checks_requested", async (context) => {
    const { repository, installation, merge_group: event } = context.payload;
    const [headSha, group] = [event.head_sha, groupOfEvent(event)];
    if (repository) await add({ id: context.id, payload: { installation, repository } }, { headSha, pulls: [], group });
  });
}
