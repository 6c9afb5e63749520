import { distance } from "fastest-levenshtein";

const LONGEST_WORD = 100;
const simplified = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, "");

/** Few letters tell these apart, so one looks like a misspelling of the other. */
const OPPOSITES = [
  ["enable", "disable"],
  ["include", "exclude"],
  ["min", "max"],
  ["upscal", "downscal"],
  ["ingress", "egress"],
  ["internal", "external"],
] as const;
const NEGATIONS = ["no", "non", "not", "un", "dis"];

function isTransposition(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
}

function isReversalOf(a: string, b: string): boolean {
  if (NEGATIONS.some((negation) => a.includes(negation) && a.replace(negation, "") === b)) return true;
  return OPPOSITES.some(
    ([one, other]) => a.includes(one) && b.includes(other) && distance(a.replace(one, other), b) < distance(a, b),
  );
}

export function areOpposites(a: string, b: string): boolean {
  const [first, second] = [simplified(a), simplified(b)];
  return isReversalOf(first, second) || isReversalOf(second, first);
}

export const differsOnlyInCase = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

function closest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > LONGEST_WORD) return undefined;
  const wanted = simplified(word);
  const allowed = wanted.length < 3 ? 0 : wanted.length < 8 ? 1 : wanted.length < 16 ? 2 : 3;
  const [best, second] = [...candidates]
    .map((candidate) => {
      const other = simplified(candidate);
      return { candidate, edits: wanted !== other && isTransposition(wanted, other) ? 1 : distance(wanted, other) };
    })
    .filter(({ edits }) => edits <= allowed)
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits !== second?.edits ? best.candidate : undefined;
}

/** The one candidate that `word` is clearly a misspelling of. Never one that means the opposite. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const near = closest(word, candidates);
  return near !== undefined && areOpposites(word, near) ? undefined : near;
}

/** The one candidate that is spelled nearly like `word`, and means the opposite. */
export function nearestOpposite(word: string, candidates: Iterable<string>): string | undefined {
  const near = closest(word, candidates);
  return near !== undefined && areOpposites(word, near) ? near : undefined;
}
