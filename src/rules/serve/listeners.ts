// Where Serve's proxies listen, and which ports the pods declare for them.
import { type Ref, under } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { RayServiceSpec } from "../../model/kuberay/schema/service-spec.js";
import { type Group, rayContainerOf } from "../../model/kuberay/views.js";
import type { Container, ContainerPort, Probe } from "../../model/kubernetes/generated/kubernetes-types.js";
import type { Context } from "../rule.js";
import { type ServeConfig, serveOf } from "../shared/reading/serve-config.js";

export const DEFAULT_HTTP_PORT = 8000;
export const DEFAULT_GRPC_PORT = 9000;
export const SERVE_PORT_NAME = "serve";

const PROXY_PATH = /^\/?-\/(?:healthz|routes)$/;
const PROXY_URL = /(?:localhost|127\.0\.0\.1):(\d{1,5})\/-\/(?:healthz|routes)/;

export interface Listener {
  port: number;
  /** The field that sets the port, whether or not it is written. */
  ref: Ref;
  isDefault: boolean;
}

/** The config, where it starts proxies at all. */
export function proxyConfigOf(service: RayServiceSpec, context: Context): ServeConfig | undefined {
  const { config } = serveOf(service, context);
  return config?.proxy_location === "Disabled" ? undefined : config;
}

function listenerOf(config: ServeConfig, key: "http_options" | "grpc_options", fallback: number): Listener {
  const port = config[key]?.port;
  return { port: port ?? fallback, ref: under(config.ref, key, "port"), isDefault: port === undefined };
}

export const httpListener = (config: ServeConfig): Listener => listenerOf(config, "http_options", DEFAULT_HTTP_PORT);

/** Serve starts a gRPC proxy only where it has servicers. */
export function grpcListener(config: ServeConfig): Listener | undefined {
  const listener = listenerOf(config, "grpc_options", DEFAULT_GRPC_PORT);
  return config.grpc_options?.grpc_servicer_functions?.length && listener.port > 0 ? listener : undefined;
}

export const shownPort = ({ port, isDefault }: Listener): string => (isDefault ? `${port}, its default` : String(port));

export function servePortOf(container: Container | undefined): ContainerPort | undefined {
  return container?.ports?.find(({ name }) => name === SERVE_PORT_NAME);
}

/** The operator's own readiness probe of a RayService's worker also asks the local Serve proxy. */
export function hasDefaultReadiness(group: Group): boolean {
  const container = rayContainerOf(group.spec);
  return container !== undefined && container.readinessProbe === undefined;
}

/** The port on which a probe asks a Serve proxy, if it does. */
export function probedProxyPort(probe: Probe | undefined, container: Container): number | undefined {
  const { httpGet, exec } = probe ?? {};
  if (httpGet && PROXY_PATH.test(httpGet.path ?? ""))
    return typeof httpGet.port === "number"
      ? httpGet.port
      : container.ports?.find(({ name }) => name === httpGet.port)?.containerPort;
  const port = PROXY_URL.exec(exec?.command?.join(" ") ?? "")?.[1];
  return port === undefined ? undefined : Number(port);
}

export const listenerName = (group: Group): string =>
  group.role === "head" ? "the head" : `the group ${code(group.spec.groupName)}`;
