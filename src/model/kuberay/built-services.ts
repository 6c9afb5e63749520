// The Services that the operator builds from a resource.
import type { KubeRay } from "../environment.js";
import type { Version } from "../formats/version.js";
import type { ContainerPort, Service, ServicePort } from "../kubernetes/generated/kubernetes-types.js";
import { DEFAULT_PORTS } from "../ray/flags.js";
import { DEFAULT_HTTP_PORT, SERVE_PORT_NAME } from "../ray/serve.js";
import { METRICS_PORT } from "./pod-additions.js";
import { isIncremental } from "./rollout.js";
import type { HeadGroupSpec } from "./schema/cluster-spec.js";
import type { RayServiceSpec } from "./schema/service-spec.js";
import { rayContainerOf } from "./views.js";

/** A port that the operator gives a Service. It is always TCP. */
export interface GeneratedPort {
  name: string;
  port: number;
  /** The port of the head's Ray container that it comes from. Undefined for one of the operator's defaults. */
  source?: ContainerPort;
}

export interface BuiltService {
  role: "head" | "serve";
  head: HeadGroupSpec;
  /** `headService` or `serveService`, which the operator starts from. */
  template?: Service;
}

function defaultPorts(kuberay: Version): GeneratedPort[] {
  return [
    { name: "client", port: DEFAULT_PORTS["ray-client-server-port"] },
    { name: kuberay.atLeast("1.3") ? "gcs-server" : "redis", port: DEFAULT_PORTS.port },
    { name: "dashboard", port: DEFAULT_PORTS["dashboard-port"] },
    { name: SERVE_PORT_NAME, port: DEFAULT_HTTP_PORT },
  ];
}

/** The ports that the operator adds to a Service. Of several container ports with one name, the last counts. */
export function generatedPorts({ role, head }: BuiltService, kuberay: Version): GeneratedPort[] {
  const isCarried = ({ name }: { name?: string }): boolean => role === "head" || isServePort(name, kuberay);
  const listed = rayContainerOf(head)?.ports ?? [];
  const own = listed.filter(isCarried).map((source): GeneratedPort => ({
    name: source.name || `${source.containerPort}-port`,
    port: source.containerPort,
    source,
  }));
  const ports: GeneratedPort[] = [METRICS_PORT, ...(listed.length > 0 ? own : defaultPorts(kuberay))].filter(isCarried);
  return [...new Map(ports.map((port) => [port.name, port])).values()];
}

/** An incremental upgrade creates a serve Service for each cluster, and ignores `serveService`. */
export function serveTemplateOf(spec: RayServiceSpec, kuberay: KubeRay): Service | undefined {
  return isIncremental(spec, kuberay) ? undefined : spec.serveService;
}

/** Whether a port of the head goes into the Service for Serve traffic. */
export function isServePort(name: string | undefined, kuberay: Version): boolean {
  return name === SERVE_PORT_NAME || (name?.startsWith("serve-") === true && kuberay.atLeast("1.6"));
}

export function typeOf({ template, head }: BuiltService): string {
  return template?.spec?.type || head.serviceType || "ClusterIP";
}

export interface BuiltPorts {
  generated: GeneratedPort[];
  /** The template's ports that reach the Service. */
  kept: ServicePort[];
  /** Whether the operator copies only the name and number of those. */
  isStripped: boolean;
}

export function portsOf(service: BuiltService, kuberay: Version): BuiltPorts {
  const { role, template } = service;
  const generated = generatedPorts(service, kuberay);
  const written = template?.spec?.ports ?? [];
  if (role === "head") return { generated, kept: written, isStripped: false };

  if (kuberay.before("1.6")) {
    const kept = generated.length > 0 ? [] : written.filter(({ name }) => name === SERVE_PORT_NAME).slice(0, 1);
    return { generated, kept, isStripped: true };
  }
  if (generated.length === 0) return { generated: [], kept: written, isStripped: false };
  const byName = new Map(written.map((port) => [port.name, port]));
  return {
    generated: generated.filter(({ name }) => !byName.has(name)),
    kept: generated.flatMap(({ name }) => byName.get(name) ?? []),
    isStripped: false,
  };
}
