// While a clip is being scored: its annotated frames, its progress, and a timeline that fills in.

import { connect } from "../../live.js";
import { fill, sentence } from "../common/fields.js";
import { Curve } from "../timeline/curve.js";
import { indexAt } from "./frames.js";

/** The highest frame of each of `buckets` stretches between `start` and `end`, as the API's timeline gives them. */
function peaks({ times, scores }, { start = 0, end = Infinity, buckets }) {
  const first = indexAt(times, start);
  const stop = Math.min(indexAt(times, end) + 2, times.length);
  const size = Math.ceil((stop - first) / buckets);
  const points = { times: [], scores: [] };
  for (let from = first; from < stop; from += size) {
    let highest = from;
    for (let index = from + 1; index < Math.min(from + size, stop); index++) {
      if (scores[index] > scores[highest]) highest = index;
    }
    points.times.push(times[highest]);
    points.scores.push(scores[highest]);
  }
  return points;
}

export function followScoring({ player, timeline, viewer }) {
  const screen = document.querySelector("#player [data-when=processing]");
  const picture = screen.querySelector("img");
  const sofar = { times: [], scores: [] };
  let threshold = null;
  let socket = null;
  const curve = new Curve((stretch) => ({ ...peaks(sofar, stretch), threshold }));

  function draw() {
    const { clip } = player.footage ?? {};
    if (clip?.status !== "processing") return;
    const reached = sofar.times.at(-1) ?? 0;
    threshold = clip.threshold ?? threshold;
    curve.reload();
    timeline.show({ curve });
    // A header may claim less than the clip holds, or nothing.
    timeline.setDuration(Math.max(clip.duration ?? 0, reached));
    timeline.setTime(reached);
    fill(screen, { stage: sentence(clip.stage || "starting"), percent: `${Math.floor(clip.progress * 100)}%` });
    screen.querySelector("progress").value = clip.progress;
  }

  function onMessage(message) {
    if (message.type === "scores") {
      // After a reconnection or a restart the scores come again from an earlier frame, and replace what is held.
      for (const name of ["times", "scores"]) {
        sofar[name].length = message.first_frame;
        for (const value of message[name]) sofar[name].push(value);
      }
    } else {
      threshold = message.threshold ?? threshold;
      if (message.status !== player.footage?.clip.status) viewer.reload();
    }
    draw();
  }

  function onBinary(jpeg) {
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(jpeg);
    picture.hidden = false;
  }

  viewer.addEventListener("footage", () => {
    const { clip } = player.footage ?? {};
    if (["queued", "processing"].includes(clip?.status)) {
      socket ??= connect(`/ws/clips/${clip.id}/`, { onMessage, onBinary });
      draw();
    } else if (socket) {
      socket.close();
      socket = null;
      sofar.times.length = sofar.scores.length = 0;
      picture.hidden = true;
      timeline.setTime(player.time);
    }
  });
}
