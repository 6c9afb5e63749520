// Finds the value behind a rendered field, by rendering once more with a likely one altered.
import { getOrCreate } from "../../data/collections.js";
import { isScalar, leavesOf, type Path, samePath, type Scalar, type Value } from "../../data/value.js";
import { DeepReader } from "../../yaml/deep-reader.js";
import { documentsOf, render, type RenderedDocument, type Request, sameDocumentIn } from "./render.js";
import { altered, type KnownValues, withAssigned } from "./unknowns.js";

const MAX_CANDIDATES = 6;
const MAX_PROBES = 60;
/** A chart that renders slowly must not hold a review up once for each probe. */
const MAX_PROBING_MS = 20_000;

export interface ValueSource {
  path: Path;
  /** The field is that value as it is, and not something made from it. */
  isVerbatim: boolean;
}

function sharedEnding(a: Path, b: Path): number {
  let length = 0;
  while (length < Math.min(a.length, b.length) && a.at(-1 - length) === b.at(-1 - length)) length++;
  return length;
}

const textOf = (value: Value | undefined): string | undefined =>
  value !== undefined && isScalar(value) ? String(value ?? "").trim() : undefined;

export class ValuesTrace {
  private readonly reader = new DeepReader();
  private readonly probes = new Map<string, Promise<RenderedDocument[]>>();
  private spentMs = 0;

  constructor(
    private readonly request: Request,
    private readonly values: KnownValues,
  ) {}

  /** @param hint The template's line, which often names the value. */
  async behind(rendered: RenderedDocument, path: Path, hint: string): Promise<ValueSource | undefined> {
    const text = textOf(this.reader.at(rendered.document.value, path));
    if (text === undefined) return undefined;
    for (const { leaf, path: candidate } of this.candidates(text, path, hint)) {
      const other = sameDocumentIn(await this.probe(candidate, leaf), rendered);
      const changed = textOf(this.reader.at(other?.value, path));
      if (changed !== undefined && changed !== text)
        return { path: candidate, isVerbatim: textOf(leaf) === text && textOf(altered(leaf)) === changed };
    }
    return undefined;
  }

  /** For a field that a `range` over a map fills with its key. Undefined unless just one map has that key. */
  keyNamed(key: string): ValueSource | undefined {
    const paths = leavesOf(this.values.effective)
      .filter(({ path }) => path.includes(key))
      .map(({ path }) => path.slice(0, path.indexOf(key) + 1));
    const [path] = paths;
    return path && paths.every((other) => samePath(other, path)) ? { path, isVerbatim: false } : undefined;
  }

  /** For a field that was rendered as part of a larger value, such as by `toYaml`. It need not exist. */
  async around(rendered: RenderedDocument, path: Path, hint: string): Promise<ValueSource | undefined> {
    const { value } = rendered.document;
    let depth = path.length;
    for (let tried = 0; depth > 0 && tried < 2; depth--) {
      const node = this.reader.at(value, path.slice(0, depth));
      const sample = node === undefined ? undefined : leavesOf(node).find(({ leaf }) => textOf(leaf));
      if (!sample) continue;
      tried++;
      const source = await this.behind(rendered, [...path.slice(0, depth), ...sample.path], hint);
      if (!source || sharedEnding(source.path, sample.path) < sample.path.length) continue;
      const holder = source.path.slice(0, source.path.length - sample.path.length);
      const whole = [...holder, ...path.slice(depth)];
      const isThere =
        this.reader.at(value, path) === undefined || this.reader.at(this.values.effective, whole) !== undefined;
      if (holder.length > 0 && isThere) return { path: whole, isVerbatim: source.isVerbatim };
    }
    return undefined;
  }

  private candidates(text: string, path: Path, hint: string): { leaf: Scalar; path: Path }[] {
    const [lower, named] = [text.toLowerCase(), new Set(hint.match(/\w+/g))];
    const indexes = new Set(path.filter((key) => typeof key === "number"));
    const scored = leavesOf(this.values.effective).flatMap(({ leaf, path: own }) => {
      const written = textOf(leaf)?.toLowerCase();
      if (written === undefined || !isScalar(leaf)) return [];
      const isEqual = written === lower;
      const isPart =
        written !== "" &&
        typeof leaf !== "boolean" &&
        (lower.includes(written) || (lower.length > 8 && written.includes(lower)));
      if (!isEqual && !isPart) return [];
      const likeness = own.filter((key) => (typeof key === "number" ? indexes.has(key) : named.has(key))).length;
      if (written === "" && likeness + sharedEnding(own, path) === 0) return [];
      const share = Math.min(written.length, lower.length) / Math.max(written.length, lower.length, 1);
      return [{ leaf, path: own, score: (isEqual ? 10 : 5 * share) + sharedEnding(own, path) + likeness }];
    });
    return scored.sort((a, b) => b.score - a.score).slice(0, MAX_CANDIDATES);
  }

  private async probe(path: Path, leaf: Scalar): Promise<RenderedDocument[]> {
    const key = JSON.stringify(path);
    if (!this.probes.has(key) && (this.probes.size >= MAX_PROBES || this.spentMs > MAX_PROBING_MS)) return [];
    return getOrCreate(this.probes, key, async () => {
      const start = performance.now();
      const values = withAssigned({ ...this.values, given: this.request.values }, [{ path, value: altered(leaf) }]);
      const outcome = await render({ ...this.request, values });
      this.spentMs += performance.now() - start;
      return outcome.type === "done" ? documentsOf(outcome.stdout) : [];
    });
  }
}
