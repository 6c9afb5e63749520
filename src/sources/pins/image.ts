// The operator's image, in its Deployment or in a values file that no release claims.
import type { YamlDocument } from "../../yaml/document.js";
import { flagsIn, placeIn, withoutComments } from "./flags.js";
import { releasePins, writtenValues } from "./release.js";
import { LARGEST_PARSED, objectsLike, type PinCandidate, type Search } from "./search.js";
import { componentOfImage, versionOfTag } from "./upstream.js";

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

export function imagePins(search: Search): PinCandidate[] {
  const inDeployments = search.files.flatMap(({ path, documents }) =>
    documents
      .filter(({ text }) => text.length <= LARGEST_PARSED && DEPLOYMENT.test(text))
      .flatMap((document) => deploymentPins(path, document)),
  );
  const files = search.files.filter(({ path }) => !search.claimed.has(path));
  const inValues = objectsLike({ ...search, files }, /^image:/m).flatMap((values) => {
    const repository = values.at("image", "repository");
    const component = componentOfImage(repository.text);
    return component ? releasePins(component, { text: undefined, place: repository.place }, writtenValues(values)) : [];
  });
  return [...inDeployments, ...inValues.filter(({ version }) => version)];
}
