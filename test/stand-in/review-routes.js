import { demand, found, page, Refusal } from "./replies.js";

const MAX_BODY_LENGTH = 65_536;
const MAX_LISTED_FILES = 3000;

function checkBody(body) {
  demand(
    typeof body === "string" && body.length > 0 && body.length <= MAX_BODY_LENGTH,
    "The body is empty or too long",
  );
}

function checkAnchor(pull, commit, { path, line, start_line: start, side, body }) {
  const { git, branches } = pull.repository;
  checkBody(body);
  demand(side === "RIGHT" && (start === undefined || start < line), "The range is not valid");
  const files = commit === pull.head ? pull.files : git.diff(git.mergeBase(branches.get(pull.base), commit), commit);
  const hunks = [
    ...(files.find(({ filename }) => filename === path)?.patch ?? "").matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm),
  ];
  const isInHunk = hunks.some(([, first, count = 1]) => (start ?? line) >= +first && line < +first + +count);
  demand(isInHunk && !pull.refusesAnchor?.({ path, line }), "A line is not part of the diff");
}

function addComment(pull, commit, user, { path, line, start_line: start = null, body }) {
  const shift = commit === pull.head ? 0 : pull.repository.git.follow(commit, pull.head, path, start ?? line, line);
  const place = shift === undefined ? { line: null } : { line: line + shift, start_line: start && start + shift };
  return pull.addComment({ path, body, user, original_commit_id: commit, ...place });
}

function checkWriter(pull, commit, user) {
  demand(pull.repository.git.history(pull.head).includes(commit), "The commit is not part of the pull request");
  demand(
    !pull.reviews.some((review) => review.state === "PENDING" && review.user.login === user.login),
    "There is a pending review",
  );
}

function ownComment({ repository, user }, id, list = "comments") {
  const pull = found([...repository.pulls.values()].find((one) => one[list].some((own) => own.id === +id)));
  const comment = pull[list].find((own) => own.id === +id);
  if (comment.user.login !== user.login) throw new Refusal(403, "The comment is someone else's");
  return { pull, comment };
}

const pullOf = ({ repository }, number) => found(repository.pulls.get(+number));

export const reviewRoutes = {
  "GET /pulls": (request) =>
    page(
      request,
      [...request.repository.pulls.values()].filter(({ state }) => state === "open"),
    ),
  "GET /pulls/(\\d+)": (request, number) => {
    const pull = pullOf(request, number);
    return { ...pull.toJSON(), changed_files: pull.files.length, comments: pull.conversation.length };
  },
  "GET /pulls/(\\d+)/files": (request, number) => {
    request.repository.demandDiff();
    return page(request, pullOf(request, number).files.slice(0, MAX_LISTED_FILES));
  },
  "GET /pulls/(\\d+)/commits": (request, number) => {
    const [{ git, branches }, { base, head }] = [request.repository, pullOf(request, number)];
    const own = git.history(head).filter((sha) => !git.history(branches.get(base)).includes(sha));
    return page(
      request,
      own.reverse().map((sha) => ({ sha, commit: { committer: { date: git.commits.get(sha).date } } })),
    );
  },
  "GET /pulls/(\\d+)/comments": (request, number) => page(request, pullOf(request, number).comments),
  "GET /pulls/(\\d+)/reviews": (request, number) => page(request, pullOf(request, number).reviews),
  "GET /issues/(\\d+)/comments": (request, number) => page(request, pullOf(request, number).conversation),
  "POST /issues/(\\d+)/comments": (request, number) => {
    checkBody(request.body.body);
    return pullOf(request, number).say(request.body.body, request.user);
  },
  "PATCH /issues/comments/(\\d+)": (request, id) => {
    checkBody(request.body.body);
    return Object.assign(ownComment(request, id, "conversation").comment, { body: request.body.body });
  },
  "DELETE /issues/comments/(\\d+)": (request, id) => {
    const { pull, comment } = ownComment(request, id, "conversation");
    pull.conversation = pull.conversation.filter((other) => other !== comment);
  },
  "GET /issues/(\\d+)/events": (request, number) => page(request, pullOf(request, number).events),
  "GET /commits/(\\w+)/pulls": ({ repository }, sha) =>
    [...repository.pulls.values()].filter(({ head, isFork }) => !isFork && repository.git.history(head).includes(sha)),

  "POST /pulls/(\\d+)/reviews": (request, number) => {
    const [pull, { user }] = [pullOf(request, number), request];
    const { commit_id: commit, event, body, comments = [] } = request.body;
    checkWriter(pull, commit, user);
    checkBody(body);
    for (const comment of comments) checkAnchor(pull, commit, comment);
    for (const comment of comments) addComment(pull, commit, user, comment);
    const review = { id: request.github.nextId(), user, body, event, state: event ? "COMMENTED" : "PENDING" };
    pull.reviews.push(review);
    return review;
  },
  "PUT /pulls/(\\d+)/reviews/(\\d+)": (request, number, id) => {
    checkBody(request.body.body);
    const review = found(pullOf(request, number).reviews.find((other) => other.id === +id));
    return Object.assign(review, { body: request.body.body });
  },
  "DELETE /pulls/(\\d+)/reviews/(\\d+)": (request, number, id) => {
    const pull = pullOf(request, number);
    const review = found(pull.reviews.find((other) => other.id === +id && other.state === "PENDING"));
    pull.reviews = pull.reviews.filter((other) => other !== review);
    return review;
  },
  "POST /pulls/(\\d+)/comments": (request, number) => {
    const [pull, { user, body }] = [pullOf(request, number), request];
    checkWriter(pull, body.commit_id, user);
    checkAnchor(pull, body.commit_id, body);
    return addComment(pull, body.commit_id, user, body);
  },
  "PATCH /pulls/comments/(\\d+)": (request, id) => {
    checkBody(request.body.body);
    return Object.assign(ownComment(request, id).comment, { body: request.body.body });
  },
  "DELETE /pulls/comments/(\\d+)": (request, id) => {
    const { pull, comment } = ownComment(request, id);
    pull.comments = pull.comments.filter((other) => other !== comment);
  },
};

/** The token's login, and the two operations on review threads. */
export function answerGraphql({ github, body: { query, variables }, permissions, user }) {
  if (query.includes("viewer")) return { data: { viewer: { login: user.login } } };
  if (query.startsWith("mutation")) {
    if (permissions.contents !== "write") return { errors: [{ type: "FORBIDDEN", message: "Not accessible" }] };
    const comments = [...github.repositories.values()].flatMap(({ pulls }) =>
      [...pulls.values()].flatMap((pull) => pull.comments),
    );
    comments.find(({ id }) => `thread-${id}` === variables.threadId).isResolved = true;
    return { data: { resolveReviewThread: { thread: { id: variables.threadId } } } };
  }
  const { owner, repo, number, cursor } = variables;
  const starts = github.repositories
    .get(`${owner}/${repo}`)
    .pulls.get(number)
    .comments.filter((comment) => !comment.in_reply_to_id);
  const end = Number(cursor) + 100;
  const nodes = starts.slice(Number(cursor), end).map(({ id, node_id: nodeId, isResolved = false }) => ({
    id: `thread-${id}`,
    isResolved,
    comments: { nodes: [{ id: nodeId, databaseId: id }] },
  }));
  const pageInfo = { hasNextPage: end < starts.length, endCursor: String(end) };
  return { data: { repository: { pullRequest: { reviewThreads: { nodes, pageInfo } } } } };
}
