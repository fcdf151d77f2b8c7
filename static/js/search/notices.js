// What a search could not look at. An empty result must never pass for "it did not happen".

import { el, icon } from "../dom.js";
import { counted } from "../format.js";

function notice(tone, name, text, share) {
  const bar = share !== undefined && el("progress", { value: share, "aria-label": text });
  return el("div", { class: `notice small ${tone}` }, icon(name), el("div", {}, text, bar));
}

export function noticesOf({ words, indexing, clips, without_appearance, unreadable, undated }) {
  const isDownloading = words.state === "downloading";
  const percent = Math.floor(100 * words.progress);
  const coming = `${counted(indexing, "clip")} of ${clips?.toLocaleString("en")} still to be made searchable.`;
  return [
    isDownloading &&
      notice("accent", "download", `Downloading the text model, once (${percent}% of 450 MB). The other filters work meanwhile.`, words.progress),
    words.state === "missing" &&
      notice("warning", "triangle-alert", `Words cannot be searched for: the text model could not be downloaded (${words.error}). The other filters work.`),
    indexing && !isDownloading && notice("accent", "clock", `${coming} Results may be missing until then.`, 1 - indexing / clips),
    without_appearance &&
      notice("warning", "triangle-alert", `The appearance model is missing, so only area and time find anything in ${counted(without_appearance, "clip")}.`),
    unreadable && notice("warning", "triangle-alert", `${counted(unreadable, "clip")} could not be read, and cannot be searched.`),
    undated && notice("warning", "clock", `${counted(undated, "clip")} of unknown time left out. Clear the times to search everything.`),
  ].filter(Boolean);
}
