// The controls that every page with a player and a timeline has.

import { icon, on } from "../../dom.js";
import { toast } from "../../toast.js";
import { defineCommands } from "../common/commands.js";
import { prefer, preferences, withPreferences } from "../common/preferences.js";

const ZOOM_STEP = 2;
const JUMP_SHARE_OF_VIEW = 0.05;
const SHORTEST_JUMP_SECONDS = 1;

export const toggle = (name, enabled) => ({
  run: () => prefer(name, !preferences[name]),
  pressed: () => preferences[name],
  enabled,
});

export async function copyLink(url) {
  try {
    await navigator.clipboard.writeText(url);
    toast("The link to this moment is copied.", { tone: "good" });
  } catch {
    // Browsers lend the clipboard only to pages on HTTPS or localhost.
    toast(`The link to this moment is ${url}`);
  }
}

/** `now` gives the playhead in the units of `player.seek`. */
export function startPlaybackControls(root, { player, timeline, now, canPlay }) {
  const speed = root.querySelector("[name=speed]");
  const playButton = root.querySelector("[data-command=play]");
  const soundButton = root.querySelector("[data-command=sound]");

  const jump = (direction) =>
    player.seek(now() + direction * Math.max(SHORTEST_JUMP_SECONDS, timeline.span * JUMP_SHARE_OF_VIEW));
  const changeSpeed = (steps) =>
    prefer("speed", Number(speed.options[speed.selectedIndex + steps]?.value ?? speed.value));

  defineCommands({
    play: { run: () => (player.isPlaying ? player.pause() : player.play()), enabled: canPlay },
    "jump-back": { run: () => jump(-1) },
    "jump-on": { run: () => jump(1) },
    slower: { run: () => changeSpeed(-1) },
    faster: { run: () => changeSpeed(1) },
    sound: toggle("sound"),
    "full-screen": {
      run: () =>
        document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
      enabled: () => document.fullscreenEnabled,
    },
    "zoom-in": { run: () => timeline.zoom(ZOOM_STEP) },
    "zoom-out": { run: () => timeline.zoom(1 / ZOOM_STEP) },
  });

  on("click", ".pictures", () => playButton.click());
  speed.addEventListener("change", () => prefer("speed", Number(speed.value)));
  withPreferences(() => {
    speed.value = preferences.speed;
    soundButton.replaceChildren(icon(preferences.sound ? "volume-2" : "volume-x"));
  });
  player.addEventListener("state", () => playButton.classList.toggle("is-playing", player.isPlaying));
}
