// How Go programs read the numbers and JSON that labels and annotations contain.

/** As `strconv.ParseInt` in base 10. */
export function parseGoInteger(text: string, bits: 32 | 64): number | undefined {
  const value = /^[+-]?\d+$/.test(text) ? Number(text) : Infinity;
  return Math.abs(value) < 2 ** (bits - 1) ? value : undefined;
}

export function isGoBoolean(text: string): boolean {
  return /^(?:[01tTfF]|true|True|TRUE|false|False|FALSE)$/.test(text);
}

/** A JSON list of objects, each with its keys in lowercase, since Go matches them to fields in any case. */
export function parseGoObjects(text: string): Map<string, unknown>[] | undefined {
  let list: unknown;
  try {
    list = JSON.parse(text) ?? [];
  } catch {
    return undefined;
  }
  const isObject = (item: unknown): item is object | null => typeof item === "object" && !Array.isArray(item);
  if (!Array.isArray(list) || !list.every(isObject)) return undefined;
  return list.map((item) => new Map(Object.entries(item ?? {}).map(([key, value]) => [key.toLowerCase(), value])));
}
