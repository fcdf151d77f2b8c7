// Plays incidents one after another, each from a little before it began.

import { on } from "../dom.js";
import { recordingTime } from "../format.js";
import { createScreen } from "../recording/screen.js";
import { fill } from "../review/common/fields.js";

const LEAD_IN_SECONDS = 3;
const LEAD_OUT_SECONDS = 1.5;
// Of one incident. How it began tells the most, and a left bag stays for hours.
const LONGEST_SECONDS = 15;

const dialog = document.getElementById("reel");
const [progress, playButton] = ["progress", "[data-reel=play]"].map((selector) => dialog.querySelector(selector));
let [recording, items, index, isOver] = [null, [], 0, false];

function spanOf(item) {
  const [start, end] = [item.start, item.end].map((iso) => Date.parse(iso) / 1000);
  return [start - LEAD_IN_SECONDS, Math.min(end + LEAD_OUT_SECONDS, start + LONGEST_SECONDS)];
}

function show(wanted) {
  [index, isOver] = [Math.max(0, Math.min(wanted, items.length - 1)), false];
  const item = items[index];
  const [from, until] = spanOf(item);
  fill(dialog, { title: item.title, place: `${index + 1} of ${items.length} · ${item.cameraName}` });
  dialog.querySelector("[data-field=open]").href = `/incidents/${item.incident}/`;
  recording.open(Number(item.camera), from, { play: true, until });
}

function render() {
  if (!dialog.open) return;
  const [from, until] = spanOf(items[index]);
  const share = isOver ? 1 : Math.max(0, Math.min(1, (recording.moment - from) / (until - from)));
  progress.value = (index + share) / items.length;
  playButton.textContent = isOver ? "Play again" : recording.isPlaying ? "Pause" : "Play";
  fill(dialog, { clock: recordingTime(new Date(recording.moment * 1000).toISOString(), items[index].zone) });
}

function goOn() {
  if (!dialog.open) return;
  if (index < items.length - 1) return show(index + 1);
  isOver = true;
  render();
}

const commands = {
  previous: () => show(index - 1),
  next: () => show(index + 1),
  play: () => (isOver ? show(0) : recording.isPlaying ? recording.pause() : recording.play()),
};
on("click", "[data-reel]", (button) => commands[button.dataset.reel]());
dialog.addEventListener("keydown", ({ key, altKey }) => {
  if (!altKey) ({ ArrowLeft: commands.previous, ArrowRight: commands.next })[key]?.();
});
dialog.addEventListener("close", () => dialog.open || recording.close());

/** Each item has the `title`, `incident`, `camera`, `cameraName`, `zone`, `start` and `end` of an incident. */
export function playReel(incidents, first) {
  if (!recording) {
    recording = createScreen(dialog.querySelector(".reel-screen"));
    for (const type of ["time", "state"]) recording.addEventListener(type, render);
    recording.addEventListener("ended", goOn);
  }
  items = incidents;
  dialog.showModal();
  show(first);
}
