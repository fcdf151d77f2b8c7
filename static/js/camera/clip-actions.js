// Acting on one clip of the list, or on all that are ticked.

import { api } from "../api.js";
import { confirmAction } from "../dialogs.js";
import { on } from "../dom.js";
import { counted } from "../format.js";
import { refreshRegions } from "../regions.js";
import { attempt, toast } from "../toast.js";

const tickBoxes = () => [...document.querySelectorAll(".clip input[type=checkbox]")];
export const tickedClips = () =>
  tickBoxes()
    .filter((box) => box.checked)
    .map((box) => box.closest(".clip").dataset);

function showSelection() {
  const tickAll = document.getElementById("tick-all");
  if (!tickAll) return;
  const bar = document.getElementById("selection");
  const clips = tickedClips();
  tickAll.checked = clips.length > 0 && clips.length === tickBoxes().length;
  tickAll.indeterminate = clips.length > 0 && !tickAll.checked;
  bar.hidden = !clips.length;
  bar.querySelector("output").value = `${clips.length} selected`;
  bar.querySelector("[data-clip-action=retry]").hidden = !clips.some(({ failed }) => failed);
}

document.addEventListener("regionsrefreshed", showSelection);
on("change", ".clip input[type=checkbox]", showSelection);
on("change", "#tick-all", (tickAll) => {
  tickBoxes().forEach((box) => (box.checked = tickAll.checked));
  showSelection();
});

const UNLEARNING = "The camera trains again without it or, if no normal footage is left, stops using its model.";

const ACTIONS = {
  retry: { run: ({ id, failed }) => failed && api.post(`clips/${id}/retry/`) },
  cancel: { run: ({ id }) => api.post(`clips/${id}/cancel/`) },
  delete: {
    ask: (what, [{ purpose }]) => ({
      title: `Delete ${what}?`,
      text:
        purpose === "review"
          ? "The footage, its segments and their verdicts are deleted for good."
          : `The footage is deleted for good. ${UNLEARNING}`,
      action: "Delete",
      danger: true,
    }),
    run: ({ id }) => api.delete(`clips/${id}/`),
  },
  move: {
    ask: (what, [{ purpose }]) =>
      purpose === "review"
        ? {
            title: `Use ${what} as normal footage?`,
            text: "The camera will learn that everything in it is normal, and it leaves the review queue.",
            action: "Use as normal",
          }
        : {
            title: `Move ${what} to review?`,
            text: `It will be searched for unusual moments. ${UNLEARNING}`,
            action: "Move to review",
          },
    run: ({ id, purpose }) => api.patch(`clips/${id}/`, { purpose: purpose === "review" ? "normal" : "review" }),
  },
};

on("click", "[data-clip-action]", async (button) => {
  const row = button.closest(".clip");
  const clips = (row ? [row.dataset] : tickedClips()).map((clip) => ({ ...clip }));
  const { ask, run } = ACTIONS[button.dataset.clipAction];
  const what = clips.length === 1 ? clips[0].name : counted(clips.length, "clip");
  if (!clips.length || (ask && !(await confirmAction(ask(what, clips))))) return;
  attempt(button, async () => {
    for (const clip of clips) {
      // One clip's refusal does not hold up the others.
      await Promise.resolve(run(clip)).catch((error) => toast(`${clip.name}: ${error.message}`, { tone: "alarm" }));
    }
    await refreshRegions();
  });
});
