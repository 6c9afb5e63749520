import type { Review, ReviewInput } from "../engine/review.js";
import type { Cache } from "../github/cache.js";
import type { Repository } from "../github/client.js";
import type { Author } from "../github/posted.js";
import type { Links } from "../report/markdown.js";
import type { CheckEnforcement } from "./enforcement.js";

export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** Runs `work` while nobody else holds the key. */
export type Lock = <Result>(key: string, work: () => Promise<Result>) => Promise<Result>;

/** What reviewing one repository's commits needs. The App and the command line each supply their own. */
export interface ReviewContext {
  repository: Repository;
  cache: Cache;
  engine: (input: ReviewInput) => Promise<Review>;
  /** Set where the result decides a merge, so that a missing program cannot pass. */
  requiresTools: boolean;
  author: Author;
  appId?: number;
  /** A workflow's job is the check, so no check run of ours remembers anything. */
  isJob?: boolean;
  ruleUrl?: Links["rule"];
  lock: Lock;
  log: Log;
  /** The policy last read for each base branch, for when GitHub can no longer be asked. */
  knownEnforcements: {
    get(key: string): CheckEnforcement | undefined;
    set(key: string, enforcement: CheckEnforcement): unknown;
  };
}
