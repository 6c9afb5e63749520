// Each installer's values reach the rules, and a finding and its fix are on the line that a person would edit.
import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { isReadBySource } from "../../src/sources/index.js";
import { testWith } from "../support/harness.js";
import { outline, pullRequest, SOUND } from "../support/review.js";
import { indent, reviewed } from "./gitops.js";
import { BAD_MEMORY, CHART } from "./helm/chart.js";

const memory = (amount) => `worker:\n  resources:\n    limits:\n      memory: ${amount}\n`;
const [BAD, GOOD] = [memory("8GB"), memory("8G")];
const KEY = "worker.resources.limits.memory";
const HCL = (amount) => `{\n    worker = { resources = { limits = {\n      memory = ${amount}\n    } } }\n  }`;
const terraform = (rest, before = "") => ({
  "infra/main.tf": `${before}resource "helm_release" "train" {\n  name = "train"\n  chart = "ray-cluster"\n  version = "1.7.0"\n  ${rest}\n}\n`,
});
const helmfile = (rest, before = "") =>
  `${before}releases:\n  - name: train\n    chart: kuberay/ray-cluster\n    version: 1.7.0\n${indent(rest, 4)}\n`;
const HELM = "helm upgrade --install train kuberay/ray-cluster --version 1.7.0";
const fleet = (rest) =>
  `helm:\n  repo: https://ray-project.github.io/kuberay-helm/\n  chart: ray-cluster\n  version: 1.7.0\n${rest}`;
const k3s = (kind, spec) =>
  `apiVersion: helm.cattle.io/v1\nkind: ${kind}\nmetadata:\n  name: train\nspec:\n${indent(spec, 2)}\n`;
const K3S_CHART = "chart: ray-cluster\nversion: 1.7.0\n";
const skaffold = (rest) =>
  `apiVersion: skaffold/v4beta6\nkind: Config\ndeploy:\n  helm:\n    releases:\n      - name: train\n        remoteChart: ray-cluster\n        version: 1.7.0\n${indent(rest, 8)}\n`;
const BAD_MANIFEST = SOUND.replace("memory: 8Gi", "memory: 8GB");

