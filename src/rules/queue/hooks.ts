import { type Queueing, queueingOf } from "../../model/neighbours/queues.js";
import type { Context, Hooks } from "../rule.js";

export const STAYS_SUSPENDED = "Kueue never admits it, so it stays suspended.";

export function whenQueued(visit: (queueing: Queueing, context: Context) => void): Pick<Hooks, "resource"> {
  return {
    resource(_resource, context) {
      const queueing = queueingOf(context, context.neighbours);
      if (queueing) visit(queueing, context);
    },
  };
}
