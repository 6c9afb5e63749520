// What a namespace's LimitRanges fill in, and what they then reject.
import { type BuiltPod, partsOf, type PodPart } from "../kuberay/built-pods.js";
import { type Nanos, ONE, parseQuantity } from "../kubernetes/quantity.js";
import { requestIn, totalRequest } from "../kubernetes/requests.js";
import { each, throwUnknown } from "../kubernetes/unknown.js";
import { Field, fieldOf, type Neighbour } from "./neighbour.js";

export type ResourceSide = "requests" | "limits";

interface Amount {
  nanos: Nanos;
  /** The field of the LimitRange that fills it in. */
  from?: Field;
}

export interface LimitFault {
  bound: Field;
  is: "min" | "max" | "maxLimitRequestRatio" | "default";
  resource: string;
  /** Undefined where the bound is on the whole pod. */
  part?: PodPart;
  side: ResourceSide;
  /** Undefined where it is not set. For a ratio, the limit over the request. */
  amount?: Nanos;
}

const own = (quantity: string | number | undefined): Amount | undefined => {
  const nanos = parseQuantity(quantity);
  return nanos === undefined ? undefined : { nanos };
};

export class LimitRanges {
  private readonly items: Field[];

  constructor(objects: readonly Neighbour[]) {
    this.items = objects.flatMap((object) => fieldOf(object, "spec", "limits").items);
  }

  /** The API server copies `max` to `default`, and that or else `min` to `defaultRequest`. */
  defaultOf(side: ResourceSide, resource: string): Amount | undefined {
    const keys = side === "limits" ? ["default", "max"] : ["defaultRequest", "default", "max", "min"];
    const [first, ...others] = this.ofType("Container").flatMap(
      (item) => keys.map((key) => item.at(key, resource)).find(({ exists }) => exists) ?? [],
    );
    const nanos = first?.quantity;
    // Of several LimitRanges, any may be applied first.
    if (others.some(({ quantity }) => quantity !== nanos)) throwUnknown();
    return nanos === undefined ? undefined : { nanos, from: first };
  }

  /** A request is copied from the container's own limit before any default applies. */
  amountOf({ resources }: PodPart, side: ResourceSide, resource: string): Amount | undefined {
    const written = side === "limits" ? resources?.limits?.[resource] : requestIn(resources, resource);
    return own(written) ?? this.defaultOf(side, resource);
  }

  /** Undefined where no container has one. */
  totalOf(pod: BuiltPod, side: ResourceSide, resource: string): Nanos | undefined {
    if (pod.spec.resources) throwUnknown();
    if (!partsOf(pod).some((part) => this.amountOf(part, side, resource))) return undefined;
    return totalRequest(pod, (part) => this.amountOf(part, side, resource)?.nanos ?? 0n);
  }

  faultsOf(pod: BuiltPod): LimitFault[] {
    const faults: LimitFault[] = [];
    each(partsOf(pod), (part) => {
      const amountOf = (side: ResourceSide, name: string): Nanos | undefined => this.amountOf(part, side, name)?.nanos;
      for (const item of this.ofType("Container")) faults.push(...brokenBounds(item, amountOf, part));
      for (const resource of Object.keys(part.resources?.requests ?? {})) {
        const [amount = 0n, limit] = [amountOf("requests", resource), this.amountOf(part, "limits", resource)];
        if (limit?.from && amount > limit.nanos)
          faults.push({ bound: limit.from, is: "default", resource, part, side: "requests", amount });
      }
    });
    each(this.ofType("Pod"), (item) =>
      faults.push(...brokenBounds(item, (side, resource) => this.totalOf(pod, side, resource))),
    );
    return faults;
  }

  private ofType(type: string): Field[] {
    return this.items.filter((item) => item.at("type").text === type);
  }
}

function brokenBounds(
  item: Field,
  amountOf: (side: ResourceSide, resource: string) => Nanos | undefined,
  part?: PodPart,
): LimitFault[] {
  return (["max", "min", "maxLimitRequestRatio"] as const).flatMap((is) =>
    item.at(is).keys.flatMap((resource): LimitFault[] => {
      const bound = item.at(is, resource);
      const [allowed, request, limit] = [bound.quantity, amountOf("requests", resource), amountOf("limits", resource)];
      const fault = (side: ResourceSide, amount?: Nanos): LimitFault[] => [{ bound, is, resource, part, side, amount }];
      if (allowed === undefined) return [];
      if (is === "max") {
        if (limit === undefined || limit > allowed) return fault("limits", limit);
        return request !== undefined && request > allowed ? fault("requests", request) : [];
      }
      if (is === "min") {
        if (request === undefined || request < allowed) return fault("requests", request);
        return limit !== undefined && limit < allowed ? fault("limits", limit) : [];
      }
      if (!request || !limit) return fault(request ? "limits" : "requests");
      return limit * ONE > allowed * request ? fault("limits", (limit * ONE) / request) : [];
    }),
  );
}
