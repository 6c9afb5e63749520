import { leavesOf, type Value, valueAt } from "./value.js";

const SECRET_NAME =
  /passw(?:or)?d|passphrase|token(?!s|iz|auth)|secret(?!s\b|name|ref|keyref|provider)|credential|(?:api|access|private|account)[-_]?key|connection[-_]?string/i;
/** Words that name a secret only as the whole end of a name, as in `DB_PASS` and `dbPass` but not `bypass`. */
const SECRET_ENDING =
  /(?:^|[-_.])(?:pass|pwd|pw|psk|pat|sig|signature|dsn|auth|authorization|cookie|salt|webhook(?:[-_]?url)?)$/i;
const CAMEL_ENDING = /[a-z](?:Pass|Pwd|Dsn|Salt|WebhookUrl)$/;
/** Kubernetes has many harmless keys, such as `topologyKey`, so only a variable in capitals or a known kind counts. */
const KEY_NAME =
  /[A-Z\d]_KEY$|(?:license|encryption|signing|master|client|app|auth|openai|anthropic|wandb)[-_]?[kK]ey$/;
const AUTHORIZATION = /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g;
const WEBHOOK_PATH = /(?<=hooks\.slack\.com\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g;
const QUERY_VALUE = /(?<=[?&;]([\w.-]{1,60})=)[^\s&"'`,;]+/g;
const SHORTEST_HIDDEN = 4;
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]+)(["']?(?:[ \t]*[:=][ \t]*|(?= )(?<=--[\w-]{1,100}) +|(?=,)(?<=--[\w-]{1,100}["']?), *(?![ "']*-)))("[^"\n]*"|'[^'\n]*'|[^\s,{}[\]|>][^\s,}\]]*)/g;
const NAME = /\bname["']?\s*:\s*["']?([\w.-]+)/g;
/** In a list of arguments, a flag's value is the next item. */
const FLAG_AS_ITEM = /^ *(?:- +)?["']?(--[\w-]{1,100})["']?,?\s*$/;
const VALUE_AS_ITEM = /^( *(?:- +)?)(?!["']?-)\S.*/;
const URL_CREDENTIALS = /(?<=:\/\/)[^\s/@]{1,500}(?=@)/g;
export const WELL_KNOWN_TOKEN = /\b(?:gh[pousr]_|github_pat_|hf_|sk-|AKIA|xox[abp]-)[\w-]{16,}/g;
const HIDDEN = "***";
const MAX_LINE = 2000;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) || SECRET_ENDING.test(name) || CAMEL_ENDING.test(name) || KEY_NAME.test(name);
}

/** Hides what looks like a password or token. `above` is the line before, which may hold a variable's name or a flag. */
export function redact(line: string, above = ""): string {
  const flagAbove = FLAG_AS_ITEM.exec(above.slice(0, MAX_LINE))?.[1] ?? "";
  if (isSecretName(flagAbove) && VALUE_AS_ITEM.test(line)) return line.replace(VALUE_AS_ITEM, `$1${HIDDEN}`);
  const namesSecret = (text: string): boolean => [...text.matchAll(NAME)].some(([, name = ""]) => isSecretName(name));
  const isSecretItem = namesSecret(line) || namesSecret(above);
  const hideValues = (text: string): string =>
    text.replace(ASSIGNMENT, (_all, key: string, separator: string, value: string) =>
      (isSecretName(key) || (isSecretItem && key === "value")) && !/^["']?(?:true|false)["']?$/i.test(value)
        ? key + separator + HIDDEN
        : key + separator + hideValues(value),
    );
  return (
    hideValues(
      line
        .slice(0, MAX_LINE)
        .replace(URL_CREDENTIALS, HIDDEN)
        .replace(WELL_KNOWN_TOKEN, HIDDEN)
        .replace(AUTHORIZATION, HIDDEN)
        .replace(WEBHOOK_PATH, HIDDEN)
        .replace(QUERY_VALUE, (value, name: string) =>
          isSecretName(name) || /^(?:key|code)$/i.test(name) ? HIDDEN : value,
        ),
    ) + (line.length > MAX_LINE ? "…" : "")
  );
}

/** A field such as `env[DB_PASS].value` names a secret in any of its parts. */
export const isSecretField = (field: string): boolean => field.split(/[.[\]]/).some(isSecretName);

/** Whether lines cannot be shown as they are. */
export function containsSecret(lines: readonly string[], field = ""): boolean {
  const isSecretValue = isSecretField(field) && lines.some((line) => /\bvalue["']?\s*:/.test(line));
  // A variable's name may also follow its value.
  const isHidden = (line: string, index: number): boolean =>
    redact(line, lines[index - 1]) !== line || (/^ *- +value:/.test(line) && redact(line, lines[index + 1]) !== line);
  return isSecretValue || lines.some(isHidden);
}

/** The texts that stand under a secret's name, at any depth. */
export function secretsIn(value: Value): string[] {
  return leavesOf(value).flatMap(({ leaf, path }) => {
    const names = [...path, path.at(-1) === "value" ? valueAt(value, [...path.slice(0, -1), "name"]) : ""];
    const isSecret = names.some((name) => typeof name === "string" && (isSecretName(name) || /^secrets$/i.test(name)));
    return isSecret && (typeof leaf === "string" || typeof leaf === "number") ? String(leaf) : [];
  });
}

/** A tool's error quotes values without their names. */
export function hiding(secrets: readonly string[], text: string): string {
  return secrets
    .flatMap((secret) => [secret, ...secret.split("\n"), Buffer.from(secret).toString("base64")])
    .filter((secret) => secret.trim().length >= SHORTEST_HIDDEN)
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, secret) => hidden.replaceAll(secret, HIDDEN), text);
}
