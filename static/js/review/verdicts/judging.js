// The commands that give, take back and undo verdicts, and the note that goes with one.

import { counted } from "../../format.js";
import { defineCommands } from "../common/commands.js";
import { isWaiting, STANDINGS } from "../segments/segments.js";

export function startJudging(bench) {
  const { selection, segments, decisions, canJudge } = bench;
  const noteField = document.getElementById("note");
  // What was typed but has not gone with a verdict yet, by segment.
  const drafts = new Map();
  const draftKey = () => (bench.tickedCount ? "ticked" : selection.currentId);

  async function judge(targets, verdict, label = verdict ? STANDINGS[verdict].label : "Verdict taken back") {
    const key = draftKey();
    const draft = drafts.get(key);
    drafts.delete(key);
    const changes = targets.map(({ id, note }) => ({ id, verdict, note: draft?.trim() ?? note }));
    const extent = targets.length > 1 ? `, ${counted(targets.length, "segment")}` : "";
    if ((await decisions.judge(label + extent, changes)) || draft === undefined) return;
    drafts.set(key, draft);
    bench.render();
  }

  function judgeAndMoveOn(targets, verdict) {
    const before = selection.current;
    judge(targets, verdict);
    selection.untickAll();
    if (before && !targets.some((segment) => segment.id === before.id)) return;
    // Someone who goes over old verdicts wants the next row; anyone else, the next that waits.
    if (before && !isWaiting(before)) {
      const next = selection.neighbour(1);
      if (next) selection.select(next.id);
    } else bench.moveToNextWaiting();
  }

  function takeBack() {
    const { targets } = selection;
    const marks = targets.filter((segment) => segment.origin === "manual");
    const judged = targets.filter((segment) => segment.origin !== "manual" && segment.verdict);
    marks.forEach((mark) => decisions.removeMark(mark));
    if (judged.length) judge(judged, null);
    selection.untickAll();
  }

  function undo() {
    const { segmentId } = decisions.undo();
    if (segments.get(segmentId) && segmentId !== selection.currentId && bench.canShow(segments.get(segmentId))) {
      selection.select(segmentId);
    }
  }

  const mayJudge = () => selection.targets.length > 0 && selection.targets.every(canJudge);
  const verdictCommand = (verdict) => ({
    run: () => judgeAndMoveOn(selection.targets, verdict),
    enabled: mayJudge,
    pressed: () => !bench.tickedCount && selection.current?.verdict === verdict,
  });
  const groupCommand = (verdict) => ({
    run: () => judgeAndMoveOn([selection.current, ...bench.similar], verdict),
    enabled: () => mayJudge() && !bench.tickedCount && bench.hasWholeGroup,
  });

  defineCommands({
    dismiss: verdictCommand("false_alarm"),
    confirm: verdictCommand("confirmed"),
    "dismiss-group": groupCommand("false_alarm"),
    "confirm-group": groupCommand("confirmed"),
    "take-back": {
      run: takeBack,
      enabled: () => mayJudge() && selection.targets.some((segment) => segment.verdict || segment.origin === "manual"),
    },
    undo: { run: undo, enabled: () => Boolean(decisions.last) },
    note: { run: () => noteField.focus(), enabled: mayJudge },
    tick: {
      run: () => selection.tick([selection.currentId], !selection.ticked.has(selection.currentId)),
      enabled: () => Boolean(selection.current && canJudge(selection.current)),
    },
  });

  noteField.addEventListener("input", () => drafts.set(draftKey(), noteField.value));
  noteField.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    noteField.blur();
  });
  // A note on a verdict that stands is saved on leaving the field. Otherwise it waits for the verdict.
  noteField.addEventListener("blur", () => {
    const { current } = selection;
    const note = drafts.get(current?.id)?.trim();
    if (!current?.verdict || bench.tickedCount || note === undefined) return;
    if (note === current.note) drafts.delete(current.id);
    else judge([current], current.verdict, "Note saved");
  });
  bench.addEventListener("render", () => {
    const note = drafts.get(draftKey()) ?? (bench.tickedCount ? "" : (selection.current?.note ?? ""));
    if (noteField.value !== note) noteField.value = note;
  });
}
