// Adding, editing and testing the destinations of alerts.

import { api } from "../api.js";
import { onSubmit } from "../dialogs.js";
import { on } from "../dom.js";
import { refreshRegions } from "../regions.js";
import { attempt, toast } from "../toast.js";
import "../actions.js";
import { showSecretOf } from "../secrets.js";

const USUAL_EVENTS = ["segment.flagged", "clip.failed", "clip.wrong_view", "camera.silent", "camera.back"];
const NEW = { name: "", kind: "apprise", events: USUAL_EVENTS, cameras: null, kinds: null, hours_from: null };
const URGENT_KINDS = ["person_down", "left_object"];
const NIGHT = ["22:00", "06:00"];
const TEST_POLL_MS = 400;
const TEST_TIMEOUT_MS = 40_000;

const form = document.getElementById("destination-form");
const dialog = form.closest("dialog");
let edited = NEW;

function showWhatApplies() {
  for (const hint of form.querySelectorAll("[data-kind]")) hint.hidden = hint.dataset.kind !== form.elements.kind.value;
  document.getElementById("camera-choices").hidden = form.elements.all_cameras.checked;
  document.getElementById("kind-choices").hidden = form.elements.all_kinds.checked;
  const { all_day: allDay, hours_from: from, hours_until: until } = form.elements;
  document.getElementById("hour-choices").hidden = from.disabled = until.disabled = allDay.checked;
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
  const { all_kinds: allKinds, all_day: allDay, hours_from: from, hours_until: until } = form.elements;
  [allKinds.checked, allDay.checked] = [destination.kinds === null, destination.hours_from === null];
  [from.value, until.value] = allDay.checked ? NIGHT : [destination.hours_from, destination.hours_until];
  tick("kinds", destination.kinds ?? URGENT_KINDS);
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

onSubmit(form, async ({ name, kind, url, all_cameras: allCameras, all_kinds: allKinds }) => {
  const ticked = new FormData(form);
  const events = ticked.getAll("events");
  const cameras = allCameras ? null : ticked.getAll("cameras").map(Number);
  if (!events.length) throw new Error("Choose at least one thing to tell it.");
  if (cameras?.length === 0) throw new Error("Choose at least one camera.");
  const kinds = allKinds ? null : ticked.getAll("kinds");
  if (kinds?.length === 0) throw new Error("Choose at least one kind of incident.");
  const hours = { hours_from: ticked.get("hours_from"), hours_until: ticked.get("hours_until") };
  const facts = { name, events, cameras, kinds, ...hours, url: url || undefined };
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
