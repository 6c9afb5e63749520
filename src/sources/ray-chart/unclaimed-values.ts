// Values that nothing ties to a chart.

import { startOf } from "../../data/place.js";
import { code } from "../../data/words.js";
import { folderOf, foldersAbove, pathFrom } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { RAY_CLUSTER } from "../catalog.js";
import { NAMED_AS_VALUES, VALUES_OR_TEMPLATE } from "../helm/unclaimed-values.js";
import { type Target, uncheckedTarget } from "../source.js";

const INLINE_VALUES =
  "the values that this file writes for `ray-cluster` are not read; to have them checked, keep them in a values file and name it under `helm` in `.github/ray-review.yml`";

const POSSIBLE_VALUES =
  "these look like values of a Ray chart, and nothing in the repository ties them to one; to have them checked, name them under `helm` in `.github/ray-review.yml`";

function listed(path: string, reason: string): Target {
  const target = uncheckedTarget(`${path}#unclaimed`, path, { place: startOf(path), reason });
  return { ...target, onlyWhenChanged: true, isListedInFull: true };
}

function unclaimed(path: string, chart: string): Target {
  const entry = `helm: [{chart: ${chart}, values: [${path}]}]`.replaceAll("`", "'");
  const reason = `nothing in the repository ties these values to a chart; if they are for ${code(chart)}, add \`${entry}\` to \`.github/ray-review.yml\``;
  return listed(path, reason);
}

/** Ansible, Pulumi, Sveltos and the like. */
async function otherInstallers(tree: Tree): Promise<string[]> {
  const understood = new Set(await tree.withTrait("argo", "flux", "kustomization"));
  return (await tree.withTrait("ray-release")).filter((path) => !understood.has(path) && !path.startsWith(".github/"));
}

/**
 * The files that look like values of the `ray-cluster` chart, or are in a chart that depends on it, and that nothing reads.
 * @param parents The folders of the charts that depend on it.
 */
export async function unclaimedValues(
  tree: Tree,
  parents: ReadonlySet<string>,
  isRead: (path: string) => boolean,
): Promise<Target[]> {
  const charts = new Set((await tree.withTrait("chart")).map(folderOf));
  const isValuesOf = (folder: string, path: string): boolean => {
    const name = pathFrom(folder, path);
    // Below a chart at the root lies the whole repository.
    const isInChart =
      folder === "" ? !name.includes("/") : foldersAbove(path).find((own) => charts.has(own)) === folder;
    return (
      isInChart &&
      VALUES_OR_TEMPLATE.test(name) &&
      NAMED_AS_VALUES.test(name) &&
      !/^(?:templates|ci|tests?)\//.test(name)
    );
  };
  const beside = [...parents].flatMap((folder) => tree.under(folder).filter((path) => isValuesOf(folder, path)));
  const alone = (await tree.withTrait("ray-values")).filter((path) => !charts.has(folderOf(path)));
  const namesChart = (await tree.withTrait("names-ray-chart")).length > 0;
  const possible = (await tree.withTrait("ray-keys", ...(namesChart ? ["group-keys"] : []))).filter(
    (path) => !isRead(path) && !foldersAbove(path).some((folder) => folder !== "" && charts.has(folder)),
  );
  return [
    ...beside.filter((path) => !isRead(path)).map((path) => unclaimed(path, folderOf(path) || ".")),
    ...alone.filter((path) => !isRead(path)).map((path) => unclaimed(path, RAY_CLUSTER)),
    ...possible.map((path) => ({ ...listed(path, POSSIBLE_VALUES), isListedInFull: false })),
    ...(await otherInstallers(tree)).filter((path) => !isRead(path)).map((path) => listed(path, INLINE_VALUES)),
  ];
}
