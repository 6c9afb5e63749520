// The objects that send traffic to Ray's Services, or that select its pods.
import type { Path } from "../../data/value.js";
import { CLUSTER_LABEL } from "../kuberay/metadata.js";
import { known } from "../kubernetes/unknown.js";
import { Field, fieldOf, type Neighbour } from "./neighbour.js";

export const ROUTE_KINDS = ["Ingress", "HTTPRoute", "GRPCRoute", "VirtualService", "Route"] as const;
export const SELECTING_KINDS = ["Service", "PodDisruptionBudget"] as const;

export interface Backend {
  /** The Service's name, and the field that has it. */
  name: string;
  field: Field;
  /** A number or a name of one of the Service's ports. */
  port?: Field;
}

const backendAt = (field: Field, port?: Field): Backend[] => {
  const name = known(() => field.text);
  return name === undefined ? [] : [{ name, field, port }];
};

/** Those in the route's own namespace. */
export function backendsOf(route: Neighbour): Backend[] {
  const spec = fieldOf(route, "spec");
  const under = (list: Field, ...path: Path): Field[] => list.items.flatMap((item) => item.at(...path).items);
  if (route.kind === "Route") return backendAt(spec.at("to", "name"));
  if (route.kind === "Ingress") {
    const paths = under(spec.at("rules"), "http", "paths").map((path) => path.at("backend"));
    return [spec.at("defaultBackend"), ...paths].flatMap((backend) => {
      const port = ["number", "name"]
        .map((key) => backend.at("service", "port", key))
        .find((own) => known(() => own.exists));
      return backendAt(backend.at("service", "name"), port);
    });
  }
  if (route.kind !== "VirtualService")
    return under(spec.at("rules"), "backendRefs")
      .filter((ref) => (ref.at("kind").text ?? "Service") === "Service")
      .filter((ref) => [undefined, route.namespace].includes(ref.at("namespace").text))
      .flatMap((ref) => backendAt(ref.at("name"), ref.at("port")));
  return ["http", "tcp", "tls"]
    .flatMap((protocol) => under(spec.at(protocol), "route"))
    .flatMap((item) => backendAt(item.at("destination", "host"), item.at("destination", "port", "number")))
    .flatMap((backend) => {
      const [name = "", namespace = route.namespace] = backend.name.split(".");
      return namespace === route.namespace ? { ...backend, name } : [];
    });
}

/** The field in which an object selects the pods of one cluster. */
export function clusterSelectorOf(object: Neighbour): Field {
  return fieldOf(object, "spec", "selector", ...(object.kind === "Service" ? [] : ["matchLabels"]), CLUSTER_LABEL);
}
