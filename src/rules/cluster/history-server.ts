import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import type { EnvVar } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { type RuleTable, unsafeFix } from "../rule.js";
import { alternatives } from "../shared/checks.js";
import { envIn } from "../shared/env-and-mounts.js";
import { reject } from "../shared/rejection.js";

const CONTAINER_NAME = "ray-history-collector";
const BACKEND = "STORAGE_BACKEND";
const OPERATOR_ENV =
  "POD_IP FQ_RAY_IP RAY_CLUSTER_NAME RAY_CLUSTER_NAMESPACE RAY_ROLE OWNER_KIND OWNER_NAME EVENTS_PORT";
const SETTINGS = "kuberay:\n  featureGates:\n    RayClusterHistoryServer: true";
const COLLECTOR = `historyServerOptions:\n  collectorOptions:\n    image: example.com/collector:1.7.0\n    env:\n      - {name: ${BACKEND}, value: s3}`;
const COMPLETE = `${COLLECTOR}\n      - {name: S3_REGION, value: eu-west-1}`;
const [AZURE_CONNECTION, AZURE_ACCOUNT] = ["AZURE_STORAGE_CONNECTION_STRING", "AZURE_STORAGE_ACCOUNT_URL"];

/** What a backend requires: each item is met by any one of its variables. */
function requiredEnvOf(backend: string, env: Map<string, EnvVar>): string[][] {
  if (backend === "GCS") return [["GCS_BUCKET"]];
  if (backend === "S3") return [["S3_REGION"]];
  if (backend === "ALIYUNOSS") return [["OSS_BUCKET"], ["OSS_ENDPOINT"], ["OSS_REGION"]];
  if (backend !== "AZUREBLOB") return [];
  const mode = env.get("AZURE_STORAGE_AUTH_MODE")?.value?.trim().toLowerCase();
  if (mode === "connection_string") return [[AZURE_CONNECTION]];
  return mode === "workload_identity" || mode === "default" ? [[AZURE_ACCOUNT]] : [[AZURE_CONNECTION, AZURE_ACCOUNT]];
}

export const clusterHistoryServer: RuleTable = {
  title: "The history server's collector",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cluster/collector-incomplete",
      severity: "error",
      summary: "`historyServerOptions` is missing something that the collector requires",
      explanation: [
        "The operator requires `collectorOptions` with an `image`, a literal `STORAGE_BACKEND` in its `env`, and that backend's variables.",
        "",
        "| Backend | Variables |",
        "|---|---|",
        "| `gcs` | `GCS_BUCKET` |",
        "| `s3` | `S3_REGION` |",
        "| `aliyunoss` | `OSS_BUCKET`, `OSS_ENDPOINT` and `OSS_REGION` |",
        "| `azureblob` | `AZURE_STORAGE_CONNECTION_STRING` or `AZURE_STORAGE_ACCOUNT_URL`, depending on `AZURE_STORAGE_AUTH_MODE` |",
      ].join("\n"),
      example: { in: "cluster", settings: SETTINGS, bad: COLLECTOR, good: COMPLETE },
      cluster({ spec: { historyServerOptions: options } }, context) {
        if (!options) return;
        const collector = options.collectorOptions;
        if (!collector)
          return reject(context, {
            at: at(options, "collectorOptions"),
            problem: "`historyServerOptions` has no `collectorOptions`.",
            advice: "Add it, with the collector's `image` and its storage settings in `env`.",
          });
        if (known(() => !collector.image))
          reject(context, {
            at: at(collector, "image"),
            problem: "The collector has no `image`, and there is no default.",
            advice: "Set `image`.",
          });
        const env = new Map(collector.env?.map((entry) => [entry.name, entry]));
        const backend = env.get(BACKEND);
        if (!backend?.value)
          return reject(context, {
            at: backend ? at(backend, "name") : at(collector, "env"),
            problem: `The collector's \`env\` has no ${code(BACKEND)} with a literal \`value\`.`,
            advice: "Set it to `s3`, `gcs`, `azureblob` or `aliyunoss`.",
          });
        const isSet = (name: string): boolean => has(env.get(name), "valueFrom") || Boolean(env.get(name)?.value);
        const missing = requiredEnvOf(backend.value.toUpperCase(), env).filter((choices) => !choices.some(isSet));
        if (missing.length === 0) return;
        reject(context, {
          at: at(backend, "value"),
          also: [{ at: at(collector, "env"), message: "The collector's variables" }],
          problem: `This storage backend requires ${listed(missing.map(alternatives))}.`,
          advice: "Add what is missing to the collector's `env`.",
        });
      },
    },
    {
      id: "cluster/collector-set-by-hand",
      severity: "error",
      summary: "The spec sets what the operator adds for the collector",
      explanation: `With \`historyServerOptions\`, the operator adds the container ${code(CONTAINER_NAME)} to every Ray pod and sets its variables ${listed(OPERATOR_ENV.split(" ").map(code))}. It rejects a container of that name, and those variables in \`collectorOptions.env\`.`,
      example: {
        in: "cluster",
        settings: SETTINGS,
        bad: `${COMPLETE}\n      - {name: RAY_ROLE, value: Head}`,
        good: COMPLETE,
      },
      cluster({ spec, groups }, context) {
        const options = spec.historyServerOptions;
        if (!options) return;
        each(OPERATOR_ENV.split(" "), (name) => {
          const env = envIn(options.collectorOptions, name);
          if (!env) return;
          reject(context, {
            at: env.ref,
            problem: `${code(name)} is reserved: the operator sets it on the collector.`,
            advice: "Remove the variable.",
            fix: unsafeFix("Remove the variable", env.removal),
          });
        });
        each(groups, (group) =>
          each(group.spec.template.spec?.containers, (container) => {
            if (container.name !== CONTAINER_NAME) return;
            reject(context, {
              at: at(container, "name"),
              also: [{ at: at(spec, "historyServerOptions"), message: "Adds the collector" }],
              problem: `With \`historyServerOptions\`, the operator adds ${code(CONTAINER_NAME)} itself.`,
              advice: "Remove or rename this container.",
            });
          }),
        );
      },
    },
  ],
};
