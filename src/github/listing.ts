import { MAX_FILE_BYTES } from "../data/limits.js";
import type { Cache, Listing } from "./cache.js";
import type { Repository } from "./client.js";
import { ignoringStatus, statusOf } from "./errors.js";

const SYMLINK_MODE = "120000";
const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/** GitHub answers 404 for a commit without files, such as a new repository's first. */
async function getWholeTree({ octokit, name }: Repository, sha: string) {
  try {
    return (await octokit.rest.git.getTree({ ...name, tree_sha: sha, recursive: "1" })).data;
  } catch (error) {
    if (statusOf(error) !== 404) throw error;
    const commit = await ignoringStatus([404], octokit.rest.git.getCommit({ ...name, commit_sha: sha }));
    if (commit?.data.tree.sha !== EMPTY_TREE) throw error;
    return { tree: [], truncated: false };
  }
}

/** Every path of a commit or tree. Where GitHub truncates the answer, the subtrees are listed one by one. */
export async function listTree(repository: Repository, cache: Cache, sha: string): Promise<Listing> {
  const cached = cache.listings.get(sha);
  if (cached) return cached;
  const { octokit, name } = repository;
  const whole = await getWholeTree(repository, sha);
  const { tree, truncated } = whole.truncated
    ? (await octokit.rest.git.getTree({ ...name, tree_sha: sha })).data
    : whole;
  if (truncated) throw new Error("A folder of the repository contains more entries than GitHub will list");

  const listing: Listing = { files: new Map(), links: new Map(), submodules: new Set(), oversized: new Set() };
  for (const { path, type, mode, sha: hash, size = 0 } of tree) {
    if (type === "commit" || mode === SYMLINK_MODE) listing.links.set(path, hash);
    else if (type === "blob") listing.files.set(path, hash);
    if (type === "commit") listing.submodules.add(path);
    if (size > MAX_FILE_BYTES) listing.oversized.add(path);
  }
  const subtrees = whole.truncated ? tree.filter(({ type }) => type === "tree") : [];
  for (const [folder, inner] of await Promise.all(
    subtrees.map(async ({ path, sha: hash }) => [path, await listTree(repository, cache, hash)] as const),
  )) {
    for (const [path, hash] of inner.files) listing.files.set(`${folder}/${path}`, hash);
    for (const [path, hash] of inner.links) listing.links.set(`${folder}/${path}`, hash);
    for (const path of inner.submodules) listing.submodules.add(`${folder}/${path}`);
    for (const path of inner.oversized) listing.oversized.add(`${folder}/${path}`);
  }
  cache.listings.set(sha, listing);
  return listing;
}
