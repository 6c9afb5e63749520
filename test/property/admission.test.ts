// The rules about a namespace, against the admission plugins of a real kube-apiserver.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "@jest/globals";
import { stringify } from "yaml";
import { startApiServer } from "../../scripts/local-apiserver.mjs";
import { check } from "../../src/index.js";
import { testWith } from "../support/harness.js";
import { admissionCases, podsOf } from "./admission-cases.js";
import { runs, seed, TIMEOUT } from "./runs.js";

const REASONS = {
  security: [/violates PodSecurity/, /pod-security$/],
  limits: [/usage per|ratio per|must be less than or equal to/, /limit-range$/],
  quota: [/(?:exceeded|failed) quota/, /quota$/],
};

const reasonOf = (text, side) => Object.keys(REASONS).find((name) => REASONS[name][side].test(text)) ?? text;

function objectsOf(name, { labels, limit, quota }) {
  const object = (kind, spec) => spec && { apiVersion: "v1", kind, metadata: { name: "own", namespace: name }, spec };
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } };
  return [namespace, object("LimitRange", limit && { limits: [limit] }), object("ResourceQuota", quota)].filter(
    Boolean,
  );
}

class Server {
  constructor({ request }) {
    this.send = (method, route, body) => request(method, route, JSON.stringify(body));
  }

  async create(object) {
    const { namespace } = object.metadata;
    const route = `/api/v1/${namespace ? `namespaces/${namespace}/` : ""}${object.kind.toLowerCase()}s`;
    const { status, text } = await this.send("POST", route, object);
    if (status !== 201) return JSON.parse(text).message;
    if (object.kind !== "ResourceQuota") return undefined;
    // No controller runs here to do this.
    const { hard } = object.spec;
    const used = Object.fromEntries(Object.keys(hard).map((key) => [key, "0"]));
    await this.send("PUT", `${route}/own/status`, { ...JSON.parse(text), status: { hard, used } });
    return undefined;
  }

  createPod(namespace, spec) {
    return this.create({ apiVersion: "v1", kind: "Pod", metadata: { generateName: "pod-", namespace }, spec });
  }

  /** Admission reads from caches, which get the objects in the order of their creation. */
  async catchUp() {
    for (const object of objectsOf("last", { quota: { hard: { pods: "0" } } })) await this.create(object);
    const pod = { priorityClassName: "urgent", containers: [{ name: "own", image: "own" }] };
    while (!/exceeded quota/.test((await this.createPod("last", pod)) ?? "")) await sleep(100);
  }
}

async function disagreements(server, cases) {
  await server.send("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", { metadata: { name: "urgent" }, value: 1 });
  for (const [index, { namespace }] of cases.entries())
    for (const object of objectsOf(`case-${index}`, namespace)) expect(await server.create(object)).toBeUndefined();
  await server.catchUp();
  const [wrong, counts] = [[], { accepted: 0, security: 0, limits: 0, quota: 0 }];
  for (const [index, { resource, namespace }] of cases.entries()) {
    const name = `case-${index}`;
    const refusals = [];
    for (const spec of podsOf(resource)) refusals.push(await server.createPod(name, spec));
    const refused = new Set(refusals.filter(Boolean).map((text) => reasonOf(text, 0)));
    const ray = { apiVersion: "ray.io/v1", metadata: { name: "demo", namespace: name }, ...resource };
    const text = [...objectsOf(name, namespace), ray].map((object) => stringify(object)).join("---\n");
    const { findings } = await check({ files: { "all.yaml": text }, config: { kuberay: { version: "1.7" } } });
    const own = findings.filter(({ rule }) => rule.startsWith("namespace/"));
    const reported = new Set(own.map(({ rule }) => reasonOf(rule, 1)));
    for (const reason of refused.size > 0 ? refused : ["accepted"]) counts[reason]++;
    // The server stops at a pod's first refusal, so it may have fewer reasons than there are.
    const agrees = refused.size > 0 ? [...refused].every((reason) => reported.has(reason)) : own.length === 0;
    if (!agrees) wrong.push({ text, refusals: refusals.filter(Boolean), findings: own.map(({ message }) => message) });
  }
  return { wrong, counts };
}

testWith("kube-apiserver", "etcd")(
  "a namespace's rules report a resource exactly when the API server rejects one of its pods, and for that reason",
  async () => {
    const started = await startApiServer();
    const cases = admissionCases(seed, runs * 4);
    const { wrong, counts } = await disagreements(new Server(started), cases).finally(started.stop);
    if (process.env.PROPERTY_RUNS) console.log(counts);
    expect(wrong.slice(0, 1)).toEqual([]);
    expect(Math.min(...Object.values(counts))).toBeGreaterThan(cases.length / 20);
  },
  TIMEOUT * 2,
);
