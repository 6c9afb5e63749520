// Probot's manifest flow. Left alone it would send webhooks to a public relay, and leave out the homepage that GitHub demands.
import { appendFileSync, chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { run as runProbot } from "probot";
import { apiUrlOf, fetchThroughProxy } from "../github/client.js";
import { packageVersion } from "./usage.js";

const OWNER_ONLY = 0o600;

/** Probot reads the manifest from the current folder. */
function enterFolderWithManifest(homepage: string): void {
  const folder = mkdtempSync(join(tmpdir(), "ray-review-setup-"));
  const manifest = readFileSync(new URL("../app.yml", import.meta.url), "utf8");
  writeFileSync(join(folder, "app.yml"), `${manifest}\nurl: ${JSON.stringify(homepage)}\n`);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ name: "ray-review", version: packageVersion() }));
  process.chdir(folder);
  process.on("exit", () => rmSync(folder, { recursive: true, force: true })).on("SIGINT", () => process.exit(0));
}

/** The key goes on one line, which Docker and kubectl also read. */
function saveCredentials(
  path: string,
  { APP_ID = "", WEBHOOK_SECRET = "", PRIVATE_KEY = "" }: NodeJS.ProcessEnv,
): void {
  const key = Buffer.from(PRIVATE_KEY.replaceAll('"', "")).toString("base64");
  appendFileSync(path, `\nAPP_ID=${APP_ID}\nWEBHOOK_SECRET=${WEBHOOK_SECRET}\nPRIVATE_KEY=${key}\n`, {
    mode: OWNER_ONLY,
  });
  chmodSync(path, OWNER_ONLY);
}

/** Probot's setup knows neither a proxy nor ghe.com's address, and only uses the global `fetch`. */
async function redirectRequests({ GHE_HOST: host, GHE_PROTOCOL: protocol }: NodeJS.ProcessEnv): Promise<void> {
  const send = (await fetchThroughProxy()) ?? fetch;
  const corrected = (url: string): string =>
    host ? url.replace(/^.*?\/api\/v3/, apiUrlOf(host, protocol || undefined)) : url;
  globalThis.fetch = (url, init) => send(typeof url === "string" ? corrected(url) : url, init);
}

export async function register(publicUrl: string, env: NodeJS.ProcessEnv): Promise<void> {
  if (!/^https?:\/\//.test(publicUrl) || !URL.canParse(publicUrl))
    throw new Error(`--setup must be the address at which GitHub will reach the App, not "${publicUrl}".`);
  if (env.APP_ID)
    throw new Error(
      "APP_ID is set, so an App is registered already. Remove it from the environment and from .env to register another.",
    );
  const envFile = resolve(".env");
  enterFolderWithManifest(publicUrl);
  Object.assign(process.env, env, {
    NODE_ENV: "development",
    WEBHOOK_PROXY_URL: `${publicUrl.replace(/\/$/, "")}/api/github/webhooks`,
  });
  await redirectRequests(env);
  await runProbot(() => undefined, {
    env: { HOST: env.HOST, PORT: env.PORT, GHE_HOST: env.GHE_HOST, GHE_PROTOCOL: env.GHE_PROTOCOL },
    updateEnv(values) {
      saveCredentials(envFile, values);
      return values;
    },
  });
}
