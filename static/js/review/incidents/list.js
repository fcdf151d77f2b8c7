// The list of incidents. Only the rows in view are in the page, so that its length costs nothing.

import { clock, duration, recordingTime } from "../../format.js";
import { fill, keepAttribute, reasonsOf, reveal } from "../common/fields.js";
import { preferences } from "../common/preferences.js";
import { startPreview, stopPreview } from "./previews.js";
import { caveatOf, isWaiting, STANDINGS, standingOf, URGENT } from "./incidents.js";

const ROW_REMS = 4.75;
const SPARE_ROWS = 1;
// The next page is asked for while this many rows are still to come.
const ROWS_AHEAD = 15;

export class IncidentList {
  #root;
  #scroller;
  #list;
  #selection;
  #options;
  #elements = new Map();
  #rowHeight = ROW_REMS * parseFloat(getComputedStyle(document.documentElement).fontSize);
  #lastTickedId = null;

  /** `options` has canJudge(incident), and the Workbench's `page`. */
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
      if (shown.some((incident) => incident.id === id)) continue;
      stopPreview(element.querySelector(".thumbnail"));
      element.remove();
      this.#elements.delete(id);
    }
    shown.forEach((incident, offset) => {
      const element = this.#elements.get(incident.id) ?? this.#createRow(incident.id);
      if (this.#list.children[offset] !== element) this.#list.insertBefore(element, this.#list.children[offset]);
      element.style.setProperty("--index", first + offset);
      element.ariaPosInSet = first + offset + 1;
      element.ariaSetSize = rows.length;
      this.#fillRow(element, incident);
    });

    this.#options.onShow?.(shown.map((incident) => incident.id));

    const judgeable = this.#judgeable(rows);
    const tickedCount = judgeable.filter((id) => ticked.has(id)).length;
    Object.assign(this.#root.querySelector("[name=tick-all]"), {
      hidden: !judgeable.length,
      checked: tickedCount > 0 && tickedCount === judgeable.length,
      indeterminate: tickedCount > 0 && tickedCount < judgeable.length,
    });

    const currentIndex = rows.findIndex((incident) => incident.id === this.#selection.currentId);
    if (Math.max(first + shown.length, currentIndex) + ROWS_AHEAD > rows.length) this.#options.onNearEnd?.();
  }

  #judgeable(rows) {
    return rows.filter(this.#options.canJudge).map((incident) => incident.id);
  }

  #createRow(id) {
    const element = this.#root.querySelector("template").content.firstElementChild.cloneNode(true);
    element.dataset.incident = id;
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

  #fillRow(element, incident) {
    const { acrossClips, canJudge, countSimilar } = this.#options;
    const standing = standingOf(incident);
    const when = acrossClips
      ? recordingTime(incident.started_at, incident.time_zone, { brief: true })
      : `${clock(incident.start, 1)} – ${clock(incident.end, 1)}`;
    const similar = isWaiting(incident) && countSimilar?.(incident);
    const caveat = acrossClips && caveatOf(incident);
    const quieter = incident.quieted_by;
    const urgent = ["waiting", "confirmed"].includes(standing) && URGENT[incident.kind];

    element.dataset.standing = standing;
    element.querySelector("button").ariaCurrent = incident.id === this.#selection.currentId ? "true" : null;
    element.querySelector("[data-field=standing]").className = `badge ${STANDINGS[standing].tone}`;
    fill(element, {
      reason: reasonsOf(incident)[0],
      camera: incident.camera_name,
      when,
      length: duration(incident.length),
      peak: incident.peak.toFixed(2),
      standing: standing === "quieted" ? `Quieted by ${quieter.verdict_by}` : STANDINGS[standing].label,
      similar: `+${similar} similar`,
      caveat,
      urgent,
    });
    reveal(element, { camera: acrossClips, standing: standing !== "waiting", similar, caveat, urgent });
    element.querySelector("[data-part=caveat]").title = caveat;
    Object.assign(element.querySelector("input"), {
      checked: this.#selection.ticked.has(incident.id),
      hidden: !canJudge(incident),
      ariaLabel: `Select ${incident.reason}, ${when}`,
    });

    const thumbnail = element.querySelector(".thumbnail");
    if (incident.thumbnail) keepAttribute(thumbnail.querySelector("img"), "src", incident.thumbnail);
    // An urgent incident's thumbnail is a close-up, which a preview of the whole picture would hide.
    const moves = acrossClips && preferences.previews && incident.preview && !incident.verdict && !urgent;
    if (moves) startPreview(thumbnail, incident.preview);
    else stopPreview(thumbnail);
  }

  #scrollToCurrent() {
    const index = this.#selection.rows.findIndex((incident) => incident.id === this.#selection.currentId);
    if (index < 0) return;
    this.render();
    // Keep the row after it in view too: it is the one that comes next.
    const lowest = (index + 2) * this.#rowHeight - this.#scroller.clientHeight;
    this.#scroller.scrollTop = Math.min(index * this.#rowHeight, Math.max(this.#scroller.scrollTop, lowest));
  }
}
