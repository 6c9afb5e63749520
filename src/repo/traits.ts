const YAML_FILE = /\.(?:ya?ml|json)$/i;
const TEMPLATE_FILE =
  /\.(?:tpl|tmpl|template|tftpl|gotmpl|j2|jinja2?|envsubst|manifest|k8s)$|\.(?:ya?ml|json)\.(?:in|example|sample|dist|txt)$/i;
const BARE_NAME = /(?:^|\/)(?:[a-z\d][^./]*|Kustomization)$/;

/** The name of a cheap test of a file's text that says who needs to parse it. It may say too much, never too little. */
export type Trait = string;

export function isYamlFile(path: string): boolean {
  return YAML_FILE.test(path);
}

/** Whether a file could contain YAML, also as a template. Prose and code that quote a manifest don't. */
export function mayContainYaml(path: string): boolean {
  return YAML_FILE.test(path) || TEMPLATE_FILE.test(path) || BARE_NAME.test(path);
}
