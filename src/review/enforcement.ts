import { readSettings } from "../config/read-settings.js";
import { type Enforcement, Settings, SETTINGS_PATH } from "../config/settings.js";
import type { Repository } from "../github/client.js";
import { ignoringStatus, RateLimited, REFUSED } from "../github/errors.js";
import { readFile } from "../github/pulls.js";
import { Tree } from "../repo/tree.js";
import { snapshotOfTexts } from "../sources/index.js";
import type { ReviewContext } from "./context.js";

/** The part of the policy that applies even where nothing can be checked. */
export type CheckEnforcement = Pick<Enforcement, "failOn" | "overrideLabel" | "summaryComment">;

/** This is parsed on the thread that answers webhooks. */
const MAX_SETTINGS_LENGTH = 100_000;

export function readOwnerSettings(repository: Repository): Promise<string | undefined> {
  return ignoringStatus(
    REFUSED,
    readFile(repository, { owner: repository.name.owner, repo: ".github" }, SETTINGS_PATH),
  );
}

export async function enforcementOf(own: string | undefined, owner: string | undefined): Promise<CheckEnforcement> {
  const small = (text: string | undefined): string => (text && text.length <= MAX_SETTINGS_LENGTH ? text : "");
  const { files } = await readSettings(new Tree(snapshotOfTexts({ [SETTINGS_PATH]: small(own) })), {
    owner: small(owner),
  });
  const { failOn, overrideLabel, summaryComment } = new Settings(files).enforcementFor("");
  return { failOn, overrideLabel, summaryComment };
}

export async function readEnforcement(repository: Repository, baseRef: string): Promise<CheckEnforcement> {
  const [own, owner] = await Promise.all([
    readFile(repository, repository.name, SETTINGS_PATH, baseRef),
    readOwnerSettings(repository),
  ]);
  return enforcementOf(own, owner);
}

export const enforcementKey = ({ repository: { name } }: ReviewContext, baseRef: string): string =>
  `${name.owner}/${name.repo} ${baseRef}`;

/** The policy as far as it can still be read. */
export function findEnforcement(context: ReviewContext, baseRef: string): Promise<CheckEnforcement | undefined> {
  return readEnforcement(context.repository, baseRef).catch((error: unknown) => {
    if (error instanceof RateLimited) throw error;
    return context.knownEnforcements.get(enforcementKey(context, baseRef));
  });
}
