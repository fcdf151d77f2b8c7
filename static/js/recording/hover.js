// The picture and time that follow the pointer along the camera's timeline.

import { apiUrl } from "../api.js";
import { counted, recordingTime } from "../format.js";
import { onEvent } from "../live.js";
import { oneAtATime } from "../review/common/one-at-a-time.js";
import { thumbnailUrl } from "../review/timeline/hover.js";
import { markAt } from "./gestures.js";
import { isoOf, Playlist } from "./playlist.js";

/** `nameOf` gives the words for an incident's mark. */
export function showHover(timeline, nameOf) {
  const card = timeline.root.querySelector(".timeline-hover");
  const image = card.querySelector("img");
  const [when, what] = card.querySelectorAll("figcaption > *");
  const playlists = new Map();
  onEvent((event) => playlists.get(event.camera)?.forget());

  const preview = oneAtATime(async (cameraId, moment, mark) => {
    if (!playlists.has(cameraId)) playlists.set(cameraId, new Playlist(cameraId));
    const found = mark
      ? {}
      : await playlists
          .get(cameraId)
          .at(moment)
          .catch(() => ({}));
    // Zoomed out, a pixel is longer than a clip, and may show one that the moment just misses.
    const isNear = (each) => each && Math.max(each.start - moment, moment - each.end) < 2 * timeline.secondsPerPixel;
    const footage = [found.footage, found.next, found.previous].find(isNear);
    const time = footage && Math.max(0, Math.min(moment, footage.end) - footage.start);
    const url = mark
      ? apiUrl(`incidents/${mark.id}/picture/`)
      : footage?.videoUrl && thumbnailUrl(footage, time, timeline.span);
    const others = mark?.count > 1 ? ` and ${counted(mark.count - 1, "other")}` : "";
    what.textContent = mark ? nameOf(mark) + others : footage ? "" : "No footage";
    card.classList.toggle("has-picture", Boolean(url));
    if (url) image.src = url;
    image.hidden =
      !url ||
      (await image.decode().then(
        () => card.hidden,
        () => true,
      ));
  });

  timeline.area.addEventListener("pointermove", (event) => {
    card.hidden = event.buttons !== 0 || event.pointerType === "touch";
    if (card.hidden) return;
    const [moment, mark] = [timeline.timeAt(event), markAt(timeline, event)];
    when.textContent = recordingTime(isoOf(mark?.start ?? moment), timeline.clock.timeZone, { brief: true });
    card.style.setProperty("--x", `${event.clientX - timeline.root.getBoundingClientRect().left}px`);
    timeline.area.classList.toggle("is-on-mark", Boolean(mark));
    preview(timeline.laneAt(event).camera.id, moment, mark);
  });
  for (const type of ["pointerleave", "pointerdown", "wheel"]) {
    timeline.area.addEventListener(type, () => (card.hidden = image.hidden = true), { passive: true });
  }
}
