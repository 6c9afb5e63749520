import { differsOnlyInCase } from "../../data/nearest.js";
import { safeFix, unsafeFix } from "../rule.js";

/** The kind of fix for a guess at a name or a unit: it is safe only where nothing but letter case differs. */
export const fixOfGuess = (written: string, meant: string): typeof safeFix =>
  differsOnlyInCase(written, meant) ? safeFix : unsafeFix;
