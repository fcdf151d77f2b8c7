// Selecting a stretch of the camera's timeline, to play it or to export it.

import { el, icon } from "../dom.js";
import { duration } from "../format.js";
import { defineCommands } from "../review/common/commands.js";
import { fill } from "../review/common/fields.js";
import { isoOf } from "./playlist.js";
import { DATE, SECOND } from "./ruler.js";

const FIRST_SHARE = 0.2; // of the view
const RANGE = { ...DATE, ...SECOND };

export function startSelecting(bar, page) {
  const { ensemble, timeline } = page;
  const exports = bar.querySelector(".stretch-exports");

  function setEdge(edge) {
    const { moment } = ensemble;
    const { start, end } = timeline.selection ?? {};
    const length = timeline.span * FIRST_SHARE;
    if (edge === "start") timeline.select({ start: moment, end: end > moment ? end : moment + length });
    else timeline.select({ start: start < moment ? start : moment - length, end: moment });
  }

  function toggle() {
    const middle = timeline.holds(timeline.time) ? timeline.time : timeline.start + timeline.span / 2;
    const half = (timeline.span * FIRST_SHARE) / 2;
    const [start, end] = [Math.max(middle - half, timeline.start), Math.min(middle + half, timeline.end)];
    timeline.select(timeline.selection ? null : { start, end });
  }

  function zoom() {
    const { start, end } = timeline.selection ?? page.incidents.current;
    timeline.centreOn({ start, end }, Math.max(1.5 * (end - start), 5));
  }

  function play() {
    const { start, end } = timeline.selection;
    page.jump(start);
    ensemble.until = end;
    ensemble.play();
  }

  defineCommands({
    select: { run: toggle, pressed: () => timeline.selection !== null },
    "start-here": { run: () => setEdge("start") },
    "end-here": { run: () => setEdge("end") },
    cancel: { run: () => timeline.select(null) },
    "play-stretch": { run: play },
    "zoom-segment": { run: zoom, enabled: () => Boolean(timeline.selection ?? page.incidents.current) },
  });

  let shown = "";
  timeline.addEventListener("render", () => {
    const { selection, lanes } = timeline;
    bar.hidden = !selection;
    const showing = JSON.stringify([selection, lanes.map((lane) => lane.camera.id)]);
    if (!selection || showing === shown) return;
    shown = showing;
    const { start, end } = selection;
    fill(bar, { stretch: timeline.clock.formatRange(start, end, RANGE), length: duration(end - start) });
    const buttons = ({ camera }) => {
      const stretch = {
        "data-evidence": `cameras/${camera.id}`,
        "data-after": isoOf(start),
        "data-before": isoOf(end),
      };
      return [
        lanes.length > 1 && el("span", { class: "small truncate" }, camera.name),
        el("button", { class: "button small", ...stretch }, icon("download"), "Evidence"),
        el("button", { class: "button small", ...stretch, "data-sharing": true }, icon("eye-off"), "Blurred copy"),
      ];
    };
    exports.replaceChildren(...lanes.map((lane) => el("span", { class: "row" }, buttons(lane))));
  });
}
