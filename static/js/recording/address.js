// The page's address names a moment (`at`), the seconds in view (`span`) and the stacked cameras (`with`).
// Each jump is a step in the browser's history.

import { isoOf } from "./playlist.js";

const SETTLE_MS = 400;
const WHILE_PLAYING_MS = 5000;

export class Address {
  #page;
  #timer = null;

  constructor(page) {
    this.#page = page;
    addEventListener("popstate", () => {
      this.#cancel();
      if (!location.hash) page.restore(new URLSearchParams(location.search));
    });
    // Before a link is followed, so that Back returns to this very moment.
    document.addEventListener("pointerdown", () => this.#timer && this.#replace(), { capture: true });
  }

  get url() {
    const { ensemble, timeline } = this.#page;
    const query = [`at=${isoOf(ensemble.moment)}`, `span=${Number(timeline.span.toPrecision(3))}`];
    const others = timeline.lanes.slice(1).map((lane) => lane.camera.id);
    if (others.length) query.push(`with=${others}`);
    // Clips can overlap by a moment, and then the time alone does not name a frame.
    const [{ footage, isAmbiguous }] = ensemble.members;
    if (isAmbiguous) query.push(`clip=${footage.clip.id}`);
    return `${location.origin}${location.pathname}?${query.join("&")}`;
  }

  /** Makes a step in the history of what `change` does at once. */
  step(change) {
    this.#replace();
    change();
    if (this.url !== location.href) history.pushState(null, "", this.url);
  }

  /** Brings the address up to date in a while. Browsers refuse to do that often. */
  keepUp() {
    const { isPlaying } = this.#page.ensemble;
    if (!isPlaying) this.#cancel();
    this.#timer ??= setTimeout(() => this.#replace(), isPlaying ? WHILE_PLAYING_MS : SETTLE_MS);
  }

  #replace() {
    this.#cancel();
    if (this.url !== location.href) history.replaceState(null, "", this.url);
  }

  #cancel() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }
}
