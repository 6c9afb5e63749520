// Where a Serve config has its proxies listen.
import { type Ref, under } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import type { Group } from "../../model/kuberay/views.js";
import { DEFAULT_GRPC_PORT, DEFAULT_HTTP_PORT } from "../../model/ray/serve.js";
import type { Context } from "../rule.js";
import { type ServeConfig, serveOf } from "../shared/reading/serve-config.js";

export const MOST_NAMED = 5;

export interface Listener {
  port: number;
  /** The field that sets the port, whether or not it is written. */
  ref: Ref;
  isDefault: boolean;
}

/** The config, where it starts proxies at all. */
export function proxyConfigOf(context: Context): ServeConfig | undefined {
  const { config } = serveOf(context);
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

const groupName = (group: Group): string =>
  group.role === "head" ? "the head" : `the group ${code(group.spec.groupName)}`;
export const groupNames = (groups: Group[]): string => listed(groups.slice(0, MOST_NAMED).map(groupName));
