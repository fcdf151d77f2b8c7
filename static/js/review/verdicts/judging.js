// The commands that give, take back and undo verdicts. They act on the ticked rows, or else on what is on screen.

import { counted } from "../../format.js";
import { toast } from "../../toast.js";
import { defineCommands } from "../common/commands.js";
import { isMark, STANDINGS } from "../incidents/incidents.js";
import { Notes } from "./notes.js";

export function startJudging(bench) {
  const { selection, incidents, decisions, player } = bench;
  const notes = new Notes(bench);

  const labelled = (label, targets) => (targets.length > 1 ? `${label}, ${counted(targets.length, "incident")}` : label);

  async function judge(targets, verdict, label) {
    const changes = targets.map((incident) => ({ id: incident.id, verdict, note: notes.noteFor(incident) }));
    const drafts = notes.sentWith(targets);
    const onUndo = label ? undefined : drafts.restore;
    drafts.clear(await decisions.judge(label ?? labelled(STANDINGS[verdict].label, targets), changes, onUndo));
    bench.render();
  }

  async function judgeAndMoveOn(targets, verdict) {
    const before = selection.currentId;
    const judging = judge(targets, verdict);
    // A question is asked over the incident that it is about.
    if (targets.some(decisions.isContested)) await judging;
    selection.untickAll();
    const isDecided = before === null || targets.some((incident) => incident.id === before);
    if (isDecided && selection.currentId === before) bench.moveOn();
  }

  function takeBack() {
    const { targets } = selection;
    const judged = targets.filter((incident) => !isMark(incident) && incident.verdict);
    const changes = judged.map(({ id }) => ({ id, verdict: null, note: "" }));
    targets.filter(isMark).forEach((mark) => decisions.removeMark(mark));
    if (judged.length) decisions.judge(labelled("Verdict taken back", judged), changes);
    selection.untickAll();
  }

  async function undo() {
    const { subjects } = decisions.last;
    const show = () => {
      // The subject of a new mark is its clip, which has no segments. A mark that returns is a new incident.
      const { id, segments } = subjects[0];
      const incident = segments && (incidents.get(id) ?? incidents.holding(segments[0]?.id));
      if (incident && incident.id !== selection.currentId && bench.canShow(incident)) selection.select(incident.id);
      return incident;
    };
    const isShown = show();
    await decisions.undo();
    if (!isShown) show(); // a mark that was removed is back only now
  }

  const mayJudge = () => selection.targets.length > 0 && selection.targets.every(decisions.canJudge);
  const isReady = () => mayJudge() && (selection.ticked.size > 0 || bench.isOnScreen);

  let explanation = null;
  function explain() {
    let text;
    if (selection.ticked.size && !selection.targets.length) {
      text = "The selected incidents are gone.";
      selection.untickAll();
    } else if (!mayJudge() || isReady()) {
      return;
    } else if (player.hasPicture) {
      text = "The picture was not of the selected incident. Here it is.";
      selection.select(selection.currentId);
    } else {
      text = "There is no picture yet. To decide without one, tick the row first.";
    }
    explanation?.close();
    explanation = toast(`Nothing was decided. ${text}`, { tone: "warning" });
  }

  const verdictCommand = (verdict) => ({
    run: () => judgeAndMoveOn(selection.targets, verdict),
    enabled: isReady,
    refused: explain,
    pressed: () => !selection.ticked.size && selection.current?.verdict === verdict,
  });
  const groupCommand = (verdict) => ({
    run: () => judgeAndMoveOn([selection.current, ...bench.similar], verdict),
    enabled: () => isReady() && !selection.ticked.size && bench.hasWholeGroup,
    refused: explain,
  });

  defineCommands({
    dismiss: verdictCommand("false_alarm"),
    confirm: verdictCommand("confirmed"),
    "dismiss-group": groupCommand("false_alarm"),
    "confirm-group": groupCommand("confirmed"),
    "take-back": {
      run: takeBack,
      enabled: () => isReady() && selection.targets.some((incident) => incident.verdict || isMark(incident)),
      refused: explain,
    },
    undo: { run: undo, enabled: () => Boolean(decisions.last) },
    note: { run: () => notes.field.focus(), enabled: mayJudge },
    tick: {
      run: () => selection.tick([selection.currentId], !selection.ticked.has(selection.currentId)),
      enabled: () => Boolean(selection.current && decisions.canJudge(selection.current)),
    },
  });

  // A note on the user's own verdict is saved on leaving the field.
  notes.field.addEventListener("blur", () => {
    const { current, ticked } = selection;
    const isOwnVerdict = current?.verdict && !decisions.isContested(current);
    if (isOwnVerdict && !ticked.size && notes.isUnsaved) judge([current], current.verdict, "Note saved");
  });
}
