// The operators' own manifests: a Deployment, a patch of one, or Kueue's configuration.
import type { YamlFile } from "../../repo/yaml-file.js";
import type { YamlDocument } from "../../yaml/document.js";
import { type Declaration, declarationsIn, LARGEST_PARSED } from "../declarations.js";
import { flagsIn, placeIn, withoutComments } from "../pins/flags.js";
import { kueueSettings } from "../pins/kueue-config.js";
import type { PinCandidate } from "../pins/settle.js";
import { componentOfImage, versionOfTag } from "../pins/upstream.js";

const DEPLOYMENT = /^[ \t{-]{0,40}"?kind"?: *["']?Deployment\b/m;
const IMAGE = /\bimage"?: {0,20}["']?([^\s"',]{1,500})/g;
const OPERATOR_NAME = /^ {1,8}name: *["']?(kuberay)-operator\b|^ {1,8}name: *["']?(kueue)-controller-manager\b/m;

/** Read from the text, as a vendored manifest is often a template. */
function deploymentPins(file: string, document: YamlDocument): PinCandidate[] {
  const text = withoutComments(document.text);
  for (const { 1: image = "", index } of text.matchAll(IMAGE)) {
    const [, name, tag] = /^(.*?)(?::([^:/@]*))?(?:@.*)?$/.exec(image) ?? [];
    const component = componentOfImage(name);
    // YuniKorn's web interface and admission controller share the scheduler's image name.
    if (!component || (component === "yunikorn" && !tag?.startsWith("scheduler-"))) continue;
    const place = placeIn(file, document, index);
    return [{ component, version: versionOfTag(component, tag), place, ...flagsIn(component, file, document) }];
  }
  // A patch has no image, and a chart's template has none that can be read.
  const named = text.includes("{{") ? null : OPERATOR_NAME.exec(text);
  if (!named) return [];
  const component = named[1] ? "kuberay" : "kueue";
  const settings = flagsIn(component, file, document);
  return Object.keys(settings).length > 0
    ? [{ component, role: "amendment", place: placeIn(file, document, named.index), ...settings }]
    : [];
}

function kueueConfigPins(object: Declaration): PinCandidate[] {
  if (object.kind !== "Configuration" && object.kind !== "ConfigMap") return [];
  const config = object.kind === "ConfigMap" ? object.at("data", "controller_manager_config.yaml") : object;
  const settings = kueueSettings(config.value ?? undefined, (path) => config.at(...path).place);
  return Object.keys(settings).length > 0
    ? [{ component: "kueue", role: "amendment", place: config.place, ...settings }]
    : [];
}

export function manifestPins(files: readonly YamlFile[]): PinCandidate[] {
  const inDeployments = files.flatMap(({ path, documents }) =>
    documents
      .filter(({ text }) => text.length <= LARGEST_PARSED && DEPLOYMENT.test(text))
      .flatMap((document) => deploymentPins(path, document)),
  );
  return [...inDeployments, ...declarationsIn(files, /config\.kueue\.x-k8s\.io\//).flatMap(kueueConfigPins)];
}
