// The list of segments. Only the rows in view are in the page, so that its length costs nothing.

import { clock, duration, recordingTime } from "../../format.js";
import { fill, keepAttribute, reasonsOf, reveal } from "../common/fields.js";
import { preferences } from "../common/preferences.js";
import { startPreview, stopPreview } from "./previews.js";
import { isWaiting, STANDINGS, standingOf, URGENT } from "./segments.js";

const ROW_REMS = 4.75;
const SPARE_ROWS = 1;
// The next page is asked for while this many rows are still to come.
const ROWS_AHEAD = 15;

export class SegmentList {
  #root;
  #scroller;
  #list;
  #selection;
  #options;
  #elements = new Map();
  #rowHeight = ROW_REMS * parseFloat(getComputedStyle(document.documentElement).fontSize);
  #lastTickedId = null;

  /** `options` has canJudge(segment), and the Workbench's `page`. */
  constructor(root, selection, options) {
    this.#root = root;
    this.#selection = selection;
    this.#options = options;
    this.#scroller = root.querySelector(".segment-scroller");
    this.#list = root.querySelector(".segment-rows");
    this.#list.style.setProperty("--row-height", `${this.#rowHeight}px`);

    this.#scroller.addEventListener("scroll", () => this.render());
    new ResizeObserver(() => this.render()).observe(this.#scroller);
    selection.addEventListener("select", () => this.#scrollToCurrent());
    root.querySelector("[name=tick-all]").addEventListener("change", ({ target }) => {
      selection.tick(this.#judgeable(selection.rows), target.checked);
    });
  }

  render() {
    const { rows, ticked } = this.#selection;
    this.#list.style.setProperty("--rows", rows.length);
    const first = Math.max(0, Math.floor(this.#scroller.scrollTop / this.#rowHeight) - SPARE_ROWS);
    const shown = rows.slice(first, first + Math.ceil(this.#scroller.clientHeight / this.#rowHeight) + 2 * SPARE_ROWS);

    for (const [id, element] of this.#elements) {
      if (shown.some((segment) => segment.id === id)) continue;
      stopPreview(element.querySelector(".thumbnail"));
      element.remove();
      this.#elements.delete(id);
    }
    shown.forEach((segment, offset) => {
      const element = this.#elements.get(segment.id) ?? this.#createRow(segment.id);
      if (this.#list.children[offset] !== element) this.#list.insertBefore(element, this.#list.children[offset]);
      element.style.setProperty("--index", first + offset);
      element.ariaPosInSet = first + offset + 1;
      element.ariaSetSize = rows.length;
      this.#fillRow(element, segment);
    });

    this.#options.onShow?.(shown.map((segment) => segment.id));

    const judgeable = this.#judgeable(rows);
    const tickedCount = judgeable.filter((id) => ticked.has(id)).length;
    Object.assign(this.#root.querySelector("[name=tick-all]"), {
      hidden: !judgeable.length,
      checked: tickedCount > 0 && tickedCount === judgeable.length,
      indeterminate: tickedCount > 0 && tickedCount < judgeable.length,
    });

    const currentIndex = rows.findIndex((segment) => segment.id === this.#selection.currentId);
    if (Math.max(first + shown.length, currentIndex) + ROWS_AHEAD > rows.length) this.#options.onNearEnd?.();
  }

  #judgeable(rows) {
    return rows.filter(this.#options.canJudge).map((segment) => segment.id);
  }

  #createRow(id) {
    const element = this.#root.querySelector("template").content.firstElementChild.cloneNode(true);
    element.dataset.segment = id;
    element.querySelector("button").addEventListener("click", () => this.#selection.select(id));
    element.querySelector("input").addEventListener("click", (click) => this.#tick(id, click));
    this.#elements.set(id, element);
    return element;
  }

  /** With Shift, the tick runs from the row that was ticked last. */
  #tick(id, { target, shiftKey }) {
    const ids = this.#judgeable(this.#selection.rows);
    const here = ids.indexOf(id);
    const there = shiftKey && ids.includes(this.#lastTickedId) ? ids.indexOf(this.#lastTickedId) : here;
    this.#lastTickedId = id;
    this.#selection.tick(ids.slice(Math.min(here, there), Math.max(here, there) + 1), target.checked);
  }

  #fillRow(element, segment) {
    const { acrossClips, canJudge, countSimilar } = this.#options;
    const standing = standingOf(segment);
    const when = acrossClips
      ? recordingTime(segment.recorded_at, segment.time_zone, { brief: true })
      : `${clock(segment.start, 1)} – ${clock(segment.end, 1)}`;
    const similar = isWaiting(segment) && countSimilar?.(segment);
    const caveat = acrossClips && segment.clip_caveat;
    const quieter = segment.quieted_by;
    const urgent = ["waiting", "confirmed"].includes(standing) && URGENT[segment.kind];

    element.dataset.standing = standing;
    element.querySelector("button").ariaCurrent = segment.id === this.#selection.currentId ? "true" : null;
    element.querySelector("[data-field=standing]").className = `badge ${STANDINGS[standing].tone}`;
    fill(element, {
      reason: reasonsOf(segment)[0],
      camera: segment.camera_name,
      when,
      length: duration(segment.length),
      peak: segment.peak.toFixed(2),
      standing: standing === "quieted" ? `Quieted by ${quieter.verdict_by}` : STANDINGS[standing].label,
      similar: `+${similar} similar`,
      caveat,
      urgent,
    });
    reveal(element, { camera: acrossClips, standing: standing !== "waiting", similar, caveat, urgent });
    element.querySelector("[data-part=caveat]").title = caveat;
    Object.assign(element.querySelector("input"), {
      checked: this.#selection.ticked.has(segment.id),
      hidden: !canJudge(segment),
      ariaLabel: `Select ${segment.reason}, ${when}`,
    });

    const thumbnail = element.querySelector(".thumbnail");
    if (segment.thumbnail) keepAttribute(thumbnail.querySelector("img"), "src", segment.thumbnail);
    // An urgent segment's thumbnail is a close-up, which a preview of the whole picture would hide.
    const moves = acrossClips && preferences.previews && segment.preview && !segment.verdict && !urgent;
    if (moves) startPreview(thumbnail, segment.preview);
    else stopPreview(thumbnail);
  }

  #scrollToCurrent() {
    const index = this.#selection.rows.findIndex((segment) => segment.id === this.#selection.currentId);
    if (index < 0) return;
    this.render();
    // Keep the row after it in view too: it is the one that comes next.
    const lowest = (index + 2) * this.#rowHeight - this.#scroller.clientHeight;
    this.#scroller.scrollTop = Math.min(index * this.#rowHeight, Math.max(this.#scroller.scrollTop, lowest));
  }
}
