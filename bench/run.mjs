// Prints the figures of docs/measurements.md. The name of a part as an argument runs only that part.
import { availableParallelism, cpus } from "node:os";
import { commandRows } from "./command.mjs";
import { pullRequestRows } from "./pull-request.mjs";
import { repositoryRows } from "./repository.mjs";

const PARTS = { command: commandRows, repository: repositoryRows, "pull-request": pullRequestRows };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = wanted.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${Object.keys(PARTS).join(", ")}.`);

console.log(
  `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}. Times are medians.`,
);
for (const name of wanted)
  for (const [label, ...figures] of await PARTS[name]()) console.log(`${label.padEnd(48)}${figures.join(", ")}`);
