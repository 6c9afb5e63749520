// Reports an unknown key in a map: which field it was meant to be, and where that field belongs.
import { nearest } from "../../../data/nearest.js";
import { atPath } from "../../../data/ref.js";
import { childOf, formatPath, isMap, type Path, stringAt, type Value } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import { has } from "../../../model/kubernetes/unknown.js";
import { isRayIn, RAY_FACTS, type RayRange } from "../../../model/ray/releases.js";
import { move, rename, type RuleFix, unsafeFix } from "../../rule.js";
import { fieldName } from "../field-name.js";
import { fixOfGuess } from "../guess.js";
import { accepts, type Fields, type Frame, type Site } from "./shape.js";

export interface KeyPolicy {
  /** Ray rejects any other key. By default it ignores them. */
  rejectsOthers?: true;
  /** Keys that are rejected although others are ignored. */
  rejects?: readonly string[];
  /** Ray accepts more Python names than are listed, so only one that is clearly meant as another gets a warning. */
  isOpen?: true;
  /** Any other key is the user's own. */
  isFree?: true;
  /** The releases whose keys are all listed, where later ones add to them. */
  listedFor?: Required<RayRange>;
  /** Keys that releases before the known ones had, each with its successor if it has one. */
  removed?: Readonly<Record<string, string | null>>;
  /** Other tools' words for a field. */
  synonyms?: Readonly<Record<string, string>>;
}

/** By convention these contain YAML anchors, and are meant to be ignored. */
const ANCHOR_HOLDER = /^(?:x-|[._])/;

/** A map in which a key may belong. */
interface Candidate {
  path: Path;
  fields: Fields;
  written: Value | undefined;
  /** It is not one of several items of a list. */
  isOnly: boolean;
}

const snakeCase = (key: string): string =>
  key
    .replace(/^--/, "")
    .replace(/(?<=[a-z\d])[A-Z]/g, (letter) => `_${letter}`)
    .replaceAll("-", "_")
    .toLowerCase();

/** The field is not written yet, and there is one place for it. */
const isFree = ({ written, isOnly }: Candidate, field: string): boolean =>
  isOnly && childOf(written, field) === undefined;

/** A map and the maps under it, nearest first. For a list, its first item is used. */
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

/** The nearest map that has the field, looking outwards from the frame. */
function mapWithField(field: string, frame: Frame, entersLists = true): Candidate | undefined {
  const map = mapsUnder(frame, entersLists).find(({ fields }) => Object.hasOwn(fields, field));
  return map ?? (frame.parent && mapWithField(field, frame.parent, false));
}

function placeOf(path: Path, frame: Frame): string {
  if (frame.parent) return placeOf(path, frame.parent);
  if (path.length === frame.path.length) return "at the top level";
  return typeof path.at(-1) === "number" ? `in an item of ${fieldName(path.slice(0, -1))}` : `under ${fieldName(path)}`;
}

interface Intent {
  map: Candidate;
  field: string;
  advice: string;
  fix?: RuleFix;
}

function intentOf(key: string, site: Site, frame: Frame, policy: KeyPolicy): Intent | undefined {
  const renamed = (field: string, fix: typeof unsafeFix, advice = `Did you mean ${code(field)}?`): Intent => {
    const map = { ...frame, isOnly: true };
    return isFree(map, field)
      ? { map, field, advice, fix: fix(`Rename it to ${code(field)}`, rename(site.ref, field)) }
      : { map, field, advice: `${code(field)} is already set, so remove this key.` };
  };
  const word = snakeCase(key);
  const successor = stringAt(policy.removed, [word]);
  if (successor) return renamed(successor, unsafeFix, `It was replaced by ${code(successor)}.`);
  if (Object.hasOwn(frame.fields, word)) return renamed(word, fixOfGuess(key, word));
  const field = stringAt(policy.synonyms, [word]) ?? word;
  if (Object.hasOwn(frame.fields, field)) return renamed(field, unsafeFix);

  const map = mapWithField(field, frame);
  if (map) {
    const place = placeOf(map.path, frame);
    const advice = `The key belongs ${place}${field === key ? "" : `, as ${code(field)}`}.`;
    const fix = unsafeFix(`Move it ${place.replace(/^at|^in/, "to")}`, move(site.ref, atPath([...map.path, field])));
    return { map, field, advice, fix: isFree(map, field) ? fix : undefined };
  }
  const near = nearest(key, Object.keys(frame.fields));
  if (near === undefined && policy.isOpen && word !== key) return renamed(word, unsafeFix);
  return near === undefined ? undefined : renamed(near, fixOfGuess(key, near));
}

export function reportUnknownKey(key: string, owner: Site, policy: KeyPolicy): void {
  const { frame, reader, outcome } = owner;
  const [{ certain, likely }, verified] = [reader.ray, RAY_FACTS.configErrors];
  const wasRemoved = has(policy.removed, key);
  if (!frame || policy.isFree || (wasRemoved && likely?.before(verified.from))) return;
  if (ANCHOR_HOLDER.test(key) && !policy.rejectsOthers) return;

  const site = owner.inside(key);
  const { map, field = "", advice, fix: guess } = intentOf(key, site, frame, policy) ?? {};
  const [shape, value = null] = [map?.fields[field], frame.written[key]];
  // Under its right name the value is read, and may turn out to be wrong too.
  const fix =
    guess && map && shape && !accepts(shape, value, owner.with({ path: [...map.path, field] })) ? undefined : guess;
  const mayExist = policy.isOpen && key === snakeCase(key);
  if (mayExist && !map) return;
  const isRequired = map && isFree(map, field) && isMap(map.written) && map.fields[field]?.required;
  if (!frame.parent && reader.anchored.has(key) && !isRequired) return;
  if (map) reader.meant.add(formatPath([...map.path, field]));
  const problem = `${code(key)} is not a known field ${frame.parent ? `of ${fieldName(frame.path)}` : "at the top level"}`;

  if (policy.rejectsOthers || policy.rejects?.includes(key))
    return site
      .with({
        isUnproven: site.isUnproven ?? mayExist,
        verified: (map ? undefined : policy.listedFor) ?? site.verified,
      })
      .versioned.reject("refused-key", { message: `${problem}. ${outcome}. ${advice ?? "Remove the key."}`, fix });
  if (isRequired)
    return site.reject("missing-field", {
      message: `${problem}, so the required field ${code(field)} is missing. ${outcome}. ${advice ?? ""}`,
      fix,
    });
  const releases = map || isRayIn(certain, verified) ? "" : ` in Ray ${verified.from} to ${verified.to}`;
  const effect = site.family === "serve" ? "Serve silently ignores it" : "Ray ignores it unless a plugin handles it";
  site.warn("ignored-key", { message: `${problem}${releases}. ${effect}. ${advice ?? "Remove the key."}`, fix });
}
