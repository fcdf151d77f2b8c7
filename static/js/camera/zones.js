// A camera's Zones page.

import { api } from "../api.js";
import { confirmAction } from "../dialogs.js";
import { el, icon, on } from "../dom.js";
import { counted } from "../format.js";
import { attempt } from "../toast.js";
import { cameraPath } from "./common.js";
import { incidentPictures } from "./incidents.js";
import { isSame, Setting } from "./setting.js";
import { ZoneEditor } from "./zone-editor.js";

const layer = document.getElementById("zone-layer");
const list = document.getElementById("zone-list");
const addButton = document.getElementById("add-zone");
const editable = Boolean(addButton);

class Zones extends Setting {
  /** Zones are independent of each other, so both sides' changes can be kept. */
  async resolve({ seen, mine, theirs }) {
    const without = (zones, others) => zones.filter((zone) => !others.some((other) => isSame(zone, other)));
    const kept = without(theirs, without(seen, mine));
    this.saved = theirs;
    this.show([...kept, ...without(mine, [...seen, ...kept])]);
    const both = await confirmAction({
      title: "The zones were changed elsewhere",
      text: "Yours are not saved yet. The picture now shows those changes together with yours.",
      action: "Save both",
      cancel: "Look first",
    });
    if (both) await this.save("Zones saved.");
  }
}

const setting = new Zones("zones", { read: () => editor.zones, show: (zones) => editor.show(zones) });
const isUnsaved = (zones) => !isSame(zones, setting.saved);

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

const editor = new ZoneEditor({ layer, zones: setting.saved, editable, onChange: listZones });

async function saveZones() {
  const { confirmed_covered: covered } = await api.post(`${cameraPath}zones-preview/`, { zones: editor.zones });
  const warning = covered.length && {
    title: `Cover ${counted(covered.length, "confirmed incident")}?`,
    text: ["Past verdicts are kept, but incidents there will raise no alarm.", await incidentPictures(covered)],
    action: "Save anyway",
    danger: true,
  };
  if (!warning || (await confirmAction(warning))) await setting.save("Zones saved.");
}

on("click", "#add-zone", () => editor.addZone());
on("click", "[data-remove-zone]", (button) => editor.removeZone(Number(button.dataset.removeZone)));
on("click", "#discard-zones", () => setting.reset());
on("click", "#save-zones", (button) => attempt(button, saveZones));
window.addEventListener("beforeunload", (event) => setting.isEdited && event.preventDefault());
