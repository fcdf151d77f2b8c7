// The controls around the camera's timeline: playback, skipping, zoom, the clock and the legend.

import { api } from "../api.js";
import { duration } from "../format.js";
import { defineCommands } from "../review/common/commands.js";
import { fill, reveal } from "../review/common/fields.js";
import { copyLink, startPlaybackControls, toggle } from "../review/playback/controls.js";
import { toast, toastError } from "../toast.js";
import { INCIDENT_LEAD } from "./incidents.js";
import { isoOf, secondsOf } from "./playlist.js";
import { DATE, FRAME, FULL_DATE, SECOND } from "./ruler.js";

const MOVEMENT_LEAD = 1; // seconds
// Going back within so many seconds of playing from a start means the one before, as with a music player.
const BACK_GRACE = 2;
const PAN_SHARE = 0.8;
const VIEW = { ...DATE, hour: "numeric", minute: "2-digit" };

export function startControls(root, page) {
  const { ensemble, timeline } = page;
  const { clock } = timeline;
  const shownFootage = () => ensemble.members.find((member) => member.footage);
  const hasVideo = () => ensemble.members.some((member) => member.state === "video");

  // Where the last skip went, and the start that it led up to, which the next skip must not find again.
  let landing = null;
  let skipping = Promise.resolve();

  async function skip(to, back) {
    const { moment, isPlaying } = ensemble;
    const grace = back && isPlaying ? BACK_GRACE : 0;
    const hasLanded = landing?.to === to && landing.from - 1 <= moment && moment <= landing.start + grace;
    const query = { to, back, at: isoOf(hasLanded ? landing.start : moment - grace) };
    const answers = await Promise.all(timeline.lanes.map(({ camera }) => api.get(`cameras/${camera.id}/skip/`, query)));
    const found = answers.filter(({ at }) => at).map(({ at, incident }) => ({ start: secondsOf(at), incident }));
    const nearest = found.sort((one, other) => one.start - other.start).at(back ? -1 : 0);
    if (!nearest) return void toast(`There is no ${back ? "earlier" : "later"} ${to}.`);
    const { start, incident } = nearest;
    landing = { to, start, from: start - (incident ? INCIDENT_LEAD : MOVEMENT_LEAD) };
    await (incident ? page.incidents.open(incident) : page.leadUpTo(start, MOVEMENT_LEAD));
  }

  const skipCommand = (to, back) => ({
    run: () => (skipping = page.incidents.leaving(skipping.then(() => skip(to, back))).catch(toastError)),
  });
  const panCommand = (share) => ({
    run: () => timeline.setView(timeline.start + share * timeline.span, timeline.span),
  });

  startPlaybackControls(root, { player: ensemble, timeline, now: () => ensemble.moment, canPlay: () => true });
  defineCommands({
    "frame-back": { run: () => ensemble.step(-1), enabled: hasVideo },
    "frame-on": { run: () => ensemble.step(1), enabled: hasVideo },
    boxes: toggle("boxes"),
    trails: toggle("trails"),
    next: skipCommand("incident", false),
    previous: skipCommand("incident", true),
    "next-movement": skipCommand("movement", false),
    "previous-movement": skipCommand("movement", true),
    first: { run: () => page.jump(timeline.footage.start) },
    latest: { run: () => page.jump(page.latest) },
    earlier: panCommand(-PAN_SHARE),
    later: panCommand(PAN_SHARE),
    "zoom-all": { run: () => timeline.fit(timeline.footage) },
    "copy-link": { run: () => copyLink(page.address.url) },
    "open-clip": {
      run() {
        const { footage, player } = shownFootage();
        page.address.step(() => {});
        location.assign(`/clips/${footage.clip.id}/?t=${player.time.toFixed(4)}`);
      },
      enabled: () => shownFootage() !== undefined,
    },
  });
  for (const button of root.querySelectorAll("[data-span]")) {
    button.addEventListener("click", () => {
      const [span, { start, end }] = [Number(button.dataset.span), timeline.footage];
      const middle = timeline.holds(timeline.time) ? timeline.time : timeline.start + timeline.span / 2;
      // As little of the view as can be lies beyond the footage.
      const first = Math.max(Math.min(middle - span / 2, end - span), Math.min(start, end - span));
      if (start <= middle && middle <= end) timeline.fit({ start: first, end: first + span });
      else timeline.centreOn({ start: middle, end: middle }, span);
    });
  }

  function showClock() {
    const { moment, isPlaying } = ensemble;
    const zone = clock.nameAt(moment);
    fill(root, {
      time: clock.format(moment, isPlaying ? SECOND : FRAME),
      date: `${clock.format(moment, FULL_DATE)} · ${zone}`,
    });
  }

  function showLegend() {
    const lanes = timeline.lanes.filter((lane) => lane.data);
    const totals = {};
    for (const lane of lanes) {
      // The time to come is no gap.
      const seconds = lane.secondsBetween(
        timeline.start,
        Math.min(timeline.end, Math.max(Date.now() / 1000, timeline.footage.end)),
      );
      for (const [state, amount] of Object.entries(seconds)) totals[state] = (totals[state] ?? 0) + amount;
    }
    for (const [state, amount] of Object.entries(totals)) {
      reveal(root, { [state]: amount >= 0.05 });
      fill(root, { [state]: duration(amount) });
    }
    reveal(root, { "lane-error": timeline.lanes.some((lane) => lane.error) });
    fill(root, { view: clock.formatRange(timeline.start, timeline.end, timeline.span > 3 * 86400 ? FULL_DATE : VIEW) });
    for (const button of root.querySelectorAll("[data-span]")) {
      button.ariaPressed = Math.abs(timeline.span / button.dataset.span - 1) < 0.1;
    }
  }

  for (const type of ["time", "state"]) ensemble.addEventListener(type, showClock);
  timeline.addEventListener("render", showLegend);
}
