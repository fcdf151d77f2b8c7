// The panel about the current segment: why it was flagged, what has been decided, and what is like it.

import { el, icon } from "../../dom.js";
import { clock, counted, duration, moment, recordingTime } from "../../format.js";
import { fill, keepAttribute, reasonsOf, reveal } from "../common/fields.js";
import { segmentUrl, STANDINGS, standingOf } from "./segments.js";

const SIMILAR_SHOWN = 4;

function byWhom({ verdict_by, verdict_at }) {
  return verdict_at ? `by ${verdict_by}, ${moment(verdict_at)}` : "Saving…";
}

function similarLink(segment) {
  const label = `${segment.clip_name} at ${clock(segment.start)}`;
  return el(
    "a",
    { class: "thumbnail", href: segmentUrl(segment), title: label, "aria-label": label, "data-segment": segment.id },
    icon("film"),
    segment.thumbnail && el("img", { src: segment.thumbnail, alt: "" }),
  );
}

function renderSimilar(root, similar, hasMore) {
  const strip = root.querySelector(".similar-strip");
  const shown = similar.slice(0, SIMILAR_SHOWN);
  const key = shown.map((segment) => segment.thumbnail ?? segment.id).join();
  if (strip.dataset.shows !== key) strip.replaceChildren(...shown.map(similarLink));
  strip.dataset.shows = key;
  fill(root, {
    similar: `${hasMore ? "Over " : ""}${counted(similar.length, "similar segment")} waiting`,
    "group-size": `${hasMore ? "" : "all "}${similar.length + 1}`,
  });
}

function renderSegment(root, segment) {
  const [reason, ...furtherReasons] = reasonsOf(segment);
  const standing = standingOf(segment);
  const quieter = segment.quieted_by;
  root.querySelector("[data-field=standing]").className = `badge ${STANDINGS[standing].tone}`;
  fill(root, {
    reason,
    standing: STANDINGS[standing].label,
    by: segment.verdict ? byWhom(segment) : "",
    camera: segment.camera_name,
    clip: segment.clip_name,
    date: recordingTime(segment.recorded_at, segment.time_zone),
    span: `${clock(segment.start, 1)} – ${clock(segment.end, 1)} (${duration(segment.length)})`,
    peak: segment.peak.toFixed(2),
    "saved-note": segment.note,
    "moved-by": segment.moved_by ?? "",
    caveat: segment.clip_caveat,
    "take-back": segment.origin === "manual" ? "Remove the mark" : "Take the verdict back",
  });
  root.querySelector(".further-reasons").replaceChildren(...furtherReasons.map((text) => el("li", {}, text)));
  root.querySelector("a[data-field=clip]")?.setAttribute("href", segmentUrl(segment));
  root.querySelector("a[data-field=camera]")?.setAttribute("href", `/cameras/${segment.camera}/`);
  if (!quieter) return;
  fill(root, {
    "quieter-clip": `a false alarm in ${quieter.clip_name}`,
    "quieter-by": byWhom(quieter) + (quieter.note ? `: “${quieter.note}”` : "."),
  });
  keepAttribute(root.querySelector("[data-field=quieter-clip]"), "href", segmentUrl(quieter));
}

/** `similar` are the other waiting segments of its group. */
export function renderInspector(root, { selection, decisions, clip, similar, hasMoreSimilar }) {
  const { current: segment, targets } = selection;
  const ticked = selection.ticked.size > 0;
  const canJudge = targets.length > 0 && targets.every(decisions.canJudge);
  const lastStep = decisions.last;
  reveal(root, {
    vacant: !segment,
    segment,
    quieted: segment?.quieted_by && !segment.verdict,
    provisional: segment && clip?.provisional,
    similar: similar.length && !ticked,
    judging: canJudge,
    "viewer-only": segment && !decisions.canJudge(segment),
    "saved-note": segment?.note && (!canJudge || ticked || decisions.isContested(segment)),
    "moved-by": segment?.moved_by,
    caveat: segment?.clip_caveat,
    ticked,
    "last-step": lastStep,
  });
  fill(root, {
    ticked: `${counted(targets.length, "segment")} selected`,
    "last-step": lastStep ? `Last: ${lastStep.label.toLowerCase()}` : "",
  });
  renderSimilar(root, similar, hasMoreSimilar);
  if (segment) renderSegment(root, segment);
}
