// A clip's scores at the detail that the timeline needs: all of it coarsely, and the part in view finely.
// Each point is the highest frame of its stretch, so no zoom level hides a peak.

import { api } from "../../api.js";
import { oneAtATime } from "../common/one-at-a-time.js";

const OVERVIEW_POINTS = 2000;
const DETAIL_POINTS = 4000;
const EMPTY = { times: [], scores: [] };

export class Curve extends EventTarget {
  threshold = null;
  /** [times, scores], as uPlot takes them. */
  table = [[], []];
  error = null;
  #read;
  #overview = null;
  #detail = null;
  #view = null;

  /** `read({start, end, buckets})` gives {times, scores, threshold}, as the API's timeline does. */
  constructor(read) {
    super();
    this.#read = read;
  }

  static ofClip(clipId, scorer) {
    return new Curve((stretch) => api.get(`clips/${clipId}/timeline/`, { ...stretch, scorer }));
  }

  /** Says which part of a clip of `duration` is in view. A "change" event follows if that brings new points. */
  look(start, end, duration) {
    this.#view = { start, end, duration };
    this.#catchUp();
  }

  /** Reads again, since the source has grown. */
  reload() {
    this.#overview = this.#detail = null;
    if (this.#view) this.#catchUp();
  }

  #catchUp = oneAtATime(async () => {
    try {
      const stretch = this.#lackingDetail();
      if (!stretch && this.#overview) return;
      const [overview, detail] = await Promise.all([
        this.#overview ?? this.#read({ buckets: OVERVIEW_POINTS }),
        stretch && this.#read({ ...stretch, buckets: DETAIL_POINTS }),
      ]);
      this.#overview = overview;
      this.#detail = stretch && { ...detail, ...stretch };
      this.threshold = overview.threshold;
      this.table = spliced(overview, this.#detail ?? EMPTY);
      this.error = null;
    } catch (error) {
      this.error = error;
    }
    this.dispatchEvent(new Event("change"));
  }, 30);

  /** The stretch to read for the view to be sharp, with room to pan; null if it is sharp already. */
  #lackingDetail() {
    const { start, end, duration } = this.#view;
    const span = end - start;
    if (span > 0.7 * duration) return null;
    const held = this.#detail;
    if (held && held.start <= start && end <= held.end && held.end - held.start <= 3 * span) return null;
    return { start: Math.max(0, start - span / 2), end: Math.min(duration, end + span / 2) };
  }
}

function spliced(overview, detail) {
  const before = overview.times.findLastIndex((time) => time < (detail.times[0] ?? Infinity)) + 1;
  const after = overview.times.findLastIndex((time) => time <= (detail.times.at(-1) ?? Infinity)) + 1;
  return ["times", "scores"].map((name) =>
    overview[name].slice(0, before).concat(detail[name], overview[name].slice(after)),
  );
}
