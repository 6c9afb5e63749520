import { review } from "../../src/engine/review.js";
import { check } from "../../src/index.js";
import { snapshotOfTexts } from "../../src/sources/index.js";
import { SETTINGS } from "./harness.js";
import { manifest } from "./manifests.js";

export const settings = (text) => ({ [SETTINGS]: `${text}\n` });
export const version = (number) => settings(`kuberay: {version: "${number}"}`);

export const SOUND = manifest("cluster");
/** Refused by every KubeRay. */
export const BROKEN = manifest("headPod", "flavour: mild");
/** Refused from KubeRay 1.4. */
export const LONG_NAME = manifest("RayCluster", `metadata:\n  name: ${"a".repeat(55)}`);
/** Refused up to KubeRay 1.4. */
export const GROUP_LABELS = manifest("worker", "labels: {tier: spot}");
export const TEMPLATE = SOUND.replace("  rayVersion", "  {{- if .Values.pinned }}\n  rayVersion");

export const renamed = (text, name) => text.replace("name: demo", `name: ${name}`);

/** Each error and warning as its state, severity, rule and file. */
export const outline = ({ findings }) =>
  findings
    .filter(({ severity }) => severity !== "notice")
    .map(
      ({ blocking, introduced, severity, rule, file }) =>
        `${blocking ? "blocking" : introduced ? "new" : "old"} ${severity} ${rule} ${file}`,
    );

export const change = async (base, files, config) => outline(await check({ base, files, config }));

/** A review as the App runs it, with what the library doesn't take: the tip, the owner's settings and renames. */
export function pullRequest({ head, base, tip, renames = {}, ...rest }) {
  return review({
    head: snapshotOfTexts(head),
    base: snapshotOfTexts(base),
    tip: tip && snapshotOfTexts(tip),
    renames: new Map(Object.entries(renames)),
    affectedOnly: true,
    ...rest,
  });
}

/** A short, sound RayJob. `more` is added to its spec as it is written, from line 8. */
export const job = (more = "") =>
  `apiVersion: ray.io/v1\nkind: RayJob\nmetadata:\n  name: demo\nspec:\n  clusterSelector: {ray.io/cluster: shared}\n  entrypoint: python report.py\n${more.replace(/^(?=.)/gm, "  ")}${more && "\n"}`;
