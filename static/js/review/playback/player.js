// Plays a clip, and knows exactly which frame is on show.
// Events: "frame" when the picture changes, "time" when the playhead moves, "state" when playing or loading changes,
// "crossed" when it has played on into the clip that follows, and "ended" when none does.

import { nextEvent } from "../../dom.js";
import { oneAtATime } from "../common/one-at-a-time.js";
import { preferences, withPreferences } from "../common/preferences.js";
import { ROUNDING_SECONDS } from "./frames.js";

// For a frame whose length is unknown or very long.
const LONGEST_HALF_FRAME = 0.02;
const SHORTEST_HALF_FRAME = 0.002;
const CHECK_SEEK_MS = 400;
const SEEK_RETRIES = 3;
const NUDGE = 0.0001; // a seek to the very same time is ignored
const USUAL_FRAME_SECONDS = 0.04;
const LOOK_MS = 10;
const VIDEO_EVENTS = ["play", "pause", "error", "waiting", "playing", "seeking", "seeked", "loadeddata"];

/** The mean length of a clip's frames, which are not counted until it is read. */
export const frameSeconds = (clip) => (clip.frames ? clip.duration / clip.frames : USUAL_FRAME_SECONDS);

/** A seek to the very start of a frame can land on the one before, so aim inside it. */
function inside(frame) {
  if (frame.nextTime === null) return frame.time + SHORTEST_HALF_FRAME;
  return frame.time + Math.min((frame.nextTime - frame.time) / 2, LONGEST_HALF_FRAME);
}

/** Chromium can hang for good if a seek is redirected and then sent back, so each waits for the last to end. */
async function endOfSeek(video) {
  // The `seeked` of an earlier seek may still be on its way, so look again after each.
  while (video.seeking && !video.error) await nextEvent(video, ["seeked", "emptied", "error"]);
}

/** One <video> and what is loaded in it. */
class Deck {
  footage = null;
  /** The media time of the picture that the browser last presented. */
  shownTime = null;
  /** Where the last seek was asked to go, and whether it is yet to be handed to the video. */
  cue = null;
  isCueing = false;
  /** The frame that the last seek aimed at, until the video plays on. */
  #target = null;
  #seekCheck;

  constructor(video, onFrame) {
    this.video = video;
    const presented = (_now, { mediaTime }) => {
      video.requestVideoFrameCallback(presented);
      this.shownTime = mediaTime;
      onFrame(this);
    };
    video.requestVideoFrameCallback(presented);
    for (const type of ["play", "error"]) video.addEventListener(type, () => this.#aimAt(null));
  }

  /** Whether the picture is from before the last seek. A busy browser reports such ones late. */
  get isBehind() {
    if (!this.#target) return false;
    // Chromium reports when the frame starts, and Firefox where within it the seek was aimed.
    const time = this.shownTime + ROUNDING_SECONDS;
    return this.shownTime === null || time < this.#target.time || time >= (this.#target.nextTime ?? Infinity);
  }

  /** Whether it shows the picture that it was last sent to. */
  get isReady() {
    return !this.isCueing && !this.video.seeking && this.shownTime !== null && !this.isBehind;
  }

  isCuedAt(footage, time) {
    return this.footage?.clip.id === footage.clip.id && this.cue === time;
  }

  load(footage) {
    const url = footage?.videoUrl ?? null;
    this.footage = footage;
    if (url === this.video.getAttribute("src") && !this.video.error) return;
    this.shownTime = this.cue = null;
    this.#aimAt(null);
    if (url) this.video.src = url;
    else this.video.removeAttribute("src");
    this.video.load();
  }

  async seek(time) {
    this.cue = time;
    this.isCueing = true;
    await this.#goToCue();
    this.isCueing = false;
  }

  #goToCue = oneAtATime(async () => {
    this.#aimAt(null);
    await endOfSeek(this.video);
    const { footage, cue } = this;
    if (!footage?.videoUrl || cue === null) return;
    const frame = footage.frames && (await footage.frames.load(cue));
    if (footage.videoUrl !== this.footage?.videoUrl) return;
    this.video.currentTime = frame ? inside(frame) : cue;
    if (this.video.paused) this.#aimAt(frame);
  });

