// Which values are credentials beyond reasonable doubt. `secrets.ts` hides far more, since that costs nothing.
import { WELL_KNOWN_TOKEN } from "./secrets.js";

const CREDENTIAL_NAME = /(?:token|secret|(?:api|access|secret|private|account|license)[-_]?key)$/i;
const PASSWORD_NAME = /(?:passw(?:or)?d|passphrase|[-_]pass|[-_]pwd)$/i;
const STAND_IN = /[<>{}*\s]|\$[({A-Z]|your|change[-_]?me|placeholder|example|dummy|fake|xxxx|todo|replace|redacted/i;
/** A file, or an entry of a secret manager that a webhook or the application looks up. */
const REFERENCE = /^(?:[/~.]|[a-z][a-z\d+-]*:|projects\/|ENC\[)/;
/** Every Ray cluster once had this Redis password. */
const RAYS_DEFAULT = "5241590000000000";
const URL_SECRET = /\/\/(?:[^\s/@:]*:([^\s/@]+)|([^\s/@:]+))@/g;
const SHORTEST_PASSWORD = 8;

/** Names are made of words, with a number at most at an end. */
const isRandom = (text: string): boolean =>
  text.split(/[^a-z\d]/i).some((run) => run.length >= 12 && (run.match(/\d[a-zA-Z]|[a-z][A-Z]/g) ?? []).length >= 2);

const isPassword = (text: string): boolean =>
  text.length >= SHORTEST_PASSWORD && !STAND_IN.test(text) && text !== RAYS_DEFAULT;

/** Whether a text holds a token of a known form, or an address with a password. */
export function containsCredential(text: string): boolean {
  const tokens = text.match(WELL_KNOWN_TOKEN) ?? [];
  return (
    tokens.some((token) => !token.startsWith("AKIA") && !STAND_IN.test(token) && isRandom(token)) ||
    (text.includes("@") &&
      [...text.matchAll(URL_SECRET)].some(([, password, user = ""]) =>
        password ? isPassword(password) && !/^passw(?:or)?d$/i.test(password) : isPassword(user) && isRandom(user),
      ))
  );
}

export function isCredential(name: string, value: string): boolean {
  if (containsCredential(value)) return true;
  if (!isPassword(value) || REFERENCE.test(value)) return false;
  return PASSWORD_NAME.test(name) || (CREDENTIAL_NAME.test(name) && isRandom(value));
}
