// What to say of a key that a map doesn't have: which field it was meant to be, and where that lies.
import { nearest } from "../../../data/nearest.js";
import { atPath } from "../../../data/ref.js";
import { childOf, formatPath, isMap, type Path, type Value } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import { isRayIn, RAY_FACTS } from "../../../model/ray/releases.js";
import { move, rename, type RuleFix, safeFix, unsafeFix } from "../../rule.js";
import { fieldName } from "../field-name.js";
import type { Fields, Frame, Site } from "./shape.js";

export interface KeyPolicy {
  /** Ray rejects any other key. By default it ignores them. */
  rejectsOthers?: true;
  /** Keys that are rejected although others are ignored. */
  rejects?: readonly string[];
  /** The map has more keys than are listed, so others get no finding. */
  isOpen?: true;
  /** Keys that releases before the known ones had, each with its successor if it has one. */
  removed?: Readonly<Record<string, string | null>>;
  /** Other tools' words for a field. */
  synonyms?: Readonly<Record<string, string>>;
}

/** By convention these hold YAML anchors, and are meant to be ignored. */
const ANCHOR_HOLDER = /^(?:x-|[._])/;

interface MeantField {
  path: Path;
  /** The field is not written yet, and there is one place for it. */
  isFree: boolean;
  isRequired: boolean;
}

interface Candidate {
  path: Path;
  fields: Fields;
  written: Value | undefined;
  isOnly: boolean;
}

const entryOf = <Item>(map: Readonly<Record<string, Item>> | undefined, key: string): Item | undefined =>
  map && Object.hasOwn(map, key) ? map[key] : undefined;

const snakeCase = (key: string): string =>
  key
    .replace(/(?<=[a-z\d])[A-Z]/g, (letter) => `_${letter}`)
    .replaceAll("-", "_")
    .toLowerCase();

function fieldIn({ path, fields, written, isOnly }: Candidate, key: string): MeantField {
  const isAbsent = childOf(written, key) === undefined;
  return {
    path: [...path, key],
    isFree: isOnly && isAbsent,
    isRequired: isOnly && isAbsent && isMap(written) && fields[key]?.required === true,
  };
}

/** A map and the maps under it, nearest first. A list stands for its first item. */
function mapsUnder(frame: Frame, entersLists: boolean): Candidate[] {
  const found: Candidate[] = [{ ...frame, isOnly: true }];
  for (const { path, fields, written, isOnly } of found)
    for (const [key, shape] of Object.entries(fields)) {
      const child = childOf(written, key);
      if (shape.fields) found.push({ path: [...path, key], fields: shape.fields, written: child, isOnly });
      else if (entersLists && shape.item?.fields)
        found.push({
          path: [...path, key, 0],
          fields: shape.item.fields,
          written: childOf(child, 0),
          isOnly: isOnly && Array.isArray(child) && child.length === 1,
        });
    }
  return found;
}

function fieldElsewhere(key: string, start: Frame): MeantField | undefined {
  for (let frame: Frame | undefined = start; frame; frame = frame.parent) {
    const candidate = mapsUnder(frame, frame === start).find(({ fields }) => Object.hasOwn(fields, key));
    if (candidate) return fieldIn(candidate, key);
  }
  return undefined;
}

function placeOf({ path }: MeantField, frame: Frame): string {
  let root = frame;
  while (root.parent) root = root.parent;
  const parent = path.slice(0, -1);
  if (parent.length === root.path.length) return "at the top level";
  return typeof parent.at(-1) === "number"
    ? `in an item of ${fieldName(parent.slice(0, -1))}`
    : `under ${fieldName(parent)}`;
}

interface Intent {
  field: MeantField;
  advice: string;
  fix?: RuleFix;
}

function intentOf(key: string, site: Site, frame: Frame, policy: KeyPolicy): Intent | undefined {
  const renamed = (meant: string, advice: string, fix: typeof safeFix): Intent => {
    const field = fieldIn({ ...frame, isOnly: true }, meant);
    return field.isFree
      ? { field, advice, fix: fix(`Rename it to ${code(meant)}`, rename(site.ref, meant)) }
      : { field, advice: `${code(meant)} is already set; remove this one.` };
  };
  const word = snakeCase(key);
  const successor = entryOf(policy.removed, word);
  if (successor) return renamed(successor, `It was replaced by ${code(successor)}.`, unsafeFix);
  if (Object.hasOwn(frame.fields, word)) return renamed(word, `Did you mean ${code(word)}?`, safeFix);
  const synonym = entryOf(policy.synonyms, word);
  if (synonym && Object.hasOwn(frame.fields, synonym))
    return renamed(synonym, `Did you mean ${code(synonym)}?`, unsafeFix);

  const field = fieldElsewhere(synonym ?? word, frame);
  if (field) {
    const place = placeOf(field, frame);
    const meant = String(field.path.at(-1));
    return {
      field,
      advice: `It belongs ${place}${meant === key ? "" : `, as ${code(meant)}`}.`,
      fix: field.isFree
        ? unsafeFix(`Move it ${place.replace(/^at|^in/, "to")}`, move(site.ref, atPath(field.path)))
        : undefined,
    };
  }
  const near = nearest(key, Object.keys(frame.fields));
  return near === undefined ? undefined : renamed(near, `Did you mean ${code(near)}?`, safeFix);
}

export function reportUnknownKey(key: string, owner: Site, policy: KeyPolicy): void {
  const { frame, reader, outcome } = owner;
  const [{ certain, likely }, verified] = [reader.ray, RAY_FACTS.configErrors];
  const wasRemoved = entryOf(policy.removed, key) !== undefined;
  if (!frame || policy.isOpen || (wasRemoved && likely?.before(verified.from))) return;
  if (ANCHOR_HOLDER.test(key) && !policy.rejectsOthers) return;

  const site = owner.inside(key);
  const { field, advice, fix } = intentOf(key, site, frame, policy) ?? {};
  if (!frame.parent && reader.anchored.has(key) && !field?.isRequired) return;
  if (field) reader.meant.add(formatPath(field.path));
  const problem = `${frame.parent ? fieldName(frame.path) : "The top level"} has no field ${code(key)}`;

  if (policy.rejectsOthers || policy.rejects?.includes(key))
    return site.versioned.reject("refused-key", {
      message: `${problem}, so ${outcome}. ${advice ?? "Remove it."}`,
      fix,
    });
  if (field?.isRequired)
    return site.reject("missing-field", {
      message: `${problem}, which leaves the required ${code(String(field.path.at(-1)))} unset, so ${outcome}. ${advice ?? ""}`,
      fix,
    });
  const releases = field || isRayIn(certain, verified) ? "" : ` in Ray ${verified.from} to ${verified.to}`;
  const effect = site.family === "serve" ? "Serve drops it without a word" : "Ray ignores it unless a plugin claims it";
  site.warn("ignored-key", { message: `${problem}${releases}, so ${effect}. ${advice ?? "Remove it."}`, fix });
}
