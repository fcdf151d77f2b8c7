// The screen: the picture with its overlay, or whatever stands in the way of one.

import { preferences, withPreferences } from "../common/preferences.js";
import { showFourPictures } from "./four-pictures.js";
import { drawOverlay } from "./overlay.js";

function stateOf(player) {
  const { clip } = player.footage;
  if (clip.status !== "done") return clip.status;
  if (clip.playback !== "ready") return `playback-${clip.playback}`;
  return player.video.error ? "unplayable" : "video";
}

/** Gives `root` the picture's shape and frame number, and draws that frame's overlay. */
export function showPicture(root, overlay, player) {
  const { clip } = player.footage ?? {};
  const [width, height] = clip?.width ? [clip.width, clip.height] : [player.video.videoWidth, player.video.videoHeight];
  if (width) {
    overlay.setAttribute("viewBox", `0 0 ${width} ${height}`);
    root.style.setProperty("--aspect", width / height);
  }
  drawOverlay(overlay, player.frame);
  if (player.frame) root.dataset.frame = player.frame.number;
  else delete root.dataset.frame;
}

export class Stage {
  #root;
  #player;
  #vacancy = { state: "loading" };

  constructor(root, player) {
    this.#root = root;
    this.#player = player;
    const overlay = root.querySelector(".overlay");

    player.addEventListener("frame", () => {
      showPicture(root, overlay, player);
      this.#render();
    });
    player.addEventListener("state", () => this.#render());
    withPreferences(() => {
      root.classList.toggle("shows-four", preferences.four);
      root.classList.toggle("shows-graph", preferences.graph);
    });
    showFourPictures(root, player);
  }

  /** What to show while the player holds no clip: a `data-when` of the template, and a message for it. */
  whenVacant(state, message) {
    this.#vacancy = { state, message };
    this.#render();
  }

  #render() {
    const { footage, video, shownTime, frame } = this.#player;
    const state = footage ? stateOf(this.#player) : this.#vacancy.state;
    // A picture whose boxes have yet to come must not pass for one without any.
    const isLacking = shownTime === null || video.readyState < video.HAVE_CURRENT_DATA || (footage?.isScored && !frame);
    this.#root.classList.toggle("is-buffering", state === "video" && isLacking);
    if (state === "video" && this.#root.dataset.state === state) return;
    this.#root.dataset.state = state;

    const { clip } = footage ?? {};
    const message = clip ? (state === "playback-failed" ? clip.notes.at(-1) : clip.error) : this.#vacancy.message;
    for (const part of this.#root.querySelectorAll("[data-when]")) {
      part.hidden = part.dataset.when !== state;
      const slot = !part.hidden && part.querySelector("[data-cause]");
      if (slot) slot.textContent = message ?? "";
    }
  }
}
