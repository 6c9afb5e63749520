import { testRule } from "../../support/harness.js";
import { on, withGate } from "./specs.js";

const history = (options, ...more) =>
  withGate("RayClusterHistoryServer", on("1.7", "cluster", `historyServerOptions: ${options}`, ...more));
const collector = (variables, ...more) =>
  history(
    `\n  collectorOptions:\n    image: collector\n    env:${Object.entries(variables)
      .map(([name, value]) => `\n      - {name: ${name}, value: "${value}"}`)
      .join("")}`,
    ...more,
  );
const backendLine = (name) => `- {name: STORAGE_BACKEND, value: "${name}"}`;
const GCS = { STORAGE_BACKEND: "gcs", GCS_BUCKET: "logs" };
const AZURE = { STORAGE_BACKEND: "azureblob", AZURE_STORAGE_ACCOUNT_URL: "account" };

testRule("cluster/collector-incomplete", {
  reports: {
    "no collector": { ...history("{}"), line: "historyServerOptions: {}" },
    "no image": {
      ...history("\n  collectorOptions:\n    env: [{name: STORAGE_BACKEND, value: other}]"),
      line: "collectorOptions:",
      message: "`image`",
    },
    "no backend": { ...collector({ S3_REGION: "eu-west-1" }), line: "env:" },
    "an empty setting": { ...collector({ ...GCS, GCS_BUCKET: "" }), line: backendLine("gcs") },
    "all missing settings at once": {
      ...collector({ STORAGE_BACKEND: "AliyunOSS", OSS_BUCKET: "logs" }),
      line: backendLine("AliyunOSS"),
      message: "`OSS_ENDPOINT` and `OSS_REGION`",
    },
    "the setting of the chosen mode": {
      ...collector({ ...AZURE, AZURE_STORAGE_AUTH_MODE: "connection_string" }),
      line: backendLine("azureblob"),
    },
  },
  quiet: {
    "a bucket": collector(GCS),
    "either Azure setting": collector(AZURE),
    "an unknown backend": collector({ STORAGE_BACKEND: "${BACKEND}" }),
  },
});

testRule("cluster/collector-set-by-hand", {
  reports: {
    "a variable": { ...collector({ ...GCS, RAY_ROLE: "Head" }), line: '- {name: RAY_ROLE, value: "Head"}', fixed: "" },
    "the container's name": {
      ...collector(GCS, "workerContainer", "name: ray-history-collector"),
      line: "- name: ray-history-collector",
    },
  },
  quiet: { "a collector of one's own": on("1.7", "workerContainer", "name: ray-history-collector") },
});
