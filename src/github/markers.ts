// The hidden line at the end of each of our comments, which says whose it is. Format 1:
//   <!-- ray-review:1 [fixed] [resolved] KEY… -->      KEY = fingerprint.byFile.byResource
import { createHash } from "node:crypto";
import { groupBy } from "../data/collections.js";
import type { Finding } from "../data/result.js";

export interface Marker {
  keys: string[];
  fixed: boolean;
  /** We resolved the thread, not a person. */
  resolved: boolean;
}

const MARKER = /<!-- ray-review:1 ([\w. ]*)-->\s*$/;

/** Keeps the marker of a comment on hundreds of findings within a comment's size. */
const MAX_KEYS = 500;

export function shortHash(parts: unknown, length = 8): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, length);
}

/** The second and third parts still match after the resource is renamed, or its file is moved. */
export function markerKey({ fingerprint, rule, file, field, resource }: Finding): string {
  return [fingerprint, shortHash([rule, file, field]), shortHash([rule, resource ?? file, field])].join(".");
}

export function writeMarker({ keys, fixed, resolved }: Partial<Marker> & Pick<Marker, "keys">): string {
  return `<!-- ray-review:1 ${[...(fixed ? ["fixed"] : []), ...(resolved ? ["resolved"] : []), ...keys.slice(0, MAX_KEYS)].join(" ")} -->`;
}

/** Only the very end counts, so that no text quoted from a file can pass for a marker. */
export function readMarker(text: string): (Marker & { text: string }) | undefined {
  const start = text.lastIndexOf("<!-- ray-review:");
  const words = MARKER.exec(text.slice(Math.max(start, 0)))?.[1]
    ?.trim()
    .split(" ");
  if (!words) return undefined;
  return {
    keys: words.filter((word) => word.includes(".")),
    fixed: words.includes("fixed"),
    resolved: words.includes("resolved"),
    text: text.slice(0, start).trimEnd(),
  };
}

/** Gives each holder of keys the findings that are its own. Exact matches come first, and each key takes one finding. */
export function claim<Holder extends { keys: readonly string[] }>(
  holders: readonly Holder[],
  findings: readonly Finding[],
): Map<Holder, Finding[]> {
  const claimed = new Map(holders.map((holder) => [holder, [] as Finding[]]));
  let slots = holders.flatMap((holder) => holder.keys.map((key) => ({ holder, parts: key.split(".") })));
  let left = findings.map((finding) => ({ finding, parts: markerKey(finding).split(".") }));
  for (const part of [0, 1, 2]) {
    const open = groupBy(slots, ({ parts }) => parts[part]);
    left = left.filter(({ finding, parts }) => {
      const slot = open.get(parts[part])?.shift();
      if (slot) claimed.get(slot.holder)?.push(finding);
      return !slot;
    });
    slots = [...open.values()].flat();
  }
  return claimed;
}
