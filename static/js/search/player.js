// The dialog that plays a result, and marks it as an incident.

import { api } from "../api.js";
import { confirmAction } from "../dialogs.js";
import { pageData } from "../dom.js";
import { counted } from "../format.js";
import { lengthOf, nameOf, whenOf } from "./describe.js";
import { Playback } from "./playback.js";

const POLL_MS = 1000;

const roles = pageData("roles");
const dialog = document.getElementById("player");
const part = (name) => dialog.querySelector(`[data-part=${name}]`);
const slider = dialog.querySelector("[type=range]");
const playback = new Playback({ screen: part("screen"), button: part("play"), slider, onTrouble: sayTrouble });
let track;
let page; // { neighbour(track, step), changed(track), like(track), closed(track) }

// In the dialog itself, since toasts lie behind it.
function sayTrouble(text) {
  part("trouble").hidden = !text;
  part("trouble").lastElementChild.textContent = text;
}

function describe() {
  document.getElementById("player-title").textContent = `${nameOf(track)}, ${track.camera_name}`;
  const clips = track.parts.length > 1 && counted(track.parts.length, "clip");
  part("facts").textContent = [whenOf(track), lengthOf(track), clips].filter(Boolean).join(" · ");
  part("mark").hidden = track.confirmed || !roles.reviewer.includes(track.camera);
  Object.assign(part("incident"), { hidden: !track.incident, href: `/incidents/${track.incident}/` });
  const at = new URLSearchParams({ at: track.started_at });
  part("context").href = track.started_at ? `/cameras/${track.camera}/?${at}` : `/clips/${track.clip}/?t=${track.start}`;
  part("context").lastElementChild.textContent = track.started_at ? "See on the timeline" : "Open the clip";
  for (const button of dialog.querySelectorAll("[data-step]")) {
    button.ariaDisabled = !page.neighbour(track, +button.dataset.step);
  }
}

export async function play(chosen, callbacks = page) {
  [track, page] = [chosen, callbacks];
  playback.stop();
  sayTrouble("");
  describe();
  if (!dialog.open) dialog.showModal();
  try {
    const whole = await api.get(`tracks/${chosen.id}/`);
    if (track !== chosen || !dialog.open) return;
    update(chosen, whole);
    playback.stop();
    playback.start(whole);
  } catch (error) {
    if (track === chosen) sayTrouble(error.status === 404 ? "This footage is no longer here. Search again." : error.message);
  }
}

function update(result, { incident, confirmed, parts }) {
  page.changed(Object.assign(result, { incident, confirmed, parts }));
  if (result === track) describe();
}

/** Only footage that is judged can hold an incident, and the camera must not go on learning one as normal. */
async function moveToReview({ camera, parts }) {
  const normal = parts.filter((each) => each.purpose === "normal");
  if (!normal.length) return true;
  if (!roles.admin.includes(camera)) {
    throw new Error("This is in normal footage, which the camera learns from. Only the camera's admin can change that.");
  }
  const title = "This is in normal footage";
  const text = `To mark it, ${counted(normal.length, "clip")} will be moved to review, and the camera will learn again without.`;
  if (!(await confirmAction({ title, text, action: "Move and mark" }))) return false;
  for (const { clip } of normal) await api.patch(`clips/${clip}/`, { purpose: "review" });
  for (const { clip } of normal) {
    while (["queued", "processing"].includes((await api.get(`clips/${clip}/`)).status)) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }
  return true;
}

part("mark").addEventListener("click", async ({ currentTarget: button }) => {
  if (button.ariaBusy) return;
  const result = track;
  button.ariaBusy = "true";
  sayTrouble("");
  try {
    if (!(await moveToReview(await api.get(`tracks/${result.id}/`)))) return;
    update(result, await api.post(`tracks/${result.id}/mark/`));
    part("incident").focus();
  } catch (error) {
    sayTrouble(error.message);
  } finally {
    button.ariaBusy = null;
  }
});

part("like").addEventListener("click", () => {
  dialog.close();
  page.like(track);
});

function step(by) {
  const neighbour = page.neighbour(track, by);
  if (neighbour) play(neighbour);
}

for (const button of dialog.querySelectorAll("[data-step]")) button.addEventListener("click", () => step(+button.dataset.step));
dialog.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && event.target !== slider && !event.altKey && !event.metaKey) step(by);
});
// A double click on a result has its second half land here.
dialog.addEventListener("click", (event) => event.detail > 1 && !event.target.closest("[data-step]") && event.stopPropagation(), true);
dialog.addEventListener("close", () => {
  playback.stop();
  page.closed(track);
});
