// Placeholders in a resource that is applied as it is written.
import { formatPath, isMap, type Path, samePath, stringAt, Unknown, type Value, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import { IS_TEMPLATE, type SourceDiagnostic } from "../../repo/diagnostics.js";
import type { DeployedFolder } from "../deployers.js";
import type { Loaded, Resource } from "../source.js";
import { rewritten } from "./rewrites.js";

const MAX_REPORTED = 50;

/** Text for a shell, for Ray or for another controller, each with expansions of its own. */
const FREE_TEXT = new Set([
  "command",
  "args",
  "entrypoint",
  "annotations",
  "subPathExpr",
  "serveConfigV2",
  "runtimeEnvYAML",
]);
/** Here `$NAME` and `$(NAME)` are expanded in the pod. */
const EXPANDED = new Set(["env", "rayStartParams", "redisPassword", "redisUsername", "redisAddress"]);
const BLANK_TO_FILL =
  /^(?:<[A-Z]{4,80}>|<[A-Za-z]{1,40}[ _-][\w -]{1,80}>|__[A-Z][A-Z\d_]{0,80}__|\{\{[^{}]{1,200}\}\})$/;

function placeholdersIn(value: Value, path: Path, isExpanded: boolean): { path: Path; text?: string }[] {
  if (value instanceof Unknown) {
    const { text = "" } = value;
    // The Vault plugin of Argo CD needs no mention in the Application.
    if (text === "" || text.includes("\n") || text.includes("<path:")) return [];
    return isExpanded ? (BLANK_TO_FILL.test(text) ? [{ path }] : []) : [{ path, text }];
  }
  if (Array.isArray(value)) return value.flatMap((item, index) => placeholdersIn(item, [...path, index], isExpanded));
  return Object.entries(isMap(value) ? value : {}).flatMap(([key, item]) => {
    if (FREE_TEXT.has(key)) return [];
    return placeholdersIn(item, key === Unknown.KEY ? path : [...path, key], isExpanded || EXPANDED.has(key));
  });
}

export async function unfilledPlaceholders(
  resource: Resource,
  { delivery: { tool }, rewrites }: DeployedFolder,
): Promise<SourceDiagnostic[]> {
  const { value, origin } = resource;
  const { value: deployed, mayBePatched } = rewritten(resource, rewrites);
  // A name is only added to.
  const isReplaced = (path: Path): boolean =>
    valueAt(deployed, path) !== valueAt(value, path) && !samePath(path, ["metadata", "name"]);
  const annotations = JSON.stringify(isMap(value.metadata) ? (value.metadata.annotations ?? {}) : {});
  if (mayBePatched || annotations.includes("avp.kubernetes.io/")) return [];
  const advice = tool === "Flux" ? "add `postBuild` to the Kustomization" : "deploy it with Helm or a plugin";
  const found = placeholdersIn(value, [], false)
    .filter(({ path }) => !isReplaced(path))
    .slice(0, MAX_REPORTED);
  return Promise.all(
    found.map(async ({ path, text }) => ({
      rule: "deploy/unfilled-placeholder",
      place: (await origin.locate(path)).place,
      subject: `${stringAt(value, ["metadata", "name"]) ?? ""} ${formatPath(path.filter((key) => typeof key === "string"))}`,
      offending: text,
      message: `${code(String(path.findLast((key) => typeof key === "string")))} contains a placeholder. ${tool} applies this resource without substitution, so the cluster gets the placeholder as literal text. Use the real value, or ${advice}.`,
    })),
  );
}

/** The templates that their deployer takes for manifests. */
export function unrenderedTemplates({ unchecked }: Loaded, deployer: DeployedFolder): SourceDiagnostic[] {
  const { tool } = deployer.delivery;
  // Flux parses a file before it substitutes.
  if (deployer.substitutes && tool !== "Flux") return [];
  return unchecked
    .filter(({ reason }) => reason === IS_TEMPLATE)
    .map(({ place }) => ({
      rule: "deploy/unfilled-placeholder",
      place,
      subject: "template",
      message: `This is a template, and not YAML until it is rendered. ${tool} applies this folder's files as they are, so the sync fails. Write plain YAML here, or move the file into a chart.`,
    }));
}
