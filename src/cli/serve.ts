import { setTimeout as sleep } from "node:timers/promises";
import { readEnvironment, readOptions } from "../app/options.js";
import { startApp } from "../app/server.js";
import { parseArguments } from "./arguments.js";
import { register } from "./register.js";

export async function run(args: string[]): Promise<number> {
  const { setup } = parseArguments("serve", args, { setup: { type: "string" } }).values;
  const env = readEnvironment();
  if (setup !== undefined) {
    await register(setup, env);
    return 0;
  }
  const options = readOptions(env);
  const signalled = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  const app = await startApp(options);
  await signalled;
  await Promise.race([app.stop(), sleep(options.drainSeconds * 1000)]);
  // Idle connections to GitHub, or a review past its time, would keep the process alive.
  process.exit(0);
}
