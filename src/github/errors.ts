/** GitHub asked for a pause that is too long to sit out inside a request. */
export class RateLimited extends Error {
  constructor(readonly until: number) {
    super(`GitHub's rate limit applies until ${new Date(until).toISOString()}`);
  }
}

export function statusOf(error: unknown): number | undefined {
  return typeof error === "object" && error !== null && "status" in error && typeof error.status === "number"
    ? error.status
    : undefined;
}

/** Whether a request may have failed by chance. If it was a write, it may also have taken effect. */
export function isTransient(error: unknown): boolean {
  return !(error instanceof RateLimited) && (statusOf(error) ?? 500) >= 500;
}

/** How GitHub says that it won't: for a missing permission, an older server, a fork's commit or content that it dislikes. */
export const REFUSED = [403, 404, 409, 410, 422, 451];

/** The result, or undefined where GitHub answers with one of `statuses`. */
export async function ignoringStatus<Result>(
  statuses: readonly number[],
  request: Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statuses.includes(statusOf(error) ?? 0)) return undefined;
    throw error;
  }
}
