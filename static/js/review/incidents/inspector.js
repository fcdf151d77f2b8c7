// The panel about the current incident: why it was flagged, what has been decided, and what is like it.

import { el, icon } from "../../dom.js";
import { clock, counted, duration, moment, recordingTime } from "../../format.js";
import { fill, keepAttribute, reasonsOf, reveal } from "../common/fields.js";
import { caveatOf, incidentUrl, isMark, leadOf, partIn, segmentUrl, STANDINGS, standingOf } from "./incidents.js";
import { whereabouts } from "./words.js";

const SIMILAR_SHOWN = 4;
const ALERTS = {
  sent: "Sent",
  held: "Waiting for the files around it",
  too_weak: "Not sent: not among this camera’s strongest",
  over_budget: "Not sent: the day’s alerts were used up",
  unwanted: "Not sent: no destination wants this kind at this hour",
};

function byWhom({ verdict_by, verdict_at }) {
  return verdict_at ? `by ${verdict_by}, ${moment(verdict_at)}` : "Saving…";
}

function similarLink(incident) {
  const label = whereabouts(incident);
  return el(
    "a",
    { class: "thumbnail", href: incidentUrl(incident.id), title: label, "aria-label": label, "data-incident": incident.id },
    icon("film"),
    incident.thumbnail && el("img", { src: incident.thumbnail, alt: "" }),
  );
}

function renderSimilar(root, similar, hasMore) {
  const strip = root.querySelector(".similar-strip");
  const shown = similar.slice(0, SIMILAR_SHOWN);
  const key = shown.map((incident) => incident.thumbnail ?? incident.id).join();
  if (strip.dataset.shows !== key) strip.replaceChildren(...shown.map(similarLink));
  strip.dataset.shows = key;
  fill(root, {
    similar: `${hasMore ? "Over " : ""}${counted(similar.length, "similar incident")} waiting`,
    "group-size": `${hasMore ? "" : "all "}${similar.length + 1}`,
  });
}

/** The clip that is named is the one on show, if the incident lies in it. */
function renderPlace(root, incident, clip) {
  const part = partIn(incident, clip?.id) ?? partIn(incident, leadOf(incident)?.clip);
  const files = incident.segment_count > 1 ? `in ${counted(incident.segment_count, "file")}` : "";
  const movedBy = part?.segments.find((each) => each.moved_by)?.moved_by;
  reveal(root, { place: part, files, "moved-by": movedBy, dated: incident.started_at });
  fill(root, { files: `${duration(incident.length)}, ${files}`, "moved-by": movedBy ?? "" });
  root.querySelector("a[data-field=files]")?.setAttribute("href", incidentUrl(incident.id));
  root.querySelector("a[data-part=dated]").href = `/cameras/${incident.camera}/?incident=${incident.id}`;
  if (!part) return;
  const [segment] = part.segments;
  fill(root, { clip: segment.clip_name, span: `${clock(part.start, 1)} – ${clock(part.end, 1)} (${duration(part.length)})` });
  root.querySelector("a[data-field=clip]")?.setAttribute("href", segmentUrl(segment));
}

function renderIncident(root, incident) {
  const [reason, ...furtherReasons] = reasonsOf(incident);
  const standing = standingOf(incident);
  const quieter = incident.quieted_by;
  root.querySelector("[data-field=standing]").className = `badge ${STANDINGS[standing].tone}`;
  fill(root, {
    reason,
    standing: STANDINGS[standing].label,
    by: incident.verdict ? byWhom(incident) : "",
    camera: incident.camera_name,
    date: recordingTime(incident.started_at, incident.time_zone),
    peak: incident.peak.toFixed(2),
    "saved-note": incident.note,
    alert: ALERTS[incident.alert] ?? "",
    caveat: caveatOf(incident),
    "take-back": isMark(incident) ? "Remove the mark" : "Take the verdict back",
  });
  root.querySelector(".further-reasons").replaceChildren(...furtherReasons.map((text) => el("li", {}, text)));
  root.querySelector("a[data-field=camera]")?.setAttribute("href", `/cameras/${incident.camera}/`);
  for (const button of root.querySelectorAll("[data-evidence]")) button.dataset.evidence = `incidents/${incident.id}`;
  if (!quieter) return;
  fill(root, {
    "quieter-clip": `a false alarm in ${quieter.clip_name}`,
    "quieter-by": byWhom(quieter) + (quieter.note ? `: “${quieter.note}”` : "."),
  });
  keepAttribute(root.querySelector("[data-field=quieter-clip]"), "href", segmentUrl(quieter));
}

/** `similar` are the other waiting incidents of its group. */
export function renderInspector(root, { selection, decisions, clip, similar, hasMoreSimilar }) {
  const { current: incident, targets } = selection;
  const ticked = selection.ticked.size > 0;
  const canJudge = targets.length > 0 && targets.every(decisions.canJudge);
  const lastStep = decisions.last;
  reveal(root, {
    vacant: !incident,
    incident,
    quieted: incident?.quieted_by && !incident.verdict,
    provisional: incident && clip?.provisional,
    similar: similar.length && !ticked,
    judging: canJudge,
    "viewer-only": incident && !decisions.canJudge(incident),
    "saved-note": incident?.note && (!canJudge || ticked || decisions.isContested(incident)),
    alert: incident?.alert,
    caveat: incident && caveatOf(incident),
    ticked,
    "last-step": lastStep,
  });
  fill(root, {
    ticked: `${counted(targets.length, "incident")} selected`,
    "last-step": lastStep ? `Last: ${lastStep.label.toLowerCase()}` : "",
  });
  renderSimilar(root, similar, hasMoreSimilar);
  if (!incident) return;
  renderIncident(root, incident);
  renderPlace(root, incident, clip);
}
