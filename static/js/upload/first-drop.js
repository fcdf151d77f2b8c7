// Footage that is dropped on an empty dashboard makes the first camera.

import { api } from "../api.js";
import { refreshRegions } from "../regions.js";
import { toast } from "../toast.js";
import { UploadPanel } from "./panel.js";
import { onFootage } from "./dropping.js";

const PLAIN_NAME = "Camera 1";
const LONGEST_NAME = 100;

/** The dropped folder's name, unless that is only a date or there are several. */
function nameFor(clips) {
  const [name, ...others] = new Set(clips.map(({ folder }) => folder.split("/")[0].trim()));
  return /\p{L}/u.test(name) && !others.length ? name.slice(0, LONGEST_NAME) : PLAIN_NAME;
}

async function panelFor(clips) {
  const { id } = await api.post("cameras/", { name: nameFor(clips) });
  refreshRegions();
  // Leaving the page stops uploads, so it waits for them, and stays if there is a failure to show.
  const onAllSent = () => location.assign(`/cameras/${id}/`);
  return new UploadPanel({ element: document.getElementById("uploads"), camera: id, onAllSent });
}

let panel;

onFootage(async (found, purpose) => {
  if (!found.clips.length) return toast("There was no footage in that.", { tone: "warning" });
  // A second drop goes to the same camera, even while that is still being made.
  panel ??= panelFor(found.clips).catch((error) => {
    panel = null;
    throw error;
  });
  (await panel).add(found, purpose);
});
