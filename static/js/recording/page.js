// The camera's main page: joins the screens, the timeline, the incidents and the address.

import { el, nextEvent, on, pageData } from "../dom.js";
import { onEvent } from "../live.js";
import { refreshCommands, startCommands } from "../review/common/commands.js";
import { batched, oneAtATime } from "../review/common/one-at-a-time.js";
import { toast, toastError } from "../toast.js";
import { DAY, WallClock } from "../wall-clock.js";
import { Address } from "./address.js";
import { startControls } from "./controls.js";
import { Ensemble } from "./ensemble.js";
import { handleGestures } from "./gestures.js";
import { startGoTo } from "./go-to.js";
import { showHover } from "./hover.js";
import { IncidentPanel } from "./incidents.js";
import { createScreen } from "./screen.js";
import { TIMELINE_SHORTCUTS } from "./shortcuts.js";
import { startSelecting } from "./stretch.js";
import { CameraTimeline } from "./timeline.js";
import { typedMoments } from "./typed-time.js";

// Each holds a connection open while it plays, and a browser has six for a site.
const MOST_CAMERAS = 4;
const LINK_SPAN = 600; // seconds in view around a linked moment
const LATEST_SECONDS = 10;
const [SHORTEST_REST_MS, LONGEST_REST_MS, REST_PER_LOAD] = [300, 3000, 8];

const byId = (id) => document.getElementById(id);

/** Runs `work` once the page is in sight, then rests: the longer, the slower the server was. */
async function atLeisure(work) {
  if (document.hidden) await nextEvent(document, ["visibilitychange"]);
  const began = performance.now();
  await work();
  const rest = Math.min(REST_PER_LOAD * (performance.now() - began), LONGEST_REST_MS);
  await new Promise((resolve) => setTimeout(resolve, SHORTEST_REST_MS + rest));
}

class TimelinePage {
  ensemble = new Ensemble();
  #cameras;
  // Until the user does something, the address stays as it came and the view keeps all new footage in sight.
  #isUntouched = true;

