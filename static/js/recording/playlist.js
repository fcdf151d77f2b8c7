// A camera's clips around a moment, and which of them to play. Moments are seconds since 1970.

import { api, apiUrl } from "../api.js";
import { Footage } from "../review/playback/footage.js";
import { ROUNDING_SECONDS } from "../review/playback/frames.js";

const CLIPS_AHEAD = 3;

export const secondsOf = (isoText) => Date.parse(isoText) / 1000;

/** Rounded up, so that the start of a frame stays within that frame. */
export const isoOf = (moment) => new Date(Math.ceil(moment * 1000 - 0.01)).toISOString();

/** A clip in its place on the clock. It plays as soon as it has a copy, even if scoring is hours behind. */
class DatedFootage extends Footage {
  constructor(clip, earlier) {
    super(clip, earlier);
    this.start = secondsOf(clip.recorded_at);
    this.end = this.start + (clip.duration ?? 1);
    if (clip.playback === "ready") this.videoUrl = apiUrl(`clips/${clip.id}/video/`);
  }

  holds(moment) {
    return this.start <= moment + ROUNDING_SECONDS && moment < this.end;
  }
}

const worth = (footage) => 2 * Boolean(footage.videoUrl) + footage.isScored;

export class Playlist {
  /** Clips that are at most this many seconds apart follow on. */
  seam = 0;
  #near = [];
  /** Every clip that shows some of this is among `#near`. */
  #known = null;
  #changes = 0;

  constructor(cameraId) {
    this.cameraId = cameraId;
  }

  /** The camera's clips have changed. */
  forget() {
    this.#known = null;
    this.#changes += 1;
  }

  /** The clip on show at `moment` as {footage}, and those that end before it and begin after it as {previous, next}. */
  async at(moment, clipId) {
    const near = await this.#around(moment);
    const holding = near.filter((each) => each.holds(moment)).sort((one, other) => worth(one) - worth(other));
    return {
      footage: holding.find((each) => each.clip.id === clipId) ?? holding.at(-1),
      previous: near.filter((each) => each.end <= moment).sort((one, other) => other.end - one.end)[0],
      next: near.find((each) => each.start > moment + ROUNDING_SECONDS),
    };
  }

  /** Whether a clip that is known to show this moment is another than `footage`. */
  hasRival(footage, moment) {
    return this.#near.some((each) => each.clip.id !== footage.clip.id && each.holds(moment));
  }

  /** What plays after `footage`, as {footage, time, gap}: from when within it, and how many seconds lie between. */
  async after(footage) {
    const near = await this.#around(footage.end);
    const later = near.filter((each) => each.end > footage.end + ROUNDING_SECONDS && each.clip.playback !== "failed");
    if (!later.length) return null;
    const [next] = later.filter((each) => each.start === later[0].start).sort((a, b) => worth(b) - worth(a));
    const gap = next.start - footage.end;
    // Of exports that overlap, what has just been seen is not played again.
    return { footage: next, time: gap < -this.seam ? -gap : 0, gap: gap > this.seam ? gap : 0 };
  }

  /** What plays before `footage`, if anything does. */
  async before(footage) {
    const near = await this.#around(footage.start);
    return near.findLast((each) => each.start < footage.start && each.videoUrl);
  }

  async #around(moment) {
    const { after, before } = this.#known ?? {};
    const ahead = this.#near.filter((each) => each.start > moment).length;
    if (after < moment && (before === Infinity || ahead >= CLIPS_AHEAD)) return this.#near;

    const changes = this.#changes;
    const answer = await api.get(`cameras/${this.cameraId}/playlist/`, { at: isoOf(moment) });
    const earlier = new Map(this.#near.map((footage) => [footage.clip.id, footage]));
    this.seam = answer.seam;
    this.#near = answer.results.map((clip) => new DatedFootage(clip, earlier.get(clip.id)));
    const known = {
      after: answer.after ? secondsOf(answer.after) : -Infinity,
      before: answer.before ? secondsOf(answer.before) : Infinity,
    };
    this.#known = changes === this.#changes ? known : null;
    return this.#near;
  }
}
