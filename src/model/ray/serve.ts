// Where Serve's proxies listen unless the config moves them, and how a pod refers to them.
import type { Container, Probe } from "../kubernetes/generated/kubernetes-types.js";

export const DEFAULT_HTTP_PORT = 8000;
export const DEFAULT_GRPC_PORT = 9000;
export const SERVE_PORT_NAME = "serve";

const PROXY_PATH = /^\/?-\/(?:healthz|routes)$/;
const PROXY_URL = /(?:localhost|127\.0\.0\.1):(\d{1,5})\/-\/(?:healthz|routes)/;

/** The port on which a probe checks a Serve proxy, if it does. */
export function probedProxyPort(probe: Probe | undefined, container: Container): number | undefined {
  const { httpGet, exec } = probe ?? {};
  if (httpGet && PROXY_PATH.test(httpGet.path ?? ""))
    return typeof httpGet.port === "number"
      ? httpGet.port
      : container.ports?.find(({ name }) => name === httpGet.port)?.containerPort;
  const port = PROXY_URL.exec(exec?.command?.join(" ") ?? "")?.[1];
  return port === undefined ? undefined : Number(port);
}
