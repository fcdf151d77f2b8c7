// Whose work a change would overwrite, and how to ask about that.

import { counted, moment } from "../../format.js";
import { whereabouts } from "../incidents/words.js";

const VERDICT_WORDS = { false_alarm: "a false alarm", confirmed: "confirmed" };
const TITLE = "Another reviewer got there first";
const KEEP = "Keep theirs";

export const hasOthersVerdict = (incident, user) => Boolean(incident.verdict) && incident.verdict_by !== user;

export const hasOthersWork = (incident, user) => hasOthersVerdict(incident, user) || (incident.moved_by ?? user) !== user;

function workOn(incident) {
  const { verdict, verdict_by, verdict_at, note, moved_by } = incident;
  const it = `the incident at ${whereabouts(incident)}`;
  const sentences = [
    verdict && `${verdict_by} marked ${it} as ${VERDICT_WORDS[verdict]} on ${moment(verdict_at)}.`,
    moved_by && `${moved_by} set the edges of ${verdict ? "it" : it}.`,
    note && `The note: “${note}”`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Each of these gives the options of `confirmAction`. `theirs` are the contested ones among `total` incidents. */
export function replaceVerdicts(theirs, total) {
  const names = new Intl.ListFormat("en").format(new Set(theirs.map((incident) => incident.verdict_by)));
  const rest = theirs.length < total ? " The others get your verdict either way." : "";
  const ofMany = `${names} already decided ${theirs.length} of these ${counted(total, "incident")}.${rest}`;
  return { title: TITLE, text: total === 1 ? workOn(theirs[0]) : ofMany, action: "Replace with mine", cancel: KEEP };
}

export const takeBackVerdicts = (theirs, total) => ({ ...replaceVerdicts(theirs, total), action: "Take theirs back" });

export const moveEdges = (incident) => ({ title: TITLE, text: workOn(incident), action: "Move the edges", cancel: KEEP });

export const removeMark = (incident) => ({ title: TITLE, text: workOn(incident), action: "Remove it", cancel: KEEP });
