// The sensitivity slider, with a preview of what each setting would have done on past clips.

import { api } from "../api.js";
import { confirmAction, onSubmit } from "../dialogs.js";
import { el, icon } from "../dom.js";
import { counted, duration } from "../format.js";
import { onEvent } from "../live.js";
import { cameraId, cameraPath } from "./common.js";
import { incidentPictures } from "./incidents.js";
import { Setting } from "./setting.js";

// False alarms an hour, from about one a day to four a minute.
const BUDGETS = [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 240];
const PAUSE_MS = 120;

const form = document.getElementById("sensitivity");
const slider = document.getElementById("budget");
const preview = document.getElementById("preview");

let steps;
const chosen = () => steps[slider.value];

function inWords(budget) {
  const rounded = (number) => Number(number.toPrecision(3));
  if (budget >= 1) return `${counted(rounded(budget), "false alarm")} an hour`;
  return `1 false alarm in ${counted(rounded(1 / budget), "hour")}`;
}

function figure(label, value, tone = "") {
  return el("div", { class: `figure ${tone}` }, el("dt", {}, label), el("dd", {}, value));
}

async function describe(outcome, signal) {
  const { clips, hours, alarms, confirmed, confirmed_lost: lost, shortfall } = outcome;
  const [removed, added] = [outcome.alarms_removed, outcome.alarms_added];
  const number = (count) => count.toLocaleString("en");
  const caveat = shortfall && el("p", { class: "notice" }, icon("info"), el("span", {}, shortfall));
  if (!clips)
    return [el("p", { class: "muted" }, "Once clips have been scored, this shows what would change in them."), caveat];
  const all = counted(clips + outcome.clips_untried, "past clip");
  const tried = outcome.clips_untried ? `${number(clips)} of ${all}` : all;
  return [
    el("p", { class: "muted" }, `On ${tried}, ${duration(hours * 3600)} in all:`),
    el(
      "dl",
      { class: "figures" },
      figure(
        "To review",
        outcome.alarms_now === alarms ? number(alarms) : `${number(outcome.alarms_now)} to ${number(alarms)}`,
      ),
      figure("Removed", number(removed)),
      figure("Added", number(added)),
      figure("Confirmed incidents lost", `${number(lost.length)} of ${number(confirmed)}`, lost.length ? "alarm" : ""),
    ),
    added > 0 && el("p", { class: "hint" }, "Any added that are like a dismissed false alarm will be quieted."),
    lost.length > 0 && el("p", {}, "These would not have raised an alarm. Their verdicts are kept."),
    lost.length > 0 && (await incidentPictures(lost, signal)),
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
  for (const button of form.querySelectorAll("button")) button.disabled = !setting.isEdited;
}

let timer;

function previewSoon(pause = PAUSE_MS) {
  clearTimeout(timer);
  timer = setTimeout(showPreview, pause);
}

function show(budget) {
  // A budget that was set through the API may lie between the slider's own steps.
  const own = [...new Set([budget, setting.saved])];
  const isNearOwn = (step) => own.some((each) => Math.abs(step / each - 1) <= 0.001);
  steps = [...BUDGETS.filter((step) => !isNearOwn(step)), ...own].sort((a, b) => a - b);
  slider.max = steps.length - 1;
  slider.value = steps.indexOf(budget);
  showChoice();
  showPreview();
}

const setting = new Setting("alarm_budget", { read: chosen, show, inWords });

slider.addEventListener("input", () => {
  showChoice();
  previewSoon();
});
document.getElementById("discard").addEventListener("click", () => setting.reset());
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
  await setting.save("Sensitivity saved.");
});

setting.reset();
