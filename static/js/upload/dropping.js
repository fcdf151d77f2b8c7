// A page's drop zones, with their buttons for choosing files.

import { on } from "../dom.js";
import { toast, toastError } from "../toast.js";
import { clipsAmong, droppedFiles, pickedFiles } from "./gather.js";

function markDropTarget(zone) {
  for (const each of document.querySelectorAll(".drop-zone")) each.classList.toggle("over", each === zone);
}

/** Calls `take({clips, skipped}, purpose)` with whatever is dropped or chosen. */
export function onFootage(take) {
  async function hand(files, { dataset: { purpose } }) {
    if (files.length) await take(clipsAmong(files), purpose);
    else toast("There were no files in that.", { tone: "warning" });
  }

  on("click", "[data-pick]", (button) => document.getElementById(button.dataset.pick).click());
  on("change", ".drop-zone input", (input) => {
    hand(pickedFiles(input), input.closest(".drop-zone")).catch(toastError);
    input.value = "";
  });

  // Handled on the whole page, or a near miss would have the browser leave it to open the file.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const zone = event.target.closest(".drop-zone");
    event.dataTransfer.dropEffect = zone ? "copy" : "none";
    markDropTarget(zone);
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || markDropTarget(null));
  on("drop", ".drop-zone", (zone, event) => {
    event.preventDefault();
    markDropTarget(null);
    droppedFiles(event.dataTransfer)
      .then((files) => hand(files, zone))
      .catch(toastError);
  });
}
