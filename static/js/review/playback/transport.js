// The controls under the picture: playback, overlays, zoom, and links and exports of what is on show.

import { apiUrl } from "../../api.js";
import { el } from "../../dom.js";
import { clock } from "../../format.js";
import { toast } from "../../toast.js";
import { defineCommands } from "../common/commands.js";
import { fill } from "../common/fields.js";
import { leadOf } from "../incidents/incidents.js";
import { copyLink, startPlaybackControls, toggle } from "./controls.js";

export function momentUrl({ player, part }) {
  const url = new URL(`/clips/${player.footage.clip.id}/`, location.origin);
  if (part) url.searchParams.set("segment", part.segments[0].id);
  url.searchParams.set("t", Number(player.time.toFixed(4)));
  return url.href;
}

function exportVideo(segment) {
  el("a", { href: apiUrl(`segments/${segment.id}/video/`), download: true }).click();
  toast("Drawing the boxes on the video. The download starts when that is done.");
}

function showPosition(root, player) {
  const { frame, footage, time } = player;
  fill(root, {
    time: clock(time, 2),
    duration: clock(footage?.clip.duration ?? 0, 2),
    frame: frame ? `frame ${frame.number.toLocaleString("en")}` : "",
    score: frame ? ` · score ${frame.score.toFixed(2)}` : "",
  });
}

export function startTransport(root, bench) {
  const { player, timeline, selection } = bench;
  const hasVideo = () => Boolean(player.footage?.videoUrl);
  const hasOverlay = () => hasVideo() && player.footage.isScored;

  startPlaybackControls(root, { player, timeline, now: () => player.time, canPlay: hasVideo });
  defineCommands({
    "frame-back": { run: () => player.step(-1), enabled: hasVideo },
    "frame-on": { run: () => player.step(1), enabled: hasVideo },
    loop: toggle("loop"),
    boxes: toggle("boxes", hasOverlay),
    trails: toggle("trails", hasOverlay),
    graph: toggle("graph", hasOverlay),
    four: toggle("four", hasVideo),
    previews: toggle("previews"),
    "zoom-all": { run: () => timeline.showAll() },
    "zoom-segment": {
      run: () => timeline.centreOn(bench.part, 2 * bench.part.length),
      enabled: () => bench.part !== null,
    },
    "copy-link": { run: () => copyLink(momentUrl(bench)), enabled: () => player.footage !== null },
    "export-video": {
      run: () => exportVideo(bench.part?.segments[0] ?? leadOf(selection.current)),
      enabled: () => hasVideo() && selection.current !== null,
    },
  });

  for (const type of ["time", "frame"]) player.addEventListener(type, () => showPosition(root, player));
}
