// Kubernetes' name syntaxes. Each `…Fault` gives a clause that completes "The name …", or undefined for a valid one.
import { memoized } from "../../data/collections.js";

export const MAX_LABEL_LENGTH = 63;
export const MAX_SUBDOMAIN_LENGTH = 253;

const LABEL_VALUE = /^[A-Za-z\d](?:[\w.-]*[A-Za-z\d])?$/;
const DNS_PART = /^[a-z\d](?:[a-z\d-]*[a-z\d])?$/;

function lengthFault(text: string, max: number): string | undefined {
  if (text === "") return "is empty";
  return text.length > max ? `has ${text.length} characters, over the limit of ${max}` : undefined;
}

export function dns1123LabelFault(name: string): string | undefined {
  return (
    lengthFault(name, MAX_LABEL_LENGTH) ??
    (DNS_PART.test(name) ? undefined : "may hold only lower-case letters, digits and inner hyphens")
  );
}

export function dns1035LabelFault(name: string): string | undefined {
  return dns1123LabelFault(name) ?? (/^[a-z]/.test(name) ? undefined : "must start with a letter");
}

export function dnsSubdomainFault(name: string): string | undefined {
  const isValid = (): boolean => name.split(".").every((part) => DNS_PART.test(part));
  return (
    lengthFault(name, MAX_SUBDOMAIN_LENGTH) ??
    (isValid() ? undefined : "may hold only lower-case letters, digits, and inner hyphens and dots")
  );
}

export function labelValueFault(value: string): string | undefined {
  if (value === "") return undefined;
  return (
    lengthFault(value, MAX_LABEL_LENGTH) ??
    (LABEL_VALUE.test(value) ? undefined : "may hold only letters, digits, and inner hyphens, underscores and dots")
  );
}

/** The syntax of label keys and resource names: `name` or `prefix/name`. Annotation keys are lower-cased first. */
export const qualifiedNameFault = memoized((key): string | undefined => {
  const [name = "", prefix, ...more] = key.split("/").reverse();
  if (more.length > 0) return "may hold only one slash";
  const prefixFault = prefix === undefined ? undefined : dnsSubdomainFault(prefix);
  if (prefixFault) return `has a prefix that ${prefixFault}`;
  const nameFault = name === "" ? "is empty" : labelValueFault(name);
  return nameFault && (prefix === undefined ? nameFault : `has a part after the slash that ${nameFault}`);
});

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
