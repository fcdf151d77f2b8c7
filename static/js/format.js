// Numbers and times as people read them.

const pad = (number) => String(number).padStart(2, "0");

/** A position in a clip: 0:07, 12:03.25, 1:02:03. */
export function clock(seconds, decimals = 0) {
  const [whole, fraction] = (Math.floor(seconds * 10 ** decimals + 1e-6) / 10 ** decimals).toFixed(decimals).split(".");
  const hours = Math.floor(whole / 3600);
  const minutes = Math.floor(whole / 60) % 60;
  const start = hours ? `${hours}:${pad(minutes)}` : minutes;
  return `${start}:${pad(whole % 60)}${fraction ? `.${fraction}` : ""}`;
}

/** A length of time: 6.0 s, 4 min 10 s, 2 h 5 min. */
export function duration(seconds) {
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  const hours = Math.floor(whole / 3600);
  const minutes = Math.floor(whole / 60) % 60;
  const parts = hours ? { h: hours, min: minutes } : { min: minutes, s: whole % 60 };
  return Object.entries(parts)
    .filter(([, count]) => count)
    .map(([unit, count]) => `${count.toLocaleString("en")} ${unit}`)
    .join(" ");
}

export function fileSize(bytes) {
  const units = ["bytes", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), units.length - 1);
  const size = bytes / 1000 ** power;
  return `${size.toFixed(power && size < 10 ? 1 : 0)} ${units[power]}`;
}

/** 1 clip, 1,200 clips. */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A date and time in the reader's own zone and style. */
export function moment(isoText) {
  return dateAndTime.format(new Date(isoText));
}

const DAY_AND_TIME = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", second: "2-digit" };
const cameraClocks = new Map();

/** A time on a camera's clock, in the reader's style. The zone's name tells the two halves of a repeated hour apart. */
export function recordingTime(isoText, timeZone, { brief = false } = {}) {
  if (!isoText) return "Time unknown";
  const key = `${timeZone} ${brief}`;
  if (!cameraClocks.has(key)) {
    const style = { ...DAY_AND_TIME, ...(brief ? {} : { year: "numeric", timeZoneName: "short" }) };
    let clock;
    try {
      clock = new Intl.DateTimeFormat(undefined, { ...style, timeZone });
    } catch {
      clock = new Intl.DateTimeFormat(undefined, { ...style, timeZoneName: "short" }); // a zone newer than the browser
    }
    cameraClocks.set(key, clock);
  }
  return cameraClocks.get(key).format(new Date(isoText));
}

/** Rewrites the <time> elements that the server wrote. */
export function localizeTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const { zone } = time.dataset;
    time.textContent = zone ? recordingTime(time.dateTime, zone) : moment(time.dateTime);
  }
}
