// A small imitation of GitHub: the routes that the App uses, with the documented limits that make GitHub refuse a request.
import { createHmac, createVerify, generateKeyPairSync, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { checkRoutes } from "./check-routes.js";
import { contentRoutes } from "./content-routes.js";
import { found, page, Refusal } from "./replies.js";
import { Repository } from "./repository.js";
import { answerGraphql, reviewRoutes } from "./review-routes.js";

const BOT = { login: "ray-review[bot]", type: "Bot" };
const APP_PERMISSIONS = {
  checks: "write",
  pull_requests: "write",
  contents: "read",
  metadata: "read",
  merge_queues: "read",
};
const APP_EVENTS = ["check_run", "check_suite", "merge_group", "pull_request"];

const compiled = (routes, permission) =>
  Object.entries(routes).map(([pattern, answer]) => ({ pattern: new RegExp(`^${pattern}$`), answer, permission }));

const REPOSITORY_ROUTES = [
  ...compiled(contentRoutes, "contents"),
  ...compiled(reviewRoutes, "pull_requests"),
  ...compiled(checkRoutes, "checks"),
];

const APP_ROUTES = compiled({
  "GET /app": ({ github }) => ({ id: github.appId, ...github.registration }),
  "GET /app/hook/config": ({ github }) => ({ url: github.webhookUrl, secret: "********", content_type: "json" }),
  "GET /app/hook/deliveries": (request) => page(request, request.github.deliveries.toReversed()),
  "GET /app/installations": (request) => page(request, [...request.github.installations.values()]),
  "POST /app/installations/(\\d+)/access_tokens": ({ github }, id) => {
    const installation = found(github.installations.get(+id));
    const { permissions } = installation;
    const token = github.issueToken({ installation, permissions, user: BOT });
    return { token, permissions, expires_at: new Date(Date.now() + 3_600_000).toISOString() };
  },
});

const TOKEN_ROUTES = compiled({
  "POST /graphql": answerGraphql,
  "GET /user": ({ user }) => {
    if (user.type !== "User") throw new Refusal(403, "Not accessible by an integration");
    return user;
  },
  "GET /installation/repositories": (request) => {
    const all = [...request.github.repositories.values()]
      .filter(({ installation }) => installation === request.installation)
      .map(({ id, name, owner }) => ({ id, name, owner: { login: owner } }));
    return { total_count: all.length, repositories: page(request, all) };
  },
});

let keys;

export class GitHub {
  appId = 7;
  secret = randomUUID();
  installations = new Map();
  repositories = new Map();
  tokens = new Map();
  /** Every request so far, as "METHOD /path". */
  requests = [];
  registration = { slug: "ray-review", permissions: { ...APP_PERMISSIONS }, events: [...APP_EVENTS] };
  /** How each webhook so far was answered. */
  deliveries = [];
  latencyMs = 0;
  maxTreeEntries = 100_000;
  /** Where webhooks go. */
  webhookUrl;
  /** Wraps the answering of a request, to make it fail or wait: `(route, answer) => reply`. */
  intercept = (_route, answer) => answer();
  /** Wraps the sending of a webhook, to drop, delay or repeat it. */
  dispatch = (deliver) => deliver();
  #lastId = 1000;

  constructor() {
    keys ??= generateKeyPairSync("rsa", { modulusLength: 2048 });
    this.privateKey = keys.privateKey.export({ type: "pkcs1", format: "pem" });
  }

  nextId() {
    return ++this.#lastId;
  }

  /** Creates a repository. Each owner has one installation, made with the first. */
  repository(fullName, files, { permissions, installedAt = "2020-01-01T00:00:00Z" } = {}) {
    const [login] = fullName.split("/");
    const installation = [...this.installations.values()].find(({ account }) => account.login === login) ?? {
      id: this.nextId(),
      account: { login },
      created_at: installedAt,
      permissions: { ...APP_PERMISSIONS, ...permissions },
      events: [...APP_EVENTS],
    };
    this.installations.set(installation.id, installation);
    const repository = new Repository(this, fullName, installation, files);
    this.repositories.set(fullName, repository);
    return repository;
  }

  issueToken(grant) {
    const token = `token-${randomUUID()}`;
    this.tokens.set(token, grant);
    return token;
  }

  /** Sends a signed webhook, and gives the answer's status. GitHub doesn't retry one that fails. */
  send(event, payload, secret = this.secret) {
    const body = JSON.stringify(payload);
    const headers = {
      "content-type": "application/json",
      "x-github-event": event,
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
    };
    const deliver = (url = this.webhookUrl) =>
      fetch(url, { method: "POST", headers, body })
        .then(
          (response) => response.arrayBuffer().then(() => response.status),
          () => undefined,
        )
        .then((status) => {
          this.deliveries.push({ status: status ? `HTTP ${status}` : "failed to connect", status_code: status ?? 502 });
          return status;
        });
    return this.dispatch(deliver);
  }

  /** Answers a request of the API with `{ status, headers, body }`. */
  async handle({ method, url, headers, body }) {
    const route = `${method} ${decodeURIComponent(url.pathname.replace(/^\/api(?:\/v3)?/, ""))}`;
    this.requests.push(route);
    if (this.latencyMs > 0) await sleep(this.latencyMs);
    return this.intercept(route, async () => {
      const reply = { status: 200, headers: { "content-type": "application/json" } };
      try {
        const request = { github: this, method, url, headers, body: body?.length ? JSON.parse(body) : {}, reply };
        const answer = await this.#answer(route, request);
        if (answer === undefined) return { status: 204, headers: {}, body: "" };
        if (!Buffer.isBuffer(answer)) return { ...reply, body: JSON.stringify(answer) };
        return { status: 200, headers: { "content-type": "application/octet-stream" }, body: answer };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return failure(error.status, error.message, error.headers);
      }
    });
  }

  #answer(route, request) {
    if (route === "GET /codeload") return found(this.tokens.get(request.url.searchParams.get("token"))).archive();
    const credential = request.headers.authorization?.split(" ")[1] ?? "";
    if (/^\w+ \/app\b/.test(route)) {
      if (!isSignedByApp(credential)) throw new Refusal(401, "The JSON web token is not valid");
      return run(APP_ROUTES, route, request);
    }
    const grant = this.tokens.get(credential);
    if (!grant) throw new Refusal(401, "Bad credentials");
    const [, fullName, rest] = /^\w+ \/repos\/([^/]+\/[^/]+)(.*)$/.exec(route) ?? [];
    if (!fullName) return run(TOKEN_ROUTES, route, { ...request, ...grant });
    const repository = this.repositories.get(fullName);
    if (repository?.installation !== grant.installation) throw new Refusal(404, "Not Found");
    return run(REPOSITORY_ROUTES, `${request.method} ${rest}`, { ...request, ...grant, repository });
  }
}

export function failure(status, message = "Server Error", headers = {}) {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify({ message }) };
}

function isSignedByApp(token) {
  const end = token.lastIndexOf(".");
  return createVerify("RSA-SHA256")
    .update(token.slice(0, end))
    .verify(keys.publicKey, token.slice(end + 1), "base64url");
}

function run(routes, route, request) {
  const { pattern, answer, permission } = found(routes.find((candidate) => candidate.pattern.test(route)));
  if (permission && request.method !== "GET" && request.permissions[permission] !== "write")
    throw new Refusal(403, "Not accessible by an integration");
  return answer(request, ...pattern.exec(route).slice(1));
}
