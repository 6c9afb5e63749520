import * as z from "zod/mini";

const repositoryName = z.string().check(z.regex(/^[\w.-]+$/));

/** A queued job, format 1. Redis may hold these across an upgrade, so every later release must read them. */
export const jobDefinition = z.object({
  v: z.literal(1),
  installation: z.number(),
  owner: repositoryName,
  repo: repositoryName,
  headSha: z.string(),
  pulls: z.array(z.number()),
  delivery: z.optional(z.string()),
  baseRef: z.optional(z.string()),
  /** The head that a push replaced. */
  previousSha: z.optional(z.string()),
  /** When the event says that the pull request last changed. */
  updatedAt: z.optional(z.string()),
  group: z.optional(z.object({ baseSha: z.string(), baseRef: z.string(), pull: z.optional(z.number()) })),
  isRerun: z.optional(z.boolean()),
  isRetry: z.optional(z.boolean()),
  commentsFrom: z.optional(z.string()),
  /** A label that was set or removed. The job does nothing unless it is the override label. */
  labelled: z.optional(z.object({ label: z.string(), by: z.string(), headSha: z.optional(z.string()) })),
});

export type Job = z.infer<typeof jobDefinition>;

/** Waiting jobs with one key do the same work, since a job reads the pull request's newest head, so one is kept. */
export function jobKey({ installation, owner, repo, headSha, pulls, isRerun, labelled, commentsFrom }: Job): string {
  const subject = pulls.length === 1 && !isRerun ? pulls : headSha;
  return JSON.stringify([installation, owner, repo, subject, isRerun, labelled?.label, commentsFrom]);
}
