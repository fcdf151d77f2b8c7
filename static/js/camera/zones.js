// A camera's Zones page.

import { api } from "../api.js";
import { el, icon, on, pageData } from "../dom.js";
import { refreshRegions } from "../regions.js";
import { attempt, toast } from "../toast.js";
import { cameraPath } from "./common.js";
import { ZoneEditor } from "./zone-editor.js";

const layer = document.getElementById("zone-layer");
const list = document.getElementById("zone-list");
const addButton = document.getElementById("add-zone");
const editable = Boolean(addButton);

let saved = pageData("saved-zones");
const isUnsaved = (zones) => JSON.stringify(zones) !== JSON.stringify(saved);

function listZones(zones) {
  const item = (points, zone) =>
    el(
      "li",
      { class: "row spread" },
      el("span", {}, `Zone ${zone + 1}`, el("span", { class: "muted small" }, ` · ${points.length} corners`)),
      editable &&
        el(
          "button",
          { class: "button small quiet icon-only", "data-remove-zone": zone, "aria-label": `Remove zone ${zone + 1}` },
          icon("trash"),
        ),
    );
  list.replaceChildren(
    ...(zones.length ? zones.map(item) : [el("li", { class: "muted" }, "No zones. The whole picture is watched.")]),
  );
  for (const button of document.querySelectorAll("#save-zones, #discard-zones")) button.disabled = !isUnsaved(zones);
  // Removing a zone removes the button that had the focus.
  if (document.activeElement === document.body && isUnsaved(zones)) addButton.focus({ preventScroll: true });
}

const editor = new ZoneEditor({ layer, zones: saved, editable, onChange: listZones });

on("click", "#add-zone", () => editor.addZone());
on("click", "[data-remove-zone]", (button) => editor.removeZone(Number(button.dataset.removeZone)));
on("click", "#discard-zones", () => editor.show(saved));
on("click", "#save-zones", (button) =>
  attempt(button, async () => {
    ({ zones: saved } = await api.patch(cameraPath, { zones: editor.zones }));
    editor.show(saved);
    toast("Zones saved.", { tone: "good" });
    await refreshRegions();
  }),
);
window.addEventListener("beforeunload", (event) => isUnsaved(editor.zones) && event.preventDefault());
