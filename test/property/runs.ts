import fc from "fast-check";

export const seed = Number(process.env.PROPERTY_SEED ?? 20260101);
export const runs = Number(process.env.PROPERTY_RUNS ?? 50);
if (!Number.isInteger(seed) || !Number.isInteger(runs) || runs < 1)
  throw new Error("PROPERTY_SEED must be a whole number, and PROPERTY_RUNS a positive one");

export const TIMEOUT = 60_000 + runs * 1000;

/** A cheap property asks for a multiple of the runs. */
export const holds = (property, multiple = 1) =>
  fc.assert(property, { seed, numRuns: Math.ceil(runs * multiple), includeErrorInReport: true });
