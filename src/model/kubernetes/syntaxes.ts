import { isIP } from "node:net";
import {
  dns1035LabelFault,
  dns1123LabelFault,
  dnsSubdomainFault,
  labelValueFault,
  MAX_SUBDOMAIN_LENGTH,
  qualifiedNameFault,
  toDnsLabel,
} from "./names.js";

export interface Syntax {
  /** A clause that completes "The text …", or undefined for a valid one. */
  fault: (text: string) => string | undefined;
  /** What the author probably meant. It is offered only if it is valid. */
  repair?: (text: string) => string;
}

const MAX_PORT_NAME_LENGTH = 15;
export const MAX_PORT = 65535;

/** Shortening a name is the author's choice. */
const respelt = (name: string): string => (name.length > MAX_SUBDOMAIN_LENGTH ? name : toDnsLabel(name, Infinity));
const hyphenated = (text: string): string => text.trim().replace(/[^\w.-]+/g, "-");
const hasBackstep = (path: string): boolean => path.split("/").includes("..");

export const DNS_LABEL: Syntax = { fault: dns1123LabelFault, repair: respelt };
export const SERVICE_NAME: Syntax = { fault: dns1035LabelFault, repair: respelt };
export const SUBDOMAIN: Syntax = {
  fault: dnsSubdomainFault,
  repair: (name) => name.split(".").map(respelt).join("."),
};
export const LABEL_VALUE: Syntax = { fault: labelValueFault, repair: hyphenated };
export const QUALIFIED_NAME: Syntax = {
  fault: qualifiedNameFault,
  repair: (key) => key.split("/").map(hyphenated).join("/"),
};
export const ANNOTATION_KEY: Syntax = { ...QUALIFIED_NAME, fault: (key) => qualifiedNameFault(key.toLowerCase()) };

export const FINALIZER: Syntax = {
  fault: (name) =>
    name.includes("/") || ["kubernetes", "orphan", "foregroundDeletion"].includes(name)
      ? QUALIFIED_NAME.fault(name)
      : "needs a domain and a slash before it",
};

export const PORT_NAME: Syntax = {
  fault(name) {
    if (name.length > MAX_PORT_NAME_LENGTH)
      return `has ${name.length} characters, over the limit of ${MAX_PORT_NAME_LENGTH}`;
    if (name.includes("--")) return "may not hold two hyphens in a row";
    return dns1123LabelFault(name) ?? (/[a-z]/.test(name) ? undefined : "needs a letter");
  },
  repair: (name) => respelt(name).replace(/-{2,}/g, "-"),
};

/** A key of a ConfigMap or Secret. */
export const DATA_KEY: Syntax = {
  fault(key) {
    if (key === "") return "is empty";
    if (key.length > MAX_SUBDOMAIN_LENGTH) return `is longer than ${MAX_SUBDOMAIN_LENGTH} characters`;
    if (key === "." || key.startsWith("..")) return "may not be a dot or start with two";
    return /^[\w.-]+$/.test(key) ? undefined : "may hold only letters, digits, hyphens, underscores and dots";
  },
};

export const PATH_WITHOUT_BACKSTEPS: Syntax = {
  fault: (path) => (path === "" ? "is empty" : hasBackstep(path) ? "may not hold `..`" : undefined),
};

export const RELATIVE_PATH: Syntax = {
  fault: (path) => (path.startsWith("/") ? "must be relative to the volume" : PATH_WITHOUT_BACKSTEPS.fault(path)),
  repair: (path) => path.replace(/^\/+/, ""),
};

/** The kubelet keeps names that start with two dots for itself. */
export const PROJECTED_PATH: Syntax = {
  ...RELATIVE_PATH,
  fault: (path) => RELATIVE_PATH.fault(path) ?? (path.startsWith("..") ? "may not start with `..`" : undefined),
};

/** Kubernetes still takes leading zeros in the fields that are older than its strict parser. */
function ipVersionOf(text: string): number {
  return text.includes("%") ? 0 : isIP(text.replace(/(^|[.:])0{1,20}(?=\d)/g, "$1"));
}

export const IP_ADDRESS: Syntax = { fault: (text) => (ipVersionOf(text) ? undefined : "is not an IP address") };

export const CIDR: Syntax = {
  fault(text) {
    const [address = "", length = "", ...more] = text.trim().split("/");
    const version = ipVersionOf(address);
    const isValid =
      version && more.length === 0 && /^\d+$/.test(length) && Number(length) <= (version === 4 ? 32 : 128);
    return isValid ? undefined : "is not an address range such as `10.0.0.0/8`";
  },
  repair: (text) => `${text}/${ipVersionOf(text) === 4 ? 32 : 128}`,
};

export function repaired(text: string, { fault, repair }: Syntax): string | undefined {
  const candidate = repair?.(text);
  return candidate && !fault(candidate) ? candidate : undefined;
}
