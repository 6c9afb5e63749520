import { Redis } from "ioredis";
import { code, messageOf } from "../data/words.js";
import { findOnPath } from "../sources/sandbox/process.js";
import { quoted, runTool, type Tool } from "../sources/sandbox/run.js";
import { type Diagnosis, ok, problem } from "./diagnosis.js";
import type { AppOptions } from "./options.js";
import { temporaryFolderProblem } from "./readiness.js";
import { optionsFor } from "./redis-connection.js";

/** Each program with what needs it, and the smallest input that proves that it works within its limits. */
const PROGRAMS: Record<Tool, { use: string; args: string[]; files: Record<string, string> }> = {
  helm: {
    use: "a Helm chart of the repository's own",
    args: ["template", "."],
    files: { "Chart.yaml": "apiVersion: v2\nname: probe\nversion: 1.0.0\n" },
  },
  kustomize: {
    use: "a Kustomize overlay",
    args: ["build", "."],
    files: { "kustomization.yaml": "configMapGenerator: [{name: probe}]\n" },
  },
};

async function program(tool: Tool): Promise<Diagnosis> {
  const { use, args, files } = PROGRAMS[tool];
  const path = findOnPath(tool);
  if (path === undefined)
    return problem(`${tool} is not on PATH, so every review that reaches ${use} fails. Install it.`);
  const cause = await runTool(tool, args, new Map(Object.entries(files))).then(
    (result) => (result.type === "done" ? undefined : result.type === "failed" ? quoted(result.error) : result.reason),
    messageOf,
  );
  return cause === undefined
    ? ok(`${tool} works (${path}).`)
    : problem(`${tool} (${path}) doesn't work: ${cause}. Install it again.`);
}

async function redis(url: string, timeoutMs: number): Promise<Diagnosis> {
  let cause: unknown;
  const limits = { connectTimeout: timeoutMs, commandTimeout: timeoutMs, retryStrategy: () => null };
  const client = new Redis(url, { ...optionsFor(new URL(url)), ...limits }).on("error", (error) => (cause ??= error));
  try {
    const [, policy = "noeviction"] = /^maxmemory_policy:(\S+)/m.exec(await client.info("memory")) ?? [];
    return policy === "noeviction"
      ? ok("Redis answers.")
      : problem(
          `Redis may drop queued jobs, since its \`maxmemory-policy\` is ${code(policy)}. Set it to \`noeviction\`.`,
        );
  } catch (error) {
    return problem(
      `Redis doesn't answer: ${messageOf(cause ?? error)}. Correct REDIS_URL, or unset it for a single replica.`,
    );
  } finally {
    client.disconnect();
  }
}

export async function diagnoseMachine(options: AppOptions | undefined): Promise<Diagnosis[]> {
  const folder = await temporaryFolderProblem();
  return [
    ...(folder
      ? [problem(`${folder} Set TMPDIR to a folder that can.`)]
      : [await program("helm"), await program("kustomize")]),
    ...(options?.redisUrl ? [await redis(options.redisUrl, options.timing.timeoutMs)] : []),
  ];
}
