// Drawing an area on a camera's picture, by pointer or keyboard.

import { apiUrl } from "../api.js";
import { nextEvent } from "../dom.js";
import { placeBox } from "./describe.js";

const SMALLEST = 0.02;
const STEP = 0.02;
const MIDDLE = [0.35, 0.35, 0.3, 0.3];
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] };

const dialog = document.getElementById("area-dialog");
const cameras = dialog.querySelector("select");
const surface = dialog.querySelector(".search-drawing");
const picture = surface.querySelector("img");
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
let area = MIDDLE;

function show([x, y, width, height]) {
  const size = [width, height].map((side) => clamp(side, SMALLEST, 1));
  area = [clamp(x, 0, 1 - size[0]), clamp(y, 0, 1 - size[1]), ...size];
  placeBox(surface.querySelector(".search-box"), area);
}

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = surface.getBoundingClientRect();
  return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
}

let anchor;
surface.addEventListener("pointerdown", (event) => {
  surface.setPointerCapture(event.pointerId);
  anchor = pointOf(event);
});
surface.addEventListener("pointermove", (event) => {
  if (!surface.hasPointerCapture(event.pointerId)) return;
  const [[x, y], [fromX, fromY]] = [pointOf(event), anchor];
  show([Math.min(x, fromX), Math.min(y, fromY), Math.abs(x - fromX), Math.abs(y - fromY)]);
});
surface.addEventListener("keydown", (event) => {
  if (event.key === "Enter") {
    event.preventDefault(); // or the key goes on to press the button that opened the dialog
    return dialog.close("use");
  }
  if (!ARROWS[event.key]) return;
  event.preventDefault();
  const [axis, way] = ARROWS[event.key];
  const index = axis + 2 * event.shiftKey;
  show(area.with(index, area[index] + way * STEP));
});

const loadPicture = () => (picture.src = apiUrl(`cameras/${cameras.value}/poster/`));
cameras.addEventListener("change", loadPicture);
for (const type of ["load", "error"]) {
  picture.addEventListener(type, () => {
    picture.hidden = type === "error";
    dialog.querySelector("[data-part=no-picture]").hidden = type === "load";
    if (type === "load") surface.style.setProperty("--aspect", picture.naturalWidth / picture.naturalHeight);
  });
}

/** Resolves to the search's new `camera` and `area`, or to null if they are to stay. */
export async function askForArea(chosen) {
  if (chosen.camera) cameras.value = chosen.camera;
  loadPicture();
  const given = chosen.area.split(",").map(Number);
  show(given.length === 4 && given.every(Number.isFinite) ? given : MIDDLE);
  dialog.querySelector("[value=remove]").hidden = !chosen.area;
  dialog.returnValue = "";
  dialog.showModal();
  await nextEvent(dialog, ["close"]);
  const drawn = { camera: cameras.value, area: area.map((share) => +share.toFixed(3)).join(",") };
  return { use: drawn, remove: { area: "" } }[dialog.returnValue] ?? null;
}
