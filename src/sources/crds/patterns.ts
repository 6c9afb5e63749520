// A CRD's patterns are Go's, which match in linear time. The same pattern may take JavaScript for ever, so they run on a budget.
import { createContext, Script } from "node:vm";
import { getOrCreate } from "../../data/collections.js";
import type { Pattern } from "../../model/kubernetes/schema/schema.js";

const SLOW_MS = 20;
const BUDGET_MS = 1000;
/** What JavaScript reads differently without complaint: named classes, anchors and quoting. */
const ONLY_GO = /\[:\^?[a-z]+:\]|\\[AzQC]|\\x\{/;

let runner: { script: Script; context: object } | undefined;

function compile(source: string): RegExp | undefined {
  if (ONLY_GO.test(source)) return undefined;
  const ignoresCase = source.startsWith("(?i)");
  try {
    return new RegExp(source.slice(ignoresCase ? 4 : 0), `${ignoresCase ? "i" : ""}${/\\p/i.test(source) ? "u" : ""}`);
  } catch {
    return undefined;
  }
}

/** The patterns of one file. One that cannot be read, or is tried after the time is spent, accepts everything. */
export class Patterns {
  private readonly compiled = new Map<string, Pattern>();
  private msLeft = BUDGET_MS;

  of(source: string): Pattern {
    return getOrCreate(this.compiled, source, () => {
      const expression = compile(source);
      return { source, test: (text) => !expression || this.matches(expression, text) };
    });
  }

  private matches(expression: RegExp, text: string): boolean {
    if (this.msLeft < 1) return true;
    const { script, context } = (runner ??= { script: new Script("match()"), context: createContext() });
    const start = performance.now();
    try {
      Object.assign(context, { match: () => expression.test(text) });
      return script.runInContext(context, { timeout: Math.ceil(this.msLeft) }) === true;
    } catch {
      return true;
    } finally {
      const spent = performance.now() - start;
      if (spent > SLOW_MS) this.msLeft -= spent;
    }
  }
}
