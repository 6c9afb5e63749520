// Starts the real App against a stand-in for GitHub, opens the pull request in `change/` onto the repository in
// `base/`, prints the review, commits its suggestions, and prints the check again.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { GitHub } from "../test/stand-in/github.js";
import { finishedCheck, serve, spawnApp } from "../test/stand-in/hosting.js";

function filesIn(folder) {
  const root = fileURLToPath(new URL(`${folder}/`, import.meta.url));
  const paths = fs.readdirSync(root, { recursive: true }).filter((path) => fs.statSync(root + path).isFile());
  return Object.fromEntries(paths.map((path) => [path.replaceAll("\\", "/"), fs.readFileSync(root + path)]));
}

const heading = (text) => console.log(process.stdout.isTTY ? `\n\u001b[1m${text}\u001b[0m` : `\n== ${text}`);

/** Markdown without what a page would hide. */
const printMarkdown = (text) =>
  console.log(
    text
      .replace(/<details><summary>(About .*?)<\/summary>.*?<\/details>/gs, "▸ $1")
      .replace(/\s*<!--.*?-->|<\/?code>|&#8203;/g, "")
      .replace(/\[(`[^`]+`)\]\(\S+?\)/g, "$1")
      .replace(/^/gm, "  | "),
  );

function printCheck({ conclusion, output }) {
  heading(`Check ray-review: ${conclusion}. ${output.title}`);
  printMarkdown(output.summary);
}

const github = new GitHub();
const repository = github.repository("example/ray-platform", filesIn("base"));
const stopGitHub = await serve(github);
const app = await spawnApp(github, { SWEEP_SECONDS: "0" });
try {
  const pull = repository.open(filesIn("change"));
  heading(`Opened a pull request that changes ${pull.files.map(({ filename }) => filename).join(", ")}`);
  const first = await finishedCheck(pull);
  for (const { body } of pull.reviews) printMarkdown(body);
  for (const { path, line, start_line: start, body } of pull.comments) {
    heading(`Comment on ${path}:${start ? `${start}-` : ""}${line}`);
    const lines = pull.text(path).split("\n");
    for (let at = start ?? line; at <= line; at++) console.log(`${String(at).padStart(3)} ${lines[at - 1]}`);
    printMarkdown(body);
  }
  printCheck(first);

  heading("Committing the suggestions");
  await pull.applySuggestions();
  const second = await finishedCheck(pull);
  printCheck(second);
  console.log(`\nComments left: ${pull.comments.length}`);
  if (first.conclusion !== "failure" || second.conclusion !== "success") process.exitCode = 1;
} finally {
  await app.stop("SIGTERM");
  stopGitHub();
}
