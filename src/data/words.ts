import { memoized } from "./collections.js";
import { redact } from "./secrets.js";

const MAX_SHOWN_LENGTH = 80;

const quoted = memoized((written) => {
  const text = redact(written);
  const shown = text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH - 1)}…` : text;
  return `\`${shown.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, " ").replaceAll("`", "'") || '""'}\``;
});

/** A name or value for a message: on one line, shortened, without credentials, between backticks that it cannot close. */
export function code(value: string | number | boolean | null): string {
  return quoted(String(value));
}

export function listed(items: readonly string[], conjunction: "and" | "or" = "and"): string {
  return items.length < 2
    ? items.join("")
    : `${items.slice(0, -1).join(", ")} ${conjunction} ${items.slice(-1).join("")}`;
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

export function messageOf(error: unknown): string {
  return typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error);
}

/** Text for a terminal or a log, without the characters that move the cursor or reorder what is shown. */
export function printable(text: string): string {
  // Emoji and some scripts need the two joiners.
  return text.replace(/(?!\t|\u200c|\u200d)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "\ufffd");
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** The runs of a text that could each be the name of an object or a file. */
export const wordsInText = (text: string): string[] => text.split(/[^\w.-]+/);
