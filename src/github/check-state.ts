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
  /** How often in a row the review failed, or its comments did. */
  failures: number;
}

const PREFIX = "ray-review:1?";

export function writeState({ pulls, group, inputs, label, digest, failures }: CheckState): string {
  const fields = {
    p: pulls.join("-"),
    b: group?.baseSha,
    r: group?.baseRef,
    q: group?.pull,
    i: inputs,
    l: label,
    d: digest,
    f: failures,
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
  const { p, b, r, q, i, l, d, f } = Object.fromEntries(new URLSearchParams(externalId.slice(PREFIX.length)));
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
  };
}
