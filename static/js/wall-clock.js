// A time zone's clock, on which an hour comes twice where summer time ends, and never where it begins.
// A moment is in seconds since 1970, and a reading is what the clock shows, counted as if it were UTC.

export const DAY = 86400;
const QUARTER_HOUR = 900; // zones change their offset only on these
const OFFSETS_KEPT = 5000;
const ZONE_NAME = { timeZoneName: "short" };

export class WallClock {
  #reader;
  #offsets = new Map();
  #formats = new Map();

  constructor(timeZone) {
    const style = { dateStyle: "short", timeStyle: "medium" };
    try {
      this.#reader = new Intl.DateTimeFormat("sv", { ...style, timeZone });
    } catch {
      this.#reader = new Intl.DateTimeFormat("sv", { ...style, timeZone: "UTC" }); // a zone newer than the browser
    }
    this.timeZone = this.#reader.resolvedOptions().timeZone;
  }

  /** Seconds ahead of UTC. */
  offsetAt(moment) {
    const start = Math.floor(moment / QUARTER_HOUR) * QUARTER_HOUR;
    if (!this.#offsets.has(start)) {
      if (this.#offsets.size > OFFSETS_KEPT) this.#offsets.clear();
      this.#offsets.set(start, readingOf(this.#reader.format(start * 1000).replace(" ", "T")) - start);
    }
    return this.#offsets.get(start);
  }

  readingAt(moment) {
    return moment + this.offsetAt(moment);
  }

  /** When the clock showed this reading, in order: once, twice or never. */
  momentsOf(reading) {
    const offsets = new Set([this.offsetAt(reading - DAY), this.offsetAt(reading + DAY)]);
    return [...offsets]
      .filter((offset) => this.offsetAt(reading - offset) === offset)
      .map((offset) => reading - offset);
  }

  /** In the reader's style. `style` is a constant that holds the options of Intl.DateTimeFormat. */
  format(moment, style) {
    return this.#formatOf(style).format(Math.round(moment * 1000));
  }

  formatRange(start, end, style) {
    return this.#formatOf(style).formatRange(Math.round(start * 1000), Math.round(end * 1000));
  }

  /** What the zone is called at this moment: CET or CEST, say. */
  nameAt(moment) {
    const parts = this.#formatOf(ZONE_NAME).formatToParts(moment * 1000);
    return parts.find((part) => part.type === "timeZoneName").value;
  }

  #formatOf(style) {
    if (!this.#formats.has(style)) {
      this.#formats.set(style, new Intl.DateTimeFormat(undefined, { ...style, timeZone: this.timeZone }));
    }
    return this.#formats.get(style);
  }
}

/** Of text such as 2025-03-30T02:30. */
export const readingOf = (text) => Date.parse(`${text}Z`) / 1000;
