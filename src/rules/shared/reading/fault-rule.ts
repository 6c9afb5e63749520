import type { Context, Rule } from "../../rule.js";
import { jobEnvironmentOf } from "./runtime-env.js";
import { serveOf } from "./serve-config.js";
import type { Reader } from "./shape.js";

/** A rule that reports the faults of its id, which were found while the documents were read. */
export function readFaultRule(rule: Rule & { id: Reader["faults"][number]["rule"] }): Rule {
  const reportFrom = ({ faults }: Pick<Reader, "faults">, context: Context): void => {
    for (const fault of faults) if (fault.rule === rule.id) context.report(fault.report);
  };
  return {
    ...rule,
    service: (_service, context) => reportFrom(serveOf(context).reader, context),
    job: (_job, context) => reportFrom(jobEnvironmentOf(context), context),
  };
}
