// Which stretch of time a timeline shows, and where its playhead is. Sends "view" and "time" when they move.

const SHORTEST_VIEW_SECONDS = 0.4;
// With less room than this between them, the handles would only be in the way of a click.
const NARROWEST_HANDLED_SHARE = 0.012;

export class TimeView extends EventTarget {
  start = 0;
  end = 1;
  time = 0;
  /** How far the view may go either way, and how long it may be. */
  limits = { start: 0, end: 1, span: 1 };
  /** The element whose width the view fills. */
  area = null;

  get span() {
    return this.end - this.start;
  }

  get secondsPerPixel() {
    return this.span / this.area.clientWidth;
  }

  setView(start, span) {
    const fitting = this.fitting(span);
    this.start = Math.max(this.limits.start, Math.min(start, this.limits.end - fitting));
    this.end = this.start + fitting;
    this.dispatchEvent(new Event("view"));
  }

  /** Magnifies by `factor`, keeping the moment `around` where it is. */
  zoom(factor, around = this.holds(this.time) ? this.time : this.start + this.span / 2) {
    const span = this.fitting(this.span / factor);
    this.setView(around - ((around - this.start) * span) / this.span, span);
  }

  /** Centres the view on a segment, with `span` seconds in view. */
  centreOn({ start, end }, span = this.span) {
    this.setView((start + end - span) / 2, span);
  }

  /** Brings a segment into view if it is not. */
  reveal(segment) {
    if (this.holds(segment.start) && this.holds(segment.end)) return;
    this.centreOn(segment, Math.max(this.span, 1.5 * (segment.end - segment.start)));
  }

  /** Moves the playhead. The view follows it out, unless the user had looked away from it. */
  setTime(time) {
    if (this.holds(this.time) && !this.holds(time)) {
      this.setView(time - this.span * (time > this.time ? 0.1 : 0.9), this.span);
    }
    this.time = time;
    this.dispatchEvent(new Event("time"));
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

  holds(time) {
    return this.start <= time && time <= this.end;
  }

  /** Lays `element`, which has the class "edges", over {start, end}, or hides it. */
  placeRange(element, range) {
    element.hidden = !range;
    if (!range) return;
    // Far outside the view is the same as just outside it, and spares the browser a box millions of pixels wide.
    const [from, to] = [range.start, range.end].map((time) => Math.max(-0.1, Math.min(this.shareOf(time), 1.1)));
    element.style.setProperty("--from", from);
    element.style.setProperty("--to", to);
    element.classList.toggle("is-narrow", to - from < NARROWEST_HANDLED_SHARE);
  }

  /** The nearest span that the view can have. */
  fitting(span) {
    return Math.min(Math.max(span, SHORTEST_VIEW_SECONDS), this.limits.span);
  }
}
