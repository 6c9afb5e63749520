// Schedules as the operator reads them, with the standard parser of robfig/cron 3.
import { nearest } from "../../data/nearest.js";
import { code, counted } from "../../data/words.js";
import { parseGoDuration, repairGoDuration } from "./go-duration.js";

interface Field {
  title: string;
  min: number;
  max: number;
  /** From `min` on. The parser knows only their first three letters. */
  names?: string;
}

const FIELDS: Field[] = [
  { title: "minute", min: 0, max: 59 },
  { title: "hour", min: 0, max: 23 },
  { title: "day of the month", min: 1, max: 31 },
  {
    title: "month",
    min: 1,
    max: 12,
    names: "january february march april may june july august september october november december",
  },
  { title: "day of the week", min: 0, max: 6, names: "sunday monday tuesday wednesday thursday friday saturday" },
];
const WEEKDAY = 4;
const DESCRIPTORS = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];
const EVERY = "@every ";
const MONTH_LENGTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const LONGEST_REPAIRED = 200;

/** Completes "The schedule …". */
interface Invalid {
  fault: string;
}

interface Range {
  start: number;
  end: number;
  step: number;
  isWildcard: boolean;
}

export interface Schedule {
  /** False where no date matches, as for 30 February. */
  isEverDue: boolean;
  /** A step that leaves its field after the first value, such as 90 minutes. */
  overlongStep?: { field: string; step: number; only: number };
}

const integerOf = (text: string): number | undefined => (/^\+?\d+$/.test(text) ? Number(text) : undefined);
const fieldsOf = (schedule: string): string[] => schedule.split(/\s+/).filter(Boolean);

function valueOf(text: string, { min, names }: Field): number | undefined {
  const index = names?.split(" ").findIndex((name) => name.slice(0, 3) === text.toLowerCase()) ?? -1;
  return index >= 0 ? min + index : integerOf(text);
}

function readRange(text: string, field: Field): Range | Invalid {
  const { title, min, max } = field;
  const invalid = (reason: string): Invalid => ({ fault: `has ${code(text)} as the ${title}, ${reason}` });
  const [span = "", stepText, ...moreSteps] = text.split("/");
  const [low = "", high, ...moreBounds] = span.split("-");
  const isWildcard = low === "*" || low === "?";
  const start = isWildcard ? min : valueOf(low, field);
  const end = isWildcard ? max : high !== undefined ? valueOf(high, field) : stepText === undefined ? start : max;
  const step = stepText === undefined ? 1 : integerOf(stepText);
  const hasSurplus = moreSteps.length > 0 || (!isWildcard && moreBounds.length > 0);
  if (start === undefined || end === undefined || step === undefined || hasSurplus)
    return invalid("which is not a number, a range or a step");
  if (start < min || start > max || end > max) return invalid(`but the valid range is ${min} to ${max}`);
  if (start > end) return invalid("but a range cannot wrap around");
  if (step === 0) return invalid("but a step must be at least 1");
  return { start, end, step, isWildcard };
}

function isEverDue(fields: Range[][]): boolean {
  const [, , days = [], months = [], weekdays = []] = fields;
  const isOpen = (ranges: Range[]): boolean => ranges.some(({ isWildcard, step }) => isWildcard && step === 1);
  const hasDate = MONTH_LENGTHS.some(
    (length, index) =>
      days.some(({ start }) => start <= length) &&
      months.some(({ start, end, step }) => index + 1 >= start && index < end && (index + 1 - start) % step === 0),
  );
  // Where both kinds of day are restricted, either may match.
  return fields.every((ranges) => ranges.length > 0) && (hasDate || !isOpen(weekdays));
}

function readDescriptor(schedule: string): Schedule | Invalid {
  if (DESCRIPTORS.includes(schedule)) return { isEverDue: true };
  if (!schedule.startsWith(EVERY)) return { fault: "is not a descriptor such as `@daily` or `@every 2h`" };
  return parseGoDuration(schedule.slice(EVERY.length)) === undefined
    ? { fault: "requires a duration in hours, minutes or seconds after `@every`, such as `1h30m`" }
    : { isEverDue: true };
}

/** Splits off a leading `TZ=zone` or `CRON_TZ=zone`. */
export function splitTimeZone(schedule: string): { zone?: string; times: string } {
  const [prefix, zone] = /^(?:CRON_)?TZ=([^ ]*)/.exec(schedule) ?? [];
  return prefix ? { zone, times: schedule.slice(prefix.length).trim() } : { times: schedule };
}

/** Reads a schedule that has no time zone in front. */
export function readSchedule(schedule: string): Schedule | Invalid {
  if (schedule.startsWith("@")) return readDescriptor(schedule);
  const texts = fieldsOf(schedule);
  if (texts.length !== FIELDS.length)
    return {
      fault: `has ${counted(texts.length, "field")} instead of five: minute, hour, day of the month, month and day of the week`,
    };
  const fields: Range[][] = [];
  let overlongStep: Schedule["overlongStep"];
  for (const [index, field] of FIELDS.entries()) {
    const ranges: Range[] = [];
    for (const text of new Set(texts[index]?.split(",").filter(Boolean))) {
      const range = readRange(text, field);
      if ("fault" in range) return range;
      ranges.push(range);
      // A step of exactly the field's size, such as 60 minutes, does what it says.
      if (range.step > field.max - field.min + 1)
        overlongStep ??= { field: field.title, step: range.step, only: range.start };
    }
    fields.push(ranges);
  }
  return { isEverDue: isEverDue(fields), overlongStep };
}

function repairField(text: string, index: number): string {
  const names = FIELDS[index]?.names?.split(" ") ?? [];
  const shortened = text.replace(/[a-z]{4,}/gi, (word) =>
    names.some((name) => name.startsWith(word.toLowerCase())) ? word.slice(0, 3) : word,
  );
  if (index !== WEEKDAY) return shortened;
  // Other dialects also count Sunday as the last day.
  const withSundayFirst = (range: string): string =>
    range
      .replace(/^7$/, "0")
      .replace(/^[01]-7$/, "0-6")
      .replace(/^6-7$/, "6,0")
      .replace(/^([2-5])-7$/, "$1-6,0")
      .replace(/^(sat)-(sun)$/i, "$1,$2")
      .replace(/^(mon|tue|wed|thu|fri)-(sun)$/i, "$1-sat,$2");
  return shortened.split(",").map(withSundayFirst).join(",");
}

function respelled(schedule: string): string | undefined {
  if (schedule.toLowerCase().startsWith(EVERY)) {
    const duration = repairGoDuration(schedule.slice(EVERY.length));
    return duration && EVERY + duration;
  }
  const texts = fieldsOf(schedule);
  if (texts.length === 1) return nearest(schedule, DESCRIPTORS);
  // A sixth field is seconds in front, or a year behind where a day is `?`. Quartz also numbers the weekdays from 1.
  const hasSeconds =
    texts.length === 6 && texts[0] === "0" && texts[2] !== "?" && texts[4] !== "?" && !/\d/.test(texts[5] ?? "");
  return (hasSeconds ? texts.slice(1) : texts).map(repairField).join(" ");
}

/** The same times in the operator's dialect, for a schedule written in another. */
export function repairSchedule(schedule: string): string | undefined {
  const repaired = schedule.length > LONGEST_REPAIRED ? undefined : respelled(schedule.trim());
  return repaired === undefined || "fault" in readSchedule(repaired) ? undefined : repaired;
}
