// Reviews the history of Git clones as pull requests: each commit on the first-parent line that reaches a Ray resource.
// It prints every comment that an author would have got, and then the totals.
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { loadSource } from "./load-source.mjs";

const { values, positionals: clones } = parseArgs({
  options: { most: { type: "string", default: "60" } },
  allowPositionals: true,
});
if (clones.length === 0 || !(Number(values.most) > 0)) {
  console.error("Usage: node scripts/replay.mjs [--most COMMITS] CLONE…");
  process.exit(2);
}
const { commitSnapshot, decode, isCandidate, isReadBySource, review, traitsOf } = await loadSource([
  "cli/git",
  "engine/review",
  "repo/snapshot",
  "sources/index",
]);

const git = (clone, ...args) => execFileSync("git", ["-C", clone, ...args], { encoding: "utf8", maxBuffer: 2 ** 30 });

/** Neighbouring commits share nearly all their files, so each file's traits are worked out once. */
function snapshotOf(clone, commit, traits) {
  const snapshot = commitSnapshot(clone, commit);
  const keyOf = (path) => `${snapshot.files.get(path)} ${path}`;
  async function index() {
    const paths = [...snapshot.files.keys()].filter(isCandidate);
    const unread = paths.filter((path) => !traits.has(keyOf(path)));
    for (const [at, content] of (await snapshot.read(unread)).entries())
      traits.set(keyOf(unread[at]), traitsOf(unread[at], decode(content ?? "")));
    return new Map(paths.map((path) => [path, traits.get(keyOf(path))]).filter(([, own]) => own.length > 0));
  }
  return { ...snapshot, index };
}

/** Newest first, with its parent and the files that it moves. */
function commitsOf(clone) {
  const log = git(clone, "log", "--first-parent", "--name-status", "--find-renames=100%", "--format=%x00%H %P", "HEAD");
  return log.split("\0").flatMap((entry) => {
    const [ids, ...rows] = entry.trim().split("\n");
    const [commit, parent] = ids.split(" ");
    const changes = rows.filter(Boolean).map((row) => row.split("\t"));
    const renames = new Map(changes.filter(([status]) => status.startsWith("R")).map(([, from, to]) => [to, from]));
    return parent && changes.some(([, ...paths]) => paths.some(isReadBySource)) ? { commit, parent, renames } : [];
  });
}

const totals = { commits: 0, blocked: 0, green: 0, commented: 0, failed: 0 };
for (const clone of clones) {
  const [traits, before] = [new Map(), totals.commits];
  for (const { commit, parent, renames } of commitsOf(clone)) {
    if (totals.commits - before >= Number(values.most)) break;
    try {
      const [head, base] = [commit, parent].map((id) => snapshotOf(clone, id, traits));
      const { failed, checked, findings, versions } = await review({ head, base, renames, affectedOnly: true });
      const comments = findings.filter(({ comment }) => comment);
      if (checked.length + comments.length === 0) continue;
      totals.commits++;
      totals[failed ? "blocked" : "green"]++;
      if (comments.length === 0) continue;
      if (!failed) totals.commented++;
      const under = versions.map(({ component, version, source }) => `${component} ${version} (${source})`);
      console.log(`${failed ? "blocked" : "commented"} ${clone} ${commit.slice(0, 10)}: ${under.join(", ")}`);
      for (const { severity, rule, file, line, message } of comments)
        console.log(`  ${severity} ${rule} ${file}:${line} ${message}`);
    } catch (error) {
      totals.failed++;
      console.log(`not reviewed ${clone} ${commit.slice(0, 10)}: ${error.message}`);
    }
  }
  console.log(`${clone}: ${totals.commits - before} commits`);
}
const share = totals.green > 0 ? ((100 * totals.commented) / totals.green).toFixed(1) : "0";
console.log(
  `${totals.commits} commits: ${totals.blocked} blocked, ${totals.green} green, of which ${totals.commented} (${share}%) get a comment. ${totals.failed} more could not be reviewed.`,
);
