import type { Context, Rule } from "../../rule.js";
import { jobEnvironmentOf } from "./runtime-env.js";
import { serveOf } from "./serve-config.js";
import type { Reader } from "./shape.js";

/** A rule that reports the problems with its id, which were found while the documents were read. */
export function readerRule(rule: Rule & { id: Reader["problems"][number]["rule"] }): Rule {
  const reportFrom = ({ problems }: Pick<Reader, "problems">, context: Context): void => {
    for (const problem of problems) if (problem.rule === rule.id) context.report(problem.report);
  };
  return {
    ...rule,
    service: (_service, context) => reportFrom(serveOf(context).reader, context),
    job: (_job, context) => reportFrom(jobEnvironmentOf(context), context),
  };
}
