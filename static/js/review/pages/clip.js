// The clip page: one clip, with all of its incidents.

import "../../actions.js";
import { api } from "../../api.js";
import { on, pageData } from "../../dom.js";
import { refreshRegions } from "../../regions.js";
import { attempt, toast } from "../../toast.js";
import { setInAddress } from "../common/address.js";
import { defineCommands, startCommands } from "../common/commands.js";
import { fill, reveal } from "../common/fields.js";
import { rememberFootage } from "../playback/footage.js";
import { followScoring } from "../playback/live-scoring.js";
import { firstToSee, isWaiting, standingOf } from "../incidents/incidents.js";
import { startComparing } from "../timeline/compare.js";
import { linkExports } from "./exports.js";
import { Workbench } from "./workbench.js";

const FILTERS = {
  alarms: (incident) => standingOf(incident) !== "quieted",
  waiting: isWaiting,
  quieted: (incident) => standingOf(incident) === "quieted",
};

const clipId = rememberFootage(pageData("clip")).clip.id;
const listPanel = document.getElementById("segments");
let filter = "alarms";
let listState = "loading";

const bench = new Workbench({
  acrossClips: false,
  rows: () => incidents.ofClip(clipId).filter((incident) => FILTERS[filter](incident) || selection.holds(incident.id)),
  isOpen: (incident) => FILTERS[filter === "quieted" ? filter : "waiting"](incident),
  onNoneOpen() {
    if (incidents.ofClip(clipId).some(isWaiting)) return;
    toast("No incident of this clip is waiting.", { url: "/queue/" });
  },
});
const { incidents, selection, player, viewer } = bench;

/** Why the list is empty, as a `data-part` of the template. */
function emptiness(clip, all) {
  if (!clip || clip.status === "failed") return clip ? "unscored" : "loading";
  if (clip.purpose === "normal") return "normal";
  if (clip.status !== "done") return "scoring";
  if (listState !== "loaded") return listState;
  if (all.length) return "filtered";
  if (!["ok", "partial"].includes(clip.judgement)) return "unjudged";
  if (clip.motion_only) return "motion-only";
  if (clip.judgement === "partial" || clip.caveat) return "partly-judged";
  if (clip.stale) return "stale";
  return clip.provisional ? "provisional" : "clean";
}

function renderList() {
  const all = incidents.ofClip(clipId);
  const reason = !selection.rows.length && emptiness(player.footage?.clip, all);
  for (const part of listPanel.querySelectorAll(".empty")) part.hidden = part.dataset.part !== reason;
  reveal(listPanel, { filters: all.length });
  const isBare = !all.length && reason !== "loading" && !bench.decisions.last;
  document.querySelector(".workbench").classList.toggle("is-bare", isBare);
  for (const [name, test] of Object.entries(FILTERS)) fill(listPanel, { [name]: all.filter(test).length });
}

/** Opens the moment or incident that the address names, or else the most urgent incident that waits. */
function openFromAddress() {
  const query = new URLSearchParams(location.search);
  const time = Number.parseFloat(query.get("t"));
  const named = incidents.holding(Number(query.get("segment")));
  if (time >= 0) {
    const incident = named ?? bench.incidentAt(time);
    if (incident) selection.select(incident.id, "stay");
  } else {
    const incident = named ?? firstToSee(selection.rows) ?? selection.rows[0];
    if (incident) selection.select(incident.id, "peak");
  }
  if (query.has("segment") && !named)
    toast("The incident that this link names is gone: the clip has been scored again since.");
}

async function loadIncidents() {
  listState = "loading";
  bench.render();
  try {
    await incidents.reloadClip(clipId);
    listState = "loaded";
  } catch (error) {
    listState = "error";
    fill(listPanel, { error: error.message });
  }
  bench.render();
}

async function start() {
  const time = Math.max(0, Number.parseFloat(new URLSearchParams(location.search).get("t")) || 0);
  const [isOpen] = await Promise.all([viewer.open(clipId, time), loadIncidents()]);
  if (isOpen && listState === "loaded") openFromAddress();
  selection.addEventListener("select", keepSelectionInAddress);
}

// The server renders the header and notices, so fetch them again when the clip changes.
let known = null;
viewer.addEventListener("footage", async () => {
  if (!player.footage) return;
  const { status, revision, playback, purpose, name, notes, caveat } = player.footage.clip;
  const [before, now] = [known, JSON.stringify([status, revision, playback, purpose, name, notes, caveat])];
  known = now;
  if (before === null || before === now) return;
  refreshRegions();
  await loadIncidents();
  const first = firstToSee(selection.rows);
  if (first && !selection.current && player.time === 0 && !player.isPlaying) selection.select(first.id, "peak");
});

// So that a reload comes back to the same incident.
function keepSelectionInAddress() {
  setInAddress({ segment: bench.part?.segments[0].id ?? null, t: null });
}

on("click", "[data-clip-action]", (button) =>
  attempt(button, async () => {
    await api.post(`clips/${clipId}/${button.dataset.clipAction}/`);
    await viewer.reload();
  }),
);

for (const name of Object.keys(FILTERS)) {
  const run = () => {
    filter = name;
    selection.untickAll();
    const first = incidents.ofClip(clipId).find(FILTERS[name]);
    if (first && !(selection.current && FILTERS[name](selection.current))) selection.select(first.id, "peak");
    bench.render();
  };
  defineCommands({ [`list-${name}`]: { run, pressed: () => filter === name } });
}
defineCommands({ reload: { run: () => (player.footage && listState === "loaded" ? viewer.reload() : start()) } });

bench.addEventListener("render", renderList);
linkExports({ clip: clipId, quieted: "any" });
followScoring(bench);
startComparing(bench, clipId);
startCommands();
start();
