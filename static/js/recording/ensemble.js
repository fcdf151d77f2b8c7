// Several RecordingPlayers on one clock. One that has footage leads, and the others keep up with it.
// Sends "time" and "state", like each of them.

import { oneAtATime } from "../review/common/one-at-a-time.js";
import { preferences } from "../review/common/preferences.js";

// In seconds of playing. One that is further out than the first changes pace, and than the second, seeks.
const [IN_STEP, LOST] = [0.04, 2];
const MOST_HASTE = 0.5;

const isShowing = ({ state, isSeeking, player }) =>
  state === "video" && !isSeeking && player.hasArrived && !player.video.ended;
const exactMoment = (member) => member.footage.start + member.player.video.currentTime;

export class Ensemble extends EventTarget {
  members = [];
  moment = 0;
  /** Where playback stops. */
  until = Infinity;
  #leader = null;

  get isPlaying() {
    return this.members.some((member) => member.isPlaying);
  }

  add(member, cameraId, clip) {
    const play = this.isPlaying;
    this.members.push(member);
    this.#regroup();
    for (const type of ["time", "state"]) member.addEventListener(type, this.#conduct);
    member.addEventListener("state", () => this.dispatchEvent(new Event("state")));
    member.open(cameraId, this.moment, { play, clip });
  }

  remove(member) {
    this.members = this.members.filter((each) => each !== member);
    member.close();
    this.#regroup();
  }

  seek(moment, clipId) {
    this.until = Infinity;
    this.#moveTo(moment);
    return Promise.all(this.members.map((member) => member.seek(moment, clipId)));
  }

  play() {
    for (const member of this.members) member.play();
  }

  pause() {
    this.until = Infinity;
    for (const member of this.members) member.pause();
    this.#gather();
  }

  async step(direction) {
    for (const member of this.members) member.pause();
    this.#leader = this.members.find((member) => member.state === "video") ?? null;
    await this.#leader?.step(direction);
    this.#gather();
  }

  #regroup() {
    this.#leader = null;
    for (const member of this.members) {
      member.skipsGaps = this.members.length === 1;
      member.player.video.playbackRate = preferences.speed;
      if (member.state !== "closed") member.seek(this.moment);
    }
  }

  /** Has all show just the leader's moment. The leader too, since a video may run a frame past a pause. */
  #gather() {
    if (!this.#leader || this.members.length === 1) return;
    this.#moveTo(this.#leader.moment);
    for (const member of this.members) member.seek(this.moment);
  }

  // With a rest, since a seek that it makes brings it back here, and the browser must get a turn between.
  #conduct = oneAtATime(() => {
    const { members } = this;
    if (members.length === 1) this.#moveTo(members[0].moment);
    else if (this.isPlaying) this.#keepTogether();
    if (this.isPlaying && this.moment >= this.until) this.pause();
  }, 1);

  #keepTogether() {
    const { members } = this;
    const leader = (this.#leader = [this.#leader, ...members].find((member) => member && isShowing(member)) ?? null);
    if (!leader) return this.#skipGap();
    this.#moveTo(exactMoment(leader));
    const { speed } = preferences;
    for (const member of members.filter((each) => !each.isSeeking)) {
      if (isShowing(member)) {
        const ahead = (exactMoment(member) - this.moment) / speed;
        const haste =
          Math.abs(ahead) < IN_STEP ? 0 : Math.max(-MOST_HASTE, Math.min(Math.round(-ahead * 20) / 10, MOST_HASTE));
        const rate = Math.min(speed * (1 + haste), 16); // browsers refuse more
        if (Math.abs(ahead) > LOST) member.seek(this.moment);
        else if (member.player.video.playbackRate !== rate) member.player.video.playbackRate = rate;
      } else if (member.state !== "video" && this.moment >= resumesAt(member)) {
        member.seek(this.moment);
      }
    }
  }

  /** Once none has footage, goes on to the first that has some again. */
  #skipGap() {
    const { members, until } = this;
    if (members.some((member) => member.isSeeking || ["video", "preparing"].includes(member.state))) return;
    const next = Math.min(...members.map(resumesAt));
    if (next >= until) return this.pause();
    for (const member of members) member.dispatchEvent(new CustomEvent("skipped", { detail: next - this.moment }));
    this.seek(next);
    this.until = until;
  }

  #moveTo(moment) {
    if (moment === this.moment) return;
    this.moment = moment;
    this.dispatchEvent(new Event("time"));
  }
}

/** When one without a picture may have one again. */
function resumesAt({ state, footage, next }) {
  return state === "error" ? Infinity : (footage?.end ?? next?.start ?? Infinity);
}
