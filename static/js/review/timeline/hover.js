// The thumbnail, time and score that follow the pointer along the timeline.

import { clock } from "../../format.js";
import { oneAtATime } from "../common/one-at-a-time.js";
import { indexAt } from "../playback/frames.js";

const THUMBNAIL_ROWS = 120;
// Thumbnails are asked for at so many moments of a view, so that moving back finds them in the browser's cache.
const THUMBNAILS_A_VIEW = 150;
// Where thumbnails lie further apart than keyframes do, the nearest keyframe serves, and is much quicker to decode.
const KEYFRAME_SECONDS = 4;

/** A small picture of `footage` at about `time`, for a timeline with `span` seconds in view. */
export function thumbnailUrl(footage, time, span) {
  const step = 2 ** Math.ceil(Math.log2(span / THUMBNAILS_A_VIEW));
  const exact = step < KEYFRAME_SECONDS;
  const view = exact && footage.isScored ? "detections" : "original";
  return footage.stillUrl(Math.floor(time / step) * step, { rows: THUMBNAIL_ROWS, exact, view });
}

export function showHover(timeline, player) {
  const card = timeline.root.querySelector(".timeline-hover");
  const image = card.querySelector("img");
  const caption = card.querySelector("figcaption");

  const fetchThumbnail = oneAtATime(async (url) => {
    image.src = url;
    image.hidden = await image.decode().then(
      () => card.hidden,
      () => true,
    );
  });

  timeline.area.addEventListener("pointermove", (event) => {
    const { footage } = player;
    card.hidden = !footage || !timeline.duration || event.buttons !== 0;
    if (card.hidden) return;

    const time = timeline.timeAt(event);
    const [times, scores] = timeline.curve?.table ?? [[], []];
    const score = time <= times.at(-1) ? ` · score ${scores[indexAt(times, time)].toFixed(2)}` : "";
    caption.textContent = clock(time, timeline.span < 60 ? 2 : 0) + score;
    card.style.setProperty("--x", `${event.clientX - timeline.root.getBoundingClientRect().left}px`);

    card.classList.toggle("has-picture", footage.videoUrl !== null);
    if (!footage.videoUrl) return;
    fetchThumbnail(thumbnailUrl(footage, time, timeline.span));
  });
  timeline.area.addEventListener("pointerleave", () => (card.hidden = image.hidden = true));
}
