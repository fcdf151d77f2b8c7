// A camera's drop zones. The document gets "uploading", with the purpose, when files are given to one.

import { cameraId } from "../camera/common.js";
import { on } from "../dom.js";
import { toast, toastError } from "../toast.js";
import { clipsAmong, droppedFiles, pickedFiles } from "./gather.js";
import { UploadPanel } from "./panel.js";

const uploads = new UploadPanel({
  element: document.getElementById("uploads"),
  camera: cameraId,
});

// Leaving the page would stop the uploads. This listens on the window, so that a link's own handler goes first.
addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href]");
  const isPlain = !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey);
  if (!link || !isPlain || !uploads.isBusy || link.hash) return;
  event.preventDefault();
  window.open(link.href);
});

function upload(files, { dataset: { purpose } }) {
  if (!files.length) return toast("There were no files in that.", { tone: "warning" });
  uploads.add(clipsAmong(files), purpose);
  document.dispatchEvent(new CustomEvent("uploading", { detail: purpose }));
}

on("click", "[data-pick]", (button) => document.getElementById(button.dataset.pick).click());
on("change", ".drop-zone input", (input) => {
  upload(pickedFiles(input), input.closest(".drop-zone"));
  input.value = "";
});

function markDropTarget(zone) {
  for (const each of document.querySelectorAll(".drop-zone")) each.classList.toggle("over", each === zone);
}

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
  droppedFiles(event.dataTransfer).then((files) => upload(files, zone), toastError);
});