  #aimAt(frame) {
    clearTimeout(this.#seekCheck);
    this.#target = frame;
    if (frame) this.#checkSeek(frame, 0);
  }

  /** A busy browser can leave a paused video on, or report, the frame from before a seek. Then seek again. */
  #checkSeek(frame, retries) {
    this.#seekCheck = setTimeout(() => {
      const { video } = this;
      if (video.seeking || video.readyState < video.HAVE_CURRENT_DATA) return this.#checkSeek(frame, retries);
      if (!this.isBehind || retries === SEEK_RETRIES) return;
      video.currentTime = inside(frame) + NUDGE * (retries + 1);
      this.#checkSeek(frame, retries + 1);
    }, CHECK_SEEK_MS);
  }
}

export class Player extends EventTarget {
  /** The playhead: where a seek is heading, or else the time of the picture. */
  time = 0;
  /** What is known of the picture on show; null if nothing is, yet. */
  frame = null;
  /** {start, end} to repeat, until the user seeks out of it. */
  loop = null;
  #shown;
  // The next segment waits here, under the shown video, so that moving on costs no loading.
  #standby;
  // And here waits the clip that follows. Made when first needed.
  #next = null;
  #following = null;
  #wantsToPlay = false;

  constructor(root) {
    super();
    [this.#shown, this.#standby] = [...root.querySelectorAll("video")].map((video) => this.#deckOf(video));
    withPreferences(() => {
      this.#applyPreferences();
      this.#identifyFrame();
    });
  }

  #deckOf(video) {
    for (const type of VIDEO_EVENTS) video.addEventListener(type, () => video === this.video && this.#tell("state"));
    video.addEventListener("ended", () => video === this.video && this.#ended());
    return new Deck(video, (deck) => deck === this.#shown && this.#presented());
  }

  #applyPreferences() {
    for (const { video } of [this.#shown, this.#standby, this.#next].filter(Boolean)) {
      video.muted = !preferences.sound;
      video.defaultPlaybackRate = video.playbackRate = preferences.speed;
    }
  }

  get video() {
    return this.#shown.video;
  }

  get footage() {
    return this.#shown.footage;
  }

  get shownTime() {
    return this.#shown.shownTime;
  }

  get isPlaying() {
    return this.#wantsToPlay;
  }

  /** Whether it is playing round `loop`. */
  get isRepeating() {
    return this.isPlaying && preferences.loop && this.loop !== null;
  }

  /** Whether the video has got to where it was last sent. */
  get hasArrived() {
    return this.#shown.isReady;
  }

  get hasPicture() {
    return this.shownTime !== null && Boolean(this.footage?.videoUrl) && !this.video.error;
  }

  /** Shows `footage`, or nothing if it is null, at `time`. */
  open(footage, time, { play = false } = {}) {
    const before = this.#shown;
    const prepared = footage && [this.#next, this.#standby].find((deck) => deck?.isCuedAt(footage, time));
    this.#following = null;
    if (prepared) {
      if (prepared === this.#next) this.#next = before;
      else this.#standby = before;
      this.#shown = prepared;
      before.cue = null;
      before.video.pause();
      before.video.classList.remove("is-shown");
      this.video.classList.add("is-shown");
    }
    this.#shown.load(footage);
    this.#identifyFrame();
    this.#moveTo(time);
    if (!prepared || this.#shown.cue !== time) this.#cue(time);
    if (play) this.play();
    else this.pause();
  }

  /** Takes newer facts about the clip on show, without moving. */
  update(footage) {
    if (footage.videoUrl !== this.footage?.videoUrl || this.video.error) return this.open(footage, this.time);
    this.#shown.load(footage);
    this.#identifyFrame();
  }

  /** Gets ready to open `footage` at `time`. */
  prepare(footage, time) {
    this.#prepareOn(this.#standby, footage, time);
  }

  /** Resolves once what `prepare` was last given can be shown at once, or after `ms`. */
  async prepared(ms) {
    const deadline = performance.now() + ms;
    while (!this.#standby.isReady && !this.#standby.video.error && performance.now() < deadline) {
      await nextEvent(this.#standby.video, ["seeked", "error"], LOOK_MS);
    }
  }

  /** Plays on into `footage`, from `time`, when the clip on show ends. Null, or the next `open`, takes that back. */
  follow(footage, time = 0) {
    this.#following = footage && { footage, time };
    if (!footage) return;
    if (!this.#next) {
      const { video } = this.#standby;
      const copy = video.cloneNode();
      video.after(copy);
      copy.removeAttribute("src");
      this.#next = this.#deckOf(copy);
      this.#applyPreferences();
    }
    this.#prepareOn(this.#next, footage, time);
  }

  #prepareOn(deck, footage, time) {
    deck.load(footage);
    if (deck.cue !== time) this.#cue(time, deck);
  }

  seek(time) {
    const within = Math.max(0, Math.min(time, this.footage?.clip.duration ?? 0));
    if (this.loop && (within < this.loop.start || within > this.loop.end)) this.loop = null;
    this.#moveTo(within);
    this.#cue(within);
  }

  /** Pauses on the next frame (1) or the one before (-1). */
  async step(direction) {
    this.pause();
    const frames = this.footage?.frames;
    if (!frames) return this.#stepByUsualLength(direction);
    // Once the frames have come, read the playhead again: the key may have been pressed several times meanwhile.
    await frames.load(this.time);
    const frame = frames.at(this.time);
    if (!frame) return;
    const justBefore = Math.max(0, frame.time - SHORTEST_HALF_FRAME);
    this.seek(direction > 0 ? (frame.nextTime ?? frame.time) : (frames.at(justBefore)?.time ?? justBefore));
  }

  play() {
    this.#wantsToPlay = Boolean(this.footage?.videoUrl);
    this.#resume();
    this.#tell("state");
  }

  pause() {
    this.#wantsToPlay = false;
    this.video.pause();
    this.#tell("state");
  }

  /** Normal footage has no result to say when its frames are. */
  #stepByUsualLength(direction) {
    const length = frameSeconds(this.footage.clip);
    this.seek((Math.floor(this.time / length + 0.1) + direction + 0.5) * length);
  }

  async #cue(time, deck = this.#shown) {
    await deck.seek(time);
    if (deck === this.#shown) this.#resume();
  }

  #resume() {
    if (!this.#wantsToPlay || this.#shown.isCueing) return;
    // A browser may refuse to play sound that no click has asked for.
    this.video.play().catch((error) => error.name === "NotAllowedError" && this.pause());
  }

  #presented() {
    this.#identifyFrame();
    if (this.#shown.isCueing || this.video.seeking || this.#shown.isBehind) return;
    this.#moveTo(this.frame?.time ?? this.shownTime);
    if (!this.isPlaying) return;
    if (this.isRepeating && this.time > this.loop.end) this.seek(this.loop.start);
    else if (this.footage.frames) this.footage.frames.readAhead(this.time, this.footage.clip.duration);
  }

  #ended() {
    if (!this.isPlaying || this.#shown.isCueing) return;
    if (this.isRepeating && !(this.#following && this.loop.end > this.footage.clip.duration)) {
      this.seek(this.loop.start);
    } else if (this.#following) {
      this.open(this.#following.footage, this.#following.time, { play: true });
      this.#tell("crossed");
    } else {
      this.#wantsToPlay = false;
      this.#tell("ended");
      this.#tell("state");
    }
  }

  /** Runs within the browser's frame callback, so that what is drawn from it appears with the picture. */
  #identifyFrame() {
    const frames = this.shownTime !== null && this.footage?.frames;
    const frame = frames ? frames.at(this.shownTime) : null;
    if (frame === undefined) this.#identifyOnceLoaded(frames, this.shownTime);
    this.frame = frame ?? null;
    this.#tell("frame");
  }

  #identifyOnceLoaded = oneAtATime(async (frames, time) => {
    await frames.load(time);
    this.#identifyFrame();
  });

  #moveTo(time) {
    this.time = time;
    this.#tell("time");
  }

  #tell(type) {
    this.dispatchEvent(new Event(type));
  }
}
