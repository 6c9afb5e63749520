import { createServer } from "node:net";
import { expect } from "@jest/globals";
import { finishedCheck, until } from "../stand-in/hosting.js";
import { BROKEN, holdRequest, named } from "../support/app.js";
import { testWith } from "../support/harness.js";
import {
  appProcess,
  behindTls,
  forward,
  freePort,
  listening,
  readiness,
  redisServer,
  started,
} from "../support/processes.js";

async function expectReviews(repository) {
  const pulls = ["a", "b", "c"].map((name) => repository.open({ "ray.yaml": named(BROKEN, name) }));
  for (const pull of pulls)
    expect([(await finishedCheck(pull)).conclusion, pull.comments.length]).toEqual(["failure", 1]);
}

testWith("redis-server")(
  "a replica takes over the review that another was killed in, and nothing is posted twice",
  async () => {
    const env = { REDIS_URL: (await redisServer()).url };
    const { github, repository, app: first } = await started(env);
    const held = holdRequest(github, /^POST .*check-runs$|^PATCH/);
    const pull = repository.open({ "ray.yaml": BROKEN });
    await until(() => pull.reviews.length > 0, "the review");
    await held.reached;
    await appProcess(github, env);
    await first.stop();
    expect((await finishedCheck(pull)).conclusion).toBe("failure");
    expect([pull.reviews.length, pull.comments.length]).toEqual([1, 1]);
  },
  120_000,
);

testWith("redis-server")("two replicas that both get every webhook share the work, and do it once", async () => {
  const env = { REDIS_URL: (await redisServer()).url, CONCURRENCY: "2" };
  const { github, repository, app } = await started(env);
  const replicas = [app, await appProcess(github, env)];
  github.latencyMs = 20;
  github.dispatch = (deliver) => Promise.all(replicas.map(({ webhookUrl }) => deliver(webhookUrl)));
  const pulls = Array.from({ length: 12 }, (_, index) => repository.open({ "ray.yaml": named(BROKEN, `n${index}`) }));
  await Promise.all(pulls.map((pull) => finishedCheck(pull)));
  await Promise.all(replicas.map((replica) => replica.stop("SIGTERM")));
  expect(pulls.filter(({ reviews, comments }) => reviews.length !== 1 || comments.length !== 1)).toEqual([]);
  expect(repository.runs).toHaveLength(12);
  expect(replicas.map(({ logs }) => logs.some(({ msg }) => msg === "Job finished"))).toEqual([true, true]);
});

testWith("redis-server")(
  "while it is down, webhooks are answered and the App is not ready; then it catches up",
  async () => {
    const redis = await redisServer();
    const { repository, app } = await started({ REDIS_URL: redis.url });
    await readiness(app, 200);
    await redis.stop();
    await readiness(app, 503);
    const pull = repository.open({ "ray.yaml": BROKEN }, { quietly: true });
    expect(await pull.announce("opened")).toBe(200);
    await redisServer(redis.port);
    expect((await finishedCheck(pull)).conclusion).toBe("failure");
  },
);

testWith("redis-server")("a cluster of two nodes is found from the address of either", async () => {
  const nodes = [];
  for (const slots of [
    [0, 8191],
    [8192, 16383],
  ]) {
    const bus = await freePort();
    const node = await redisServer(undefined, ["--cluster-enabled", "yes", "--cluster-port", String(bus)]);
    await node.ask("cluster", "addslotsrange", ...slots);
    await nodes[0]?.ask("cluster", "meet", "127.0.0.1", node.port, bus);
    nodes.push(node);
  }
  for (const node of nodes)
    await until(async () => (await node.ask("cluster", "info")).includes("state:ok"), "the cluster");
  for (const { url } of nodes) {
    const { repository, app } = await started({ REDIS_URL: url });
    await readiness(app, 200);
    await expectReviews(repository);
    await app.stop();
  }
});

testWith("redis-server")("after a failover, the App leaves the old primary, which still answers", async () => {
  const [old, next] = [await redisServer(), await redisServer()];
  let primary = old;
  const port = await listening(createServer((socket) => forward(socket, primary.port)));
  const { repository, app } = await started({ REDIS_URL: `redis://127.0.0.1:${port}` });
  await expectReviews(repository);
  primary = next;
  await old.ask("replicaof", "127.0.0.1", next.port);
  await expectReviews(repository);
  await readiness(app, 200);
});

testWith("redis-server", "openssl")("TLS names the server", async () => {
  const { port, env } = await behindTls((await redisServer()).port);
  await expectReviews((await started({ ...env, REDIS_URL: `rediss://localhost:${port}` })).repository);
});

testWith("redis-server").each([
  ["is full", "config set maxmemory 1", "config set maxmemory 0"],
  ["allows no scripts", "acl setuser default -@scripting", "acl setuser default +@all"],
])("the App is not ready while Redis %s, although it answers a ping", async (_name, harm, mend) => {
  const redis = await redisServer();
  const { app } = await started({ REDIS_URL: redis.url });
  await readiness(app, 200);
  await redis.ask(...harm.split(" "));
  expect([await readiness(app, 503), await redis.ask("ping")]).toEqual([{ text: "Jobs cannot be queued.\n" }, "PONG"]);
  await redis.ask(...mend.split(" "));
  await readiness(app, 200);
});

testWith("redis-server")("a restart that loses the lock while a review is posted leaves no twin", async () => {
  const redis = await redisServer();
  const env = { REDIS_URL: redis.url, CONCURRENCY: "1" };
  const { github, repository, app } = await started(env);
  const held = holdRequest(github, /^POST .*reviews$/);
  const pull = repository.open({ "ray.yaml": BROKEN });
  await held.reached;
  await redis.stop();
  await redisServer(redis.port);
  await appProcess(github, env);
  await pull.announce("reopened");
  await finishedCheck(pull);
  held.release();
  await until(() => app.logs.some(({ msg }) => msg === "Job finished"), "the first job");
  expect([pull.reviews.length, pull.comments.length]).toEqual([2, 1]);
});
