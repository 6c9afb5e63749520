export const MAX_FILE_BYTES = 8 * 1024 * 1024;
export const MAX_NESTING = 200;
const MAX_ALIASED_NODES = 200_000;
export const MAX_MARKS_IN_A_DOCUMENT = 1_000_000;
export const MAX_RESOURCES_IN_A_REVIEW = 5000;

const MAX_ALIASED_NODES_A_CHARACTER = 25;

/**
 * How many values a document's aliases may expand to. Many small documents must not cost more than one large one, so
 * those of a file share the limit, down to a value for each character.
 */
export function aliasLimitOf(length: number, shareOfFile: number): number {
  const share = Math.max(Math.ceil(MAX_ALIASED_NODES * shareOfFile), length);
  return Math.min(MAX_ALIASED_NODES, length * MAX_ALIASED_NODES_A_CHARACTER, share);
}
