// The summary page: choosing the period, keeping it current, and its schedules.

import "../actions.js";
import { api } from "../api.js";
import { onSubmit } from "../dialogs.js";
import { on } from "../dom.js";
import { followEvents, refreshRegions } from "../regions.js";
import { playReel } from "./reel.js";

const choice = document.getElementById("choice");
choice?.addEventListener("formdata", ({ formData }) => {
  // With other cameras and the same times, "Last night" stays last night.
  const times = [choice.elements.after, choice.elements.before];
  if (!choice.dataset.preset || times.some((field) => field.value !== field.defaultValue)) return;
  for (const { name } of times) formData.delete(name);
  formData.set("period", choice.dataset.preset);
});

const cards = () => [...document.querySelectorAll("[data-incident]")];
const reelOf = (card) => ({ ...card.dataset, title: card.querySelector("h3").textContent });
on("click", "#play-reel", () => playReel(cards().map(reelOf), 0));
on("click", "[data-play]", (button) => playReel(cards().map(reelOf), cards().indexOf(button.closest("li"))));

const schedule = document.getElementById("schedule-form");
if (schedule) {
  onSubmit(schedule, async (values) => {
    const weekdays = new FormData(schedule).getAll("weekdays").map(Number);
    if (!weekdays.length) throw new Error("Tick at least one day.");
    await api.post("summary-schedules/", { ...values, weekdays });
    await refreshRegions();
  });
}

const isShown = (camera) => document.getElementById(`camera-${camera}`) !== null;
const isPending = () => document.querySelector("#summary[data-pending]") !== null;
followEvents((event) => isShown(event.camera) && (event.type === "segments" || isPending()));
document.addEventListener("exported", refreshRegions);
