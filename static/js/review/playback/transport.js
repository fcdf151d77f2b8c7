// The controls under the picture: playback, overlays, zoom, and links and exports of what is on show.

import { apiUrl } from "../../api.js";
import { el, icon, on } from "../../dom.js";
import { clock } from "../../format.js";
import { toast } from "../../toast.js";
import { defineCommands } from "../common/commands.js";
import { fill } from "../common/fields.js";
import { prefer, preferences, withPreferences } from "../common/preferences.js";

const ZOOM_STEP = 2;
const JUMP_SHARE_OF_VIEW = 0.05;
const SHORTEST_JUMP_SECONDS = 1;

const toggle = (name, enabled) => ({
  run: () => prefer(name, !preferences[name]),
  pressed: () => preferences[name],
  enabled,
});

export function momentUrl({ player, selection }) {
  const url = new URL(`/clips/${player.footage.clip.id}/`, location.origin);
  if (selection.current) url.searchParams.set("segment", selection.currentId);
  url.searchParams.set("t", Number(player.time.toFixed(4)));
  return url.href;
}

async function copyLink(url) {
  try {
    await navigator.clipboard.writeText(url);
    toast("The link to this moment is copied.", { tone: "good" });
  } catch {
    // Browsers lend the clipboard only to pages on HTTPS or localhost.
    toast(`The link to this moment is ${url}`);
  }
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
  const speed = root.querySelector("[name=speed]");
  const playButton = root.querySelector("[data-command=play]");
  const soundButton = root.querySelector("[data-command=sound]");

  const hasVideo = () => Boolean(player.footage?.videoUrl);
  const hasOverlay = () => hasVideo() && player.footage.isScored;
  const jump = (direction) =>
    player.seek(player.time + direction * Math.max(SHORTEST_JUMP_SECONDS, timeline.span * JUMP_SHARE_OF_VIEW));
  const changeSpeed = (steps) =>
    prefer("speed", Number(speed.options[speed.selectedIndex + steps]?.value ?? speed.value));

  defineCommands({
    play: { run: () => (player.isPlaying ? player.pause() : player.play()), enabled: hasVideo },
    "frame-back": { run: () => player.step(-1), enabled: hasVideo },
    "frame-on": { run: () => player.step(1), enabled: hasVideo },
    "jump-back": { run: () => jump(-1) },
    "jump-on": { run: () => jump(1) },
    slower: { run: () => changeSpeed(-1) },
    faster: { run: () => changeSpeed(1) },
    loop: toggle("loop"),
    sound: toggle("sound"),
    boxes: toggle("boxes", hasOverlay),
    trails: toggle("trails", hasOverlay),
    graph: toggle("graph", hasOverlay),
    four: toggle("four", hasVideo),
    "full-screen": {
      run: () =>
        document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
      enabled: () => document.fullscreenEnabled,
    },
    previews: toggle("previews"),
    "zoom-in": { run: () => timeline.zoom(ZOOM_STEP) },
    "zoom-out": { run: () => timeline.zoom(1 / ZOOM_STEP) },
    "zoom-all": { run: () => timeline.showAll() },
    "zoom-segment": {
      run: () => timeline.centreOn(selection.current, 2 * selection.current.length),
      enabled: () => selection.current !== null,
    },
    "copy-link": { run: () => copyLink(momentUrl(bench)), enabled: () => player.footage !== null },
    "export-video": {
      run: () => exportVideo(selection.current),
      enabled: () => hasVideo() && selection.current !== null,
    },
  });

  on("click", ".pictures", () => playButton.click());
  speed.addEventListener("change", () => prefer("speed", Number(speed.value)));
  withPreferences(() => {
    speed.value = preferences.speed;
    soundButton.replaceChildren(icon(preferences.sound ? "volume-2" : "volume-x"));
  });
  for (const type of ["time", "frame"]) player.addEventListener(type, () => showPosition(root, player));
  player.addEventListener("state", () => playButton.classList.toggle("is-playing", player.isPlaying));
}
