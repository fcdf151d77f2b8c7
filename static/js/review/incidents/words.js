import { clock, recordingTime } from "../../format.js";

/** When an incident was, or else where in its clip. */
export function whereabouts({ started_at, time_zone, segments: [first] }) {
  return started_at ? recordingTime(started_at, time_zone) : `${clock(first.start)} of ${first.clip_name}`;
}
