// The field in which a time is typed, and the calendar beside it.

import { el } from "../dom.js";
import { recordingTime } from "../format.js";
import { defineCommands } from "../review/common/commands.js";
import { toastError } from "../toast.js";
import { DAY, readingOf } from "../wall-clock.js";
import { isoOf } from "./playlist.js";
import { typedMoments } from "./typed-time.js";

export function startGoTo(form, page) {
  const { timeline, ensemble } = page;
  const { clock } = timeline;
  const { time: field, day } = form.elements;
  const answer = form.querySelector(".go-to-answer");

  function say(...parts) {
    answer.replaceChildren(...parts);
    field.ariaInvalid = parts.length === 1 ? "true" : null;
  }

  function go(moment) {
    say();
    form.reset();
    document.activeElement.blur(); // gives the keys back
    page.jump(moment);
  }

  function read(text) {
    try {
      const moments = typedMoments(text, clock, ensemble.moment, timeline.footage.end);
      if (moments.length === 1) return go(moments[0]);
      const choice = (moment, index) =>
        el(
          "button",
          { class: "button small", type: "button", onclick: () => go(moment) },
          `${index ? "Second" : "First"}: ${recordingTime(isoOf(moment), clock.timeZone)}`,
        );
      say("The clocks went back, so that time came twice.", ...moments.map(choice));
      answer.querySelector("button").focus();
    } catch (error) {
      say(error.message);
    }
  }

  const dateOf = (moment) => isoOf(clock.readingAt(moment)).slice(0, 10);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    read(field.value);
  });
  field.addEventListener("input", () => say());
  form.addEventListener("keydown", ({ key }) => key === "Escape" && say());
  document.addEventListener("pointerdown", ({ target }) => form.contains(target) || say());
  form.querySelector("[data-calendar]").addEventListener("click", () => {
    const { start, end } = timeline.footage;
    Object.assign(day, { min: dateOf(start), max: dateOf(end), value: "" });
    day.showPicker();
  });
  day.addEventListener("change", () => {
    if (!day.value) return;
    // Where the clocks go forward at midnight, the day begins at one.
    const startOf = (reading) => clock.momentsOf(reading)[0] ?? clock.momentsOf(reading + 3600)[0];
    const [start, end] = [0, DAY].map((seconds) => startOf(readingOf(`${day.value}T00:00`) + seconds));
    document.activeElement.blur();
    page.leadUpTo(end - 1, end - 1 - start).then(() => timeline.fit({ start, end }), toastError);
  });
  defineCommands({ "go-to": { run: () => field.focus() } });
}
