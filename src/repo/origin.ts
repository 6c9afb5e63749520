import { type Change, retarget } from "../data/change.js";
import type { LineEdit, Place, RelatedPlace } from "../data/place.js";
import type { Fix } from "../data/result.js";
import type { Path } from "../data/value.js";

export interface Location {
  /** Where a person would edit. */
  place: Place;
  /** Only exact places get fixes. */
  exact: boolean;
  related?: RelatedPlace[];
  /** A sentence for the end of the message, on how the value got there. */
  note?: string;
  /** The repository doesn't write this value: it is a default of a chart that it uses. */
  byDefault?: true;
}

/** `title` and `safe` replace the rule's own, where the edit in the source differs from the change of the resource. */
export interface Edit extends Partial<Fix> {
  edits: LineEdit[];
  /** It is made through an alias, and so changes other fields too. */
  isShared?: true;
}

/** Says where a value's fields came from. A path may name a missing field, or go on inside a string that contains YAML. */
export interface Origin {
  /** @param isAboutKey The field's name is wrong, not its value. */
  locate(path: Path, isAboutKey?: boolean): Location | Promise<Location>;
  edit(changes: readonly Change[]): Edit | undefined | Promise<Edit | undefined>;
}

/** The origin of a value that is written in a file as it is. */
export interface WrittenOrigin {
  locate(path: Path, isAboutKey?: boolean): Location;
  edit(changes: readonly Change[]): Edit | undefined;
  /** How the number at a path is written. */
  spelling?(path: Path): string | undefined;
}

/** The origin of the same value under other paths. */
export function mappedOrigin(origin: WrittenOrigin, map: (path: Path) => Path): WrittenOrigin {
  return {
    locate: (path, isAboutKey) => origin.locate(map(path), isAboutKey),
    edit: (changes) => origin.edit(changes.map((change) => retarget(change, map))),
    spelling: (path) => origin.spelling?.(map(path)),
  };
}

export const originAt = (origin: WrittenOrigin, prefix: Path): WrittenOrigin =>
  mappedOrigin(origin, (path) => [...prefix, ...path]);

/** For a value that can be pointed to, and not edited. */
export function inexactOrigin(placeOf: (path: Path) => Place): WrittenOrigin {
  return { locate: (path) => ({ place: placeOf(path), exact: false }), edit: () => undefined };
}
