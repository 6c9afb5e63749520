import { Version } from "../../src/model/formats/version.js";
import { builtInSchemas, RAY_KINDS } from "../../src/model/kuberay/schema/kinds.js";

const NUMBER = "[-+]?(\\d+\\.?\\d*|\\.\\d+)";
const QUANTITY = `^${NUMBER}([numkMGTPE]|[KMGTPE]i|[eE]${NUMBER})?$`;

/** The model's conditions ask only which fields are present, so each is written as the combinations that it refuses. */
function celOf({ isMet }, keys) {
  const refused = Array.from({ length: 2 ** keys.length }, (_, bits) =>
    keys.filter((_key, index) => bits & (1 << index)),
  )
    .filter((present) => !isMet(Object.fromEntries(present.map((key) => [key, {}]))))
    .map((present) => keys.map((key) => `${present.includes(key) ? "" : "!"}has(self.${key})`).join(" && "));
  return `!(${refused.join(" || ")})`;
}

function openApiOf({ type, fields, values, items, uniqueBy, pattern, conditions = [], immutable, ...rest }) {
  const rules = [
    ...(immutable ? ["self == oldSelf"] : []),
    ...conditions.map((condition) => celOf(condition, [...fields.keys()])),
  ];
  const intOrString = { "x-kubernetes-int-or-string": true, anyOf: [{ type: "integer" }, { type: "string" }] };
  return {
    ...(type === "quantity" || type === "int-or-string" ? intOrString : { type }),
    ...rest,
    isRaysOwn: undefined,
    pattern: type === "quantity" ? QUANTITY : pattern?.source,
    properties: fields && Object.fromEntries([...fields].map(([key, field]) => [key, openApiOf(field)])),
    additionalProperties: values && openApiOf(values),
    items: items && openApiOf(items),
    "x-kubernetes-list-type": uniqueBy && (uniqueBy.length > 0 ? "map" : "set"),
    "x-kubernetes-list-map-keys": uniqueBy?.length ? uniqueBy : undefined,
    "x-kubernetes-validations": rules.length > 0 ? rules.map((rule) => ({ rule })) : undefined,
  };
}

export function crd(kind, specs) {
  const [text, map] = [{ type: "string" }, { type: "object" }];
  const versions = Object.entries(specs).map(([name, spec]) => ({
    name,
    served: true,
    subresources: { status: {} },
    schema: {
      openAPIV3Schema: { ...map, properties: { apiVersion: text, kind: text, metadata: map, spec, status: map } },
    },
  }));
  const whole = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${kind.toLowerCase()}s.ray.io` },
    spec: { group: "ray.io", names: { kind }, versions },
  };
  return JSON.parse(JSON.stringify(whole));
}

/** A release's CRDs, written out from the built-in model. */
export function modelCrds(release, kinds = Object.keys(RAY_KINDS), apiVersions = ["v1", "v1alpha1"]) {
  return kinds.flatMap((kind) => {
    const specs = apiVersions.flatMap((name) => {
      const schema = builtInSchemas(Version.of(release))(kind, `ray.io/${name}`);
      return schema ? [[name, openApiOf(schema.fields.get("spec"))]] : [];
    });
    return specs.length > 0 ? [crd(kind, Object.fromEntries(specs))] : [];
  });
}

export const specOf = ({ spec }) => spec.versions[0].schema.openAPIV3Schema.properties.spec;

/** A RayCluster CRD as JSON, with fields of its `spec` added or replaced. */
export function forkedCrd(fields = {}, release = "1.7") {
  const [cluster] = modelCrds(release, ["RayCluster"], ["v1"]);
  Object.assign(specOf(cluster).properties, fields);
  return JSON.stringify(cluster);
}
