// Durations as Go's `time.ParseDuration` reads them: `90s`, `1h30m`, `1.5h`. There is no unit for days.

const NANOS: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 };
const LONGEST_DURATION = 200;

/** In nanoseconds. */
export function parseGoDuration(text: string): number | undefined {
  const body = text.replace(/^[-+]/, "");
  if (body === "0") return 0;
  if (body === "" || body.length > LONGEST_DURATION) return undefined;
  let [total, length] = [0, 0];
  for (const [term, amount, unit = ""] of body.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|[u\u00b5\u03bcm]s|[smh])/gy)) {
    total += Math.floor(Number(amount) * (NANOS[unit] ?? 0));
    length += term.length;
  }
  if (length < body.length || total >= 2 ** 63) return undefined;
  return text.startsWith("-") ? -total : total;
}

/** `M` alone is omitted: it may mean months. */
const SPELLINGS: [spelling: RegExp, unit: string, factor: number][] = [
  [/^(?:s|secs?|seconds?)$/i, "s", 1],
  [/^(?:m|[Mm]ins?|[Mm]inutes?)$/, "m", 1],
  [/^(?:h|hrs?|hours?)$/i, "h", 1],
  [/^(?:d|days?)$/i, "h", 24],
  [/^(?:w|weeks?)$/i, "h", 168],
];

/** The duration that a near miss such as `10 minutes`, `1d` or `1h 30m` clearly means. */
export function repairGoDuration(text: string): string | undefined {
  const body = text.trim();
  if (body.length > LONGEST_DURATION) return undefined;
  const amounts = new Map<string, number>();
  let length = 0;
  for (const [term, amount, word = ""] of body.matchAll(/(\d+(?:\.\d+)?) *([A-Za-z]+) */gy)) {
    const [, unit, factor = 1] = SPELLINGS.find(([spelling]) => spelling.test(word)) ?? [];
    if (!unit) return undefined;
    amounts.set(unit, (amounts.get(unit) ?? 0) + Number(amount) * factor);
    length += term.length;
  }
  const repaired = [...amounts].map(([unit, amount]) => `${Number(amount.toFixed(6))}${unit}`).join("");
  return length === body.length && parseGoDuration(repaired) ? repaired : undefined;
}
