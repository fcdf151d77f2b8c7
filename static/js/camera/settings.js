// A camera's Settings page.

import { api } from "../api.js";
import { confirmAction, onSubmit } from "../dialogs.js";
import { counted, duration } from "../format.js";
import { readOffset, showOffset } from "./clock-offset.js";
import { cameraPath, stopFollowing } from "./common.js";
import { Setting } from "./setting.js";

const USUAL_RETENTION_DAYS = 30;

for (const [id, name, message] of [
  ["rename", "name", "Name saved."],
  ["alerts", "alert_budget", "Alerts saved."],
  ["scorer", "scorer", "Scorer saved."],
]) {
  const form = document.getElementById(id);
  const field = form.elements[name];
  const setting = new Setting(name, {
    read: () => (field.type === "number" ? field.valueAsNumber : field.value),
    show: (value) => (field.value = value),
    inWords: (value) => `“${value}”`,
  });
  setting.reset();
  onSubmit(form, () => setting.save(message));
}

const clockForm = document.getElementById("clock");
const choiceOf = (name) => ({
  read: () => clockForm.elements[name].value,
  show: (value) => (clockForm.elements[name].value = value),
  inWords: (value) => `“${[...clockForm.elements[name].options].find((option) => option.value === value)?.text}”`,
});
const clock = [
  new Setting("time_zone", choiceOf("time_zone")),
  new Setting("date_order", choiceOf("date_order")),
  new Setting("clock_offset", {
    read: () => readOffset(clockForm),
    show: (offset) => showOffset(clockForm, offset),
    inWords: (offset) => (offset ? `${duration(Math.abs(offset))} ${offset < 0 ? "fast" : "slow"}` : "right"),
  }),
];
clock.forEach((setting) => setting.reset());
onSubmit(clockForm, async () => {
  const edited = clock.filter(({ isEdited }) => isEdited);
  for (const setting of edited) await setting.save(setting === edited.at(-1) && "Clock saved.");
});

const retentionForm = document.getElementById("retention");
const { expires, retention_days: days } = retentionForm.elements;
const allowDays = () => (days.disabled = !expires.checked);
const retention = new Setting("retention_days", {
  read: () => (expires.checked ? days.valueAsNumber : null),
  show(value) {
    [expires.checked, days.value] = [value !== null, value ?? USUAL_RETENTION_DAYS];
    allowDays();
  },
  inWords: (value) => (value ? counted(value, "day") : "off"),
});
retention.reset();
retentionForm.addEventListener("change", allowDays);

onSubmit(retentionForm, async () => {
  if (!expires.checked) return retention.save("Clips are kept until you delete them.");
  const age = counted(days.valueAsNumber, "day");
  const agreed = await confirmAction({
    title: `Delete clips after ${age}?`,
    text: "Clips that are already older than that will be deleted shortly, for good.",
    action: "Turn on",
    danger: true,
  });
  if (agreed) await retention.save(`Clips are deleted after ${age}.`);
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
