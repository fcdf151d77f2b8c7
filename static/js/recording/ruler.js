// The marks of a stretch of time on a WallClock: round readings, however long the days are.

import { DAY } from "../wall-clock.js";

const STEPS = [
  ...[0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30],
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3600),
  ...[1, 2, 7, 14, 28, 56, 112].map((days) => days * DAY),
];
const PIXELS_APART = 84;
const MONDAY = 4 * DAY;
const SAMPLES = 6; // of the offset, enough to meet each one that a year has

const MINUTE = { hour: "numeric", minute: "2-digit" };
const ZONED = { ...MINUTE, timeZoneName: "short" };
export const SECOND = { ...MINUTE, second: "2-digit" };
export const FRAME = { ...SECOND, fractionalSecondDigits: 2 };
export const DATE = { weekday: "short", month: "short", day: "numeric" };
export const FULL_DATE = { ...DATE, year: "numeric" };

/** Each has its `moment`, its `label`, and whether it `beginsDay`. */
export function ticksOf(clock, start, end, pixels) {
  const step = STEPS.find((each) => (each / (end - start)) * pixels >= PIXELS_APART) ?? STEPS.at(-1);
  const samples = Array.from({ length: SAMPLES + 1 }, (_, index) => start + ((end - start) * index) / SAMPLES);
  const ticks = [];
  for (const offset of new Set(samples.map((moment) => clock.offsetAt(moment)))) {
    for (let count = Math.ceil((start + offset - MONDAY) / step); ; count++) {
      const reading = Math.round((count * step + MONDAY) * 1000) / 1000;
      const moment = reading - offset;
      if (moment > end) break;
      if (clock.offsetAt(moment) !== offset) continue;
      const beginsDay = reading % DAY === 0;
      const usual = step < 1 ? FRAME : step < 60 ? SECOND : MINUTE;
      const style = beginsDay ? DATE : usual === MINUTE && clock.momentsOf(reading).length > 1 ? ZONED : usual;
      ticks.push({ moment, beginsDay, label: clock.format(moment, style) });
    }
  }
  return ticks.sort((one, other) => one.moment - other.moment);
}
