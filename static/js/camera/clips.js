// A camera's Clips page: the list.

import { on } from "../dom.js";
import { refreshRegions } from "../regions.js";
import "../upload/zones.js";
import "./clip-actions.js";
import "./clip-times.js";

const SEARCH_PAUSE_MS = 200;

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

on("click", "a[href^='?']", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showList(link.search.slice(1)).then(() => link.closest(".pager") && filters.scrollIntoView({ block: "nearest" }));
});

document.addEventListener("uploading", ({ detail: purpose }) => showList(`purpose=${purpose}`, { replace: true }));
