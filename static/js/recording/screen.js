// A camera's picture with its boxes, or why there is none. It needs review-stage.css.

import { el, icon, svg } from "../dom.js";
import { duration, recordingTime } from "../format.js";
import { Player } from "../review/playback/player.js";
import { showPicture } from "../review/playback/stage.js";
import { isoOf } from "./playlist.js";
import { RecordingPlayer } from "./recording-player.js";

const SKIPPED_MS = 2500;
const UNJUDGED = { wrong_view: "not this camera’s view", too_short: "too short", too_small: "too small" };

/** What a viewer must know before taking a picture without boxes for one without incidents. */
function caveatOf(clip) {
  if (clip.status === "failed") return `Not judged: ${clip.error}`;
  if (clip.purpose === "normal") return "Normal footage, which is not searched";
  if (clip.status !== "done") return "Not judged yet";
  if (clip.judgement in UNJUDGED) return `Not judged: ${UNJUDGED[clip.judgement]}`;
  return clip.caveat || (clip.provisional ? "Provisional: compared only with itself" : "");
}

/** The parts of the message in place of a picture. `seek` is what its buttons do. */
function messageOf(recording, seek) {
  const { state, footage, previous, next, error, player } = recording;
  const button = (label, moment) => el("button", { class: "button small", onclick: () => seek(moment) }, label);
  const when = (moment, { clip }) => recordingTime(isoOf(moment), clip.time_zone, { brief: true });
  const say = (symbol, title, text, ...buttons) => [
    symbol ? icon(symbol) : el("span", { class: "spinner" }),
    el("h2", {}, title),
    el("p", {}, text),
    el("div", { class: "row" }, buttons),
  ];
  if (state === "preparing") return say(null, "Preparing the video", "It appears here in a moment.");
  if (state === "unplayable") {
    const link = el("a", { class: "button small", href: `/clips/${footage.clip.id}/` }, "Open the clip");
    return say("eye-off", "This clip cannot be played", footage.clip.error || footage.clip.notes.at(-1), link);
  }
  if (state === "error" || (state === "video" && player.video.error)) {
    const cause = error?.message ?? "The connection was lost, or this browser cannot play H.264.";
    return say("circle-alert", "This could not be loaded", cause, button("Try again", recording.moment));
  }
  if (state !== "gap") return [];
  const [from, until] = [previous && when(previous.end, previous), next && when(next.start, next)];
  const between = previous && next && `${duration(next.start - previous.end)}, from ${from} until ${until}.`;
  return say(
    "eye-off",
    "No footage",
    between || (next ? `It begins on ${until}.` : previous && `It ends on ${from}.`),
    previous && button("Before", Math.max(previous.start, previous.end - 5)),
    next && button("After", next.start),
  );
}

/**
 * Fills `root`, which must have a height, and returns the RecordingPlayer that shows in it.
 * `seek` is for pages that move more than this one screen.
 */
export function createScreen(root, { seek } = {}) {
  const plain = { preload: "auto", playsinline: true, disablepictureinpicture: true, "aria-hidden": "true" };
  const overlay = svg("svg", { class: "overlay", preserveAspectRatio: "none", "aria-hidden": "true" });
  const videos = [el("video", { ...plain, class: "is-shown" }), el("video", plain)];
  const [caveat, news] = ["screen-caveat", "screen-news"].map((name) => el("p", { class: `stage-note ${name}` }));
  const message = el("div", { class: "stage-message", role: "status" });
  const spinner = el("span", { class: "buffering" }, el("span", { class: "spinner" }));
  root.classList.add("stage", "screen");
  root.append(el("div", { class: "pictures" }, el("figure", {}, videos, overlay)), caveat, news, message, spinner);

  const player = new Player(root);
  const recording = new RecordingPlayer(player);
  let [said, skipped, timer] = ["", "", null];

  function render() {
    const { state, footage, previous, next } = recording;
    const { video, frame, hasPicture } = player;
    root.dataset.state = state === "video" && video.error ? "error" : state;
    root.dataset.clip = player.footage?.clip.id ?? "";
    // A picture whose boxes have yet to come must not pass for one without any.
    const isLacking = !hasPicture || video.readyState < video.HAVE_CURRENT_DATA || (player.footage.isScored && !frame);
    root.classList.toggle("is-buffering", recording.isSeeking || (root.dataset.state === "video" && isLacking));
    setText(caveat, footage ? caveatOf(footage.clip) : "");
    setText(news, recording.isWaiting ? "Waiting for more footage" : skipped);
    const saying =
      state === "video" ? root.dataset.state : [state, footage?.clip.id, previous?.end, next?.start].join();
    if (saying !== said) message.replaceChildren(...messageOf(recording, seek ?? recording.seek.bind(recording)));
    said = saying;
  }

  player.addEventListener("frame", () => {
    showPicture(root, overlay, player);
    render();
  });
  recording.addEventListener("state", render);
  recording.addEventListener("skipped", ({ detail }) => {
    skipped = `Skipped ${duration(detail)} without footage`;
    clearTimeout(timer);
    timer = setTimeout(() => render((skipped = "")), SKIPPED_MS);
  });
  return recording;
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