/** In each, one line has `8GB`, and no other. */
const FORMS = {
  "Terraform, file": { ...terraform('values = [file("${path.module}/a.yaml")]'), "infra/a.yaml": BAD },
  "Terraform, heredoc": terraform(`values = [<<-EOT\n${indent(BAD, 4)}  EOT\n  ]`),
  "Terraform, yamlencode": terraform(`values = [yamlencode(${HCL('"8GB"')})]`),
  "Terraform, a variable's file": {
    ...terraform(`values = [yamlencode(${HCL("var.memory")})]`, 'variable "memory" {}\n'),
    "infra/prod.tfvars": 'memory = "8GB"\n',
  },
  "Terraform, templatefile's argument": {
    ...terraform('values = [templatefile("a.tftpl", { memory = "8GB" })]'),
    "infra/a.tftpl": memory("${memory}"),
  },
  "Terraform, a template with what the files don't fix": {
    ...terraform('values = [templatefile("a.tftpl", { spot = data.a.b.spot, labels = module.a.labels })]'),
    "infra/a.tftpl": `${BAD}  labels:\n    a: b\n    \${indent(4, yamlencode(labels))}\n%{ if spot ~}\n  replicas: 1\n%{ else ~}\n  replicas: 2\n%{ endif ~}\n`,
  },
  "Terraform, set": terraform(`set {\n    name = "${KEY}"\n    value = "8GB"\n  }`),
  "Terraform, dynamic set": terraform(
    'dynamic "set" {\n    for_each = local.all\n    content {\n      name = set.key\n      value = set.value\n    }\n  }',
    `locals {\n  all = { "${KEY}" = "8GB" }\n}\n`,
  ),
  "Terraform, a local module for each team": {
    "main.tf": `module "ray" {\n  source = "./modules/cluster"\n  for_each = {\n    ads = "8GB"\n    search = "8Gi"\n  }\n  memory = each.value\n}\n`,
    "modules/cluster/main.tf": terraform(`values = [yamlencode(${HCL("var.memory")})]`)["infra/main.tf"],
  },
  "Terraform, a published module": {
    "main.tf": `module "addons" {\n  source = "aws-ia/eks-blueprints-addons/aws"\n  version = "1.0.0"\n  helm_releases = {\n    train = {\n      chart = "ray-cluster"\n      chart_version = "1.7.0"\n      values = [yamlencode(${HCL('"8GB"')})]\n    }\n  }\n}\n`,
  },
  "Terraform, kubectl_manifest": {
    "main.tf": `resource "kubectl_manifest" "a" {\n  yaml_body = <<-YAML\n${indent(BAD_MANIFEST, 4)}  YAML\n}\n`,
  },
  "Terraform, kubernetes_manifest": {
    "main.tf":
      'resource "kubernetes_manifest" "a" {\n  manifest = yamldecode(templatefile("a.yaml.tftpl", { memory = "8GB", count = "2" }))\n}\n',
    "a.yaml.tftpl": SOUND.replace("memory: 8Gi", "memory: ${memory}").replace("replicas: 2", 'replicas: "${count}"'),
  },
  "helmfile, inline": { "helmfile.yaml": helmfile(`values:\n  - ${indent(BAD, 4).trim()}`) },
  "helmfile, set": { "helmfile.yaml": helmfile(`set:\n  - name: ${KEY}\n    value: 8GB`) },
  "helmfile, an environment's value": {
    "helmfile.yaml.gotmpl": helmfile(
      "values: [a.yaml.gotmpl]",
      "environments:\n  dev: {values: [{memory: 4Gi}]}\n  prod: {values: [prod.yaml]}\n---\n",
    ),
    "a.yaml.gotmpl": `${memory("{{ .Values.memory }}")}image:\n  tag: {{ requiredEnv "TAG" }}\n`,
    "prod.yaml": "memory: 8GB\n",
  },
  "helmfile, under encrypted values": {
    "helmfile.yaml": helmfile("values: [a.yaml]\nsecrets: [s.yaml]"),
    "a.yaml": BAD,
    "s.yaml": "head:\n  containerEnv:\n    - name: ENC[a]\nsops:\n  mac: ENC[b]\n",
  },
  "skaffold, a values file": { "skaffold.yaml": skaffold("valuesFiles: [a.yaml]"), "a.yaml": BAD },
  "skaffold, nested setValues": { "skaffold.yaml": skaffold(`setValues:\n${indent(BAD, 2)}`) },
  "Fleet, a customization's file": {
    "ray/fleet.yaml": fleet(
      `  values:\n${indent(GOOD, 4)}targetCustomizations:\n  - name: prod\n    helm: {valuesFiles: [prod.yaml]}\n`,
    ),
    "ray/prod.yaml": BAD,
  },
  "k3s, valuesContent": { "a.yaml": k3s("HelmChart", `${K3S_CHART}valuesContent: |\n${indent(BAD, 2)}`) },
  "k3s, HelmChartConfig": {
    "a.yaml": k3s("HelmChart", K3S_CHART),
    "b.yaml": k3s("HelmChartConfig", `valuesContent: |\n${indent(BAD, 2)}`),
  },
  "a script, --set over a file": {
    "up.sh": `${HELM} \\\n  --set a.b=$TAG,${KEY}=8GB -f a.yaml\n`.replace("a.b", "image.tag"),
    "a.yaml": GOOD,
  },
  "a script, a variable": { "up.sh": `MEMORY="\${MEMORY:-8GB}"\n${HELM} --set ${KEY}=$MEMORY\n` },
  "a script, from its own folder": {
    "bin/up.sh": `DIR="$(cd "$(dirname "$0")" && pwd)"\n${HELM} -f "$DIR/../ray/a.yaml" "$@"\n`,
    "ray/a.yaml": BAD,
  },
  "a Makefile, a file for each environment": {
    Makefile: `deploy:\n\t${HELM} -f envs/common.yaml -f envs/$(ENV).yaml\n`,
    "envs/common.yaml": "worker: {replicas: 2}\n",
    "envs/dev.yaml": GOOD,
    "envs/prod.yaml": BAD,
  },
  "a workflow, in its working directory": {
    ".github/workflows/a.yml": `jobs:\n  a:\n    steps:\n      - run: ${HELM} --values=a.yaml --set image.tag=\${{ github.sha }}\n        working-directory: ray\n`,
    "ray/a.yaml": BAD,
  },
  "the settings, a common file": {
    ".github/ray-review.yml":
      'kuberay: {version: "1.7"}\nhelm:\n  - {chart: ray-cluster, common: [envs/common.yaml], values: ["envs/*.yaml"]}\n',
    "envs/common.yaml": BAD,
    "envs/prod.yaml": "worker: {replicas: 2}\n",
  },
};
const replaced = (files, from, to) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text.replaceAll(from, to)]));

