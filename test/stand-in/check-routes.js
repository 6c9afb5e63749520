import { demand, found, page } from "./replies.js";

const MAX_SUMMARY_BYTES = 65_535;

function write(run, { output, owner: _owner, repo: _repo, ...fields }) {
  const { title, summary, annotations = [] } = output ?? {};
  demand(run.status !== "completed" || (fields.status ?? "completed") === "completed", "The run has completed");
  demand(fields.status !== "completed" || fields.conclusion, "A completed run needs a conclusion");
  demand(!output || (title && summary && Buffer.byteLength(summary) <= MAX_SUMMARY_BYTES), "The output is not valid");
  demand(annotations.length <= 50, "Too many annotations");
  for (const { start_line: line, end_line: endLine, start_column: column, message, title: heading } of annotations) {
    demand(
      line >= 1 && endLine >= line && (column === undefined || line === endLine),
      "An annotation's place is wrong",
    );
    demand(Buffer.byteLength(message) <= MAX_SUMMARY_BYTES && heading.length <= 255, "An annotation is too long");
  }
  run.annotations.push(...annotations);
  Object.assign(run, fields, { output: { ...run.output, ...(output && { title, summary }) } });
  run.output.annotations_count = run.annotations.length;
  return shown(run);
}

const shown = ({ annotations: _annotations, ...run }) => run;

export const checkRoutes = {
  "POST /check-runs": ({ github, repository, body }) => {
    demand(repository.git.commits.has(body.head_sha), "There is no such commit");
    const run = { id: github.nextId(), app: { id: github.appId }, status: "queued", annotations: [] };
    run.started_at = new Date().toISOString();
    const answer = write(run, body);
    repository.runs.push(run);
    return answer;
  },
  "PATCH /check-runs/(\\d+)": ({ repository, body }, id) =>
    write(found(repository.runs.find((run) => run.id === +id)), body),
  "GET /commits/(\\w+)/check-runs": (request, sha) => {
    const runs = request.repository.runsOn(sha).map(shown).reverse();
    return { total_count: runs.length, check_runs: page(request, runs) };
  },
};
