import { startOf } from "../../data/place.js";
import type { Impact } from "../../data/result.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import type { Comparison } from "./comparison.js";
import { impactOf } from "./impacts.js";
import { isSameObject } from "./pairing.js";

/** The resources whose files stay, and which their Application or Flux object no longer deploys. */
export function undeployed(comparison: Comparison): { impact: Impact; diagnostic: SourceDiagnostic }[] {
  const { scope, after, pairs } = comparison;
  const unread = new Set([...after.loaded.keys()].flatMap((own) => (own.isStandIn ? scope.earlier.get(own) : [])));
  return [...pairs].flatMap(([head, base]) => {
    const { delivery } = base.target;
    const isLeft = delivery && !head.target.delivery && !head.target.isRelease && !unread.has(base.target);
    const impact = isLeft && isSameObject(base.name, head.name) && impactOf(base, undefined, comparison);
    if (!impact) return [];
    const condition =
      delivery.tool === "Flux"
        ? "if its Kustomization has `prune: true`"
        : "if its Application prunes, or is removed with a finalizer";
    const message = `The files of ${code(base.name.name)} stay, but ${code(delivery.place.file)} no longer deploys them. ${delivery.tool} deletes it ${condition}. Otherwise it keeps running, unmanaged.`;
    const notice = { rule: "deploy/no-longer-deployed", message } as const;
    return {
      impact: { ...impact, notices: [notice] },
      diagnostic: { ...notice, place: startOf(head.target.root), subject: JSON.stringify(base.name) },
    };
  });
}
