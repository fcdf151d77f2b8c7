// The sensitivity slider, with a preview of what each setting would have done on past clips.

import { api } from "../api.js";
import { confirmAction, onSubmit } from "../dialogs.js";
import { el, icon } from "../dom.js";
import { counted, duration } from "../format.js";
import { onEvent } from "../live.js";
import { refreshRegions } from "../regions.js";
import { toast } from "../toast.js";
import { cameraId, cameraPath } from "./common.js";

// False alarms an hour, from about one a day to four a minute.
const BUDGETS = [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 240];
const PAUSE_MS = 120;
const MOST_PICTURES = 6;

const form = document.getElementById("sensitivity");
const slider = document.getElementById("budget");
const preview = document.getElementById("preview");

let saved = Number(form.dataset.budget);
const steps = [...BUDGETS.filter((budget) => Math.abs(budget / saved - 1) > 0.001), saved].sort((a, b) => a - b);
const chosen = () => steps[slider.value];

function inWords(budget) {
  const rounded = (number) => Number(number.toPrecision(3));
  if (budget >= 1) return `${counted(rounded(budget), "false alarm")} an hour`;
  return `1 false alarm in ${counted(rounded(1 / budget), "hour")}`;
}

function figure(label, value, tone = "") {
  return el("div", { class: `figure ${tone}` }, el("dt", {}, label), el("dd", {}, value));
}

async function lostIncidents(ids, signal) {
  const segments = await Promise.all(
    ids.slice(0, MOST_PICTURES).map((id) => api.get(`segments/${id}/`, {}, { signal })),
  );
  const picture = ({ id, clip, clip_name: name, thumbnail }) =>
    el(
      "a",
      { class: "thumbnail", href: `/clips/${clip}/?segment=${id}`, title: name },
      el("img", { src: thumbnail, alt: `Confirmed incident in ${name}` }),
    );
  return el(
    "div",
    { class: "stack tight" },
    el("p", {}, "These would not have raised an alarm. Their verdicts are kept."),
    el("div", { class: "lost-incidents" }, segments.map(picture)),
  );
}

async function describe(outcome, signal) {
  const { clips, hours, alarms, confirmed, confirmed_lost: lost, shortfall } = outcome;
  const [removed, added] = [outcome.alarms_removed, outcome.alarms_added];
  const number = (count) => count.toLocaleString("en");
  const caveat = shortfall && el("p", { class: "notice" }, icon("info"), el("span", {}, shortfall));
  if (!clips)
    return [el("p", { class: "muted" }, "Once clips have been scored, this shows what would change in them."), caveat];
  return [
    el("p", { class: "muted" }, `On ${counted(clips, "past clip")}, ${duration(hours * 3600)} in all:`),
    el(
      "dl",
      { class: "figures" },
      figure(
        "Alarms",
        outcome.alarms_now === alarms ? number(alarms) : `${number(outcome.alarms_now)} to ${number(alarms)}`,
      ),
      figure("Alarms removed", number(removed)),
      figure("Alarms added", number(added)),
      figure("Confirmed incidents lost", `${number(lost.length)} of ${number(confirmed)}`, lost.length ? "alarm" : ""),
    ),
    lost.length > 0 && (await lostIncidents(lost, signal)),
    caveat,
  ];
}

let asking;

async function showPreview() {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  preview.ariaBusy = "true";
  let content;
  try {
    const outcome = await api.get(`${cameraPath}sensitivity/`, { budget: chosen() }, { signal });
    content = await describe(outcome, signal);
  } catch (error) {
    content = [el("p", { class: "notice alarm" }, icon("circle-alert"), el("span", {}, error.message))];
  }
  if (signal.aborted) return;
  preview.replaceChildren(...content.filter(Boolean));
  preview.ariaBusy = null;
}

function showChoice() {
  slider.ariaValueText = document.getElementById("budget-words").textContent = inWords(chosen());
  for (const button of form.querySelectorAll("button")) button.disabled = chosen() === saved;
}

let timer;

function previewSoon(pause = PAUSE_MS) {
  clearTimeout(timer);
  timer = setTimeout(showPreview, pause);
}

function returnToSaved() {
  slider.value = steps.indexOf(saved);
  showChoice();
  showPreview();
}

slider.addEventListener("input", () => {
  showChoice();
  previewSoon();
});
document.getElementById("discard").addEventListener("click", returnToSaved);
onEvent((event) => event.type === "segments" && event.camera === cameraId && previewSoon(1000));

onSubmit(form, async () => {
  const budget = chosen();
  const { confirmed_lost: lost } = await api.get(`${cameraPath}sensitivity/`, { budget });
  const warning = {
    title: `Lose ${counted(lost.length, "confirmed incident")}?`,
    text: "Past verdicts are kept, but incidents like these may no longer raise an alarm.",
    action: "Apply anyway",
    danger: true,
  };
  if (lost.length && !(await confirmAction(warning))) return;
  await api.patch(cameraPath, { alarm_budget: budget });
  saved = budget;
  toast("Sensitivity saved.", { tone: "good" });
  returnToSaved();
  refreshRegions();
});

slider.max = steps.length - 1;
returnToSaved();
