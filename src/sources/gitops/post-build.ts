// Flux's `postBuild` replaces every `${NAME}` in a resource, also those that were meant for the pod's shell.
import { formatPath, leavesOf, stringAt, Unknown, valueAt } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import { isShellField } from "../../repo/placeholders.js";
import type { DeployedFolder } from "../deployers.js";
import type { Resource } from "../source.js";

const VARIABLE = /(?<!\$)\$\{([A-Za-z_]\w*)\}/g;
const OPT_OUT = "kustomize.toolkit.fluxcd.io/substitute";
/** What a Ray pod has without being given it. */
const SET_IN_POD =
  /^(?:HOME|PATH|PWD|HOSTNAME|PYTHONPATH|LD_LIBRARY_PATH|RAY_(?:DASHBOARD_)?ADDRESS|RAY_JOB_SUBMISSION_ID|FQ_RAY_IP)$/;

export async function lostVariables(
  { value, origin }: Resource,
  { variables }: DeployedFolder,
): Promise<SourceDiagnostic[]> {
  const isOff = ["labels", "annotations"].some((key) => valueAt(value, ["metadata", key, OPT_OUT]) === "disabled");
  if (!variables || isOff) return [];
  const leaves = leavesOf(value);
  const ownNames = new Set(
    leaves.flatMap(({ leaf, path }) => (path.at(-1) === "name" && path.at(-3) === "env" ? leaf : [])),
  );
  // With `substituteFrom`, any name may be defined, so only one that the pod evidently sets counts.
  const isLost = (name: string): boolean =>
    !variables.names.includes(name) && (!variables.hasMore || ownNames.has(name) || SET_IN_POD.test(name));
  const found: SourceDiagnostic[] = [];
  for (const { leaf, path } of leaves) {
    const text = leaf instanceof Unknown ? leaf.text : leaf;
    const field = String(path.findLast((key) => typeof key === "string"));
    if (typeof text !== "string" || !isShellField(field)) continue;
    const name = [...text.matchAll(VARIABLE)].map(([, own = ""]) => own).find(isLost);
    if (name === undefined) continue;
    found.push({
      rule: "deploy/shell-variable-replaced",
      place: (await origin.locate(path)).place,
      subject: `${stringAt(value, ["metadata", "name"]) ?? ""} ${formatPath(path.filter((key) => typeof key === "string"))}`,
      offending: name,
      message: `Flux's \`postBuild\` replaces ${code(`\${${name}}`)} before the shell sees it, and doesn't define it. It becomes empty, and from kustomize-controller 1.9 the build fails. Use ${code(`$\${${name}}`)} or ${code(`$${name}`)}.`,
      related: [{ ...variables.place, message: "Substitution is turned on here" }],
    });
  }
  return found;
}
