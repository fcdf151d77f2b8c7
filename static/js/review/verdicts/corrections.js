// Moving an incident's edges and marking a missed incident, by pointer or by key.

import { toast } from "../../toast.js";
import { defineCommands } from "../common/commands.js";
import { handlePointer } from "../timeline/pointer.js";

export function startCorrections(bench) {
  const { player, timeline, selection, decisions } = bench;
  const hint = document.getElementById("marking-hint");
  // While a missed incident is being marked by key: {clipId, start, end} of the frame that it began at.
  let anchor = null;

  const canEdit = () => Boolean(player.hasPicture && player.footage.isScored && decisions.canJudge(player.footage.clip));
  const canMoveEdges = () => canEdit() && bench.part !== null;

  /** When the frame under the playhead starts and ends. */
  async function frameSpan() {
    const { footage, time } = player;
    const frame = await footage.frames.load(time);
    return { start: frame?.time ?? time, end: frame?.nextTime ?? footage.clip.duration };
  }

  async function moveEdges(incident, range) {
    player.loop = null;
    await decisions.moveEdges(incident, range);
  }

  async function moveEdgeHere(edge) {
    const incident = bench.part;
    const here = await frameSpan();
    const range = { start: incident.start, end: incident.end, [edge]: here[edge] };
    if (range.start < range.end) return moveEdges(incident, range);
    toast(`An incident must start before it ends. Move its ${edge === "start" ? "end" : "start"} first.`, {
      tone: "warning",
    });
  }

  async function mark(range) {
    const id = await decisions.mark(player.footage.clip, range);
    if (id) selection.select(id, "stay");
  }

  const stretchedTo = ({ start, end }) => ({ start: Math.min(anchor.start, start), end: Math.max(anchor.end, end) });

  function setAnchor(value) {
    anchor = value;
    hint.hidden = !anchor;
    timeline.show({ draft: anchor });
    bench.render();
  }

  async function startOrEndMark() {
    const here = await frameSpan();
    if (!anchor) {
      player.loop = null;
      return setAnchor({ ...here, clipId: player.footage.clip.id });
    }
    const range = stretchedTo(here);
    setAnchor(null);
    player.pause();
    await mark(range);
  }

  player.addEventListener("time", () => {
    if (!anchor) return;
    if (anchor.clipId !== player.footage?.clip.id) setAnchor(null);
    else timeline.show({ draft: stretchedTo({ start: player.time, end: player.time }) });
  });

  defineCommands({
    "start-here": { run: () => moveEdgeHere("start"), enabled: canMoveEdges },
    "end-here": { run: () => moveEdgeHere("end"), enabled: canMoveEdges },
    mark: { run: startOrEndMark, enabled: canEdit, pressed: () => anchor !== null },
    cancel: { run: () => (anchor ? setAnchor(null) : selection.untickAll()) },
  });

  handlePointer(timeline, {
    seek: (time) => player.seek(time),
    scrub(time) {
      player.pause();
      player.seek(time);
    },
    pick: (incident) => !anchor && incident.id !== selection.currentId && selection.select(incident.id, "stay"),
    canEdit: () => canEdit() && !anchor,
    moveEdges,
    mark,
  });
  bench.addEventListener("render", () => timeline.root.classList.toggle("is-editable", canEdit()));
}
