// A result in words, and a box on a picture.

import { clock, duration, recordingTime } from "../format.js";

export const nameOf = ({ label }) => (label ? label[0].toUpperCase() + label.slice(1) : "Something");

export const lengthOf = ({ parts }) => duration(parts.reduce((sum, part) => sum + part.end - part.start, 0));

export function whenOf(track, options) {
  if (!track.started_at) return `${clock(track.start)} in ${track.clip_name}`;
  return recordingTime(track.started_at, track.time_zone, options);
}

/** `box` is x, y, width and height, as shares of the picture. */
export function placeBox(element, box) {
  element.hidden = !box;
  const [left, top, width, height] = (box || []).map((share) => `${100 * share}%`);
  if (box) Object.assign(element.style, { left, top, width, height });
}
