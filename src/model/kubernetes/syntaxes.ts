import { isIP } from "node:net";
import { memoized } from "../../data/collections.js";

export interface Syntax {
  /** A clause that completes "X is not a valid name: it …", or undefined for a valid text. */
  fault: (text: string) => string | undefined;
  /** What the author probably meant. It is offered only if it is valid. */
  repair?: (text: string) => string;
}

export const MAX_LABEL_LENGTH = 63;
export const MAX_SUBDOMAIN_LENGTH = 253;
const MAX_PORT_NAME_LENGTH = 15;
export const MAX_PORT = 65535;
export const PROTOCOLS = ["TCP", "UDP", "SCTP"];

const ENDS = "and start and end with a letter or digit";
const DNS_PART = /^[a-z\d](?:[a-z\d-]*[a-z\d])?$/;

/** The closest DNS-1123 label: `GPU_workers` and `gpuWorkers` give `gpu-workers`. */
export function toDnsLabel(name: string, maxLength = MAX_LABEL_LENGTH): string {
  return name
    .slice(0, MAX_SUBDOMAIN_LENGTH)
    .replace(/([a-z\d])([A-Z])/g, "$1-$2")
    .toLowerCase()
    .replace(/[^a-z\d-]+/g, "-")
    .replace(/^-+/, "")
    .slice(0, maxLength)
    .replace(/-+$/, "");
}

function lengthError(text: string, max: number): string | undefined {
  if (text === "") return "is empty";
  return text.length > max ? `has ${text.length} characters, over the limit of ${max}` : undefined;
}

/** Shortening a name is the author's choice. */
const normalized = (name: string): string => (name.length > MAX_SUBDOMAIN_LENGTH ? name : toDnsLabel(name, Infinity));
const hyphenated = (text: string): string => text.trim().replace(/[^\w.-]+/g, "-");
const hasBackstep = (path: string): boolean => path.split("/").includes("..");

export const DNS_LABEL: Syntax = {
  fault: (name) =>
    lengthError(name, MAX_LABEL_LENGTH) ??
    (DNS_PART.test(name) ? undefined : `must contain only lowercase letters, digits and \`-\`, ${ENDS}`),
  repair: normalized,
};

/** A DNS-1035 label. */
export const SERVICE_NAME: Syntax = {
  fault: (name) => DNS_LABEL.fault(name) ?? (/^[a-z]/.test(name) ? undefined : "must start with a letter"),
  repair: normalized,
};

export const SUBDOMAIN: Syntax = {
  fault: (name) =>
    lengthError(name, MAX_SUBDOMAIN_LENGTH) ??
    (name.split(".").every((part) => DNS_PART.test(part))
      ? undefined
      : "must contain only lowercase letters, digits, `-` and `.`, with a letter or digit at both ends and around each dot"),
  repair: (name) => name.split(".").map(normalized).join("."),
};

/** A `generateName`, which may end in a hyphen. */
export const NAME_PREFIX: Syntax = { fault: (prefix) => SUBDOMAIN.fault(prefix.replace(/.-$/, "a")) };

export const LABEL_VALUE: Syntax = {
  fault(value) {
    if (value.length > MAX_LABEL_LENGTH) return lengthError(value, MAX_LABEL_LENGTH);
    const isValid = /^(?:[A-Za-z\d](?:[\w.-]*[A-Za-z\d])?)?$/.test(value);
    return isValid ? undefined : `must contain only letters, digits, \`-\`, \`_\` and \`.\`, ${ENDS}`;
  },
  repair: hyphenated,
};

/** Label keys and resource names: `name` or `prefix/name`. */
export const QUALIFIED_NAME: Syntax = {
  fault: memoized((key) => {
    const [name = "", prefix, ...more] = key.split("/").reverse();
    if (more.length > 0) return "must contain only one slash";
    const prefixError = prefix === undefined ? undefined : SUBDOMAIN.fault(prefix);
    if (prefixError) return `has an invalid prefix, which ${prefixError}`;
    const nameError = name === "" ? "is empty" : LABEL_VALUE.fault(name);
    return nameError && (prefix === undefined ? nameError : `has an invalid part after the slash, which ${nameError}`);
  }),
  repair: (key) => key.split("/").map(hyphenated).join("/"),
};

export const ANNOTATION_KEY: Syntax = { ...QUALIFIED_NAME, fault: (key) => QUALIFIED_NAME.fault(key.toLowerCase()) };

export const FINALIZER: Syntax = {
  fault: (name) =>
    name.includes("/") || ["kubernetes", "orphan", "foregroundDeletion"].includes(name)
      ? QUALIFIED_NAME.fault(name)
      : "must start with a domain and a slash",
};

export const PORT_NAME: Syntax = {
  fault(name) {
    if (name.length > MAX_PORT_NAME_LENGTH) return lengthError(name, MAX_PORT_NAME_LENGTH);
    if (name.includes("--")) return "must not contain two hyphens in a row";
    return DNS_LABEL.fault(name) ?? (/[a-z]/.test(name) ? undefined : "must contain a letter");
  },
  repair: (name) => normalized(name).replace(/-{2,}/g, "-"),
};

/** A key of a ConfigMap or Secret. */
export const DATA_KEY: Syntax = {
  fault(key) {
    if (key === "" || key.length > MAX_SUBDOMAIN_LENGTH) return lengthError(key, MAX_SUBDOMAIN_LENGTH);
    if (key === "." || key.startsWith("..")) return "must not be `.` or start with `..`";
    return /^[\w.-]+$/.test(key) ? undefined : "must contain only letters, digits, `-`, `_` and `.`";
  },
};

export const PATH_WITHOUT_BACKSTEPS: Syntax = {
  fault: (path) => (path === "" ? "is empty" : hasBackstep(path) ? "must not contain `..`" : undefined),
};

export const ABSOLUTE_PATH: Syntax = {
  fault: (path) => (path.startsWith("/") ? undefined : "must start with a slash"),
  repair: (path) => path && `/${path}`,
};

export const RELATIVE_PATH: Syntax = {
  fault: (path) => (path.startsWith("/") ? "must be relative to the volume" : PATH_WITHOUT_BACKSTEPS.fault(path)),
  repair: (path) => path.replace(/^\/+/, ""),
};

/** The kubelet keeps names that start with two dots for itself. */
export const PROJECTED_PATH: Syntax = {
  ...RELATIVE_PATH,
  fault: (path) => RELATIVE_PATH.fault(path) ?? (path.startsWith("..") ? "must not start with `..`" : undefined),
};

/** Kubernetes still accepts leading zeros in the fields that are older than its strict parser. */
function ipVersionOf(text: string): number {
  return text.includes("%") ? 0 : isIP(text.replace(/(^|[.:])0{1,20}(?=\d)/g, "$1"));
}

export const IP_ADDRESS: Syntax = { fault: (text) => (ipVersionOf(text) ? undefined : "must be an IP address") };

export const CIDR: Syntax = {
  fault(text) {
    const [address = "", length = "", ...more] = text.trim().split("/");
    const version = ipVersionOf(address);
    const isValid =
      version && more.length === 0 && /^\d+$/.test(length) && Number(length) <= (version === 4 ? 32 : 128);
    return isValid ? undefined : "must be an address range such as `10.0.0.0/8`";
  },
  repair: (text) => `${text}/${ipVersionOf(text) === 4 ? 32 : 128}`,
};

export function repaired(text: string, { fault, repair }: Syntax): string | undefined {
  const candidate = repair?.(text);
  return candidate && !fault(candidate) ? candidate : undefined;
}
