// A cheap look at a file's text that says which sources need to parse it. It may say too much, never too little.

const YAML_FILE = /\.(?:ya?ml|json)$/i;
const TEMPLATE_FILE =
  /\.(?:tpl|tmpl|template|tftpl|gotmpl|j2|jinja2?|envsubst|manifest|k8s)$|\.(?:ya?ml|json)\.(?:in|example|sample|dist|txt)$/i;
const TERRAFORM_FILE = /\.(?:tf|tfvars|hcl)$/;
const BARE_NAME = /(?:^|\/)(?:[a-z\d][^./]*|Kustomization)$/;
const VENDORED = /(?:^|\/)(?:node_modules|\.git)\//;
const RAY_VALUES =
  /^(?:additionalWorkerGroups|ray-cluster):|rayStartParams:|rayVersion:|enableInTreeAutoscaling:|containerEnv:|groupName:|rayproject\/ray/m;
const NAMED_FOR_RAY = /(?<![a-z])(?<![xv]-)(?:kube)?ray(?:cluster)?(?![a-z])[^/]*$/i;

/** A kind that no search finds, since it is written with escapes, as in `"R\x61yJob"`. */
const SPELT_WITH_ESCAPES = /kind["']?\s*:\s*"(?:R[A-Za-z]{0,9})?\\(?:[xU\r\n]|u00[4-7])/;

const TESTS = {
  /** May hold a Ray resource, also inside another object. */
  ray: (_path, text) =>
    /apiVersion\\?["']?\s*:\s*\\?["']?ray\.io|kind\\?["']?\s*:\s*\\?["']?Ray(?:Cluster|Job|Service|CronJob)/.test(
      text,
    ) ||
    SPELT_WITH_ESCAPES.test(text) ||
    (text.includes("ray.io/v") && /Ray(?:Cluster|Job|Service|CronJob)/.test(text)),
  "yunikorn-pod": (_path, text) => text.includes("yunikorn") && /kind["']?\s*:\s*["']?Pod\b/.test(text),
  argo: (_path, text) => text.includes("argoproj.io/") && /kind["']?\s*:\s*["']?Application/.test(text),
  flux: (_path, text) => text.includes(".toolkit.fluxcd.io/"),
  kustomization: (path) => /(?:^|\/)(?:kustomization\.ya?ml|Kustomization)$/.test(path),
  chart: (path) => /(?:^|\/)Chart\.yaml$/.test(path),
  /** May be a ConfigMap or Secret that a HelmRelease takes values from. */
  "values-holder": (_path, text) =>
    /^kind: *["']?(?:ConfigMap|Secret)\b/m.test(text) && /^ +["']?[\w.-]{0,200}(?:values|\.ya?ml)["']?:/im.test(text),
  /** Looks like values of the `ray-cluster` chart. */
  "ray-values": (path, text) =>
    /^(?:head|worker|additionalWorkerGroups|ray-cluster):/m.test(text) &&
    (RAY_VALUES.test(text) || NAMED_FOR_RAY.test(path) || (/^head:/m.test(text) && /^worker:/m.test(text))),
  /** Installs the `ray-cluster` chart, and writes values for it in place. */
  "ray-release": (_path, text) =>
    text.includes("ray-cluster") &&
    /^[ \t-]{0,80}chart *[:=] *["']?(?:[\w./:-]{0,200}\/)?ray-cluster["']?[ \t\r]*(?:#|$)/m.test(text) &&
    /[ "'](?:head|worker|additionalWorkerGroups)(?:"? *[:=]|\.\w)/.test(text),
  /** Names an operator or scheduler whose version it may pin. */
  pin: (_path, text) => /kuberay|kueue(?!\.x-k8s\.io\/)|yunikorn(?!\.apache\.org\/)/i.test(text),
} satisfies Record<string, (path: string, text: string) => boolean>;

export type Trait = keyof typeof TESTS;

export function isYamlFile(path: string): boolean {
  return YAML_FILE.test(path);
}

/** Whether a file could be a manifest, or say how one is deployed. Prose and code that quote a manifest are not. */
export function isCandidate(path: string): boolean {
  return (
    (YAML_FILE.test(path) || TEMPLATE_FILE.test(path) || TERRAFORM_FILE.test(path) || BARE_NAME.test(path)) &&
    !VENDORED.test(path)
  );
}

export function traitsOf(path: string, text: string): Trait[] {
  const traits: Trait[] = TERRAFORM_FILE.test(path) ? ["pin", "ray-release"] : (Object.keys(TESTS) as Trait[]);
  return traits.filter((trait) => TESTS[trait](path, text));
}
