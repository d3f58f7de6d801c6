import { InputError } from "../../core/errors.js";
import { quoted } from "./text.js";

/** How to read 01/02/2024: day first, or month first. */
export type DateOrder = "dmy" | "mdy";

export const DAY = 86_400_000;
const SPREADSHEET_EPOCH = Date.UTC(1899, 11, 30);

const MONTHS = "january february march april may june july august september october november december".split(" ");
const TIME = /(?:T|,? +)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d{1,2})\2(\d{1,2})$/;
const YEAR_LAST = /^(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(?:[a-z]{3,9},? )?(\d{1,2})(?:st|nd|rd|th|\.)?[- /]?([a-z]{3,9})\.?,?[- /]?(\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^(?:[a-z]{3,9},? )?([a-z]{3,9})\.? (\d{1,2})(?:st|nd|rd|th)?,? (\d{4})$/i;

/**
 * Milliseconds since 1970, or NaN if the text is no date. A time with no zone is UTC, whatever the machine's zone.
 * A date such as 01/02/2024 needs an order, unless only one reading of it exists.
 */
export function parseDate(text: string, order?: DateOrder): number {
  if (text.length < 6 || text.length > 64) return Number.NaN;
  const time = TIME.exec(text);
  return time ? parseDay(text.slice(0, time.index), order) + timeOfDay(time) : parseDay(text, order);
}

/** What a date says of its column's order: one of the two, "either" if both give a date, or nothing. */
export function dateOrderOf(text: string): DateOrder | "either" | undefined {
  const parts = /^(\d\d?)[-/.](\d\d?)[-/.]/.exec(text);
  if (!parts || +parts[1] === +parts[2] || Number.isNaN(parseDate(text, "dmy"))) return undefined;
  if (+parts[1] > 12) return "dmy";
  return +parts[2] > 12 ? "mdy" : "either";
}

/** The order of a table whose dates show one, and not the other. */
export function shownDateOrder(texts: Iterable<string>): DateOrder | undefined {
  const orders = new Set<ReturnType<typeof dateOrderOf>>();
  for (const text of texts) orders.add(dateOrderOf(text));
  if (orders.has("dmy") === orders.has("mdy")) return undefined;
  return orders.has("dmy") ? "dmy" : "mdy";
}

/**
 * A time sent as a number. Its size tells days, seconds, ms, µs and ns apart. Avro counts days from 1970 and
 * spreadsheets from 1900: the reading nearer to the column's usual dates is taken.
 */
export function timeOfCount(count: number, earliest: number, latest: number): number {
  if (/^(19|20)\d{6}$/.test(String(count))) return parseDate(String(count).replace(/(....)(..)/, "$1-$2-"));
  const size = Math.abs(count);
  if (size >= 1e5) return count * (size < 1e10 ? 1000 : size < 1e13 ? 1 : size < 1e16 ? 1e-3 : 1e-6);
  const distance = (time: number) => Math.max(0, earliest - time, time - latest);
  const time = Math.round(count * DAY);
  return distance(time + SPREADSHEET_EPOCH) < distance(time) ? time + SPREADSHEET_EPOCH : time;
}

export function ambiguousDate(column: string, text: string): InputError {
  return new InputError(
    `Column ${quoted(column)}: in ${quoted(text)} the day or the month may come first. ` +
      "Say which with --dates dmy or --dates mdy.",
  );
}

function parseDay(text: string, order?: DateOrder): number {
  let parts = YEAR_FIRST.exec(text);
  if (parts) return midnight(parts[1], +parts[3], +parts[4]);
  parts = YEAR_LAST.exec(text);
  if (parts) {
    const dayFirst = midnight(parts[4], +parts[3], +parts[1]);
    const monthFirst = midnight(parts[4], +parts[1], +parts[3]);
    if (Number.isNaN(dayFirst)) return monthFirst;
    if (Number.isNaN(monthFirst) || dayFirst === monthFirst || order === "dmy") return dayFirst;
    return order === "mdy" ? monthFirst : Number.NaN;
  }
  parts = DAY_THEN_NAME.exec(text);
  if (parts) return midnight(parts[3], monthNamed(parts[2]), +parts[1]);
  parts = NAME_THEN_DAY.exec(text);
  return parts ? midnight(parts[3], monthNamed(parts[1]), +parts[2]) : Number.NaN;
}

function monthNamed(name: string): number {
  return MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
}

/** A two-digit year is in 1969 to 2068, as in POSIX. */
function midnight(yearText: string, month: number, day: number): number {
  const year = yearText.length === 4 ? +yearText : +yearText + (+yearText < 69 ? 2000 : 1900);
  const time = Date.UTC(year, month - 1, day);
  return month >= 1 && month <= 12 && day >= 1 && time < Date.UTC(year, month, 1) ? time : Number.NaN;
}

function timeOfDay([, hours, minutes, seconds = "0", half, sign, zoneHours, zoneMinutes = "0"]: string[]): number {
  if (+hours > 24 || +minutes > 59) return Number.NaN;
  const hour = half ? (+hours % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : +hours;
  const zone = sign ? Number(`${sign}1`) * (+zoneHours * 60 + +zoneMinutes) : 0;
  return (hour * 60 + +minutes - zone) * 60_000 + Math.round(Number(seconds.replace(",", ".")) * 1000);
}
