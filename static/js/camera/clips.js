// A camera's Clips page: the drop zones and the list.

import { on } from "../dom.js";
import { refreshRegions } from "../regions.js";
import { toast, toastError } from "../toast.js";
import { clipsAmong, droppedFiles, pickedFiles } from "../upload/gather.js";
import { UploadPanel } from "../upload/panel.js";
import "./clip-actions.js";
import "./clip-times.js";
import { cameraId } from "./common.js";

const SEARCH_PAUSE_MS = 200;

const uploads = new UploadPanel({
  element: document.getElementById("uploads"),
  camera: cameraId,
});
const filters = document.getElementById("clip-filters");

// The list changes in place, because leaving the page would stop the uploads.

function showList(query, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", `?${query}`);
  return showAddress();
}

async function showAddress() {
  const query = new URLSearchParams(location.search);
  for (const field of filters.elements) {
    if (field !== document.activeElement) field.value = query.get(field.name) ?? "";
  }
  await refreshRegions();
}

function applyFilters() {
  const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  query.set("purpose", document.getElementById("clip-list").dataset.purpose);
  showList(query, { replace: true });
}

let searchTimer;
filters.addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(applyFilters, SEARCH_PAUSE_MS);
});
filters.addEventListener("submit", (event) => event.preventDefault());
window.addEventListener("popstate", showAddress);

on("click", "a[href]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.getAttribute("href").startsWith("?")) {
    event.preventDefault();
    showList(link.search.slice(1)).then(() => link.closest(".pager") && filters.scrollIntoView({ block: "nearest" }));
  } else if (uploads.isBusy && !link.hash) {
    event.preventDefault();
    window.open(link.href);
  }
});

// Uploading

function upload(files, { dataset: { purpose } }) {
  if (!files.length) return toast("There were no files in that.", { tone: "warning" });
  uploads.add(clipsAmong(files), purpose);
  showList(`purpose=${purpose}`, { replace: true });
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
