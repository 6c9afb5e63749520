import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A hundred to a folder. */
export const filesOf = (count, folder, textOf) =>
  Object.fromEntries(times(count, (index) => [`${folder}/${Math.floor(index / 100)}/${index}.yaml`, textOf(index)]));

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(join(folder, path), text);
  }
}

/** Runs `use` in a temporary folder that contains `files`. */
export function withFiles(files, use) {
  const folder = fs.mkdtempSync(join(tmpdir(), "ray-review-bench-"));
  try {
    writeFiles(folder, files);
    return use(folder);
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
