// Ray resources inside objects that are not understood, such as a RayClusterFleet, a Composition or a ConfigMap.
import { code } from "../../data/words.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import type { Tree } from "../../repo/tree.js";
import type { YamlDocument } from "../../yaml/document.js";
import { nothingLoaded, type Target } from "../source.js";

const TOP_LEVEL_KIND = /^kind: *["']?(\w+)/gm;
/** Every whole Ray resource has one of these. */
const RAY_SPEC = /^ +"?(?:headGroupSpec"?:|clusterSelector"?:(?=[^]{0,200}?ray\.io\/cluster))/m;
/** These are read, or only describe, patch or test for Ray resources. */
const NO_WRAPPER =
  /^(?:Ray(?:Cluster|Job|Service|CronJob)|\w*List|AppWrapper|\w*Workflow(?:Template)?|CustomResourceDefinition|Application(?:Set)?|HelmRelease|Kustomization|Component|\w*Transformer|\w*Policy|ConstraintTemplate|Test\w*)$/i;

const wrapperKindIn = (text: string): string | undefined =>
  [...text.matchAll(TOP_LEVEL_KIND)].map(([, kind = ""]) => kind).find((kind) => !NO_WRAPPER.test(kind));

export const mayWrapRay = (text: string): boolean =>
  (text.includes("headGroupSpec") || text.includes("clusterSelector")) && wrapperKindIn(text) !== undefined;

function wrappedIn(file: string, { text, linesAbove }: YamlDocument): Unchecked[] {
  const kind = /^apiVersion: *["']?ray\.io\//m.test(text) ? undefined : wrapperKindIn(text);
  const start = kind === undefined ? -1 : text.search(RAY_SPEC);
  if (kind === undefined || start === -1) return [];
  const line = linesAbove + text.slice(0, start).split("\n").length;
  const place = { file, line, column: 1, endLine: line, endColumn: 1 };
  return [{ place, text, reason: `a Ray resource inside a ${code(kind)} is not read` }];
}

/** @param isPatch Whether a file only changes another's objects. */
export async function wrappedTargets(tree: Tree, isPatch: (path: string) => boolean): Promise<Target[]> {
  return (await tree.withTrait("wrapped-ray"))
    .filter((path) => !isPatch(path))
    .map((path) => ({
      id: `${path}#wrapped`,
      root: path,
      inputs: [path],
      async load(current) {
        const documents = (await current.yaml(path))?.documents ?? [];
        return { ...nothingLoaded(), unchecked: documents.flatMap((document) => wrappedIn(path, document)) };
      },
    }));
}
