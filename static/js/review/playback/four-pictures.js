// The original, enhanced and difference pictures that stand beside the detections.

import { oneAtATime } from "../common/one-at-a-time.js";
import { preferences } from "../common/preferences.js";

const MOST_ROWS = 540;
// The server makes two of the pictures, so leave it some rest while the video plays.
const REST_MS = 60;

export function showFourPictures(root, player) {
  const original = root.querySelector("canvas");
  const stills = [...root.querySelectorAll("img[data-view]")];
  const rowsOf = (clip) => Math.min(clip.height, MOST_ROWS);

  const fetchStills = oneAtATime(async () => {
    const { footage, shownTime } = player;
    if (shownTime === null) return;
    const loading = stills.map(async (image) => {
      image.src = footage.stillUrl(shownTime, { view: image.dataset.view, rows: rowsOf(footage.clip) });
      image.hidden = await image.decode().then(
        () => footage.clip.id !== player.footage?.clip.id,
        () => true,
      );
    });
    await Promise.all(loading);
  }, REST_MS);

  player.addEventListener("frame", () => {
    if (!preferences.four || player.shownTime === null) {
      stills.forEach((image) => (image.hidden = true));
      return;
    }
    const { clip } = player.footage;
    original.height = rowsOf(clip);
    original.width = (original.height * clip.width) / clip.height;
    original.getContext("2d").drawImage(player.video, 0, 0, original.width, original.height);
    fetchStills();
  });
}
