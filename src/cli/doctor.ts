import { readFileSync } from "node:fs";
import { pino } from "pino";
import { parse } from "yaml";
import { diagnoseGitHub, type Needs } from "../app/diagnose-github.js";
import { diagnoseMachine } from "../app/diagnose-machine.js";
import { type Diagnosis, problem, unknown } from "../app/diagnosis.js";
import { createProbot } from "../app/installations.js";
import { type AppOptions, InvalidOptions, readEnvironment, readOptions } from "../app/options.js";
import { counted, messageOf, printable } from "../data/words.js";
import { Budget } from "../github/budget.js";
import { withRateLimit } from "../github/client.js";
import { parseArguments } from "./arguments.js";

function tell(diagnoses: readonly Diagnosis[]): number {
  for (const { state, text } of diagnoses) process.stdout.write(`${state.padEnd(8)} ${printable(text)}\n`);
  return diagnoses.filter(({ state }) => state === "problem").length;
}

async function askGitHub(options: AppOptions): Promise<Diagnosis[]> {
  const needs = parse(readFileSync(new URL("../app.yml", import.meta.url), "utf8")) as Needs;
  const probot = createProbot(options, pino({ level: "silent" }));
  const octokit = withRateLimit(await probot.auth(), new Budget(), options.timing);
  return diagnoseGitHub(octokit, options.appId, needs).catch((error: unknown) => {
    const advice = "See to GHE_HOST, HTTPS_PROXY, NODE_EXTRA_CA_CERTS and the network.";
    throw new Error(`Cannot ask GitHub at ${options.baseUrl ?? "github.com"}: ${messageOf(error)}. ${advice}`, {
      cause: error,
    });
  });
}

export async function run(args: string[]): Promise<number> {
  parseArguments("doctor", args, {});
  let [options, problems]: [AppOptions | undefined, number] = [undefined, 0];
  try {
    options = readOptions(readEnvironment());
  } catch (error) {
    if (!(error instanceof InvalidOptions)) throw error;
    problems += tell([...error.faults.map(problem), unknown("GitHub is asked once these are set.")]);
  }
  problems += tell(await diagnoseMachine(options));
  if (options) problems += tell(await askGitHub(options));
  process.stdout.write(`\n${problems > 0 ? counted(problems, "problem") : "No problems"} found.\n`);
  return problems > 0 ? 1 : 0;
}
