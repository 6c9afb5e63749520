import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { CLI } from "../test/stand-in/hosting.js";

export const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
export const isOnPath = (program) => spawnSync("sh", ["-c", `command -v ${program}`]).status === 0;

/** Runs a program that may report findings, with status 1, and must print `expected`. */
export function run([program, ...args], { cwd, expected = "" } = {}) {
  const start = performance.now();
  const { status, output } = spawnSync(program, args, {
    cwd,
    encoding: "utf8",
    // Variables such as NODE_EXTRA_CA_CERTS add to every start, which would flatter the ratio.
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "pipe", "inherit", "pipe"],
    maxBuffer: Infinity,
  });
  const seconds = (performance.now() - start) / 1000;
  if (![0, 1].includes(status) || !output[1].match(expected))
    throw new Error(`${program} ${args.join(" ")} did not print ${expected}:\n${output[1].slice(-2000)}`);
  return { seconds, report: output[3] };
}

export const check = (...args) => [process.execPath, CLI, "check", ...args];

export function peakMegabytes([node, ...args], options) {
  return Math.round(Number(run([node, "--require", beside("report-memory.cjs"), ...args], options).report) / 1000);
}

/** Of the program and all that it starts. The shell's `times` gives its children's user and system time last. */
export function cpuSeconds(command, options) {
  const { report } = run(["sh", "-c", '"$@"; status=$?; times >&3; exit $status', "sh", ...command], options);
  const [user, system] = [...report.matchAll(/(\d+)m([\d.]+)s/g)].slice(-2).map(([, m, s]) => 60 * m + Number(s));
  return user + system;
}

/** The median of each measurement. They take turns, so that a busy moment slows them alike. */
export function inTurns(rounds, measurements) {
  const entries = Object.entries(measurements);
  const results = Array.from({ length: rounds }, () => entries.map(([, measure]) => measure()));
  return Object.fromEntries(entries.map(([name], index) => [name, median(results.map((round) => round[index]))]));
}

export const against = (ours, other, name) => `${(ours / other).toFixed(2)} × ${name} (${other.toFixed(3)} s)`;
