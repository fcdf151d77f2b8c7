// What a mouse, pen or fingers do on the camera's timeline. A tap seeks, a drag pans and a pinch zooms.
// Dragging along the ruler scrubs, and with Shift, or by a handle, it selects.

import { drag, handleWheel } from "../review/timeline/pointer.js";

const STEADY_PIXELS = { mouse: 3, pen: 6, touch: 10 };
const MARKS_PIXELS = 20; // the top of a lane, where a tap means the incident
const DOUBLE_CLICK_ZOOM = 4;

/** `actions` has jump(moment), scrub(moment) and pick(mark). */
export function handleGestures(timeline, actions) {
  const { area } = timeline;
  /** For each pointer that pans: where it is, and the moment that it holds. */
  const grips = new Map();
  let hasMoved = false;

  function select(press, anchor) {
    drag(area, press, (event) => {
      const moment = timeline.timeAt(event);
      if (event !== press) timeline.select({ start: Math.min(anchor, moment), end: Math.max(anchor, moment) });
    });
  }

  area.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    const { edge } = press.target.dataset;
    const moment = timeline.timeAt(press);
    if (edge) return select(press, timeline.selection[edge === "start" ? "end" : "start"]);
    if (press.shiftKey) return select(press, moment);
    if (press.pointerType !== "touch" && press.target.closest(".ruler, .playhead")) {
      return drag(area, press, (event) => actions[event === press ? "jump" : "scrub"](timeline.timeAt(event)));
    }
    if (press.target.closest(".playhead") && !grips.size) {
      return drag(area, press, (event) => actions.scrub(timeline.timeAt(event)));
    }
    area.setPointerCapture(press.pointerId);
    hasMoved = grips.size > 0;
    grips.set(press.pointerId, { pressedAt: press.clientX, x: press.clientX, moment });
  });

  area.addEventListener("pointermove", (event) => {
    const grip = grips.get(event.pointerId);
    if (!grip) return;
    grip.x = event.clientX;
    hasMoved ||= Math.abs(grip.x - grip.pressedAt) > (STEADY_PIXELS[event.pointerType] ?? STEADY_PIXELS.mouse);
    if (!hasMoved) return;
    // Each finger stays on its moment.
    const [one, other] = grips.values();
    const { left, width } = area.getBoundingClientRect();
    const pinched = other && (width * (other.moment - one.moment)) / (other.x - one.x);
    const span = timeline.fitting(pinched > 0 && Number.isFinite(pinched) ? pinched : timeline.span);
    timeline.setView(one.moment - ((one.x - left) / width) * span, span);
  });

  area.addEventListener("pointercancel", (event) => grips.delete(event.pointerId));
  area.addEventListener("pointerup", (event) => {
    const grip = grips.get(event.pointerId);
    grips.delete(event.pointerId);
    if (!grip || hasMoved) return;
    const mark = markAt(timeline, event);
    if (mark) actions.pick(mark);
    else actions.jump(grip.moment);
  });
  area.addEventListener("dblclick", (event) => timeline.zoom(DOUBLE_CLICK_ZOOM, timeline.timeAt(event)));
  handleWheel(timeline);
}

/** The incident that a pointer means: any under it at the top of a lane, and further down one too thin to seek in. */
export function markAt(timeline, event) {
  const lane = timeline.laneAt(event);
  const mark = lane.markNear(timeline.timeAt(event), event.pointerType === "touch" ? 14 : undefined);
  const depth = event.clientY - lane.element.getBoundingClientRect().top;
  const isThin = mark && mark.end - mark.start < 10 * timeline.secondsPerPixel;
  return depth >= 0 && (depth < MARKS_PIXELS || isThin) ? mark : undefined;
}
