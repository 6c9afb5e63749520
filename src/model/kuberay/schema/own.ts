// The team's own CRDs, instead of the built-in schema.
import { getOrCreate } from "../../../data/collections.js";
import { Version } from "../../formats/version.js";
import type { Schema } from "../../kubernetes/schema/schema.js";
import { newestOf } from "../../releases.js";
import { builtInSchemas, RAY_KINDS, resourceSchema, type SchemaLookup } from "./kinds.js";

export interface OwnCrd {
  kind: string;
  /** The schema of a whole object, by `apiVersion`. */
  served: ReadonlyMap<string, Schema>;
}

/** No operator starts without these. */
const CORE_KINDS = Object.entries(RAY_KINDS).flatMap(([kind, { since }]) => (since ? [] : kind));

export class OwnSchemas {
  private readonly byKind: ReadonlyMap<string, OwnCrd>;
  private readonly built = new Map<string, Schema>();

  /** Of two CRDs of a kind the later wins, as it would in the cluster. */
  constructor(crds: readonly OwnCrd[]) {
    this.byKind = new Map(crds.map((crd) => [crd.kind, crd]));
  }

  /** A set without a core kind is only part of what is installed, so it says nothing about the missing kinds. */
  decides(kind: string): boolean {
    return this.byKind.has(kind) || CORE_KINDS.every((core) => this.byKind.has(core));
  }

  lookup(kuberay: Version): SchemaLookup {
    return (kind, apiVersion) => {
      if (!this.decides(kind)) return builtInSchemas(kuberay)(kind, apiVersion);
      const own = this.byKind.get(kind)?.served.get(apiVersion);
      const key = `${kuberay.toString()} ${kind} ${apiVersion}`;
      return own && getOrCreate(this.built, key, () => asResource(own, kind, kuberay));
    };
  }
}

function asResource(own: Schema, kind: string, kuberay: Version): Schema {
  const frame = resourceSchema({ type: "any" }, kuberay);
  const model = (version: Version): Schema | undefined => builtInSchemas(version)(kind, "ray.io/v1");
  const readAs = model(kuberay) ?? model(Version.of(newestOf("kuberay")));
  const common = [...(frame.fields ?? [])].filter(([key]) => key !== "spec");
  return {
    ...own,
    fields: new Map([...(own.fields ?? []), ...common]),
    required: [
      ...new Set([...(own.required ?? []), ...(frame.required ?? []).filter((key) => readAs ?? key !== "spec")]),
    ],
    readAs,
  };
}
