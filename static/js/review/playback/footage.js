// A clip as the player and the timeline need it, with what has been fetched about its present result.

import { api, apiUrl } from "../../api.js";
import { Curve } from "../timeline/curve.js";
import { Frames } from "./frames.js";

const CLIPS_KEPT = 12;

export class Footage {
  /** `earlier` is what was known of the same clip; whatever of it still holds is kept. */
  constructor(clip, earlier) {
    const sameResult = earlier?.clip.revision === clip.revision && earlier.clip.status === clip.status;
    this.clip = clip;
    this.isScored = clip.status === "done" && clip.purpose === "review";
    this.videoUrl = clip.status === "done" && clip.playback === "ready" ? apiUrl(`clips/${clip.id}/video/`) : null;
    this.frames = sameResult ? earlier.frames : null;
    this.curve = sameResult ? earlier.curve : null;
    if (this.isScored) {
      this.frames ??= new Frames(clip.id);
      this.curve ??= Curve.ofClip(clip.id);
    }
  }

  /** The address of a still. `options` are those of the API's frame call. */
  stillUrl(time, options) {
    return apiUrl(`clips/${this.clip.id}/frame/`, { time: time.toFixed(4), ...options, v: this.clip.revision });
  }
}

const known = new Map();

/** Fetches the clip anew. `earlier` is the footage that it replaces. */
export async function loadFootage(clipId, earlier) {
  return rememberFootage(await api.get(`clips/${clipId}/`), earlier);
}

export function rememberFootage(clip, earlier) {
  const footage = new Footage(clip, earlier);
  known.delete(clip.id);
  known.set(clip.id, footage);
  if (known.size > CLIPS_KEPT) known.delete(known.keys().next().value);
  return footage;
}

export function knownFootage(clipId) {
  return known.get(clipId);
}

/** Forgets one clip that has changed, or with no id, all of them. */
export function forgetFootage(clipId) {
  if (clipId) known.delete(clipId);
  else known.clear();
}
