// One camera's strip of the timeline: what was recorded and judged, what moved, and its incidents.
// It fetches what the view needs, and sends "change" when that has come.

import { api } from "../api.js";
import { el, svg } from "../dom.js";
import { oneAtATime } from "../review/common/one-at-a-time.js";
import { URGENT } from "../review/incidents/incidents.js";
import { isoOf, secondsOf } from "./playlist.js";

// Where a bucket holds several, the first of these is drawn, so that no zoom level hides what was not judged.
const STATES = ["unjudged", "pending", "partial", "normal", "judged"];
const STANDINGS = ["quieted", "false_alarm", "confirmed", "waiting", "urgent"]; // the later lie on top
const LEAST_BUCKET_PIXELS = 2;
const SHORTEST_BUCKET = 2 ** -8;
const ROOM_TO_PAN = 0.35; // of the view, on either side
const SOME = 0.002; // seconds; less comes from rounding
const REST_MS = 40;
const [MARK_TOP, MARK_HEIGHT, NARROWEST_MARK, BARS_TOP, STRIP] = [3, 9, 3, 16, 6];
const REACH_PIXELS = 6;
// So many moving things fill the height, unless there are more somewhere. The mean of a longer time is lower.
const fewThings = (seconds) => Math.max(0.2, Math.min(30 / seconds, 3));

const box = (left, right, top, bottom) =>
  `M${left.toFixed(1)} ${top.toFixed(1)}H${right.toFixed(1)}V${bottom}H${left.toFixed(1)}z`;

const isOpen = (mark) => mark.standing === "waiting" || mark.standing === "confirmed";

export class Lane extends EventTarget {
  /** The answer of the API's timeline, with `start` and `step` of its buckets; null until it has come. */
  data = null;
  marks = [];
  error = null;
  #view;
  #paths = new Map();
  #isStale = true;

  constructor(camera, view) {
    super();
    [this.camera, this.#view] = [camera, view];
    const names = ["tint", "tint patchy", "bars", ...STATES, "frames", "current", ...STANDINGS];
    for (const name of names) this.#paths.set(name, svg("path", { class: name }));
    const picture = svg("svg", { "aria-hidden": "true" }, [...this.#paths.values()]);
    this.element = el("div", { class: "lane" }, picture, el("span", { class: "lane-name truncate" }, camera.name));
  }

  /** Fetches again, since the camera has changed. */
  reload() {
    this.#isStale = true;
    return this.look();
  }

  /** Fetches what the view lacks. */
  look = oneAtATime(async () => {
    const view = this.#view;
    const step = Math.max(2 ** Math.ceil(Math.log2(LEAST_BUCKET_PIXELS * view.secondsPerPixel)), SHORTEST_BUCKET);
    const held = this.data;
    const suffices = held?.step === step && held.start <= view.start && view.end <= held.end;
    if ((suffices && !this.#isStale) || !Number.isFinite(step)) return;
    // On a grid, so that bars keep their heights while the view pans.
    const start = Math.floor((view.start - ROOM_TO_PAN * view.span) / step) * step;
    const buckets = Math.ceil((view.end + ROOM_TO_PAN * view.span - start) / step);
    const end = start + buckets * step;
    this.#isStale = false;
    try {
      const query = { after: isoOf(start), before: isoOf(end), buckets };
      this.data = { ...(await api.get(`cameras/${this.camera.id}/timeline/`, query)), start, end, step };
      const placed = (mark) => ({ ...mark, start: secondsOf(mark.started_at), end: secondsOf(mark.ended_at) });
      [this.marks, this.error] = [this.data.incidents.map(placed), null];
    } catch (error) {
      [this.error, this.#isStale] = [error, true];
    }
    this.dispatchEvent(new Event("change"));
  }, REST_MS);

  /** The seconds in each state, of the buckets from `start` to `end`. */
  secondsBetween(start, end) {
    const { seconds, step, start: first } = this.data;
    const share = (index) =>
      Math.max(0, Math.min(index + 1, (end - first) / step) - Math.max(index, (start - first) / step));
    const sum = (values) => values.reduce((total, value, index) => total + value * share(index), 0);
    return Object.fromEntries(Object.entries(seconds).map(([state, values]) => [state, sum(values)]));
  }

  /** The incident that a pointer at `moment` means. A mark can be thinner than a pointer is steady. */
  markNear(moment, pixels = REACH_PIXELS) {
    const distance = (mark) => Math.max(mark.start - moment, moment - mark.end, 0);
    const near = this.marks.filter((mark) => distance(mark) <= pixels * this.#view.secondsPerPixel);
    return near.sort((one, other) => distance(one) - distance(other))[0];
  }

  /** `current` is the incident to pick out, and `frames` are the moments at which frames begin. */
  paint({ current, frames = [] }) {
    if (!this.data) return;
    const { clientWidth: width, clientHeight: height } = this.element;
    const xOf = (moment) => Math.max(-10, Math.min(this.#view.shareOf(moment) * width, width + 10));
    const shapes = new Map([...this.#paths.keys()].map((name) => [name, []]));
    this.#paintBuckets(shapes, xOf, height);
    for (const moment of frames)
      shapes.get("frames").push(box(xOf(moment), xOf(moment) + 1, height - 2 * STRIP, height));
    for (const mark of this.marks) {
      const [from, to] = [xOf(mark.start), xOf(mark.end)];
      const isUrgent = isOpen(mark) && mark.kind in URGENT;
      const margin = Math.max(0, NARROWEST_MARK * (isUrgent ? 2 : 1) - (to - from)) / 2;
      const bottom = MARK_TOP + MARK_HEIGHT * (isUrgent ? 1.8 : 1);
      shapes.get(isUrgent ? "urgent" : mark.standing).push(box(from - margin, to + margin, MARK_TOP, bottom));
      if (mark.id === current) shapes.get("current").push(box(from - margin - 2, to + margin + 2, 0, height));
    }
    for (const [name, parts] of shapes) this.#paths.get(name).setAttribute("d", parts.join(""));
  }

  #paintBuckets(shapes, xOf, height) {
    const { seconds, movement, start, step } = this.data;
    const things = movement.map((amount, index) => amount && amount / Math.max(step - seconds.gap[index], SOME));
    const most = Math.max(fewThings(step), ...things);
    const floor = height - STRIP;
    const eachRun = (valueAt, draw) => {
      for (let first = 0, next = 1; first < movement.length; first = next++) {
        const value = valueAt(first);
        while (next < movement.length && valueAt(next) === value) next++;
        const [left, right] = [xOf(start + first * step), xOf(start + next * step)];
        if (value && right > left) draw(value, left, right);
      }
    };
    const stateAt = (index) => STATES.find((state) => seconds[state][index] > SOME);
    const tintAt = (index) => stateAt(index) && (seconds.gap[index] > SOME ? "tint patchy" : "tint");
    eachRun(tintAt, (tint, left, right) => shapes.get(tint).push(box(left, right, 0, floor)));
    eachRun(stateAt, (state, left, right) => shapes.get(state).push(box(left, right, floor, height)));
    eachRun(
      (index) => things[index] && Math.max(2, Math.round(Math.sqrt(things[index] / most) * (floor - BARS_TOP))),
      (bar, left, right) => shapes.get("bars").push(box(left, right, floor - bar, floor)),
    );
  }
}
