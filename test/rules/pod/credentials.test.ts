import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const RANDOM = "k3v9q1x7m2p8z4w6";
const last = (scope, yaml) => ({ in: scope, yaml, line: yaml.split("\n").at(-1).trim() });
const variable = (name, value) => last("workerContainer", `env:\n  - name: ${name}\n    value: ${value}`);

const REPORTED = {
  "a token": variable("WANDB_API_KEY", RANDOM),
  "a password of plain words": variable("DB_PASSWORD", "correct-horse-battery"),
  "a well-known token under any name": variable("HUB", `hf_${RANDOM}${RANDOM}`),
  "an address with a password": variable("DATABASE_URL", `postgres://app:${RANDOM}@db/app`),
  "the Redis parameter": last("head", `rayStartParams:\n  redis-password: ${RANDOM}`),
  "the Redis option": last(
    "cluster",
    `gcsFaultToleranceOptions:\n  redisAddress: redis:6379\n  redisPassword:\n    value: ${RANDOM}`,
  ),
  "a job's variable": last("job", `runtimeEnvYAML: |\n  env_vars:\n    REGION: eu\n    HF_TOKEN: ${RANDOM}`),
  "a token in a job's source": last(
    "job",
    `runtimeEnvYAML: |\n  working_dir: https://${RANDOM}@github.com/acme/ml/archive/main.zip`,
  ),
  "a token in the entrypoint": last("job", `entrypoint: python -m train --hub hf_${RANDOM}${RANDOM}`),
  "a Serve application's argument": last(
    "service",
    `serveConfigV2: |\n  applications:\n    - import_path: app:entry\n      args:\n        api_key: ${RANDOM}`,
  ),
};

testRule("pod/literal-credential", {
  reports: REPORTED,
  quiet: Object.fromEntries(
    [
      ["HF_TOKEN", "${HF_TOKEN}"],
      ["HF_TOKEN", "$(HUB_TOKEN)"],
      ["HF_TOKEN", "<your-token>"],
      ["HF_TOKEN", "hf_xxxxxxxxxxxxxxxxxxxxxxxx"],
      ["DB_PASSWORD", "change-me-please"],
      ["DB_PASSWORD", "vault:secret/data/db#password"],
      ["REDIS_PASSWORD", '"5241590000000000"'],
      ["DB_PASSWORD_FILE", "/run/secrets/db"],
      ["RAY_TLS_SERVER_KEY", "/etc/ray/tls/tls.key"],
      ["IMAGE_PULL_SECRET", "registry-credentials-v2"],
      ["MAX_NUM_BATCHED_TOKENS", '"16384"'],
      ["EOS_TOKEN", "endoftext"],
      ["AWS_ACCESS_KEY_ID", "AKIA3V9Q1X7M2P8Z4W6K"],
      ["MODEL", "sk-learn-regression-pipeline"],
      ["REVISION", RANDOM],
      ["CODE", "git+ssh://git@github.com/acme/ml.git"],
      ["DATA", "abfss://training-data@acme.dfs.core.windows.net/a.zip"],
      ["DATABASE_URL", "postgres://app:$(DB_PASSWORD)@db/app"],
    ].map(([name, value]) => [`${name}=${value}`, variable(name, value)]),
  ),
});

test.each(Object.entries(REPORTED))("the result doesn't repeat %s", async (_name, { in: scope, yaml }) => {
  const result = await check({ files: { "ray.yaml": manifest(scope, yaml) } });
  expect(JSON.stringify(result)).not.toMatch(new RegExp(`${RANDOM}|correct-horse`));
});
