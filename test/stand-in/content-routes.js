import { found, Refusal } from "./replies.js";

const MAX_COMPARED_FILES = 300;
const MAX_CONTENT_BYTES = 2 ** 20;
const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

const base64 = (bytes) => bytes.toString("base64").replace(/.{1,60}/g, "$&\n");
const commitOf = ({ branches, git }, ref) => found(branches.get(ref) ?? (git.commits.has(ref) ? ref : undefined));

export const contentRoutes = {
  "GET /compare/(.+)\\.\\.\\.(.+)": ({ repository, url }, base, head) => {
    const [tip, commit] = [commitOf(repository, base), commitOf(repository, head)];
    const mergeBase = found(repository.git.mergeBase(tip, commit));
    const isFirstPage = (url.searchParams.get("page") ?? "1") === "1";
    if (isFirstPage) repository.demandDiff();
    const files = isFirstPage ? repository.git.diff(mergeBase, commit).slice(0, MAX_COMPARED_FILES) : [];
    return { base_commit: { sha: tip }, merge_base_commit: { sha: mergeBase }, files };
  },
  "GET /git/ref/heads/(.+)": ({ repository }, name) => ({ object: { sha: found(repository.branches.get(name)) } }),
  "GET /git/matching-refs/heads/(.*)": ({ repository }, start) =>
    [...repository.branches]
      .filter(([name]) => name.startsWith(start))
      .map(([name, sha]) => ({ ref: `refs/heads/${name}`, object: { sha } })),
  "GET /git/trees/(\\w+)": ({ repository, github, url }, sha) => {
    const entries = found(repository.git.tree(sha, url.searchParams.has("recursive")));
    if (entries.length === 0) throw new Refusal(404, "Not Found");
    return { sha, tree: entries.slice(0, github.maxTreeEntries), truncated: entries.length > github.maxTreeEntries };
  },
  "GET /git/commits/(\\w+)": ({ repository }, sha) => ({
    sha,
    tree: { sha: found(repository.git.commits.get(sha)).files.size === 0 ? EMPTY_TREE : sha },
  }),
  "GET /git/blobs/(\\w+)": ({ repository, headers }, sha) => {
    const bytes = found(repository.git.blobs.get(sha));
    return headers.accept.includes("raw") ? bytes : { sha, encoding: "base64", content: base64(bytes) };
  },
  "GET /tarball/(\\w+)": ({ repository, github, url }, ref) => {
    const token = github.issueToken({ archive: () => repository.git.tarball(commitOf(repository, ref)) });
    throw new Refusal(302, "Found", { location: new URL(`/codeload?token=${token}`, url).href });
  },
  "GET /contents/(.+)": ({ repository, url }, path) => {
    const bytes = Buffer.from(
      found(repository.git.text(commitOf(repository, url.searchParams.get("ref") ?? "main"), path)),
    );
    return { type: "file", content: bytes.length > MAX_CONTENT_BYTES ? "" : base64(bytes) };
  },
};
