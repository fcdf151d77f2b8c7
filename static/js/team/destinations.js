// Adding, editing and testing the destinations of alerts.

import { api } from "../api.js";
import { onSubmit } from "../dialogs.js";
import { on } from "../dom.js";
import { refreshRegions } from "../regions.js";
import { attempt, toast } from "../toast.js";
import "../actions.js";
import { showSecretOf } from "../secrets.js";

const NEW = { name: "", kind: "apprise", events: ["segment.flagged", "clip.failed", "clip.wrong_view"], cameras: null };
const TEST_POLL_MS = 400;
const TEST_TIMEOUT_MS = 40_000;

const form = document.getElementById("destination-form");
const dialog = form.closest("dialog");
let edited = NEW;

function showWhatApplies() {
  for (const hint of form.querySelectorAll("[data-kind]")) hint.hidden = hint.dataset.kind !== form.elements.kind.value;
  document.getElementById("camera-choices").hidden = form.elements.all_cameras.checked;
}

function tick(name, values) {
  for (const box of form.querySelectorAll(`[name=${name}]`)) box.checked = values.map(String).includes(box.value);
}

function edit(destination) {
  edited = destination;
  const isNew = destination === NEW;
  const { name, url, all_cameras: allCameras } = form.elements;
  document.getElementById("destination-title").textContent = isNew ? "Add a destination" : `Edit ${destination.name}`;
  document.getElementById("destination-kind").hidden = !isNew;
  name.value = destination.name;
  url.required = isNew;
  url.placeholder = isNew ? "" : `Leave empty to keep the present one (${destination.service})`;
  allCameras.checked = destination.cameras === null;
  tick("kind", [destination.kind]);
  tick("events", destination.events);
  tick("cameras", destination.cameras ?? []);
  showWhatApplies();
  dialog.showModal();
}

form.addEventListener("change", showWhatApplies);
dialog.addEventListener("close", () => form.reset()); // The address is a secret.

on("click", "[data-edit]", (button) =>
  attempt(button, async () => edit(button.dataset.edit ? await api.get(`destinations/${button.dataset.edit}/`) : NEW)),
);

onSubmit(form, async ({ name, kind, url, all_cameras: allCameras }) => {
  const ticked = new FormData(form);
  const events = ticked.getAll("events");
  const cameras = allCameras ? null : ticked.getAll("cameras").map(Number);
  if (!events.length) throw new Error("Choose at least one thing to tell it.");
  if (cameras?.length === 0) throw new Error("Choose at least one camera.");
  const facts = { name, events, cameras, url: url || undefined };
  const saved =
    edited === NEW
      ? await api.post("destinations/", { ...facts, kind })
      : await api.patch(`destinations/${edited.id}/`, facts);
  dialog.close();
  showSecretOf(saved);
  await refreshRegions();
});

async function sendTest(destination) {
  let delivery = await api.post(`destinations/${destination}/test/`);
  const deadline = Date.now() + TEST_TIMEOUT_MS;
  while (delivery.status === "pending" && Date.now() < deadline) {
    await new Promise((resolve) => setTimeout(resolve, TEST_POLL_MS));
    delivery = await api.get(`deliveries/${delivery.id}/`);
  }
  await refreshRegions();
  if (delivery.status === "delivered") toast("The test was delivered.", { tone: "good" });
  else if (delivery.status === "failed") toast(`The test failed. ${delivery.outcome}`, { tone: "alarm" });
  else toast("No worker has sent the test yet. Is one serving the quick queue?", { tone: "alarm", url: "/status/" });
}

on("click", "[data-test]", (button) => attempt(button, () => sendTest(button.dataset.test)));
