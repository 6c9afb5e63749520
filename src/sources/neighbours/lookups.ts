import { getOrCreate, groupBy } from "../../data/collections.js";
import { stringAt, type ValueMap } from "../../data/value.js";
import { isRayKind } from "../../model/kuberay/schema/kinds.js";
import { isObjectKind, type NeighbourKind } from "../../model/neighbours/kinds.js";
import type { Code, CodeSource, Lookup, Neighbours } from "../../model/neighbours/lookup.js";
import type { Neighbour, RenderedObject } from "../../model/neighbours/neighbour.js";
import { knownText } from "../declarations.js";
import { filesOfModule } from "../python/files.js";
import { evidenceInBuild, evidenceInChange, evidenceNearby } from "./evidence.js";
import { Pool } from "./pool.js";
import type { Site } from "./search.js";
import { type Seen, Sight } from "./sight.js";

/** Answers the rules' questions about one resource, and remembers the answers. */
export class Lookups implements Neighbours {
  readonly namespace: string | undefined;
  readonly writtenName?: string;
  readonly earlier?: { name: string; neighbours: Lookups };
  /** What each question got. Two trees with the same answers give the same findings. */
  readonly answers = new Map<string, unknown>();
  /** The files that the answers came from. */
  readonly files = new Set<string>();
  private readonly sight: Sight;
  private readonly lists = new Map<string, { objects: Neighbour[]; isComplete: boolean }>();

  constructor(pool: Pool, site: Site, earlier?: Lookups) {
    this.sight = new Sight(pool, site);
    this.namespace = knownText(this.sight.namespace);
    this.writtenName = site.writtenName;
    this.earlier = earlier && {
      name: stringAt(earlier.sight.site.value, ["metadata", "name"]) ?? "",
      neighbours: earlier,
    };
  }

  has(kind: NeighbourKind, test?: (value: ValueMap) => boolean): boolean {
    const isHere = this.sight.pool.ofKind(kind).some(({ value }) => test?.(value) ?? true);
    return isHere || this.earlier?.neighbours.has(kind, test) === true;
  }

  lookup(kind: NeighbourKind, name: string): Lookup {
    const result = this.find(kind, name);
    const object = result.is === "found" ? result.object : result.is === "absent" ? result.evidence?.object : undefined;
    if (object) this.note(`${result.is} ${kind} ${name}`, [object]);
    return result;
  }

  all(kind: NeighbourKind, namespace?: string): Neighbour[] {
    return this.list(kind, namespace).objects;
  }

  isComplete(kind: NeighbourKind): boolean {
    return this.list(kind).isComplete && !this.sight.mayHaveMore(kind);
  }

  code(module: string, source: CodeSource): Code | undefined {
    const { pool, site } = this.sight;
    const found = pool.python.code(site.target.root, module, source);
    if (!found) return undefined;
    const { names, deployments, ...rest } = found.module;
    const kinds = [...names].map(([name, { is, parameters }]) => [name, is, parameters]);
    this.answers.set(`code ${module}`, [kinds, [...deployments.keys()], rest]);
    for (const file of found.at(1).inputs) this.files.add(file);
    return found;
  }

  hasModule(module: string): boolean {
    return filesOfModule(this.sight.pool.batches.tree, module).length > 0;
  }

  private note(question: string, objects: readonly RenderedObject[]): void {
    this.answers.set(
      question,
      objects.map(({ kind, name, value }) => (isRayKind(kind) ? name : value)),
    );
    for (const file of objects.flatMap(({ inputs }) => inputs)) this.files.add(file);
  }

  private find(kind: NeighbourKind, name: string): Lookup {
    const { sight } = this;
    const named = sight.pool.named(kind, name);
    const own = sight.among(named.filter(({ batch }) => batch === sight.batch));
    const seen = own.some(({ closeness }) => closeness === "together") ? own : sight.among(named);
    const object = sight.choose(seen);
    if (object) return { is: "found", object };
    if (seen.some(({ closeness }) => closeness !== "possible") || sight.pool.doubtful.has(name))
      return { is: "unknown" };
    const inBuild = evidenceInBuild(sight, kind, name);
    if (inBuild) return { is: "absent", evidence: inBuild };
    if (sight.mayHaveMore(kind)) return { is: "unknown" };
    const earlier = this.earlier?.neighbours.sight;
    const inChange = earlier && evidenceInChange(sight, earlier, kind, name);
    // What may have stood in for it all along is no reason to think that it was moved.
    const isNew = ({ object: { batch } }: Seen): boolean =>
      !earlier?.pool.named(kind, name).some((old) => old.batch.target.id === batch.target.id);
    if (inChange?.is === "removed" ? seen.some(isNew) : seen.length > 0) return { is: "unknown" };
    return { is: "absent", evidence: inChange ?? evidenceNearby(sight, kind, name) };
  }

  private list(kind: NeighbourKind, namespace?: string): { objects: Neighbour[]; isComplete: boolean } {
    const question = `all ${kind} ${namespace ?? ""}`;
    return getOrCreate(this.lists, question, () => {
      const { sight } = this;
      const seen = sight.among(sight.pool.ofKind(kind), namespace);
      const chosen = [...groupBy(seen, ({ object }) => object.name).values()].flatMap((own) => {
        // Several deployers may each label one namespace, and a cluster may have several operators.
        const together = own.filter(({ closeness, object }) => closeness === "together" && !object.mayDiffer);
        const all = !isObjectKind(kind) ? own : kind === "Namespace" ? together : [];
        return all.length > 0 ? all.map((one) => sight.neighbourOf(one)) : [sight.choose(own)];
      });
      const objects = chosen.filter((object) => object !== undefined);
      if (objects.length > 0) this.note(question, objects);
      return { objects, isComplete: objects.length === chosen.length };
    });
  }
}
