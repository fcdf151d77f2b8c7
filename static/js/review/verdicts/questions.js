// Whose work a change would overwrite, and how to ask about that.

import { clock, counted, moment } from "../../format.js";

const VERDICT_WORDS = { false_alarm: "a false alarm", confirmed: "confirmed" };
const TITLE = "Another reviewer got there first";
const KEEP = "Keep theirs";

export const hasOthersVerdict = (segment, user) => Boolean(segment.verdict) && segment.verdict_by !== user;

export const hasOthersWork = (segment, user) => hasOthersVerdict(segment, user) || (segment.moved_by ?? user) !== user;

function workOn(segment) {
  const { verdict, verdict_by, verdict_at, note, moved_by } = segment;
  const it = `the segment at ${clock(segment.start)} of ${segment.clip_name}`;
  const sentences = [
    verdict && `${verdict_by} marked ${it} as ${VERDICT_WORDS[verdict]} on ${moment(verdict_at)}.`,
    moved_by && `${moved_by} set the edges of ${verdict ? "it" : it}.`,
    note && `The note: “${note}”`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Each of these gives the options of `confirmAction`. `theirs` are the contested ones among `total` segments. */
export function replaceVerdicts(theirs, total) {
  const names = new Intl.ListFormat("en").format(new Set(theirs.map((segment) => segment.verdict_by)));
  const rest = theirs.length < total ? " The others get your verdict either way." : "";
  const ofMany = `${names} already decided ${theirs.length} of these ${counted(total, "segment")}.${rest}`;
  return { title: TITLE, text: total === 1 ? workOn(theirs[0]) : ofMany, action: "Replace with mine", cancel: KEEP };
}

export const takeBackVerdicts = (theirs, total) => ({ ...replaceVerdicts(theirs, total), action: "Take theirs back" });

export const moveEdges = (segment) => ({ title: TITLE, text: workOn(segment), action: "Move the edges", cancel: KEEP });

export const removeMark = (segment) => ({ title: TITLE, text: workOn(segment), action: "Remove it", cancel: KEEP });
