import type { Place } from "../../data/place.js";
import { childOf, isMap, isScalar, type Path, Unknown, type Value, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import { type Nanos, parseQuantity } from "../kubernetes/quantity.js";
import { throwUnknown } from "../kubernetes/unknown.js";
import type { NeighbourKind } from "./kinds.js";

/** Something outside a Ray resource that a finding rests on. */
export interface Witness {
  /** Such as "ClusterQueue `vision`". */
  title: string;
  place(): Place | Promise<Place>;
  /** The files whose change can change it. */
  inputs: readonly string[];
}

/** An object of the repository, as it is rendered. */
export interface RenderedObject {
  kind: NeighbourKind;
  name: string;
  /** Undefined where it is cluster-wide, or goes wherever it is applied. */
  namespace?: string;
  value: ValueMap;
  /** Its name before a kustomization changed it. */
  writtenName?: string;
  locate(path: Path): Place | Promise<Place>;
  inputs: readonly string[];
}

/** The same, seen from one Ray resource. */
export interface Neighbour extends RenderedObject {
  /** The files show that it reaches the resource's cluster and namespace just as it is. Only this can prove an error. */
  isCertain: boolean;
  /** It is applied together with the resource. */
  isBeside: boolean;
}

export const titleOf = ({ kind, name }: RenderedObject): string =>
  kind === "Operator" ? "the operator's install" : `${kind} ${code(name)}`;

/** A cursor over a neighbour, which no schema has checked. A wrong type reads as absent, and an unknown value throws. */
export class Field implements Witness {
  constructor(
    readonly object: RenderedObject,
    private readonly path: Path,
    private readonly written: Value | undefined,
  ) {}

  at(...path: Path): Field {
    const step = (value: Value | undefined, key: string | number): Value | undefined =>
      value instanceof Unknown ? value : (childOf(value, key) ?? childOf(value, Unknown.KEY));
    return new Field(this.object, [...this.path, ...path], path.reduce(step, this.written));
  }

  private get value(): Value | undefined {
    return this.written instanceof Unknown ? throwUnknown() : this.written;
  }

  get exists(): boolean {
    return (this.value ?? null) !== null;
  }

  get text(): string | undefined {
    const { value } = this;
    return isScalar(value) && value !== null ? String(value) : undefined;
  }

  /** A text of the user's own, such as code, in which what looks like a placeholder is none. */
  get verbatim(): string | undefined {
    return this.written instanceof Unknown ? this.written.text : this.text;
  }

  get quantity(): Nanos | undefined {
    return parseQuantity(this.text);
  }

  get items(): Field[] {
    const { value } = this;
    return Array.isArray(value) ? value.map((_item, index) => this.at(index)) : [];
  }

  get texts(): string[] {
    return this.items.flatMap(({ text }) => text ?? []);
  }

  get keys(): string[] {
    const { value } = this;
    return !isMap(value) ? [] : Object.hasOwn(value, Unknown.KEY) ? throwUnknown() : Object.keys(value);
  }

  get textMap(): Record<string, string> {
    return Object.fromEntries(this.keys.map((key) => [key, this.at(key).text ?? ""]));
  }

  get title(): string {
    return titleOf(this.object);
  }

  get inputs(): readonly string[] {
    return this.object.inputs;
  }

  place(): Place | Promise<Place> {
    return this.object.locate(this.path);
  }
}

export const fieldOf = (object: RenderedObject, ...path: Path): Field =>
  new Field(object, [], object.value).at(...path);

export const nameFieldOf = (object: RenderedObject): Field => fieldOf(object, "metadata", "name");
