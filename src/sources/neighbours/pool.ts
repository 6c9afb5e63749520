// The objects and the code of one tree that some Ray resources may use.
import { groupBy } from "../../data/collections.js";
import type { Pin } from "../../data/pin.js";
import { isMap } from "../../data/value.js";
import { wordsInText } from "../../data/words.js";
import { importedBy, PythonFiles } from "../python/files.js";
import { type Batch, Batches } from "./batches.js";
import { closenessOf } from "./closeness.js";
import { kindsByFile } from "./index.js";
import { kueueConfigurationsOf, operatorsOf } from "./installs.js";
import { type BatchContents, loadBatches, type PlacedObject } from "./objects.js";
import { namesInText, searchFor, type Site } from "./search.js";

/** The kind under which an object is looked up. */
export const lookupKindOf = (kind: string): string => (kind.endsWith("Secret") ? "Secret" : kind);

export class Pool {
  private readonly byKind: Map<string, PlacedObject[]>;
  private readonly byName: Map<string, PlacedObject[]>;
  /** The kinds that the batches which were not read in full may have more of. */
  readonly partial: { batch: Batch; kinds: Set<string> }[];

  /** @param doubtful The names that files which were not rendered may define. */
  private constructor(
    readonly batches: Batches,
    readonly contents: ReadonlyMap<Batch, BatchContents>,
    installs: readonly PlacedObject[],
    readonly doubtful: ReadonlySet<string>,
    readonly python: PythonFiles,
    kinds: ReadonlyMap<string, readonly string[]>,
  ) {
    const objects = [...[...contents.values()].flatMap((own) => own.objects), ...installs];
    this.byKind = groupBy(objects, ({ kind }) => lookupKindOf(kind));
    this.byName = groupBy(objects, ({ kind, name }) => `${lookupKindOf(kind)} ${name}`);
    this.partial = [...contents].flatMap(([batch, { isPartial, unnamed }]) => {
      const own = [...unnamed, ...(isPartial ? batch.files.flatMap((path) => kinds.get(path) ?? []) : [])];
      return own.length > 0 ? { batch, kinds: new Set(own.map(lookupKindOf)) } : [];
    });
  }

  static async open(
    batches: Batches,
    sites: readonly Site[],
    pins: readonly Pin[],
    changed: ReadonlySet<string>,
  ): Promise<Pool> {
    const { tree } = batches;
    const found = await searchFor(batches, sites, changed);
    const own = new Set(sites.map(({ target }) => batches.ofTarget(target)));
    const reaching = found.batches.filter(
      (batch) => !batch.isBuilt || [...own].some((one) => closenessOf(one, batch, false)),
    );
    const contents = await loadBatches(tree, [...new Set([...own, ...reaching])], own);
    const isUnread = (batch: Batch): boolean => contents.get(batch)?.isPartial === true && !own.has(batch);
    const read = new Set([...own, ...found.batches].flatMap((batch) => (isUnread(batch) ? [] : batch.files)));
    const makers =
      found.files.size > 0 || changed.size > 0 ? await tree.texts(await tree.withTrait("makes-objects")) : [];
    const doubtful = new Set([
      ...[...found.files].flatMap(([path, text]) => (read.has(path) ? [] : namesInText(text))),
      ...makers.flatMap(wordsInText),
    ]);
    const installs = [...operatorsOf(pins), ...(await kueueConfigurationsOf(tree))];
    const pool = new Pool(batches, contents, installs, doubtful, new PythonFiles(tree), await kindsByFile(tree));
    const keys = new Set(
      pool.ofKind("ConfigMap").flatMap(({ value }) => Object.keys(isMap(value.data) ? value.data : {})),
    );
    const isMounted = [...keys].some((key) => key.endsWith(".py"));
    for (const { target, value } of sites)
      for (const module of importedBy(value)) await pool.python.load(target.root, module, isMounted);
    return pool;
  }

  ofKind(kind: string): readonly PlacedObject[] {
    return this.byKind.get(kind) ?? [];
  }

  named(kind: string, name: string): readonly PlacedObject[] {
    return this.byName.get(`${lookupKindOf(kind)} ${name}`) ?? [];
  }
}
