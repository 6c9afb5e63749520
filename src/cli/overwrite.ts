import { closeSync, fstatSync, ftruncateSync, openSync, writeSync } from "node:fs";
import { messageOf } from "../data/words.js";

function writeAll(file: number, bytes: Buffer, from: number): void {
  for (let at = from; at < bytes.length;) at += writeSync(file, bytes, at, bytes.length - at, at);
}

/** In place, which keeps the file's owner, mode and links. It grows first, so that a full disk leaves it as it was. */
export function overwrite(path: string, text: string): void {
  const bytes = Buffer.from(text);
  let file: number | undefined;
  try {
    file = openSync(path, "r+");
    const { size } = fstatSync(file);
    try {
      writeAll(file, bytes, size);
    } catch (error) {
      ftruncateSync(file, size);
      throw error;
    }
    writeAll(file, bytes, 0);
    ftruncateSync(file, bytes.length);
  } catch (error) {
    throw new Error(`Cannot write ${path}: ${messageOf(error)}`, { cause: error });
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
