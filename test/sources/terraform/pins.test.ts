import { helmRelease, testPins } from "../../support/pins.js";

const variable = (name, value) => `variable "${name}" {\n  type = string\n  default = ${value}\n}\n`;
const FROM_VARIABLE = helmRelease("  version = var.chart_version") + variable("chart_version", '"1.1.0"');
const addons = (args) =>
  `module "addons" {\n  source = "aws-ia/eks-data-addons/aws"\n  version = "1.37.0"\n${args}\n}\n`;

testPins({
  "a helm_release among comments and other charts": [
    {
      "main.tf": `terraform {
  required_providers {
    helm = { source = "hashicorp/helm", version = "2.12.1" }
  }
}
/* ${helmRelease('  version = "1.0.0"')} */
${helmRelease('  # version = "1.2.2"\n  // version = "1.3.2"\n  version = "1.4.2" # current\n  tags = { for k, v in var.tags : k => "${v}}" if v != "" }')}
${helmRelease('  version = "1.1.0"', "ray-cluster")}
${helmRelease('  version = "1.1.1"', "kuberay-apiserver")}
${helmRelease('  count = 0\n  version = "0.9.0"', "kueue")}`,
    },
    'kuberay 1.4.2 at version = "1.4.2" # current',
  ],
  "no version": [{ "main.tf": helmRelease("") }, 'kuberay unpinned at chart = "kuberay-operator"'],
  "a variable's default in a file that names no component": [
    { "main.tf": helmRelease("  version = var.chart"), "variables.tf": variable("chart", '"1.5.1"') },
    'kuberay 1.5.1 at default = "1.5.1"',
  ],
  "locals, maps, fallbacks and a prefix": [
    {
      "main.tf": `${helmRelease('  version = try(var.config["version"], coalesce(var.override, "v${local.versions.ray}"))')}
${variable("config", "{}")}${variable("override", "null")}
locals {
  versions = {
    other = "3.0.0"
    ray   = "1.3.2"
  }
}`,
    },
    'kuberay 1.3.2 at ray   = "1.3.2"',
  ],
  "a conditional": [
    { "main.tf": helmRelease('  version = (\n var.own != ""\n ? var.own\n : "1.4.0"\n)') + variable("own", '""') },
    'kuberay 1.4.0 at : "1.4.0"',
  ],
  "terraform.tfvars over the default": [
    { "main.tf": FROM_VARIABLE, "terraform.tfvars": 'chart_version = "1.4.2"' },
    'kuberay 1.4.2 at chart_version = "1.4.2"',
  ],
  "a variable file for each environment": [
    { "main.tf": FROM_VARIABLE, "env/dev.tfvars": 'chart_version = "1.5.1"', "env/prod.tfvars": 'region = "a"' },
    'kuberay 1.5.1 at chart_version = "1.5.1"',
    'kuberay 1.1.0 at default = "1.1.0"',
  ],
  "a local module's argument over its default": [
    {
      "modules/kuberay/main.tf": FROM_VARIABLE,
      "prod/main.tf": 'module "ray" {\n  source = "../modules/kuberay"\n  chart_version = "1.4.2"\n}',
    },
    'kuberay 1.4.2 at chart_version = "1.4.2"',
  ],
  "a caller that names no component": [
    {
      "modules/operators/main.tf": FROM_VARIABLE,
      "prod/main.tf": 'module "all" {\n  source = "../modules/operators"\n  chart_version = "1.4.2"\n}',
    },
    'kuberay 1.4.2 at chart_version = "1.4.2"',
  ],
  "a general module for charts": [
    {
      "modules/chart/main.tf": 'resource "helm_release" "this" {\n  chart = var.name\n  version = var.release\n}',
      "main.tf": 'module "a" {\n  source = "./modules/chart"\n  name = "kueue"\n  release = "0.14.0"\n}',
    },
    'kueue 0.14.0 at release = "0.14.0"',
  ],
  Terragrunt: [
    {
      "modules/kuberay/main.tf": FROM_VARIABLE,
      "live/terragrunt.hcl":
        'terraform {\n  source = "${get_repo_root()}/modules//kuberay"\n}\ninputs = {\n  chart_version = "1.6.0"\n}',
    },
    'kuberay 1.6.0 at chart_version = "1.6.0"',
  ],
  "a remote module's configuration, and not its own version": [
    {
      "main.tf":
        addons(`  enable_kuberay_operator = var.ray
  kuberay_operator_helm_config = {
    version = "1.1.1"
    values = [
      <<-EOT
      batchScheduler:
        enabled: \${var.volcano}
      EOT
    ]
  }
  enable_yunikorn = false
  yunikorn_helm_config = { version = "1.4.0" }`) +
        variable("ray", "false") +
        variable("volcano", "true"),
    },
    'kuberay 1.1.1 at version = "1.1.1"; volcano at default = true',
  ],
  "remote modules with only a version of their own": [
    {
      "main.tf": `${addons("  enable_kuberay_operator = true")}
module "kuberay_operator" {\n  source = "team/kuberay-operator/helm"\n  version = "2.0.0"\n}
module "kueue" {\n  source = "git::https://example.com/kueue.git?ref=v0.3.0"\n}`,
    },
  ],
  "a remote module for one chart": [
    { "main.tf": addons('  chart = "kuberay-operator"\n  chart_version = "1.2.2"') },
    'kuberay 1.2.2 at chart_version = "1.2.2"',
  ],
  "a remote module that is named after the operator": [
    {
      "main.tf": 'module "a" {\n  source = "example.com/m//kuberay-operator?ref=v9.0.0"\n  chart_version = "1.2.2"\n}',
    },
    'kuberay 1.2.2 at chart_version = "1.2.2"',
  ],
  "a version that only its name ties to a component": [
    {
      "variables.tf": variable("kuberay_operator_version", '"1.6.2"') + variable("kuberay_cluster_version", '"1.0.0"'),
    },
    'kuberay 1.6.2 at default = "1.6.2"; incomplete',
  ],
  "such a name on the cluster chart's version": [
    {
      "main.tf": helmRelease("  version = var.kuberay_version", "ray-cluster") + variable("kuberay_version", '"1.1.0"'),
    },
  ],
  "releases in a map for for_each": [
    {
      "main.tf": `locals {
  charts = {
    ray = { chart = "kuberay-operator", version = "1.4.1" }
    other = { chart = "ray-cluster", version = "1.0.0" }
  }
}
resource "helm_release" "all" {\n  for_each = local.charts\n  chart = each.value.chart\n  version = each.value.version\n}`,
    },
    'kuberay 1.4.1 at ray = { chart = "kuberay-operator", version = "1.4.1" }',
  ],
  "set blocks": [
    {
      "main.tf": helmRelease(`  version = "1.6.0"
  set {
    name  = "featureGates[0].name"
    value = "RayCronJob"
  }
  set {
    name  = "featureGates[0].enabled"
    value = true
  }
  set {
    name  = "image.tag"
    value = "v1.6.2"
  }`),
    },
    'kuberay 1.6.2 at value = "v1.6.2"; RayCronJob=true',
  ],
  "a list of sets, yamlencode and a file": [
    {
      "ray/main.tf": helmRelease(`  version = "1.6.0"
  values = [file("\${path.module}/values.yaml"), yamlencode({
    batchScheduler = {
      name = "yunikorn"
    }
  })]
  set = [{ name = "replicas", value = "2" }]`),
      "ray/values.yaml": "featureGates: [{name: RayCronJob, enabled: true}]\nbatchScheduler: {name: volcano}",
    },
    'kuberay 1.6.0 at version = "1.6.0"; RayCronJob=true; yunikorn at name = "yunikorn"',
  ],
  "values that cannot be known": [
    { "main.tf": helmRelease('  version = "1.6.0"\n  values = [data.http.values.body]') },
    'kuberay 1.6.0 at version = "1.6.0"; incomplete',
  ],
  "a release's URL in a command": [
    {
      "main.tf": `resource "null_resource" "kueue" {
  provisioner "local-exec" {
    command = <<EOT
      # kubectl apply -f https://github.com/kubernetes-sigs/kueue/releases/download/v0.9.0/manifests.yaml
      kubectl apply -f https://github.com/kubernetes-sigs/kueue/releases/download/v\${var.release}/manifests.yaml
    EOT
  }
}
${variable("release", '"0.15.2"')}`,
    },
    'kueue 0.15.2 at default = "0.15.2"; incomplete',
  ],
  "a local that refers to itself": [
    { "main.tf": `${helmRelease("  version = local.a")}locals {\n  a = local.b\n  b = local.a\n}` },
    'kuberay unpinned at chart = "kuberay-operator"',
  ],
});
