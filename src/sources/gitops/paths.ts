// The folders that Argo CD and Flux are told to deploy, and those of them that are not there.
import { nearest } from "../../data/nearest.js";
import { code } from "../../data/words.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import type { Node } from "../../repo/node.js";
import { resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { type Declaration, declarationsIn, knownText } from "../declarations.js";
import { NAMES_RAY } from "../prefilter.js";

export const TAG_OR_COMMIT = /^(?:[\w-]*v?\d+\.\d+\.\d+(?:-[\w.]+)?|[\da-f]{40})$/;
const MAIN_BRANCH = /^(?:|HEAD|main|master)$/;

interface DeployedPath {
  deployer: Declaration;
  /** Argo CD's address, or the name of Flux's source. */
  repository?: string;
  revision: string;
  folder: string;
  node: Node;
}

/** @param spec An Application's. */
export function sourcesOf(spec: Node): Node[] {
  const several = spec.at("sources").items;
  return several.length > 0 ? several : [spec.at("source")];
}

const argoSourcesOf = (object: Node): Node[] =>
  sourcesOf(object.at(...(object.at("spec", "template").exists ? ["spec", "template", "spec"] : ["spec"])));

function pathsOf(deployer: Declaration): DeployedPath[] {
  const entry = (node: Node, repository: Node, revision = ""): DeployedPath[] => {
    const written = knownText(node.string);
    const folder = written === undefined ? undefined : resolvePath("", written);
    return folder ? [{ deployer, repository: repository.string, revision, folder, node }] : [];
  };
  const [spec, chart] = [deployer.at("spec"), deployer.at("spec", "chart", "spec")];
  if (deployer.is("kustomize.toolkit.fluxcd.io", "Kustomization"))
    return entry(spec.at("path"), spec.at("sourceRef", "name"));
  if (deployer.is("helm.toolkit.fluxcd.io", "HelmRelease") && chart.at("sourceRef", "kind").value === "GitRepository")
    return entry(chart.at("chart"), chart.at("sourceRef", "name"));
  return (deployer.is("argoproj.io", "Application", "ApplicationSet") ? argoSourcesOf(deployer) : [])
    .filter((source) => !source.at("chart").exists)
    .flatMap((source) => entry(source.at("path"), source.at("repoURL"), source.at("targetRevision").text));
}

const exists = (tree: Tree, folder: string): boolean =>
  tree.under(folder).length > 0 || tree.has(folder) || tree.isBehindLink(folder);

const toolOf = ({ kind }: Declaration): string => (kind.startsWith("Application") ? "Argo CD" : "Flux");

function missingPath({ deployer, folder, node }: DeployedPath, isCertain: boolean): Unchecked {
  return {
    place: node.place,
    reason: `the folder ${code(folder)} does not exist, so ${toolOf(deployer)} stops syncing ${code(deployer.name)}, and neither applies nor deletes anything. Correct the path, or remove the ${deployer.kind}`,
    isExpected: true,
    fault: { rule: "deploy/missing-path", offending: folder, severity: isCertain ? "error" : undefined },
  };
}

/** Those that are named for Ray. Which repository a path is in shows only in what else is taken from there. */
export function pathsThatNameNothing(
  objects: readonly Declaration[],
  tree: Tree,
  isOwn: (repository: string | undefined) => boolean,
): Unchecked[] {
  return objects
    .flatMap((object) => (object.isTemplate ? [] : pathsOf(object)))
    .filter(({ deployer, folder }) => NAMES_RAY.test(`${deployer.name} ${folder}`) && !exists(tree, folder))
    .filter(({ repository, revision }) => isOwn(repository) && MAIN_BRANCH.test(revision))
    .map((path) => missingPath(path, false));
}

/** An object of the same name that is no longer a deployer, by a slip in its kind or in the keys that lead to its path. */
function unrecognised(earlier: Declaration, candidates: readonly Declaration[]): Unchecked[] {
  const named = candidates.filter(
    ({ name, kind }) => name === earlier.name && (kind === earlier.kind || !kind || nearest(kind, [earlier.kind])),
  );
  const namesSomething = (object: Declaration): boolean =>
    object.kind === earlier.kind &&
    object.at("apiVersion").string?.split("/")[0] === earlier.at("apiVersion").string?.split("/")[0] &&
    (toolOf(earlier) === "Flux"
      ? [["sourceRef"], ["chart", "spec", "chart"], ["chartRef"]].some((path) => object.at("spec", ...path).exists)
      : object.at("spec", "sourceHydrator").exists ||
        argoSourcesOf(object).some((source) => ["path", "chart"].some((key) => source.at(key).exists)));
  const [slipped] = named.some(namesSomething) ? [] : named;
  if (!slipped) return [];
  const reason = `${code(earlier.name)} is no longer a valid ${earlier.kind} with a source, so it deploys nothing. Check its \`apiVersion\`, its \`kind\` and the keys of its source`;
  return [
    {
      place: slipped.at("spec").place,
      reason,
      fault: { rule: "deploy/missing-path", offending: "", severity: "error" },
    },
  ];
}

/**
 * What a change breaks in a file's deployers of Ray. That the base had the folder shows that it is this repository's.
 * @param hadRay Whether Ray was deployed from a folder.
 */
export async function brokenDeployers(
  file: string,
  base: Tree,
  head: Tree,
  hadRay: (folder: string) => boolean,
): Promise<Unchecked[]> {
  const objectsIn = async (tree: Tree): Promise<Declaration[]> => {
    const parsed = await tree.yaml(file);
    return declarationsIn(parsed ? [parsed] : [], /\S/).filter(({ isTemplate }) => !isTemplate);
  };
  const [before, after] = [await objectsIn(base), await objectsIn(head)];
  const earlier = before.flatMap(pathsOf);
  const ofRay = earlier.filter(({ folder }) => hadRay(folder));
  const isSame = (a: DeployedPath, b: DeployedPath): boolean =>
    a.deployer.name === b.deployer.name && a.repository === b.repository;
  const gone = after
    .flatMap(pathsOf)
    .filter((path) => !exists(head, path.folder) && !TAG_OR_COMMIT.test(path.revision))
    .filter((path) => ofRay.some((old) => isSame(old, path)))
    .filter((path) => exists(base, path.folder) || !earlier.some(({ folder }) => folder === path.folder));
  const deployers = before.filter(
    (object) => ofRay.some(({ deployer }) => deployer === object) || /\bchart: *["']?ray/.test(object.document.text),
  );
  return [
    ...gone.map((path) => missingPath(path, MAIN_BRANCH.test(path.revision))),
    ...deployers.flatMap((object) => unrecognised(object, after)),
  ];
}
