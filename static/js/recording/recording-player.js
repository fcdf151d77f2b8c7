// Drives a Player by a camera's clock, from file to file. Moments are seconds since 1970.
// Events: "time" when the playhead moves, "state" when playing or `state` changes, "skipped" (with `detail` seconds)
// when it has jumped a gap, and "ended" at `until` or the end of the footage.

import { onEvent } from "../live.js";
import { oneAtATime } from "../review/common/one-at-a-time.js";
import { ROUNDING_SECONDS } from "../review/playback/frames.js";
import { frameSeconds } from "../review/playback/player.js";
import { Playlist } from "./playlist.js";

// For so long the last picture stays while another file loads, which spares the eye a black flash.
const HOLD_PICTURE_MS = 400;
const REST_MS = 1000;
// Footage that ends less than this long ago is still coming in, so playback waits for more.
const RECENT_SECONDS = 600;
// A longer wait for the next frame is a gap within the file.
const LONGEST_FRAME_SECONDS = 10;

export class RecordingPlayer extends EventTarget {
  /** The playhead: where a seek is heading, or else the moment of the picture. */
  moment = 0;
  /** "closed", "loading", "video", "gap", "preparing", "unplayable" or "error". */
  state = "closed";
  /** The clip at the playhead, and in a gap those on either side. */
  footage = null;
  previous = null;
  next = null;
  error = null;
  isPlaying = false;
  isSeeking = false;
  until = Infinity;
  /** If not, playback stays in a gap until a seek moves it on. */
  skipsGaps = true;
  #playlist = null;
  #seeks = 0;
  #steps = Promise.resolve();