  constructor(root, { camera, cameras, kinds, ...extent }) {
    this.#cameras = new Map(cameras.map((each) => [each.id, each]));
    this.camera = this.#cameras.get(camera);
    const timeline = (this.timeline = new CameraTimeline(
      byId("timeline"),
      new WallClock(this.camera.time_zone),
      extent,
    ));
    const { ensemble } = this;
    this.address = new Address(this);
    this.incidents = new IncidentPanel(byId("incidents"), this, kinds);

    startControls(root, this);
    startGoTo(byId("go-to"), this);
    startSelecting(byId("stretch"), this);
    showHover(timeline, this.incidents.nameOf);
    handleGestures(timeline, {
      jump: (moment) => this.jump(moment),
      scrub: (moment) => ensemble.seek(moment),
      pick: (mark) => this.incidents.open(mark.id).catch(toastError),
    });
    this.restore(new URLSearchParams(location.search));
    startCommands(TIMELINE_SHORTCUTS);

    const changed = batched(() => {
      refreshCommands();
      if (!this.#isUntouched) this.address.keepUp();
    });
    ensemble.addEventListener("time", () => timeline.setTime(ensemble.moment));
    for (const type of ["time", "state"]) ensemble.addEventListener(type, changed);
    timeline.addEventListener("render", changed);
    for (const type of ["pointerdown", "wheel"])
      root.addEventListener(type, () => (this.#isUntouched = false), { passive: true });
    document.addEventListener("keydown", () => (this.#isUntouched = false));
    on("change", "#stack-menu input", () => {
      const ticked = [...document.querySelectorAll("#stack-menu input:checked")];
      this.address.step(() => this.#stack(ticked.map((box) => Number(box.value))));
    });
    onEvent((event) => {
      for (const lane of timeline.lanes)
        if (event.type === "connected" || event.camera === lane.camera.id) lane.follow();
    });
  }

  /** A moment shortly before the footage ends. */
  get latest() {
    const { newest, end } = this.timeline.footage;
    return Math.max(newest, end - LATEST_SECONDS);
  }

  /** Goes to a moment, as a step that Back undoes. */
  jump(moment, { clip } = {}) {
    this.address.step(() => this.#show(moment, clip));
  }

  /** Jumps to so many seconds before `start`, or as near to that as there is footage. */
  async leadUpTo(start, seconds, { cameraId, clip, isStep = true } = {}) {
    const members = this.ensemble.members.filter((member) => member.cameraId === (cameraId ?? member.cameraId));
    const starts = await Promise.all(members.map((member) => member.footageFrom(start - seconds)));
    const moment = Math.min(start, ...starts);
    if (isStep) this.jump(moment, { clip });
    else this.#show(moment, clip);
  }

  /** Shows what the parameters of an address name. */
  restore(query) {
    const { ensemble, timeline } = this;
    const { start, end } = timeline.footage;
    let moment;
    try {
      if (query.has("at")) [moment] = typedMoments(query.get("at"), timeline.clock, end);
    } catch {
      toast("The time in this link could not be read.", { tone: "warning" });
    }
    const span = Number(query.get("span"));
    if (moment === undefined) {
      // A short export is watched from its start, and a camera that runs from its latest footage.
      moment = end - start < DAY && end < Date.now() / 1000 - DAY ? start : this.latest;
      this.#showNewest();
    } else {
      this.#isUntouched = false;
      timeline.setTime(moment);
      timeline.centreOn({ start: moment, end: moment }, span > 0 ? span : LINK_SPAN);
    }
    const clip = Number(query.get("clip")) || undefined;
    ensemble.pause();
    ensemble.seek(moment, clip);
    timeline.setTime(moment);
    this.#stack((query.get("with") ?? "").split(",").map(Number), clip);
    if (/^\d+$/.test(query.get("incident")))
      this.incidents.open(Number(query.get("incident")), { isLink: true }).catch(toastError);
  }

  #show(moment, clip) {
    const { timeline } = this;
    this.#isUntouched = false;
    const isInView = timeline.holds(moment);
    this.ensemble.seek(moment, clip);
    if (!isInView) timeline.centreOn({ start: moment, end: moment });
  }

  #showNewest() {
    const { start, end } = this.timeline.footage;
    this.timeline.fit({ start: Math.max(start, end - DAY), end });
  }

  /** Shows this camera, and these others under it. */
  #stack(ids, clip) {
    const { ensemble, timeline } = this;
    const wanted = [...new Set([this.camera.id, ...ids])].filter((id) => this.#cameras.has(id)).slice(0, MOST_CAMERAS);
    for (const lane of timeline.lanes.filter(({ camera }) => !wanted.includes(camera.id))) {
      ensemble.remove(lane.recording);
      timeline.removeLane(lane);
      lane.screen.remove();
    }
    for (const id of wanted.filter((each) => !timeline.lanes.some(({ camera }) => camera.id === each))) {
      const camera = this.#cameras.get(id);
      const screen = byId("screens").appendChild(el("div", { role: "group", "aria-label": camera.name }));
      const recording = createScreen(screen, { seek: (moment) => this.jump(moment) });
      screen.append(el("span", { class: "screen-name truncate" }, camera.name));
      const lane = Object.assign(timeline.addLane(camera, recording), { screen });
      lane.follow = oneAtATime(() => atLeisure(() => this.#grow(lane)));
      ensemble.add(recording, id, clip);
    }
    byId("recording").dataset.cameras = wanted.length;
    for (const box of document.querySelectorAll("#stack-menu input")) {
      box.checked = wanted.includes(Number(box.value));
      box.disabled = !box.checked && wanted.length === MOST_CAMERAS;
    }
  }

  /** Takes in a lane's news. A view of the footage's end stays one. */
  async #grow(lane) {
    const { timeline, ensemble } = this;
    const [before, known] = [timeline.footage, lane.data];
    await Promise.all([lane.reload(), this.incidents.reload()]);
    const { start, end } = timeline.footage;
    if (start === before.start && end === before.end) return;
    // The footage also ends later once another camera is stacked, which is no reason to move the view.
    const hasGrown = known && known.last !== lane.data.last;
    if (this.#isUntouched) {
      this.#showNewest();
      if (!timeline.holds(ensemble.moment)) ensemble.seek(this.latest);
    } else if (hasGrown && timeline.holds(before.end) && end > timeline.end && !ensemble.isPlaying) {
      timeline.fit({
        start: Math.min(end - timeline.span, timeline.holds(timeline.time) ? timeline.time : Infinity),
        end,
      });
    }
  }
}

/** The timeline appears with the camera's first dated footage, without a reload that would stop uploads. */
function startOnceDated() {
  const facts = pageData("timeline-facts");
  if (!facts.first) return;
  document.removeEventListener("regionsrefreshed", startOnceDated);
  main.classList.add("has-timeline");
  byId("recording").hidden = false;
  new TimelinePage(byId("recording"), facts);
}

// The drop zone is folded away until it is asked for, or files are dragged onto the page.
const main = document.querySelector("main");
on("click", "[data-add-footage]", () => {
  if (main.classList.toggle("is-adding")) main.querySelector(".drop-zones button").focus();
});
document.addEventListener("dragenter", ({ dataTransfer }) => {
  if (dataTransfer.types.includes("Files")) main.classList.add("is-adding");
});
document.addEventListener("uploading", () => main.classList.remove("is-adding"));
document.addEventListener("regionsrefreshed", startOnceDated);
startOnceDated();
import("../upload/zones.js"); // after the timeline, which need not wait for it
