// Plays one passer-by over and over with their box, through every clip that they are in.

import { api, apiUrl } from "../api.js";
import { icon } from "../dom.js";
import { placeBox } from "./describe.js";

const LEAD_SECONDS = 1;
const HELD_SECONDS = 0.5; // before and after its path, a box stays where it was

/** The box at this time, in shares of the picture, from the two steps of the path around it. */
function boxAt({ path, width, height }, time) {
  if (!path.length || time < path[0].time - HELD_SECONDS || time > path.at(-1).time + HELD_SECONDS) return null;
  const before = path.findLast((step) => step.time <= time) ?? path[0];
  const after = path.find((step) => step.time > time) ?? before;
  const share = after === before ? 0 : (time - before.time) / (after.time - before.time);
  const between = (name) => before[name] + share * (after[name] - before[name]);
  return [between("x") / width, between("y") / height, between("w") / width, between("h") / height];
}

export class Playback {
  #parts = [];
  #index = 0;
  #videos; // the one on show, and the one that is loading the next part
  #isPlaying = false;
  #frame;

  constructor({ screen, button, slider, onTrouble }) {
    Object.assign(this, { screen, button, slider });
    this.#videos = [...screen.querySelectorAll("video")];
    for (const element of [button, screen]) element.addEventListener("click", () => this.#play(!this.#isPlaying));
    slider.addEventListener("input", () => {
      const index = this.#parts.findLastIndex((part) => part.offset <= slider.valueAsNumber);
      this.#go(index, this.#parts[index].from + slider.valueAsNumber - this.#parts[index].offset);
    });
    for (const video of this.#videos) {
      video.addEventListener("error", async () => {
        const { clip } = video.dataset;
        // A video element does not tell why it was refused.
        const refusal = await api.get(`clips/${clip}/poster/`).catch((error) => error.status && error.message);
        if (clip && clip === video.dataset.clip) onTrouble(refusal || "This video could not be played.");
      });
    }
  }

  /** Starts just before the moment of the track's picture. */
  start(track) {
    let offset = 0;
    this.#parts = track.parts.map((part) => {
      const [from, to] = [Math.max(part.start - LEAD_SECONDS, 0), part.end + LEAD_SECONDS];
      const placed = { ...part, from, to: Math.min(to, part.duration), offset };
      offset += placed.to - from;
      return placed;
    });
    this.slider.max = offset;
    const index = this.#parts.findIndex((part) => part.clip === track.clip);
    this.#go(index, Math.max(track.time - LEAD_SECONDS, this.#parts[index].from));
    this.#play(true);
    this.#draw();
  }

  stop() {
    cancelAnimationFrame(this.#frame);
    this.#parts = [];
    this.#play(false);
    placeBox(this.screen.querySelector(".search-box"), null);
    for (const video of this.#videos) {
      delete video.dataset.clip;
      video.removeAttribute("src");
      video.load();
    }
  }

  #go(index, time) {
    const part = this.#parts[(this.#index = index)];
    const next = this.#parts[(index + 1) % this.#parts.length];
    if (this.#videos[1].dataset.clip === String(part.clip)) this.#videos.reverse();
    const [shown, spare] = this.#videos;
    this.#load(shown, part, time);
    spare.pause();
    if (next !== part) this.#load(spare, next, next.from);
    [shown.hidden, spare.hidden] = [false, true];
    this.screen.style.setProperty("--aspect", part.width / part.height);
    this.#play(this.#isPlaying);
  }

  #load(video, { clip }, time) {
    if (video.dataset.clip !== String(clip)) Object.assign(video, { src: apiUrl(`clips/${clip}/video/`), preload: "auto" });
    video.dataset.clip = clip;
    if (video.currentTime !== time) video.currentTime = time;
  }

  #play(isPlaying) {
    this.#isPlaying = isPlaying;
    this.button.ariaLabel = isPlaying ? "Pause" : "Play";
    this.button.replaceChildren(icon(isPlaying ? "pause" : "play"));
    if (!isPlaying) this.#videos[0].pause();
    else if (this.#parts.length) this.#videos[0].play().catch(() => {}); // cut short by the next, or told as an error
  }

  #draw() {
    const { ended, seeking, currentTime } = this.#videos[0];
    if (this.#isPlaying && !seeking && (ended || currentTime >= this.#parts[this.#index].to)) {
      const next = (this.#index + 1) % this.#parts.length;
      this.#go(next, this.#parts[next].from);
    }
    const [video, part] = [this.#videos[0], this.#parts[this.#index]];
    const isShown = video.readyState >= HTMLMediaElement.HAVE_CURRENT_DATA;
    placeBox(this.screen.querySelector(".search-box"), isShown && boxAt(part, video.currentTime));
    if (!this.slider.matches(":active")) this.slider.value = part.offset + video.currentTime - part.from;
    this.#frame = requestAnimationFrame(() => this.#draw());
  }
}
