import { distance } from "fastest-levenshtein";

const LONGEST_WORD = 100;
const simplified = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, "");

function isTransposition(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
}

/** The one candidate that `word` is clearly a misspelling of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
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
