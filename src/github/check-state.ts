// What a check run remembers, in its `external_id`. Format 1: `ray-review:1?` and a query string.

export interface CheckState {
  /** The pull requests that the result covers. Re-run events don't name those from forks. */
  pulls: number[];
  /** For a merge queue's commit: its parent, the target branch, and the pull request that it was made for. */
  group?: { baseSha: string; baseRef: string; pull?: number };
  /** A hash of the pull requests' numbers, base branches and override labels, by which a sweep sees a missed event. */
  inputs?: string;
  /** A hash of the override label's name. */
  label?: string;
  /** A hash of the result and its text. */
  digest?: string;
  /** The tip of each base branch that the result was judged against, in the order of `pulls`. */
  tips?: string[];
  /** What the result rests on, by which a sweep sees whether a base branch's change matters. See `review/watch.ts`. */
  watch?: string;
  /** For each pull request with the override label: the commit whose errors that covers, or `none`. */
  overrides?: Record<number, string>;
  /** How often in a row the review failed, or its comments did. */
  failures: number;
}

const PREFIX = "ray-review:1?";

export function writeState({
  pulls,
  group,
  inputs,
  label,
  digest,
  tips,
  watch,
  overrides = {},
  failures,
}: CheckState): string {
  const fields = {
    p: pulls.join("-"),
    b: group?.baseSha,
    r: group?.baseRef,
    q: group?.pull,
    i: inputs,
    l: label,
    d: digest,
    f: failures,
    t: tips?.join("-"),
    w: watch,
    o: Object.entries(overrides)
      .map((entry) => entry.join("."))
      .join("-"),
  };
  return (
    PREFIX +
    new URLSearchParams(
      Object.entries(fields).flatMap(([key, value]): [string, string][] => (value ? [[key, String(value)]] : [])),
    ).toString()
  );
}

export function readState(externalId: string | null | undefined): CheckState | undefined {
  if (!externalId?.startsWith(PREFIX)) return undefined;
  const { p, b, r, q, i, l, d, f, t, w, o } = Object.fromEntries(new URLSearchParams(externalId.slice(PREFIX.length)));
  return {
    pulls: (p ?? "")
      .split("-")
      .map(Number)
      .filter((number) => number > 0),
    group: b && r ? { baseSha: b, baseRef: r, pull: Number(q) || undefined } : undefined,
    inputs: i,
    label: l,
    digest: d,
    failures: Number(f) || 0,
    ...(t && { tips: t.split("-") }),
    ...(w && { watch: w }),
    ...(o && { overrides: Object.fromEntries(o.split("-").map((entry) => entry.split(".") as [string, string])) }),
  };
}
