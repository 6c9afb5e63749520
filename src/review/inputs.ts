import { shortHash } from "../github/markers.js";
import type { Pull } from "../github/pulls.js";

export const labelHash = (label: string): string => shortHash(label.toLowerCase());

/** What a result on a commit rests on, beside the commit. If this has changed, an event was missed. */
export function inputsHash(pulls: readonly Pull[], overrideLabelHash: string | undefined): string {
  const sorted = pulls.toSorted((a, b) => a.number - b.number);
  return shortHash(
    sorted.map(({ number, baseRef, labels }) => [
      number,
      baseRef,
      labels.some((label) => labelHash(label) === overrideLabelHash),
    ]),
  );
}