  constructor(player) {
    super();
    this.player = player;
    const whileShowing = (type, handle) =>
      player.addEventListener(type, () => this.state === "video" && !this.isSeeking && handle());
    whileShowing("time", () => this.#played());
    whileShowing("ended", () => this.#goOn());
    whileShowing("crossed", () => this.#crossed());
    whileShowing("state", () => {
      if (!player.video.ended) this.isPlaying = player.isPlaying;
      this.#tell("state");
    });
    onEvent((event) => {
      if (!this.#playlist || !(event.type === "connected" || event.camera === this.cameraId)) return;
      this.#playlist.forget();
      this.#refresh();
    });
  }

  get cameraId() {
    return this.#playlist?.cameraId;
  }

  /** Whether another clip shows this moment too. */
  get isAmbiguous() {
    return this.state === "video" && !this.isSeeking && this.#playlist.hasRival(this.footage, this.moment);
  }

  /** Whether it has played all there is, and waits for the camera's next clip. */
  get isWaiting() {
    return this.isPlaying && this.state === "video" && !this.isSeeking && this.player.video.ended;
  }

  /** Shows a camera at `moment`. Where clips overlap, `clip` is the id of the one to prefer. */
  open(cameraId, moment, { play = false, until = Infinity, clip } = {}) {
    if (cameraId !== this.cameraId) {
      this.close();
      [this.#playlist, this.state] = [new Playlist(cameraId), "loading"];
    }
    [this.isPlaying, this.until] = [play, until];
    return this.seek(moment, clip);
  }

  /** Lets go of the Player. */
  close() {
    if (this.state === "closed") return;
    Object.assign(this, { state: "closed", footage: null, isPlaying: false, isSeeking: false });
    this.#playlist = null;
    this.player.open(null, 0);
    this.#tell("state");
  }

  /** Resolves once the clip of that moment, or that there is none, is on show. */
  seek(moment, clipId) {
    if (!this.#playlist) return Promise.resolve();
    this.isSeeking = true;
    this.#moveTo(moment);
    this.#tell("state");
    return this.#show(moment, clipId, ++this.#seeks);
  }

  /** The first moment from this one on that has footage. */
  async footageFrom(moment) {
    const { footage, next } = await this.#playlist.at(moment);
    return footage ? moment : (next?.start ?? Infinity);
  }

  play() {
    if (this.moment >= this.until) this.until = Infinity;
    this.isPlaying = true;
    if (!this.isSeeking) {
      if (this.state !== "video") this.seek(this.moment);
      else if (this.player.video.ended) this.#goOn();
      else this.player.play();
    }
    this.#tell("state");
  }

  pause() {
    this.isPlaying = false;
    this.player.pause();
    this.#tell("state");
  }

  /** Pauses on the next frame (1) or the one before (-1), in whichever file that is. */
  step(direction) {
    this.pause();
    return (this.#steps = this.#steps.then(() => this.#step(direction)).catch((error) => this.#fail(error)));
  }

  async #step(direction) {
    const { player, footage } = this;
    if (this.state !== "video" || this.isSeeking) return;
    const frame = await footage.frames?.load(player.time);
    const number = frame?.number ?? Math.floor(player.time / frameSeconds(footage.clip) + 0.1);
    const frames = footage.clip.frames ?? Math.round(footage.clip.duration / frameSeconds(footage.clip));
    if (number + direction >= 0 && number + direction < frames) return player.step(direction);
    if (direction > 0) {
      const following = await this.#playlist.after(footage);
      if (following) await this.seek(following.footage.start + following.time, following.footage.clip.id);
    } else {
      const before = await this.#playlist.before(footage);
      const end = before?.end > footage.start + this.#playlist.seam ? footage.start : before?.end;
      if (before) await this.seek(end - 4 * ROUNDING_SECONDS, before.clip.id);
    }
  }

  #show = oneAtATime(async (moment, clipId, seek) => {
    const { player } = this;
    const playlist = this.#playlist;
    if (!playlist) return;
    try {
      const found = await playlist.at(moment, clipId ?? this.footage?.clip.id);
      const hasNothing = !found.footage || found.footage.clip.playback === "failed";
      if (hasNothing && found.next && this.isPlaying && this.skipsGaps && found.next.start < this.until) {
        if (seek === this.#seeks) return void this.#skipTo(found.next, 0, found.next.start - moment);
      }
      const { footage } = found;
      const time = footage && Math.max(0, moment - footage.start);
      const isOnShow = footage?.videoUrl && footage.clip.id === player.footage?.clip.id && !player.video.error;
      if (footage?.videoUrl && !isOnShow && player.hasPicture) {
        player.pause();
        player.prepare(footage, time);
        await player.prepared(HOLD_PICTURE_MS);
      }
      if (playlist !== this.#playlist) return;
      Object.assign(this, found, { state: stateOf(footage), error: null });
      if (isOnShow) {
        player.update(footage);
        player.seek(time);
        if (this.isPlaying) player.play();
        else player.pause();
      } else {
        player.open(footage?.videoUrl ? footage : null, time ?? 0, { play: this.isPlaying });
      }
    } catch (error) {
      if (playlist === this.#playlist) this.#fail(error);
    }
    if (seek !== this.#seeks || playlist !== this.#playlist) return;
    this.isSeeking = false;
    this.#tell("state");
    if (this.state === "video") this.#cueNext();
    else if (this.isPlaying && this.skipsGaps && this.state !== "preparing") this.#end();
  });

  /** Loads the following clip beside this one, to cross over without a pause. */
  async #cueNext() {
    const { footage } = this;
    const following = await this.#playlist.after(footage).catch(() => null); // the end of the clip tries again
    if (footage !== this.footage || this.state !== "video") return;
    const isWanted = following?.footage.videoUrl && (this.skipsGaps || !following.gap);
    this.player.follow(isWanted && following.footage.start < this.until ? following.footage : null, following?.time);
  }

  #crossed() {
    const gap = this.player.footage.start - this.footage.end;
    this.footage = this.player.footage;
    if (gap > this.#playlist.seam) this.#tell("skipped", gap);
    this.#played();
    this.#tell("state");
    this.#cueNext();
  }

  #played() {
    const { footage, time, frame } = this.player;
    if (footage !== this.footage) return;
    this.#moveTo(footage.start + time);
    if (!this.isPlaying) return;
    const wait = frame?.time === time ? frame.nextTime - time : 0;
    if (this.moment >= this.until) this.#end();
    else if (wait > LONGEST_FRAME_SECONDS && this.skipsGaps) this.#skipTo(footage, frame.nextTime, wait);
  }

  /** The clip has ended, and no other was ready. */
  async #goOn() {
    const [footage, seek] = [this.footage, this.#seeks];
    try {
      const following = await this.#playlist.after(footage);
      if (seek !== this.#seeks || !this.isPlaying) return;
      if (!this.skipsGaps && (!following || following.gap)) this.seek(footage.end);
      else if (following?.footage.start < this.until) this.#skipTo(following.footage, following.time, following.gap);
      else if (this.until < Infinity || footage.end < Date.now() / 1000 - RECENT_SECONDS) this.#end();
      else this.#tell("state");
    } catch (error) {
      this.#fail(error);
    }
  }

  #skipTo(footage, time, gap) {
    if (gap) this.#tell("skipped", gap);
    this.seek(footage.start + time, footage.clip.id);
  }

  /** Takes in what has changed: a new result, a playback copy, another time, or more footage. */
  #refresh = oneAtATime(async () => {
    if (!this.#playlist || this.isSeeking) return;
    const [shown, seek] = [this.footage, this.#seeks];
    const moment = shown ? Math.min(this.moment, shown.end - ROUNDING_SECONDS) : this.moment;
    const found = await this.#playlist.at(moment, shown?.clip.id).catch(() => null); // the next event tries again
    if (!found || seek !== this.#seeks || shown !== this.footage || !this.#playlist) return;
    const { footage } = found;
    if (this.state !== "video" || !footage?.videoUrl || footage.clip.id !== shown.clip.id)
      return this.seek(this.moment);
    this.footage = footage;
    this.player.update(footage);
    this.#tell("state");
    await (this.isWaiting ? this.#goOn() : this.#cueNext());
  }, REST_MS);

  #end() {
    this.pause();
    this.#tell("ended");
  }

  #fail(error) {
    Object.assign(this, { state: "error", error, footage: null, isPlaying: false });
    this.player.open(null, 0);
    this.#tell("state");
  }

  #moveTo(moment) {
    this.moment = moment;
    this.#tell("time");
  }

  #tell(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

function stateOf(footage) {
  if (!footage) return "gap";
  return { ready: "video", pending: "preparing", failed: "unplayable" }[footage.clip.playback];
}
