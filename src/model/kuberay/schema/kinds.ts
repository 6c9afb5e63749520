import { getOrCreate } from "../../../data/collections.js";
import type { Version } from "../../formats/version.js";
import type { ObjectMeta } from "../../kubernetes/generated/kubernetes-types.js";
import { kubernetesSchema } from "../../kubernetes/schema/kubernetes.js";
import type { Model } from "../../kubernetes/schema/model.js";
import type { Schema } from "../../kubernetes/schema/schema.js";
import { type ClusterSpec, clusterSpec } from "./cluster-spec.js";
import { type CronJobSpec, cronJobSpec, type JobSpec, jobSpec } from "./job-spec.js";
import { type RayServiceSpec, serviceSpec } from "./service-spec.js";

interface ResourceOf<Kind, Spec> {
  apiVersion: string;
  kind: Kind;
  metadata: ObjectMeta;
  spec: Spec;
}

export type RayResource =
  | ResourceOf<"RayCluster", ClusterSpec>
  | ResourceOf<"RayJob", JobSpec>
  | ResourceOf<"RayService", RayServiceSpec>
  | ResourceOf<"RayCronJob", CronJobSpec>;

export type RayKind = RayResource["kind"];

export const RAY_KINDS: Record<RayKind, { spec: Model<unknown>; since?: string }> = {
  RayCluster: { spec: clusterSpec },
  RayJob: { spec: jobSpec },
  RayService: { spec: serviceSpec },
  RayCronJob: { spec: cronJobSpec, since: "1.6" },
};

export function isRayKind(kind: string): kind is RayKind {
  return Object.hasOwn(RAY_KINDS, kind);
}

/** Returns the schema of a kind at an `apiVersion`, or undefined where that is not served. */
export type SchemaLookup = (kind: string, apiVersion: string) => Schema | undefined;

/** The API server reads a resource's own metadata by its Go type, which accepts a null anywhere and duplicates in lists. */
function lenient(schema: Schema): Schema {
  return {
    ...schema,
    nullable: true,
    uniqueBy: undefined,
    items: schema.items && lenient(schema.items),
    values: schema.values && lenient(schema.values),
    fields: schema.fields && new Map([...schema.fields].map(([key, field]) => [key, lenient(field)])),
  };
}

/** A whole resource around a spec. The API server drops the `status` of an applied object, so any is accepted. */
export function resourceSchema(spec: Schema, kuberay: Version): Schema {
  const fields = {
    apiVersion: kubernetesSchema("string", kuberay),
    kind: kubernetesSchema("string", kuberay),
    metadata: lenient(kubernetesSchema("ObjectMeta", kuberay)),
    spec,
    status: kubernetesSchema("any", kuberay),
  };
  return {
    type: "object",
    fields: new Map(Object.entries(fields)),
    required: ["apiVersion", "kind", "metadata", "spec"],
  };
}

const built = new Map<string, Schema>();

export function builtInSchemas(kuberay: Version): SchemaLookup {
  return (kind, groupVersion) => {
    if (!isRayKind(kind)) return undefined;
    const { spec, since } = RAY_KINDS[kind];
    const apiVersion =
      groupVersion === "ray.io/v1" ? "v1" : groupVersion === "ray.io/v1alpha1" && !since ? "v1alpha1" : undefined;
    if (!apiVersion || (since && kuberay.before(since))) return undefined;
    return getOrCreate(built, `${kuberay.toString()} ${kind} ${apiVersion}`, () =>
      resourceSchema(spec.build({ kuberay, apiVersion }), kuberay),
    );
  };
}
