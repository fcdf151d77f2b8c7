// The timeline's state: which part of the clip is in view, and what stands where on it.

import { clock } from "../../format.js";
import { batched } from "../common/one-at-a-time.js";
import { createPlot } from "./plot.js";
import { TimeView } from "./view.js";

export class Timeline extends TimeView {
  duration = 0;
  curve = null;
  otherCurve = null;
  segments = [];
  current = null;
  /** {start, end} being dragged or marked, shown in place of the current segment's edges. */
  draft = null;
  #plot;

  constructor(root) {
    super();
    this.root = root;
    this.#plot = createPlot(root.querySelector(".timeline-plot"), this);
    this.area = this.#plot.area;
    this.area.append(root.querySelector(".timeline-marks"));
    this.playhead = root.querySelector(".playhead");
    this.edges = root.querySelector(".edges");
    this.scrollbar = root.querySelector(".timeline-scrollbar");
    this.addEventListener("view", this.#render);
    this.addEventListener("time", () => this.#placePlayhead());
  }

  /** Sets any of curve, otherCurve, segments, current and draft. */
  show(parts) {
    for (const name of ["curve", "otherCurve"].filter((each) => each in parts)) {
      this[name]?.removeEventListener("change", this.#render);
      parts[name]?.addEventListener("change", this.#render);
    }
    Object.assign(this, parts);
    this.#render();
  }

  /** A view of the whole clip stays one as the clip grows. */
  setDuration(duration) {
    const showedAll = this.span >= this.duration;
    this.duration = duration;
    this.limits = { start: 0, end: duration || 1, span: duration || 1 };
    if (showedAll) this.showAll();
    else this.setView(this.start, this.span);
  }

  showAll() {
    this.setView(0, this.duration);
  }

  #render = batched(() => {
    for (const curve of [this.curve, this.otherCurve]) curve?.look(this.start, this.end, this.duration);
    this.#plot.paint();
    this.#placePlayhead();
    this.#placeEdges();
    this.#placeScrollbar();
    this.root.querySelector(".timeline-error").hidden = !this.curve?.error;
    Object.assign(this.root.dataset, { start: this.start, end: this.end, points: this.curve?.table[0].length ?? 0 });
  });

  #placePlayhead() {
    this.playhead.style.setProperty("--at", this.shareOf(this.time));
    this.playhead.ariaValueMax = this.duration;
    this.playhead.ariaValueNow = this.time.toFixed(1);
    this.playhead.ariaValueText = clock(this.time);
  }

  #placeEdges() {
    this.placeRange(this.edges, this.draft ?? this.current);
    this.edges.classList.toggle("is-draft", this.draft !== null);
  }

  #placeScrollbar() {
    this.scrollbar.classList.toggle("is-idle", this.span >= this.duration * 0.9999);
    this.scrollbar.style.setProperty("--from", this.start / (this.duration || 1));
    this.scrollbar.style.setProperty("--to", this.end / (this.duration || 1));
  }
}
