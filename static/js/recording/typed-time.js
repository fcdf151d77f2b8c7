// Reads a time as people type it: 14:32, 2:32 pm, yesterday 23:10, Friday 8am, 20 Jun 14:32, 2025-06-20 14:32:05.

import { DAY, readingOf } from "../wall-clock.js";

const MONTHS = "january february march april may june july august september october november december".split(" ");
const WEEKDAYS = "thursday friday saturday sunday monday tuesday wednesday".split(" "); // 1970 began on a Thursday
const EXAMPLE = "Type a time such as 14:32, yesterday 23:10 or 2025-06-20 14:32:05.";
const WITH_OFFSET = /^(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?:z|[+ ](\d\d:?\d\d)|(-\d\d:?\d\d))$/;
const CLOCK = /(?<![\d:])(\d\d?)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?(?: ?([ap])\.?m\b\.?)?| ?([ap])\.?m\b\.?)(?![\d:])/;

const pad = (number, digits = 2) => String(number).padStart(digits, "0");
const among = (names, word) => names.findIndex((name) => word.length >= 3 && name.startsWith(word));

/**
 * The moments that `text` can mean on the WallClock: two in the hour that comes twice. Throws if there is none.
 * What it leaves out is taken from the moment `shown`; a weekday is the last one up to the moment `latest`.
 */
export function typedMoments(text, clock, shown, latest = shown) {
  const words = text.trim().toLowerCase().replace(/\s+/g, " ");
  // In an address, a plus has often become a space.
  const [, date, time, east, west] = words.match(WITH_OFFSET) ?? [];
  const reading = date ? readingOf(`${date}T${time}`) : readingIn(words, clock, shown, latest);
  const year = new Date(reading * 1000).getUTCFullYear();
  if (!(year > 1900 && year < 2199)) throw new Error(EXAMPLE);
  if (date) {
    const [, sign, hours, minutes] = (west ?? east ?? "0000").match(/(-?)(\d\d):?(\d\d)/);
    return [reading - (sign ? -60 : 60) * (60 * hours + Number(minutes))];
  }
  const moments = clock.momentsOf(reading);
  if (!moments.length)
    throw new Error(`There was no such time on that day in ${clock.timeZone}: the clocks went forward.`);
  return moments;
}

function readingIn(words, clock, shown, latest) {
  const digits = words.replace(/^(\d\d?)\.?(\d\d)?$/, (_, hours, minutes) => `${hours}:${minutes ?? "00"}`);
  const [found = "", hours = 0, minutes = 0, seconds = 0, half, lone] = digits.match(CLOCK) ?? [];
  const noon = half ?? lone;
  if (hours > (noon ? 12 : 23) || minutes > 59 || seconds >= 60 || !words) return NaN;
  const hour = noon ? (hours % 12) + 12 * (noon === "p") : Number(hours);
  const rest = digits.replace(found, " ").replace(/(?<=\d)(t|st|nd|rd|th)\b|\b(at|on|last)\b/g, " ");
  const day = dayIn(
    rest.match(/\p{L}+|\d+/gu) ?? [],
    (moment) => Math.floor(clock.readingAt(moment) / DAY),
    shown,
    latest,
  );
  return day * DAY + hour * 3600 + minutes * 60 + Number(seconds);
}

/** In days since 1970. */
function dayIn(words, dayAt, shown, latest) {
  if (!words.length) return dayAt(shown);
  if (words.length === 1) {
    const ago = ["today", "yesterday"].indexOf(words[0]);
    if (ago >= 0) return dayAt(Date.now() / 1000) - ago;
    const weekday = among(WEEKDAYS, words[0]);
    return weekday < 0 ? NaN : dayAt(latest) - ((dayAt(latest) - weekday) % 7);
  }
  const numbers = words.filter((word) => /\d/.test(word)).map(Number);
  const names = words.filter((word) => !/\d/.test(word) && among(WEEKDAYS, word) < 0);
  const [first, second, ...more] = numbers.filter((number) => number < 1000);
  const year = numbers.find((number) => number >= 1000) ?? new Date(dayAt(shown) * DAY * 1000).getUTCFullYear();
  if (more.length || names.length > 1 || (names.length && second)) return NaN;
  if (names.length) return dayOf(year, among(MONTHS, names[0]) + 1, first);
  if (numbers[0] === year) return dayOf(year, first, second);
  const [day, other] = new Set([dayOf(year, second, first), dayOf(year, first, second)].filter(Number.isFinite));
  if (other) throw new Error(`That date can be read two ways. Name the month, or type it as ${year}-06-20.`);
  return day ?? NaN;
}

function dayOf(year, month, day) {
  const reading = readingOf(`${year}-${pad(month)}-${pad(day)}T00:00`);
  return new Date(reading * 1000).getUTCDate() === day ? reading / DAY : NaN;
}
