// What all of a camera's pages share: staying current, and buttons that make one API call.

import { api } from "../api.js";
import { confirmAction } from "../dialogs.js";
import { on } from "../dom.js";
import { followEvents, refreshRegions } from "../regions.js";
import { attempt } from "../toast.js";

export const cameraId = Number(document.getElementById("camera-header").dataset.camera);
export const cameraPath = `cameras/${cameraId}/`;

export const stopFollowing = followEvents((event) => event.camera === cameraId);

// <button data-post="jobs/3/cancel/">, asking first if it has data-confirm-title and data-confirm-text.
on("click", "[data-post]", async (button) => {
  const { post, confirmTitle, confirmText } = button.dataset;
  const action = button.textContent.trim();
  if (confirmTitle && !(await confirmAction({ title: confirmTitle, text: confirmText, action }))) return;
  attempt(button, async () => {
    await api.post(post);
    await refreshRegions();
  });
});
