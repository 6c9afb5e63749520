// Prints the figures of docs/measurements.md. `command` or `pull-request` as an argument runs only that part.
import { availableParallelism, cpus } from "node:os";
import { commandRows } from "./command.mjs";
import { pullRequestRows } from "./pull-request.mjs";

const PARTS = { command: commandRows, "pull-request": pullRequestRows };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = wanted.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`There is no part "${unknown}". Give ${Object.keys(PARTS).join(" or ")}.`);

console.log(
  `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}. Times are medians.`,
);
for (const name of wanted)
  for (const [label, ...figures] of await PARTS[name]()) console.log(`${label.padEnd(46)}${figures.join(", ")}`);
