// Editing one clip's name and time, and correcting the times of many.

import { api } from "../api.js";
import { onSubmit } from "../dialogs.js";
import { el, on, pageData } from "../dom.js";
import { counted, recordingTime } from "../format.js";
import { refreshRegions } from "../regions.js";
import { toast } from "../toast.js";
import { readingOf, WallClock } from "../wall-clock.js";
import { tickedClips } from "./clip-actions.js";
import { readOffset, showOffset } from "./clock-offset.js";
import { cameraPath } from "./common.js";

const editor = document.getElementById("clip-editor");
const corrector = document.getElementById("clock-corrector");
const wallTime = (isoText) => isoText.slice(0, 19);

function offerRepeats(chosen) {
  const { recorded_at: time, repeat } = editor.elements;
  const zone = pageData("saved-settings").time_zone;
  const moments = time.value && time.validity.valid ? new WallClock(zone).momentsOf(readingOf(time.value)) : [];
  const instants = moments.map((moment) => new Date(moment * 1000));
  const option = (at, index) => el("option", { value: at.toISOString() }, `${index ? "Second" : "First"}: ${recordingTime(at, zone)}`);
  repeat.replaceChildren(...(instants.length > 1 ? instants.map(option) : []));
  if (chosen && instants[1] <= new Date(chosen)) repeat.selectedIndex = 1;
  repeat.closest(".field").hidden = instants.length < 2;
}

const edited = () => {
  const { name, recorded_at: time, repeat } = editor.elements;
  return { name: name.value, recorded_at: repeat.value || time.value || null };
};
let opened;

on("click", "[data-edit-clip]", (button) => {
  const { id, name, recordedAt } = button.closest(".clip").dataset;
  editor.dataset.clip = id;
  editor.elements.name.value = name;
  editor.elements.recorded_at.value = wallTime(recordedAt);
  offerRepeats(recordedAt);
  opened = edited();
  editor.closest("dialog").showModal();
});
on("input", "#clip-recorded", () => offerRepeats());

on("click", "[data-correct-times]", () => {
  const clips = tickedClips();
  const times = clips.map(({ recordedAt }) => wallTime(recordedAt)).filter(Boolean).sort();
  const { recorded_after: from, recorded_before: until } = corrector.elements;
  corrector.reset();
  document.getElementById("ticked-count").textContent = counted(clips.length, "selected clip");
  from.value = times[0] ?? "";
  until.value = times.length ? wallTime(new Date(Date.parse(`${times.at(-1)}Z`) + 1000).toISOString()) : "";
  showOffset(corrector, Number(clips[0].clockOffset || pageData("saved-settings").clock_offset));
  allowFields();
  corrector.closest("dialog").showModal();
});

function allowFields() {
  const { scope, usual, recorded_after: from, recorded_before: until } = corrector.elements;
  from.disabled = until.disabled = scope.value !== "stretch";
  corrector.querySelector(".offset").disabled = usual.checked;
}

if (editor) {
  onSubmit(editor, async () => {
    // Only what was edited is sent, so that the other field keeps any change made elsewhere meanwhile.
    const changes = Object.entries(edited()).filter(([name, value]) => value !== opened[name]);
    await api.patch(`clips/${editor.dataset.clip}/`, Object.fromEntries(changes));
    editor.closest("dialog").close();
    refreshRegions();
  });

  corrector.addEventListener("change", allowFields);
  onSubmit(corrector, async ({ scope, usual, recorded_after: from, recorded_before: until }) => {
    const chosen =
      scope === "stretch"
        ? { recorded_after: from || undefined, recorded_before: until || undefined }
        : { clips: tickedClips().map(({ id }) => Number(id)) };
    const offset = usual ? null : readOffset(corrector);
    const { clips } = await api.post(`${cameraPath}correct-times/`, { ...chosen, clock_offset: offset });
    corrector.closest("dialog").close();
    toast(clips ? `Correcting ${counted(clips, "clip")}.` : "No clip began then.", { tone: clips ? "good" : "warning" });
    refreshRegions();
  });
}
