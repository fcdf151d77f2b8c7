// The cameras' lanes under one ruler, with the playhead and the selected stretch. Sends "render" after each painting.

import { el } from "../dom.js";
import { recordingTime } from "../format.js";
import { batched } from "../review/common/one-at-a-time.js";
import { TimeView } from "../review/timeline/view.js";
import { DAY } from "../wall-clock.js";
import { Lane } from "./lane.js";
import { isoOf, secondsOf } from "./playlist.js";
import { ticksOf } from "./ruler.js";

const LONGEST_VIEW = 400 * DAY;
const BEYOND = 200 * DAY; // how far the view may go past the footage
const MARGIN = 0.02;
const FRAMES_SHOW_WITHIN = 4; // seconds in view

export class CameraTimeline extends TimeView {
  lanes = [];
  /** {start, end}, or null. */
  selection = null;
  /** The id of the incident to pick out. */
  current = null;
  #extent;

  /** `extent` has the first camera's `first`, `newest` and `last`, which serve until its lane has come. */
  constructor(root, clock, extent) {
    super();
    [this.root, this.clock, this.#extent] = [root, clock, extent];
    this.area = root.querySelector(".lanes-area");
    this.playhead = root.querySelector(".playhead");
    this.#limit();
    this.addEventListener("view", this.render);
    this.addEventListener("time", () => this.#placePlayhead());
    new ResizeObserver(this.render).observe(this.area);
  }

  /** From the first footage of any lane to the last, and when the `newest` clip begins. */
  get footage() {
    const known = this.lanes.map((lane) => lane.data).filter((data) => data?.first);
    const extents = known.length ? known : [this.#extent];
    return {
      start: Math.min(...extents.map(({ first }) => secondsOf(first))),
      newest: Math.max(...extents.map(({ newest }) => secondsOf(newest))),
      end: Math.max(...extents.map(({ last }) => secondsOf(last))),
    };
  }

  /** `recording` is the RecordingPlayer that shows this camera. */
  addLane(camera, recording) {
    const lane = Object.assign(new Lane(camera, this), { recording });
    lane.addEventListener("change", () => {
      this.#limit();
      this.#paint();
    });
    this.lanes.push(lane);
    this.area.querySelector(".lanes").append(lane.element);
    this.render();
    return lane;
  }

  removeLane(lane) {
    this.lanes = this.lanes.filter((each) => each !== lane);
    lane.element.remove();
    this.render();
  }

  laneAt({ clientY }) {
    return this.lanes.find((lane) => clientY < lane.element.getBoundingClientRect().bottom) ?? this.lanes.at(-1);
  }

  /** Fits a stretch into the view. */
  fit({ start, end }) {
    const span = Math.min((end - start) / (1 - 2 * MARGIN), LONGEST_VIEW);
    this.setView(end + MARGIN * span - span, span);
  }

  select(selection) {
    this.selection = selection;
    this.#paint();
  }

  render = () => {
    for (const lane of this.lanes) lane.look();
    this.#paint();
  };

  setTime(time) {
    this.#limit(time);
    super.setTime(time);
  }

  #limit(time = this.time) {
    const { start, end } = this.footage;
    this.limits = { start: Math.min(start, time) - BEYOND, end: Math.max(end, time) + BEYOND, span: LONGEST_VIEW };
  }

  #paint = batched(() => {
    const { start, end, area } = this;
    const tick = ({ moment, label, beginsDay }) => {
      const mark = el("span", { class: beginsDay ? "tick begins-day" : "tick" }, label);
      mark.style.setProperty("--at", this.shareOf(moment));
      return mark;
    };
    const ticks = ticksOf(this.clock, start, end, area.clientWidth);
    for (const lane of this.lanes) lane.paint({ current: this.current, frames: this.#framesOf(lane) });
    area.querySelector(".ruler").replaceChildren(...ticks.map(tick));
    this.#placePlayhead();
    this.placeRange(area.querySelector(".edges"), this.selection);
    Object.assign(this.root.dataset, { start, end });
    this.root.toggleAttribute(
      "data-painted",
      this.lanes.every((lane) => lane.data),
    );
    this.dispatchEvent(new Event("render"));
  });

  /** When the frames in view begin, once there is room to tell them apart. */
  #framesOf({ recording: { footage } }) {
    const moments = [];
    if (this.span > FRAMES_SHOW_WITHIN || !footage?.frames || footage.end < this.start) return moments;
    for (let time = Math.max(0, this.start - footage.start); time !== null && footage.start + time < this.end;) {
      const frame = footage.frames.at(time);
      if (!frame) break;
      moments.push(footage.start + frame.time);
      time = frame.nextTime;
    }
    return moments;
  }

  #placePlayhead() {
    const { playhead, time, footage } = this;
    playhead.style.setProperty("--at", Math.max(-1, Math.min(this.shareOf(time), 2)));
    [playhead.ariaValueMin, playhead.ariaValueMax] = [Math.floor(footage.start), Math.ceil(footage.end)];
    if (playhead.ariaValueNow === String(Math.floor(time))) return;
    playhead.ariaValueNow = Math.floor(time);
    playhead.ariaValueText = recordingTime(isoOf(time), this.clock.timeZone);
  }
}
