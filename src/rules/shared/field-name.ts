import { formatPath, type Path } from "../../data/value.js";
import { code } from "../../data/words.js";

/** A field's last key, or for a list item the list's key with the index. */
export function fieldName(path: Path): string {
  const lastKey = path.findLastIndex((key) => typeof key === "string");
  return code(formatPath(path.slice(Math.max(lastKey, 0))));
}
