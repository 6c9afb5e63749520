import { memoized } from "../../data/collections.js";
import { code, counted } from "../../data/words.js";

/** An exact amount, in billionths: Kubernetes keeps no finer part. */
export type Nanos = bigint;

export const ONE: Nanos = 10n ** 9n;

const QUANTITY =
  /^([-+]?)(?:(\d+)(?:\.(\d*))?|\.(\d+))(?:([KMGTPE]i)|([numkMGTPE])|[eE]([-+]?(?:\d+(?:\.\d*)?|\.\d+)))?$/;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY_UNITS = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const LARGEST_EXPONENT = 100;
const LONGEST_QUANTITY = 200;

const nanosIn = memoized((text): Nanos | undefined => {
  const match = text.length > LONGEST_QUANTITY ? null : QUANTITY.exec(text);
  if (!match) return undefined;
  const [, sign, whole = "0", fractionAfterWhole, fractionAlone, binary, decimal, written = "0"] = match;
  if (written.includes(".")) return undefined;
  const fraction = fractionAfterWhole ?? fractionAlone ?? "";
  const stated = decimal ? (DECIMAL_EXPONENTS[decimal] ?? 0) : Number(written);
  const exponent = Math.max(-LARGEST_EXPONENT, Math.min(LARGEST_EXPONENT, stated)) + 9 - fraction.length;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? BINARY_UNITS.indexOf(binary) + 1 : 0);
  const scale = 10n ** BigInt(Math.abs(exponent));
  const magnitude = exponent >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === "-" ? -magnitude : magnitude;
});

export function parseQuantity(quantity: string | number | undefined): Nanos | undefined {
  return quantity === undefined ? undefined : nanosIn(String(quantity));
}

export const fromNanos = (nanos: Nanos): number => Number(nanos / ONE) + Number(nanos % ONE) / Number(ONE);

const amountIn = memoized((text) => {
  const nanos = nanosIn(text);
  return nanos === undefined ? undefined : fromNanos(nanos);
});

/** In cores, bytes or devices. For estimates; compare `Nanos` where exactness matters. */
export function amountOf(quantity: string | number | undefined): number | undefined {
  return quantity === undefined ? undefined : amountIn(String(quantity));
}

/**
 * The quantity that a near miss such as `8GB`, `8 gi` or `2 cores` clearly means.
 * @param request For a limit: beside a request of `8Gi`, `8GB` means that too, since `8G` is less.
 */
export function repairQuantity(text: string, request?: string): string | undefined {
  const [, number, unit = ""] = /^(\d{1,30}(?:\.\d{1,30})?|\.\d{1,30}) *([A-Za-z]*)$/.exec(text.trim()) ?? [];
  if (!number) return undefined;
  if (/^(?:|cores?|v?cpus?|gpus?|b|bytes)$/i.test(unit)) return number;
  if (/^(?:m|millicores?|mcores?|mcpu)$/.test(unit)) return `${number}m`;
  const [, letter, binary] = /^([kmgtp])(i?)b?$/i.exec(unit) ?? [];
  if (!letter) return undefined;
  const prefix = letter.toUpperCase();
  const decimal = number + (prefix === "K" ? "k" : prefix);
  const isTooLow = (parseQuantity(decimal) ?? 0n) < (parseQuantity(request) ?? 0n);
  return binary || isTooLow ? `${number}${prefix}i` : decimal;
}

/** An amount of a resource as people say it: "16 GPUs", "10.5 CPUs", "200Mi of memory". */
export function amountText(resource: string, nanos: Nanos): string {
  const amount = Number(fromNanos(nanos).toFixed(3));
  if (resource === "cpu") return counted(amount, "CPU");
  if (resource === "pods") return counted(amount, "pod");
  if (resource.endsWith("/gpu")) return counted(amount, "GPU");
  if (!/^(?:memory|ephemeral-storage|hugepages-.*)$/.test(resource)) return `${amount} of ${code(resource)}`;
  return `${bytesText(amount)} of ${resource.replace("-", " ")}`;
}

export function bytesText(bytes: number): string {
  const power = Math.min(BINARY_UNITS.length, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(2))}${BINARY_UNITS[power - 1] ?? ""}`;
}
