import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { SETTINGS, testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { params } from "../../support/ray-cases.js";
import { model } from "../../support/serve-cases.js";

const STOCK = "rayproject/ray:2.56.0";
const on = (image, ...scopes) => ({
  text: manifest("cluster", "{}", ...scopes).replaceAll(STOCK, image),
  line: `image: ${image}`,
});

testRule("ray/image-not-published", {
  reports: {
    "a late `ray-ml`, once for all groups": on("rayproject/ray-ml:2.44.0-py311-gpu"),
    "a tag without a patch": on("docker.io/rayproject/ray:2.56"),
  },
  quiet: {
    "the last plain `ray-ml`": on("rayproject/ray-ml:2.30.0"),
    "a `ray-ml` with a commit": on("rayproject/ray-ml:2.46.0.0e19ea-py39"),
    "a mirror's own tag": on("registry.example.com/rayproject/ray-ml:2.44.0"),
  },
});

testRule("ray/image-lacks-ray", {
  reports: { "the newest": on("vllm/vllm-openai:latest") },
  quiet: {
    "an earlier release": on("vllm/vllm-openai:v0.11.0"),
    "a command that installs it": on(
      "vllm/vllm-openai:v0.22.1",
      ...["headContainer", "workerContainer"].flatMap((scope) => [scope, 'command: ["pip install ray[default]"]']),
    ),
  },
});

testRule("ray/image-lacks-vllm", {
  reports: { "the plain image": model("engine_kwargs: {}", { line: "- import_path: ray.serve.llm:build_openai_app" }) },
  quiet: {
    "packages for the model": model("runtime_env: {pip: [vllm]}"),
    "a custom image": model("engine_kwargs: {}", { custom: true }),
  },
});

const OURS = "registry.example.com:5000/ml/ray";
const LISTED = { ray: { images: [OURS] } };
const tagged = (head, worker, rest) => ({
  text: manifest("cluster", "rayVersion: (left out)")
    .replace(STOCK, `${OURS}:${head}`)
    .replace(STOCK, `${OURS}:${worker}`),
  line: `image: ${OURS}:${worker}`,
  ...rest,
});

testRule("ray/version-mismatch", {
  reports: {
    "tags that look like two releases": tagged("2.49.2-py311", "2.50.1-py311", {
      severity: "warning",
      message: "`ray.images`",
    }),
    "the same in a listed repository": tagged("2.49.2-b7", "2.50.1-b7", {
      config: LISTED,
      fixed: `image: ${OURS}:2.49.2-b7`,
    }),
  },
  quiet: {
    "a team's own release numbers": tagged("1.4.0", "1.5.0"),
    "two builds of one release": tagged("2.49.2-cpu", "2.49.2-gpu", { config: LISTED }),
  },
});

const misspelt = on(`${OURS}:2.54.0-b7`, "head", params('no-such-flag: "1"'));
testRule("ray/unknown-start-param", {
  reports: {
    "a listed image, as an error": { ...misspelt, config: LISTED, line: 'no-such-flag: "1"' },
    "any other, as a warning": { ...misspelt, line: 'no-such-flag: "1"', severity: "warning" },
  },
});

test("a change cannot pass by taking its image off the list", async () => {
  const sound = on(`${OURS}:2.54.0-b7`).text;
  const base = { "ray.yaml": sound, [SETTINGS]: `ray:\n  images: ["${OURS}"]\n` };
  const { findings } = await check({ base, files: { "ray.yaml": misspelt.text, [SETTINGS]: "failOn: error\n" } });
  expect(findings.filter(({ blocking }) => blocking).map(({ rule }) => rule)).toEqual(["ray/unknown-start-param"]);
});

test("an image with a tag is refused in the settings", async () => {
  const { findings } = await check({ files: { [SETTINGS]: `ray:\n  images: ["${OURS}:2.54.0"]\n` } });
  expect(findings).toMatchObject([{ line: 2, message: expect.stringContaining("without a tag") }]);
});
