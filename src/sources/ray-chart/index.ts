import { mayContainYaml } from "../../repo/traits.js";
import type { Source } from "../source.js";

const RAY_VALUES =
  /^(?:additionalWorkerGroups|ray-cluster):|rayStartParams:|rayVersion:|enableInTreeAutoscaling:|containerEnv:|groupName:|rayproject\/ray/m;
const NAMED_FOR_RAY = /(?<![a-z])(?<![xv]-)(?:kube)?ray(?:cluster)?(?![a-z])[^/]*$/i;

/** Installs the `ray-cluster` chart, and writes values for it in place. */
export const writesRayValues = (_path: string, text: string): boolean =>
  text.includes("ray-cluster") &&
  /^[ \t-]{0,80}chart(?:_ref|Name)? *[:=] *["']?(?:[\w./:-]{0,200}\/)?ray-cluster["']?[ \t\r]*(?:#|$)/m.test(text) &&
  /[ "'](?:head|worker|additionalWorkerGroups)(?:"? *[:=]|\.\w)/.test(text);

/** KubeRay's `ray-cluster` chart. Its releases come from the other sources. */
export const rayChart: Source = {
  traits: {
    /** Looks like values of the chart. */
    "ray-values": (path, text) =>
      /^(?:head|worker|additionalWorkerGroups|ray-cluster):/m.test(text) &&
      (RAY_VALUES.test(text) || NAMED_FOR_RAY.test(path) || (/^head:/m.test(text) && /^worker:/m.test(text))),
    "ray-release": writesRayValues,
    /** No object, and yet it has Ray's own fields. */
    "ray-keys": (_path, text) =>
      /(?:rayStartParams|headGroupSpec|workerGroupSpecs|serveConfigV2):/.test(text) && !/\bkind["']?:/.test(text),
    /** Starts as the chart's values do, as do those of many other charts. */
    "group-keys": (_path, text) => /^(?:head|worker):/m.test(text) && !/^kind:/m.test(text),
  },
  reads: mayContainYaml,
};
