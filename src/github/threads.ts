import type { Repository } from "./client.js";
import { ignoringStatus, REFUSED } from "./errors.js";

export interface Thread {
  id: string;
  isResolved: boolean;
}

interface ThreadsPage {
  repository: {
    pullRequest: {
      reviewThreads: {
        nodes: (Thread & { comments: { nodes: { id: string }[] } })[];
        pageInfo: { hasNextPage: boolean; endCursor: string | null };
      };
    };
  };
}

const REFUSALS = ["FORBIDDEN", "INSUFFICIENT_SCOPES", "NOT_FOUND"];

const THREADS = `query ($owner: String!, $repo: String!, $number: Int!, $cursor: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $cursor) {
        nodes { id isResolved comments(first: 1) { nodes { id databaseId } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}`;

/** Undefined where GitHub rejects, which GraphQL mostly does in the body of a 200. */
async function ask<Answer>(
  { octokit }: Repository,
  query: string,
  variables: Record<string, unknown>,
): Promise<Answer | undefined> {
  try {
    return await ignoringStatus(REFUSED, octokit.graphql<Answer>(query, variables));
  } catch (error) {
    const { errors } = error as { errors?: { type?: string }[] };
    if (errors?.every(({ type = "" }) => REFUSALS.includes(type))) return undefined;
    throw error;
  }
}

/** Each thread by the node id and by the number of its first comment. Only GraphQL says which are resolved. */
export async function listThreads(repository: Repository, number: number): Promise<Map<string | number, Thread>> {
  const threads = new Map<string | number, Thread>();
  for (let cursor: string | null = null, hasMore = true; hasMore;) {
    const page: ThreadsPage | undefined = await ask(repository, THREADS, { ...repository.name, number, cursor });
    if (!page) break;
    const { nodes, pageInfo }: ThreadsPage["repository"]["pullRequest"]["reviewThreads"] =
      page.repository.pullRequest.reviewThreads;
    for (const thread of nodes) for (const id of Object.values(thread.comments.nodes[0] ?? {})) threads.set(id, thread);
    ({ hasNextPage: hasMore, endCursor: cursor } = pageInfo);
  }
  return threads;
}

/** The login of a token that belongs to no user, which only GraphQL tells. */
export async function botLogin(repository: Repository): Promise<string | undefined> {
  const answer = await ask<{ viewer?: { login?: string } }>(repository, "query { viewer { login } }", {});
  return answer?.viewer?.login?.replace(/(?<!\[bot\])$/, "[bot]");
}

/** Needs the permission to write contents. False where GitHub rejects. */
export async function resolveThread(repository: Repository, threadId: string): Promise<boolean> {
  const mutation =
    "mutation ($threadId: ID!) { resolveReviewThread(input: { threadId: $threadId }) { thread { id } } }";
  return (await ask(repository, mutation, { threadId })) !== undefined;
}
