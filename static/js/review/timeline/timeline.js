// The timeline's state: which part of the clip is in view, and what stands where on it.

import { clock } from "../../format.js";
import { batched } from "../common/one-at-a-time.js";
import { createPlot } from "./plot.js";

const SHORTEST_VIEW_SECONDS = 0.4;
// With less room than this between them, the handles would only be in the way of a click.
const NARROWEST_HANDLED_SHARE = 0.012;

export class Timeline {
  start = 0;
  end = 1;
  duration = 0;
  time = 0;
  curve = null;
  otherCurve = null;
  segments = [];
  current = null;
  /** {start, end} being dragged or marked, shown in place of the current segment's edges. */
  draft = null;
  #plot;

  constructor(root) {
    this.root = root;
    this.#plot = createPlot(root.querySelector(".timeline-plot"), this);
    this.area = this.#plot.area;
    this.area.append(root.querySelector(".timeline-marks"));
    this.playhead = root.querySelector(".playhead");
    this.edges = root.querySelector(".edges");
    this.scrollbar = root.querySelector(".timeline-scrollbar");
  }

  get span() {
    return this.end - this.start;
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
    if (showedAll) this.showAll();
    else this.setView(this.start, this.span);
  }

  showAll() {
    this.setView(0, this.duration);
  }

  setView(start, span) {
    const whole = this.duration || 1;
    const fitting = Math.min(Math.max(span, SHORTEST_VIEW_SECONDS), whole);
    this.start = Math.max(0, Math.min(start, whole - fitting));
    this.end = this.start + fitting;
    this.#render();
  }

  /** Magnifies by `factor`, keeping the moment `around` where it is. */
  zoom(factor, around = this.#holds(this.time) ? this.time : this.start + this.span / 2) {
    const span = Math.max(this.span / factor, SHORTEST_VIEW_SECONDS);
    this.setView(around - ((around - this.start) * span) / this.span, span);
  }

  /** Centres the view on a segment, with `span` seconds in view. */
  centreOn({ start, end }, span = this.span) {
    this.setView((start + end - span) / 2, span);
  }

  /** Brings a segment into view if it is not. */
  reveal(segment) {
    if (this.#holds(segment.start) && this.#holds(segment.end)) return;
    this.centreOn(segment, Math.max(this.span, 1.5 * (segment.end - segment.start)));
  }

  /** Moves the playhead. The view follows it out, unless the user had looked away from it. */
  setTime(time) {
    if (this.#holds(this.time) && !this.#holds(time)) {
      this.setView(time - this.span * (time > this.time ? 0.1 : 0.9), this.span);
    }
    this.time = time;
    this.#placePlayhead();
  }

  /** The moment under a pointer event. */
  timeAt({ clientX }) {
    const { left, width } = this.area.getBoundingClientRect();
    return this.start + this.span * Math.max(0, Math.min((clientX - left) / width, 1));
  }

  /** Where `time` stands in the view, from 0 to 1. */
  shareOf(time) {
    return (time - this.start) / this.span;
  }

  #holds(time) {
    return this.start <= time && time <= this.end;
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
    const range = this.draft ?? this.current;
    this.edges.hidden = !range;
    if (!range) return;
    // Far outside the view is the same as just outside it, and spares the browser a box millions of pixels wide.
    const [from, to] = [range.start, range.end].map((time) => Math.max(-0.1, Math.min(this.shareOf(time), 1.1)));
    this.edges.style.setProperty("--from", from);
    this.edges.style.setProperty("--to", to);
    this.edges.classList.toggle("is-draft", this.draft !== null);
    this.edges.classList.toggle("is-narrow", to - from < NARROWEST_HANDLED_SHARE);
  }

  #placeScrollbar() {
    this.scrollbar.classList.toggle("is-idle", this.span >= this.duration * 0.9999);
    this.scrollbar.style.setProperty("--from", this.start / (this.duration || 1));
    this.scrollbar.style.setProperty("--to", this.end / (this.duration || 1));
  }
}
