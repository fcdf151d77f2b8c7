// How this reviewer likes to watch. Kept in the browser, and the same on the clip page and in the queue.

const STORAGE_KEY = "oddframe.review.1";
const DEFAULTS = {
  boxes: true,
  trails: false,
  graph: false,
  four: false,
  loop: true,
  previews: !matchMedia("(prefers-reduced-motion: reduce)").matches,
  sound: false,
  speed: 1,
};

export const preferences = { ...DEFAULTS, ...JSON.parse(localStorage.getItem(STORAGE_KEY)) };

const listeners = [];

export function prefer(name, value) {
  preferences[name] = value;
  localStorage.setItem(STORAGE_KEY, JSON.stringify(preferences));
  listeners.forEach((listener) => listener());
}

/** Calls `listener` now, and after each change. */
export function withPreferences(listener) {
  listeners.push(listener);
  listener();
}
