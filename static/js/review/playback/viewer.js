// Keeps the player and the timeline on the current segment's clip, and gets the next segment ready.
// Sends "footage" when the clip on show, or what is known of it, changes.

import { onEvent } from "../../live.js";
import { oneAtATime } from "../common/one-at-a-time.js";
import { forgetFootage, knownFootage, loadFootage } from "./footage.js";

// A segment repeats with a moment before and after it, since how it begins is often what tells.
export const LEAD_SECONDS = 0.5;
const REST_MS = 250;

export class Viewer extends EventTarget {
  /** The clip that is on show or on its way. */
  clipId = null;
  #player;
  #timeline;
  #stage;
  #opening = 0;

  constructor({ player, timeline, stage }) {
    super();
    this.#player = player;
    this.#timeline = timeline;
    this.#stage = stage;
    player.addEventListener("time", () => timeline.setTime(player.time));

    onEvent((event) => {
      if (event.type !== "connected" && !(event.type === "changed" && event.clip)) return;
      if (event.clip !== this.clipId) forgetFootage(event.clip);
      if (!event.clip || event.clip === this.clipId) this.reload();
    });
  }

  /** Shows a clip at `time`. Resolves to whether it did, which it doesn't if it fails or another is asked for first. */
  async open(clipId, time, { play = false, segment = null } = {}) {
    const opening = ++this.#opening;
    let footage = clipId === this.#player.footage?.clip.id ? this.#player.footage : knownFootage(clipId);
    this.clipId = clipId;
    if (!footage) {
      this.#vacate("loading");
      footage = await loadFootage(clipId).catch((error) => opening === this.#opening && this.#fail(error));
      if (!footage || opening !== this.#opening) return false;
    }
    const isAnotherClip = footage.clip.id !== this.#player.footage?.clip.id;
    this.#player.open(footage, Math.min(time, footage.clip.duration ?? time), { play });
    this.repeat(segment);
    this.#showOnTimeline(footage);
    if (isAnotherClip) this.#timeline.showAll();
    return true;
  }

  /** Makes playback go round `segment`, or, if that is null, run on. */
  repeat(segment) {
    this.#player.loop = segment && {
      start: Math.max(0, segment.start - LEAD_SECONDS),
      end: segment.end + LEAD_SECONDS,
    };
  }

  /** Shows no clip, but the stage's `state`. */
  close(state, message) {
    this.#opening += 1;
    this.clipId = null;
    this.#vacate(state, message);
  }

  /** Loads what `open` will need for `segment`. If that fails, `open` tries again and says so. */
  prepare = oneAtATime(async (segment) => {
    const isOnShow = segment.clip === this.#player.footage?.clip.id;
    const footage = isOnShow
      ? this.#player.footage
      : (knownFootage(segment.clip) ?? (await loadFootage(segment.clip).catch(() => null)));
    if (!footage) return;
    this.#player.prepare(footage, segment.start);
    if (!isOnShow) footage.curve?.look(0, footage.clip.duration, footage.clip.duration);
  });

  reload = oneAtATime(async () => {
    const earlier = this.#player.footage;
    if (!earlier) return;
    const footage = await loadFootage(earlier.clip.id, earlier).catch((error) => {
      // Other failures pass: the socket's return, or its next message, brings another try.
      if (error.status === 404 && earlier === this.#player.footage) this.#fail(error);
    });
    if (!footage || earlier !== this.#player.footage) return;
    this.#player.update(footage);
    this.#showOnTimeline(footage);
  }, REST_MS);

  #showOnTimeline({ clip, curve }) {
    // While a clip is being scored, its live scores hold the timeline.
    if (clip.status !== "processing") {
      this.#timeline.show({ curve });
      this.#timeline.setDuration(clip.duration ?? 0);
    }
    this.dispatchEvent(new Event("footage"));
  }

  #fail(error) {
    this.#vacate(
      "error",
      error.status === 404 ? "This clip has been deleted, or you may no longer see it." : error.message,
    );
  }

  #vacate(state, message) {
    this.#player.open(null, 0);
    this.#stage.whenVacant(state, message);
    this.#timeline.show({ curve: null });
    this.#timeline.setDuration(0);
    this.dispatchEvent(new Event("footage"));
  }
}
