import { Git } from "./git.js";
import { demand } from "./replies.js";

const SUGGESTION = /^(`{3,})suggestion\n([^]*?)^\1$/m;

export const suggestionIn = (body) => SUGGESTION.exec(body)?.[2].split("\n").slice(0, -1);

/** A repository, with what people do to it. Each action sends the webhook that GitHub would, unless `quietly`. */
export class Repository {
  git = new Git();
  branches = new Map();
  pulls = new Map();
  runs = [];
  hasHugeDiffs = false;

  constructor(github, fullName, installation, files) {
    [this.owner, this.name] = fullName.split("/");
    Object.assign(this, { github, fullName, installation, id: github.nextId() });
    this.branches.set("main", this.git.commit(undefined, files));
  }

  commitTo(branch, changes) {
    const sha = this.git.commit(this.branches.get(branch) ?? this.branches.get("main"), changes);
    this.branches.set(branch, sha);
    return sha;
  }

  /** `head` opens it on an existing commit. Other options are kept as the pull request's fields. */
  open(changes, { base = "main", head, quietly, ...fields } = {}) {
    const pull = new Pull(this, { base, head: head ?? this.git.commit(this.branches.get(base), changes), ...fields });
    this.pulls.set(pull.number, pull);
    if (!quietly) pull.announce("opened");
    return pull;
  }

  demandDiff() {
    demand(!this.hasHugeDiffs, "The diff is taking too long");
  }

  runsOn(sha) {
    return this.runs.filter((run) => run.head_sha === sha);
  }

  announce(event, payload) {
    const repository = { id: this.id, name: this.name, full_name: this.fullName, owner: { login: this.owner } };
    const sender = { login: "maintainer" };
    return this.github.send(event, { sender, ...payload, repository, installation: { id: this.installation.id } });
  }

  /** Presses a re-run button: `check_run` or `check_suite`. */
  rerun(sha, event) {
    const pulls = [...this.pulls.values()].filter(({ head, isFork }) => head === sha && !isFork);
    const subject = { name: "ray-review", head_sha: sha, pull_requests: pulls.map(({ number }) => ({ number })) };
    return this.announce(event, { action: "rerequested", [event]: subject });
  }
}

class Pull {
  state = "open";
  labels = [];
  events = [];
  comments = [];
  reviews = [];
  /** The comments that stand on no line. */
  conversation = [];

  constructor(repository, fields) {
    const now = new Date().toISOString();
    Object.assign(this, { repository, number: repository.pulls.size + 1, createdAt: now, updatedAt: now }, fields);
    this.baseSha = repository.branches.get(this.base);
  }

  /** The newest run on the head, which is the one that GitHub shows. */
  get check() {
    return this.repository.runsOn(this.head).at(-1);
  }

  get files() {
    const { git, branches } = this.repository;
    const mergeBase = git.mergeBase(branches.get(this.base), this.head);
    if (this.compared?.key !== mergeBase + this.head)
      this.compared = { key: mergeBase + this.head, files: git.diff(mergeBase, this.head) };
    return this.compared.files;
  }

  text(path) {
    return this.repository.git.text(this.head, path);
  }

  toJSON() {
    const { number, state, head, base, baseSha, labels, createdAt, updatedAt, draft = false, repository } = this;
    return {
      number,
      state,
      draft,
      // A deleted fork is null too.
      head: { sha: head, repo: this.isFork ? null : { full_name: repository.fullName } },
      base: { ref: base, sha: baseSha, repo: { html_url: `https://github.example/${repository.fullName}` } },
      labels: labels.map((name) => ({ name })),
      created_at: createdAt,
      updated_at: updatedAt,
    };
  }

  announce(action, more) {
    return this.repository.announce("pull_request", { action, pull_request: this.toJSON(), ...more });
  }

  change(fields, action, more, { quietly } = {}) {
    Object.assign(this, fields, { updatedAt: new Date().toISOString() });
    return quietly ? undefined : this.announce(action, more);
  }

  /** With `lagging`, comments keep their lines until `moveComments` is called. */
  push(changes, { force, lagging, ...options } = {}) {
    const { git, branches } = this.repository;
    const [before, head] = [this.head, git.commit(force ? branches.get(this.base) : this.head, changes)];
    if (!lagging) this.moveComments(head);
    if (force) this.events.push({ event: "head_ref_force_pushed", created_at: new Date().toISOString() });
    return this.change({ head }, "synchronize", { before, after: head }, options);
  }

  moveComments(head = this.head) {
    for (const comment of this.comments.filter(({ line }) => line)) {
      const { commit_id: from, path, line, start_line: start } = comment;
      const shift = this.repository.git.follow(from, head, path, start ?? line, line);
      const moved = { commit_id: head, line: line + shift, start_line: start && start + shift };
      Object.assign(comment, shift === undefined ? { line: null, start_line: null } : moved);
    }
  }

  /** GitHub won't commit a suggestion whose lines have deleted ones between them. */
  spansDeletion({ path, line, start_line: start }) {
    let next = 0;
    return (this.files.find(({ filename }) => filename === path)?.patch ?? "").split("\n").some((row) => {
      if (row.startsWith("@@")) next = Number(/\+(\d+)/.exec(row)[1]);
      else if (/^[ +]/.test(row)) next++;
      return row.startsWith("-") && next > (start ?? line) && next <= line;
    });
  }

  /** Commits every suggestion among `comments` that GitHub would offer, as one batch. */
  applySuggestions(comments = this.comments) {
    const texts = {};
    const offered = comments.filter(
      (comment) => comment.line && !comment.isResolved && suggestionIn(comment.body) && !this.spansDeletion(comment),
    );
    let above;
    for (const comment of offered.sort((a, b) => a.path.localeCompare(b.path) || b.line - a.line)) {
      const { path, line, body } = comment;
      const first = comment.start_line ?? line;
      if (above?.path === path && line >= above.first) throw new Error(`Two suggestions share ${path}:${line}`);
      const lines = (texts[path] ?? this.text(path)).split("\n");
      lines.splice(first - 1, line - first + 1, ...suggestionIn(body));
      texts[path] = lines.join("\n");
      above = { path, first };
    }
    return this.push(texts);
  }

  label(name, by, options) {
    this.events.push({ event: "labeled", label: { name }, actor: { login: by }, created_at: new Date().toISOString() });
    return this.change(
      { labels: [...this.labels, name] },
      "labeled",
      { label: { name }, sender: { login: by } },
      options,
    );
  }

  unlabel(name, options) {
    const labels = this.labels.filter((label) => label !== name);
    return this.change({ labels }, "unlabeled", { label: { name } }, options);
  }

  retarget(base, options) {
    const changes = { base: { ref: { from: this.base } } };
    return this.change({ base, baseSha: this.repository.branches.get(base) }, "edited", { changes }, options);
  }

  close() {
    return this.change({ state: "closed" }, "closed");
  }

  say(body, user) {
    this.conversation.push({ id: this.repository.github.nextId(), body, user });
    return this.conversation.at(-1);
  }

  addComment(fields) {
    const id = this.repository.github.nextId();
    const commits = { commit_id: this.head, original_commit_id: this.head };
    const comment = { id, node_id: `comment-${id}`, start_line: null, ...commits, ...fields };
    this.comments.push(comment);
    return comment;
  }

  reply({ id, path, line }, body) {
    return this.addComment({ in_reply_to_id: id, path, line, body, user: { login: "author", type: "User" } });
  }

  /** Puts the pull request into the merge queue, and gives the queue's commit. */
  enqueue({ quietly } = {}) {
    const { git, branches } = this.repository;
    const baseSha = branches.get(this.base);
    const changes = this.files.map(({ filename }) => [filename, this.text(filename) ?? null]);
    const sha = git.commit(baseSha, Object.fromEntries(changes));
    const branch = `gh-readonly-queue/${this.base}/pr-${this.number}-${baseSha}`;
    branches.set(branch, sha);
    const group = {
      head_sha: sha,
      head_ref: `refs/heads/${branch}`,
      base_sha: baseSha,
      base_ref: `refs/heads/${this.base}`,
    };
    if (!quietly) void this.repository.announce("merge_group", { action: "checks_requested", merge_group: group });
    return sha;
  }
}
