import { testRule } from "../../support/harness.js";
import { on } from "../cluster/specs.js";

const under = (field, line) => on("1.7", "RayCluster", `metadata:\n  ${field}:\n    ${line}`);
const bad = (field, line, rest) => ({ ...under(field, line), line, ...rest });
const inNamespace = (name) => on("1.7", "RayJob", `metadata:\n  namespace: ${name}`);

testRule("schema/invalid-label", {
  reports: {
    "a space": bad("labels", "team: ml platform", { fixed: "team: ml-platform" }),
    "a slash": bad("labels", "branch: feature/fast", { fixed: "branch: feature-fast" }),
    "a long value": bad("labels", `commit: ${"f".repeat(64)}`, { message: "64 characters" }),
    "a key with two slashes": bad("labels", "a/b/c: d", { message: "only one slash" }),
    "a prefix in capitals": bad("labels", "Example.com/team: ml", { message: "has an invalid prefix" }),
    "a bad key whose value is unknown": bad("labels", "a/b/c: ${TEAM}"),
  },
  quiet: {
    "an empty value": under("labels", 'team: ""'),
    "a placeholder": under("labels", "team: <your team>"),
    "63 characters": under("labels", `commit: ${"f".repeat(63)}`),
  },
});

testRule("schema/invalid-annotation", {
  reports: {
    "a key with a space": bad("annotations", "cost centre: a"),
    "too much text": {
      ...under("annotations", `notes: ${"é".repeat(128 * 1024)}`),
      line: "annotations:",
      message: "256 KiB",
    },
  },
  quiet: { "a prefix in capitals": under("annotations", "Example.com/owner: any text at all") },
});

testRule("schema/invalid-namespace", {
  reports: {
    "an underscore": { ...inNamespace("ml_prod"), line: "namespace: ml_prod", fixed: "namespace: ml-prod" },
    "a dot": { ...inNamespace("ml.prod"), line: "namespace: ml.prod", fixed: "namespace: ml-prod" },
  },
  quiet: {
    "a leading digit": inNamespace("3d"),
    "an empty one": inNamespace('""'),
    "a placeholder": inNamespace("${NAMESPACE}"),
  },
});

const owner = (more) => `- {apiVersion: v1, kind: ConfigMap, name: run, ${more}}`;
const stating = (line) => ({ ...on("1.7", "RayCluster", `metadata:\n  ${line}`), line });

testRule("schema/invalid-metadata", {
  reports: {
    "a finalizer with two slashes": bad("finalizers", "- a/b/c"),
    "opposed finalizers": stating("finalizers: [orphan, foregroundDeletion]"),
    "an owner's empty uid": bad("ownerReferences", owner('uid: ""')),
    "two controllers": {
      ...under("ownerReferences", `${owner("uid: a, controller: true")}\n    ${owner("uid: b, controller: true")}`),
      line: owner("uid: b, controller: true"),
    },
    "a prefix next to a name": stating("generateName: Demo-"),
  },
  quiet: {
    "one controller, listed twice": under(
      "ownerReferences",
      Array(2).fill(owner("uid: a, controller: true")).join("\n    "),
    ),
    "a finalizer without a domain": under("finalizers", "- cleanup"),
    "an owner from a workflow": under("ownerReferences", owner('uid: "${UID}"')),
    "a missing uid, which has its own finding": under("ownerReferences", owner("controller: true")),
    "a prefix that ends in a hyphen": stating("generateName: demo-"),
  },
});
