// Holds the reader against real kubectl: what either rejects the other must, and what both accept they read alike.
import { spawnSync } from "node:child_process";
import { expect } from "@jest/globals";
import fc from "fast-check";
import { check } from "../../src/index.js";
import { decode } from "../../src/repo/snapshot.js";
import { splitDocuments } from "../../src/yaml/document.js";
import { testWith } from "../support/harness.js";
import { holds, TIMEOUT } from "./runs.js";
import { anyIndex } from "./styles.js";

const MANIFEST = `# A nightly report
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: report
spec:
  entrypoint: python report.py --day today
  jobId: "daily run"
  clusterSelector: {ray.io/cluster: shared, team: 'a b'}
  runtimeEnvYAML: |
    pip:
      - pandas

  submitterPodTemplate:
    spec:
      containers:
        - name: submit # Not Ray
          args: [run, "a b", now]
          command:
            - sh
            - >-
              echo one
              two
`;

/** What gets into files by pasting, by editors, and by habits from JSON and the shell. */
const SLIPS = [
  ...["\t", " ", "  ", "\n", "\r\n", "\u00a0", "\u200b", "\u001b", "\u0007", "\u007f", "\u0099", "\u2019", "\u{1f680}"],
  ...[
    "\\",
    "\\/",
    "\\d",
    "\\n",
    "\\u00e9",
    "\\ud83d\\ude80",
    '"',
    "'",
    ": ",
    ":",
    "?",
    "? ",
    "- ",
    "#",
    " #",
    ",",
    "[",
    "]",
    "}",
    "%",
    "@",
    "`",
    "*",
    "&",
    "|",
    ">",
  ],
  "",
];
const EDGES = [...MANIFEST.matchAll(/^|$|\b|(?<= )|(?=["',\]}])/gm)].map(({ index }) => index);

function slipped([where, which]) {
  const [at, slip] = [EDGES[where % EDGES.length], SLIPS[which % SLIPS.length]];
  return MANIFEST.slice(0, at) + slip + MANIFEST.slice(slip === "" ? at + 1 : at);
}

function byKubectl(input) {
  const { status, stdout, stderr } = spawnSync("kubectl", ["label", "--local", "-f", "-", "x=y", "-o", "json"], {
    input,
    encoding: "utf8",
    env: { PATH: process.env.PATH },
  });
  return status === 0
    ? { spec: JSON.parse(stdout).spec }
    : { isUnreadable: /error converting YAML|error parsing|yaml: /.test(stderr) };
}

testWith("kubectl")(
  "a manifest with one slip is invalid YAML exactly where kubectl says so, and otherwise has the same spec",
  async () => {
    const seen = new Set();
    const property = fc.asyncProperty(fc.tuple(anyIndex, anyIndex).map(slipped), async (text) => {
      // A known difference: inside braces, Go's parser lets a plain value end in a colon.
      fc.pre(!text.includes("shared:,"));
      const theirs = byKubectl(text);
      const { findings } = await check({ files: { "a.yaml": text } });
      seen.add(theirs.isUnreadable);
      // Where kubectl rejects the file for another reason, it may have stopped reading early.
      if (theirs.isUnreadable !== false)
        expect(findings.some(({ rule }) => rule === "source/invalid-yaml")).toBe(theirs.isUnreadable === true);
      if (theirs.spec) expect(splitDocuments(text)[0].value.spec).toEqual(theirs.spec);
    });
    await holds(property, 8);
    expect([seen.has(true), seen.has(undefined)]).toEqual([true, true]);
  },
  TIMEOUT * 2,
);

testWith("kubectl").each([
  ["# A nightly", "# A\u2028nightly", true],
  ["  name: report", "  name\u0085: report", true],
  ["metadata:", "metadata:\u2028", false],
])("a hidden line break near %j counts as a line break", async (from, to, isUnreadable) => {
  const text = MANIFEST.replace(from, to);
  const { findings } = await check({ files: { "a.yaml": text } });
  const isInvalid = findings.some(({ rule }) => rule === "source/invalid-yaml");
  expect([byKubectl(text).isUnreadable === true, isInvalid]).toEqual([isUnreadable, isUnreadable]);
});

const marked = Buffer.from(`\ufeff${MANIFEST.replace("today", "caf\u00e9")}`, "utf16le");

testWith("kubectl").each([
  ["UTF-8 with a byte order mark", Buffer.from(marked.toString("utf16le"))],
  ["UTF-16LE", marked],
  ["UTF-16BE", Buffer.from(marked).swap16()],
  ["Windows-1252", Buffer.from(marked.toString("utf16le").slice(1), "latin1")],
])("%s is decoded as kubectl does", (_name, bytes) => {
  expect(splitDocuments(decode(bytes))[0].value.spec).toEqual(byKubectl(bytes).spec);
});
