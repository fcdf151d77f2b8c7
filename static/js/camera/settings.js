// A camera's Settings page.

import { api } from "../api.js";
import { confirmAction, onSubmit } from "../dialogs.js";
import { counted } from "../format.js";
import { refreshRegions } from "../regions.js";
import { toast } from "../toast.js";
import { cameraPath, stopFollowing } from "./common.js";

async function save(changes, message) {
  await api.patch(cameraPath, changes);
  toast(message, { tone: "good" });
  await refreshRegions();
}

onSubmit(document.getElementById("rename"), ({ name }) => save({ name }, "Name saved."));
onSubmit(document.getElementById("scorer"), ({ scorer }) => save({ scorer }, "Scorer saved."));

const retention = document.getElementById("retention");
const days = retention.elements.retention_days;
const allowDays = () => (days.disabled = !retention.elements.expires.checked);
retention.addEventListener("change", allowDays);
allowDays();

onSubmit(retention, async () => {
  if (days.disabled) return save({ retention_days: null }, "Clips are kept until you delete them.");
  const age = counted(days.valueAsNumber, "day");
  const agreed = await confirmAction({
    title: `Delete clips after ${age}?`,
    text: "Clips that are already older than that will be deleted shortly, for good.",
    action: "Turn on",
    danger: true,
  });
  if (agreed) await save({ retention_days: days.valueAsNumber }, `Clips are deleted after ${age}.`);
});

const deletion = document.getElementById("delete-camera-form");
// As the page shows it: with runs of spaces as one, however the name was typed.
const plain = (name) => name.normalize().trim().replace(/\s+/g, " ");
deletion.addEventListener("input", () => {
  const name = document.querySelector("h1").textContent;
  deletion.querySelector(".danger").disabled = plain(deletion.elements.confirmation.value) !== plain(name);
});
onSubmit(deletion, async () => {
  stopFollowing();
  await api.delete(cameraPath);
  location.assign("/");
});
