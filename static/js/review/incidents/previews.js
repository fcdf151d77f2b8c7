// Sets the list's thumbnails moving.

import { el } from "../../dom.js";
import { oneAtATime } from "../common/one-at-a-time.js";

/** The server makes a preview when it is first asked for, so ask for one at a time, and only for rows in view. */
const loadPreviews = oneAtATime(async (list) => {
  let thumbnail;
  while ((thumbnail = list.querySelector("[data-preview]:not(:has(video))"))) {
    const video = el("video", { src: thumbnail.dataset.preview, loop: true, autoplay: true, playsinline: true });
    Object.assign(video, { muted: true, hidden: true, disablePictureInPicture: true });
    thumbnail.append(video);
    await new Promise((resolve) => (video.onloadeddata = video.onerror = video.onemptied = resolve));
    video.hidden = video.readyState < video.HAVE_CURRENT_DATA;
    if (!video.hidden) video.play().catch(() => (video.hidden = true));
  }
});

export function stopPreview(thumbnail) {
  delete thumbnail.dataset.preview;
  const video = thumbnail.querySelector("video");
  // Removing the element alone would leave its decoder and connection to the garbage collector.
  video?.removeAttribute("src");
  video?.load();
  video?.remove();
}

export function startPreview(thumbnail, url) {
  if (thumbnail.dataset.preview === url) return;
  stopPreview(thumbnail);
  thumbnail.dataset.preview = url;
  loadPreviews(thumbnail.closest("ul"));
}
