// The clip page: one clip, with all of its segments.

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
import { firstToSee, isWaiting, standingOf } from "../segments/segments.js";
import { startComparing } from "../timeline/compare.js";
import { linkExports } from "./exports.js";
import { Workbench } from "./workbench.js";

const FILTERS = {
  alarms: (segment) => standingOf(segment) !== "quieted",
  waiting: isWaiting,
  quieted: (segment) => standingOf(segment) === "quieted",
};

const clipId = rememberFootage(pageData("clip")).clip.id;
const listPanel = document.getElementById("segments");
let filter = "alarms";
let listState = "loading";

const bench = new Workbench({
  acrossClips: false,
  rows: () => segments.ofClip(clipId).filter((segment) => FILTERS[filter](segment) || selection.holds(segment.id)),
  isOpen: (segment) => FILTERS[filter === "quieted" ? filter : "waiting"](segment),
  onNoneOpen() {
    if (segments.ofClip(clipId).some(isWaiting)) return;
    toast("No segment of this clip is waiting.", { url: "/queue/" });
  },
});
const { segments, selection, player, viewer } = bench;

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
  const all = segments.ofClip(clipId);
  const reason = !selection.rows.length && emptiness(player.footage?.clip, all);
  for (const part of listPanel.querySelectorAll(".empty")) part.hidden = part.dataset.part !== reason;
  reveal(listPanel, { filters: all.length });
  const isBare = !all.length && reason !== "loading" && !bench.decisions.last;
  document.querySelector(".workbench").classList.toggle("is-bare", isBare);
  for (const [name, test] of Object.entries(FILTERS)) fill(listPanel, { [name]: all.filter(test).length });
}

/** Opens the moment or segment that the address names, or else the most urgent segment that waits. */
function openFromAddress() {
  const query = new URLSearchParams(location.search);
  const time = Number.parseFloat(query.get("t"));
  const named = segments.ofClip(clipId).find((segment) => String(segment.id) === query.get("segment"));
  if (time >= 0) {
    const segment = named ?? bench.segmentAt(time);
    if (segment) selection.select(segment.id, "stay");
  } else {
    const segment = named ?? firstToSee(selection.rows) ?? selection.rows[0];
    if (segment) selection.select(segment.id, "peak");
  }
  if (query.has("segment") && !named)
    toast("The segment that this link names is gone: the clip has been scored again since.");
}

async function loadSegments() {
  listState = "loading";
  bench.render();
  try {
    await segments.reloadClip(clipId);
    listState = "loaded";
  } catch (error) {
    listState = "error";
    fill(listPanel, { error: error.message });
  }
  bench.render();
}

async function start() {
  const time = Math.max(0, Number.parseFloat(new URLSearchParams(location.search).get("t")) || 0);
  const [isOpen] = await Promise.all([viewer.open(clipId, time), loadSegments()]);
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
  await loadSegments();
  const first = firstToSee(selection.rows);
  if (first && !selection.current && player.time === 0 && !player.isPlaying) selection.select(first.id, "peak");
});

// So that a reload comes back to the same segment.
function keepSelectionInAddress() {
  setInAddress({ segment: selection.currentId, t: null });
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
    const first = segments.ofClip(clipId).find(FILTERS[name]);
    if (first && !(selection.current && FILTERS[name](selection.current))) selection.select(first.id, "peak");
    bench.render();
  };
  defineCommands({ [`list-${name}`]: { run, pressed: () => filter === name } });
}
defineCommands({ reload: { run: () => (player.footage && listState === "loaded" ? viewer.reload() : start()) } });

bench.addEventListener("render", renderList);
linkExports({ clip: clipId, quieted: "any", ordering: "start" });
followScoring(bench);
startComparing(bench, clipId);
startCommands();
start();
