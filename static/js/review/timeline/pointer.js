// What a mouse, pen or finger does on the timeline: seek, zoom, pan, drag an edge, draw a missed incident.

const ZOOM_PER_WHEEL_PIXEL = 0.004;
const WHEEL_LINE_PIXELS = 33;
// A band can be thinner than a pointer is steady.
const REACH_PIXELS = 4;

/** Calls `move` for this press and each movement after it, then `finish(completed)`. */
export function drag(element, press, move, finish) {
  const following = new AbortController();
  const end = (event) => {
    following.abort();
    finish?.(event.type === "pointerup");
  };
  element.setPointerCapture(press.pointerId);
  element.addEventListener("pointermove", move, following);
  element.addEventListener("pointerup", end, following);
  element.addEventListener("pointercancel", end, following);
  move(press);
}

/** Scrolling zooms the TimeView, and scrolling sideways or with Shift pans it. A touchpad's pinch comes as a scroll. */
export function handleWheel(view) {
  const wheel = (event) => {
    event.preventDefault();
    const unit = event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PIXELS;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
      view.setView(view.start + (across || down) * view.secondsPerPixel, view.span);
    } else {
      view.zoom(Math.exp(-down * ZOOM_PER_WHEEL_PIXEL), view.timeAt(event));
    }
  };
  view.area.addEventListener("wheel", wheel, { passive: false });
}

/** `actions` has seek(time), scrub(time), pick(segment), canEdit(), moveEdges(segment, range) and mark(range). */
export function handlePointer(timeline, actions) {
  const { area, scrollbar } = timeline;

  /** Stretches a range between `anchor` and the pointer, showing the frame under the pointer. */
  function dragRange(press, anchor, save) {
    const move = (event) => {
      const time = timeline.timeAt(event);
      if (Math.abs(event.clientX - press.clientX) < 2 && !timeline.draft) return;
      timeline.show({ draft: { start: Math.min(anchor, time), end: Math.max(anchor, time) } });
      actions.scrub(time);
    };
    drag(area, press, move, async (completed) => {
      const { draft } = timeline;
      if (completed && draft && draft.end > draft.start) await save(draft);
      timeline.show({ draft: null });
    });
  }

  function segmentNear(time) {
    const distance = (segment) => Math.max(segment.start - time, time - segment.end, 0);
    const near = timeline.segments.filter((segment) => distance(segment) <= REACH_PIXELS * timeline.secondsPerPixel);
    return near.sort((one, other) => distance(one) - distance(other))[0];
  }

  area.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    const { current } = timeline;
    const { edge } = press.target.dataset;
    const time = timeline.timeAt(press);
    if (edge && actions.canEdit()) {
      dragRange(press, edge === "start" ? current.end : current.start, (range) => actions.moveEdges(current, range));
    } else if (press.shiftKey && actions.canEdit()) {
      dragRange(press, time, actions.mark);
    } else {
      const segment = segmentNear(time);
      // Zoomed far out, a pixel is longer than a segment, and a click on its band means the segment itself.
      const isThin = segment && segment.end - segment.start < 2 * REACH_PIXELS * timeline.secondsPerPixel;
      if (segment) actions.pick(segment);
      drag(area, press, (event) =>
        actions.seek(isThin && event === press ? segment.peak_time : timeline.timeAt(event)),
      );
    }
  });

  handleWheel(timeline);

  scrollbar.addEventListener("pointerdown", (press) => {
    const { left, width } = scrollbar.getBoundingClientRect();
    const timeAt = (event) => ((event.clientX - left) / width) * timeline.duration;
    const grip = press.target === scrollbar ? timeline.span / 2 : timeAt(press) - timeline.start;
    drag(scrollbar, press, (event) => timeline.setView(timeAt(event) - grip, timeline.span));
  });
}