describe.each(Object.keys(FORMS))("%s", (name) => {
  const files = FORMS[name];
  const path = Object.keys(files).find((own) => files[own].includes("8GB"));
  const line = `${path}: ${files[path]
    .split("\n")
    .find((row) => row.includes("8GB"))
    .trim()}`;
  const more = name.includes("settings") ? { config: undefined } : {};

  test.each([
    ["LF", "\n"],
    ["CRLF", "\r\n"],
  ])("has its error and its fix on the line that writes the value, with %s", async (_name, end) => {
    const { found, fixes, reasons } = await reviewed(replaced(files, "\n", end), more);
    expect({ found, fixes }).toEqual({
      found: [`error schema/invalid-quantity ${line}`],
      fixes: [[line.replace("8GB", "8G")]],
    });
    expect(reasons).toEqual([]);
  });

  test("blocks the change that makes the error, and no other", async () => {
    expect(isReadBySource(path)).toBe(true);
    expect(outline(await pullRequest({ base: replaced(files, "8GB", "8G"), head: files }))).toEqual([
      `blocking error schema/invalid-quantity ${path}`,
    ]);
    expect((await pullRequest({ base: files, head: { ...files, [path]: `${files[path]}# Note\n` } })).failed).toBe(
      false,
    );
    expect((await pullRequest({ base: files, head: { ...files, "other.yaml": "a: 1\n" } })).checked).toEqual([]);
  });
});

test("a misspelt key is on the key's line, also where its value comes from elsewhere", async () => {
  const files = {
    ...terraform('values = [templatefile("a.tftpl", { most = 3 })]'),
    "infra/a.tftpl": "worker:\n  maxReplica: ${most}\n",
  };
  expect(await reviewed(files)).toMatchObject({
    found: ["warning chart/unread-key infra/a.tftpl: maxReplica: ${most}"],
    fixes: [["infra/a.tftpl: maxReplicas: ${most}"]],
  });
});

test("a fix in Terraform's own syntax is written in it", async () => {
  const { fixes } = await reviewed(
    terraform("values = [yamlencode({ worker = { resources = { requests = { cpu = 0.5 } } } })]"),
  );
  expect(fixes).toEqual([[expect.stringMatching(/cpu = "(?:0\.5|500m)" \}/)]]);
});

test.each([
  ["Terraform", { ...terraform('values = [file("a.yaml"), module.sizes.values]'), "infra/a.yaml": BAD }],
  ["a script", { "up.sh": `${HELM} -f a.yaml -f "$OVERRIDES"\n`, "a.yaml": BAD }],
  ["Fleet", { "fleet.yaml": fleet(`  values:\n${indent(BAD, 4)}  valuesFrom: [{secretKeyRef: {name: a}}]\n`) }],
])("values that %s may override from elsewhere are listed, and no error", async (_name, files) => {
  expect(await reviewed(files)).toMatchObject({
    found: [],
    reasons: [expect.stringContaining("only the values that override")],
  });
});

test.each([
  ["helmfile.yaml", helmfile("values: [{worker: {replicas: 2}}]")],
  ["fleet.yaml", fleet("")],
  ["skaffold.yaml", skaffold("setValues: {worker.replicas: 2}")],
  ["a.yaml", k3s("HelmChart", K3S_CHART)],
])("breaking %s blocks", async (path, text) => {
  const result = await pullRequest({ base: { [path]: text }, head: { [path]: `${text} a: b: c\n` } });
  expect([outline(result), result.impacts]).toEqual([[`blocking error source/invalid-yaml ${path}`], []]);
});

test("deleting a values file that Terraform or a script still names blocks", async () => {
  for (const files of [terraform('values = [file("../a.yaml")]'), { "up.sh": `${HELM} -f a.yaml\n` }])
    expect((await pullRequest({ base: { ...files, "a.yaml": GOOD }, head: files })).failed).toBe(true);
});

testWith("helm").each([
  [
    "Terraform",
    {
      "main.tf":
        'resource "helm_release" "a" {\n  name = "a"\n  chart = "./chart"\n  values = [file("prod.yaml")]\n}\n',
    },
  ],
  ["helmfile", { "helmfile.yaml": "releases:\n  - {name: a, chart: ./chart, values: [prod.yaml]}\n" }],
  ["a script", { "up.sh": "helm install a ./chart -f prod.yaml\n" }],
  ["Fleet", { "fleet.yaml": "helm:\n  chart: ./chart\n  valuesFiles: [prod.yaml]\n" }],
])("%s ties values to the repository's own chart", async (_name, files) => {
  const { findings } = await check({ files: { ...CHART, ...files, "prod.yaml": BAD_MEMORY } });
  expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([{ file: "prod.yaml" }]);
});
