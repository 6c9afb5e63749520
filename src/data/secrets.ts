const SECRET_NAME =
  /passw(?:or)?d|passphrase|token(?!s|iz|auth)|secret(?!s\b|name|ref|keyref|provider)|credential|(?:api|access|private|account)[-_]?key|connection[-_]?string/i;
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]+)(["']?(?:[ \t]*[:=][ \t]*|(?= )(?<=--[\w-]{1,100}) +|(?=,)(?<=--[\w-]{1,100}["']?), *(?![ "']*-)))("[^"\n]*"|'[^'\n]*'|[^\s,{}[\]|>][^\s,}\]]*)/g;
const NAME = /\bname["']?\s*:\s*["']?([\w.-]+)/g;
/** In a list of arguments, a flag's value is the next item. */
const FLAG_AS_ITEM = /^ *(?:- +)?["']?(--[\w-]{1,100})["']?,?\s*$/;
const VALUE_AS_ITEM = /^( *(?:- +)?)(?!["']?-)\S.*/;
const URL_CREDENTIALS = /(?<=:\/\/)[^\s/@]{1,500}(?=@)/g;
const WELL_KNOWN_TOKEN = /\b(?:gh[pousr]_|github_pat_|hf_|sk-|AKIA|xox[abp]-)[\w-]{16,}/g;
const HIDDEN = "***";
const MAX_LINE = 2000;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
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
    hideValues(line.slice(0, MAX_LINE).replace(URL_CREDENTIALS, HIDDEN).replace(WELL_KNOWN_TOKEN, HIDDEN)) +
    (line.length > MAX_LINE ? "…" : "")
  );
}

/** Whether lines cannot be shown as they are. */
export function containsSecret(lines: readonly string[], field = ""): boolean {
  const isSecretValue = isSecretName(field) && lines.some((line) => /\bvalue["']?\s*:/.test(line));
  return isSecretValue || lines.some((line, index) => redact(line, lines[index - 1]) !== line);
}
