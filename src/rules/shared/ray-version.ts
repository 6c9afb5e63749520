// Some features are allowed only from a Ray release. The operator reads only `rayVersion`, never the image.
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Cluster } from "../../model/kuberay/views.js";
import { imageRayVersion } from "../../model/ray/image.js";
import { type Context, type Report, set, unsafeFix } from "../rule.js";
import { reject } from "./rejection.js";

const LONGEST_VERSION = 200;

/** Returns the numbers of a version that the operator can read. */
type Reader = (text: string) => string | undefined;

/** Kubernetes' reading: two numbers or more, and then anything. */
const looseVersion: Reader = (text) => /^\s*v?((?:0|[1-9]\d*)(?:\.\d+)+)/.exec(text)?.[1];

/** A constraint's reading: semantic versions, of which no pre-release satisfies it. */
export const releaseVersion: Reader = (text) => /^v?(\d+(?:\.\d+){0,2})(?:\+[\dA-Za-z.-]+)?$/.exec(text)?.[1];

function isBelow(numbers: string, minimum: string): boolean {
  const own = numbers.split(".").map(Number);
  const differences = minimum.split(".").map((part, index) => (own[index] ?? 0) - Number(part));
  return (differences.find(Boolean) ?? 0) < 0;
}

export interface VersionRequirement {
  /** Starts a sentence. */
  feature: string;
  ref: Ref;
  minimum: string;
  read?: Reader;
  outcome?: string;
  severity?: Report["severity"];
}

export function requireRayVersion(context: Context, cluster: Cluster, requirement: VersionRequirement): void {
  const { feature, ref, minimum, read = looseVersion, outcome, severity } = requirement;
  const text = cluster.spec.rayVersion ?? "";
  const numbers = read(text.slice(0, LONGEST_VERSION));
  if (numbers && !isBelow(numbers, minimum)) return;
  const field = at(cluster.spec, "rayVersion");
  const state = !text ? "is not set" : numbers ? `is ${code(text)}` : `(${code(text)}) is not a release number`;
  const shown = imageRayVersion(cluster);
  const actual = shown?.atLeast(minimum) ? shown.toString() : undefined;
  reject(context, {
    outcome,
    severity,
    at: text ? field : ref,
    also: [text ? { at: ref, message: "Requires a newer Ray" } : { at: field, message: "The missing version" }],
    problem: `${feature} requires Ray ${minimum} or later, but \`rayVersion\` ${state}.`,
    advice: actual
      ? `Set ${code(`rayVersion: ${actual}`)}, the version of the image.`
      : `Run Ray ${minimum} or later, and set \`rayVersion\` to the version that you run.`,
    fix: actual ? unsafeFix(`Set \`rayVersion\` to ${actual}`, set(field, actual)) : undefined,
  });
}
