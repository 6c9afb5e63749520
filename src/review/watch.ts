// What a result rests on, small enough for a check's `external_id`: a Bloom filter of paths. It can only say too much.
import { createHash } from "node:crypto";
import { SETTINGS_PATH } from "../config/settings.js";
import type { Reach } from "../engine/compare/reach.js";
import { foldersAbove, inFolder } from "../repo/paths.js";

/** For a change that no source reads. */
export const NOTHING_WATCHED = "0";

const BYTES = 48;
const BITS_AN_ENTRY = 4;

function bitsOf(entry: string): number[] {
  const hash = createHash("sha256").update(entry).digest();
  return Array.from({ length: BITS_AN_ENTRY }, (_, index) => hash.readUInt32BE(index * 4) % (BYTES * 8));
}

/** A change to a file is one to each folder that it is in. */
const withFolders = (paths: readonly string[]): string[] => [
  ...new Set(paths.flatMap((path) => [path, ...foldersAbove(path).map((folder) => inFolder(folder, ""))])),
];

const entriesOf = (read: readonly string[], changed: readonly string[]): string[] => [
  ...read.map((path) => `read ${path}`),
  ...changed.map((path) => `changed ${path}`),
];

export function watchOf(reaches: readonly Reach[]): string {
  if (reaches.length === 0) return NOTHING_WATCHED;
  const filter = Buffer.alloc(BYTES);
  for (const { reads, changes } of reaches)
    for (const bit of entriesOf(reads, withFolders(changes)).flatMap(bitsOf))
      filter.writeUInt8(filter.readUInt8(bit >> 3) | (1 << (bit & 7)), bit >> 3);
  return filter.toString("base64url");
}

/**
 * Whether another change reads what the watched one changes, or changes what it reads.
 * @param watch Undefined in a result that an earlier release stored, which any change to Ray may outdate.
 */
export function isDisturbed(watch: string | undefined, { reads, changes }: Reach): boolean {
  if (watch === undefined) return reads.length > 0 || changes.includes(SETTINGS_PATH);
  const filter = Buffer.from(watch, "base64url");
  const isSet = (bit: number): boolean => ((filter[bit >> 3] ?? 0) & (1 << (bit & 7))) !== 0;
  return entriesOf(withFolders(changes), reads).some((entry) => bitsOf(entry).every(isSet));
}
