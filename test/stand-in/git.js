import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { buffer } from "node:stream/consumers";
import { diffArrays, structuredPatch } from "diff";
import { pack } from "tar-stream";

const sha1 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha1")).digest("hex");
const REGULAR = "100644";
const MAX_PATCHED_BYTES = 500_000;

/** The objects of one repository and its forks. */
export class Git {
  blobs = new Map();
  commits = new Map();
  /** The folders that a listing has named, by their hashes. */
  subtrees = new Map();
  /** The paths that `.gitattributes` keeps out of archives. */
  exportIgnore;

  /** A change is a file's content, `{ link }`, `{ submodule }`, or `null` to delete it. */
  commit(parent, changes) {
    const files = new Map(this.commits.get(parent)?.files);
    for (const [path, change] of Object.entries(changes)) {
      if (change === null) files.delete(path);
      else if (change.submodule) files.set(path, { mode: "160000", sha: change.submodule });
      else if (typeof change.link === "string") files.set(path, { mode: "120000", sha: this.store(change.link) });
      else files.set(path, { mode: REGULAR, sha: this.store(change) });
    }
    const contents = Object.keys(changes).map((path) => [path, files.get(path)]);
    const sha = sha1(`commit ${parent} ${this.commits.size} ${JSON.stringify(contents)}`);
    this.commits.set(sha, { parent, files, date: new Date().toISOString() });
    return sha;
  }

  store(content) {
    const bytes = Buffer.from(content);
    const sha = sha1(`blob ${bytes.length}\0`, bytes);
    this.blobs.set(sha, bytes);
    return sha;
  }

  text(commit, path) {
    return this.blobs.get(this.commits.get(commit)?.files.get(path)?.sha)?.toString();
  }

  history(sha) {
    const all = [];
    for (let at = sha; at; at = this.commits.get(at)?.parent) all.push(at);
    return all;
  }

  mergeBase(a, b) {
    const ours = new Set(this.history(a));
    return this.history(b).find((sha) => ours.has(sha));
  }

  /** Changed files as GitHub lists them. A file counts as renamed where its content or its name stays the same. */
  diff(base, head) {
    const [before, after] = [base, head].map((sha) => this.commits.get(sha).files);
    const removed = new Set([...before.keys()].filter((path) => !after.has(path)));
    const nameOf = (path) => path.split("/").pop();
    const changed = [...after].filter(([path, { sha }]) => before.get(path)?.sha !== sha);
    const entries = changed.map(([filename, { sha }]) => {
      if (before.has(filename)) return { filename, status: "modified" };
      const from = [...removed].find((path) => before.get(path).sha === sha || nameOf(path) === nameOf(filename));
      removed.delete(from);
      return from ? { filename, status: "renamed", previous_filename: from } : { filename, status: "added" };
    });
    return [...entries, ...[...removed].map((filename) => ({ filename, status: "removed" }))]
      .sort((a, b) => (a.filename < b.filename ? -1 : 1))
      .map((entry) => ({
        ...entry,
        patch: patchOf(this.text(base, entry.previous_filename ?? entry.filename), this.text(head, entry.filename)),
      }));
  }

  /** Where a range of lines stands in a later commit. Undefined once any of them has changed. */
  follow(from, to, path, first, last) {
    const [before, after] = [from, to].map((sha) => this.text(sha, path)?.split("\n"));
    if (!before || !after) return undefined;
    let [oldLine, newLine] = [1, 1];
    for (const { added, removed, count } of diffArrays(before, after)) {
      if (!added && !removed && first >= oldLine && last < oldLine + count) return newLine - oldLine;
      if (!added) oldLine += count;
      if (!removed) newLine += count;
    }
    return undefined;
  }

  /** The entries of a commit, or of a folder that an earlier listing named. */
  tree(sha, isRecursive) {
    const files = this.commits.get(sha)?.files ?? this.subtrees.get(sha);
    if (!files) return undefined;
    const [entries, folders] = [[], new Map()];
    for (const [path, entry] of files) {
      const [folder, ...rest] = path.split("/");
      if (isRecursive || rest.length === 0) {
        const type = entry.mode === "160000" ? "commit" : "blob";
        entries.push({ path, type, ...entry, size: this.blobs.get(entry.sha)?.length });
      } else folders.set(folder, (folders.get(folder) ?? new Map()).set(rest.join("/"), entry));
    }
    for (const [path, inner] of folders) {
      const hash = sha1(JSON.stringify([...inner]));
      this.subtrees.set(hash, inner);
      entries.push({ path, type: "tree", mode: "040000", sha: hash });
    }
    return entries;
  }

  tarball(sha) {
    const commit = this.commits.get(sha);
    return (commit.tarball ??= (async () => {
      const archive = pack();
      for (const [path, { mode, sha: hash }] of commit.files)
        if (mode === REGULAR && !this.exportIgnore?.test(path))
          archive.entry({ name: `archive-${sha}/${path}` }, this.blobs.get(hash));
      archive.finalize();
      return gzipSync(await buffer(archive));
    })());
  }
}

const hunkSide = (start, count) => (count === 1 ? start : `${count ? start : start - 1},${count}`);

function patchOf(before = "", after = "") {
  if (before === after || Math.max(before.length, after.length) > MAX_PATCHED_BYTES) return undefined;
  return structuredPatch("", "", before, after, "", "", { context: 3 })
    .hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${hunkSide(oldStart, oldLines)} +${hunkSide(newStart, newLines)} @@ heading:`,
      ...lines,
    ])
    .join("\n");
}
