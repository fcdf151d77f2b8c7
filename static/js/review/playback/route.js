// The way through an incident's files, from a few seconds before it.

import { api } from "../../api.js";
import { Playlist, secondsOf } from "../../recording/playlist.js";
import { partIn } from "../incidents/incidents.js";

// How it begins is often what tells.
export const LEAD_SECONDS = 3;
const TAIL_SECONDS = 0.5;
const SEAM_SECONDS = 1.5; // by which files that follow on may be off on the clock
const LEAST_SECONDS = 0.2; // of the file before, that are worth playing

/** What changes when the way does. */
export const routeKey = ({ id, segments, segment_count, length }) =>
  JSON.stringify([id, segment_count, length, segments[0]?.id, segments[0]?.start]);

/** Its one stop within this clip: {clip, from, to}. */
export function stopIn(incident, clipId) {
  const { start, end } = partIn(incident, clipId);
  return { clip: clipId, from: Math.max(0, start - LEAD_SECONDS), to: end + TAIL_SECONDS };
}

/** Its stops, in order. Each but the last is played to its clip's end. */
export async function routeOf(incident) {
  const isWhole = incident.segments.length >= incident.segment_count;
  const [{ segments }, before] = await Promise.all([
    isWhole ? incident : api.get(`incidents/${incident.id}/`).catch(() => incident),
    leadIn(incident),
  ]);
  const stops = [...before];
  let reached = null;
  for (const { clip, start, end, recorded_at } of segments) {
    const began = secondsOf(recorded_at) || 0;
    const seen = reached === null ? 0 : reached - began;
    // Of exports that overlap, what has just been seen is not played again.
    if (seen >= end - start && seen > SEAM_SECONDS) continue;
    const from = seen > SEAM_SECONDS ? start + seen : Math.max(0, start - LEAD_SECONDS);
    if (stops.at(-1)?.clip !== clip) stops.push({ clip, from });
    stops.at(-1).to = end + TAIL_SECONDS;
    reached = began + end - start;
  }
  return stops;
}

/** The ends of the files before it, if it begins right at the start of its own. */
async function leadIn({ camera, segments: [first] }) {
  if (!first?.recorded_at || first.start >= LEAD_SECONDS) return [];
  const playlist = new Playlist(camera);
  const stops = [];
  let [wanted, start] = [LEAD_SECONDS - first.start, secondsOf(first.recorded_at) - first.start];
  while (wanted > LEAST_SECONDS) {
    const before = await playlist.before({ start }).catch(() => null); // it plays without
    if (before?.clip.status !== "done" || Math.abs(start - before.end) > SEAM_SECONDS) break;
    stops.unshift({ clip: before.clip.id, from: Math.max(0, before.clip.duration - wanted), isLeadIn: true });
    [wanted, start] = [wanted - before.clip.duration, before.start];
  }
  return stops;
}
