// Keeps the player and the timeline on the current incident's clip, plays it across its files, and gets the next ready.
// Sends "footage" when the clip on show, or what is known of it, changes.

import { onEvent } from "../../live.js";
import { oneAtATime } from "../common/one-at-a-time.js";
import { partIn } from "../incidents/incidents.js";
import { forgetFootage, knownFootage, loadFootage } from "./footage.js";
import { routeKey, routeOf, stopIn } from "./route.js";

const REST_MS = 250;

const footageOf = async (clipId) => knownFootage(clipId) ?? (await loadFootage(clipId).catch(() => null));

export class Viewer extends EventTarget {
  /** The clip that is on show or on its way. */
  clipId = null;
  /** Whether the picture is still of what was shown before `show`. */
  isOpening = false;
  #player;
  #timeline;
  #stage;
  #opening = 0;
  #acrossClips;
  // The stops of the incident that is being played, and which of them is on show.
  #route = null;
  // The way through the incident that comes next.
  #prepared = {};

  constructor({ player, timeline, stage }, acrossClips) {
    super();
    this.#acrossClips = acrossClips;
    this.#player = player;
    this.#timeline = timeline;
    this.#stage = stage;
    player.addEventListener("time", () => timeline.setTime(player.time));
    for (const type of ["time", "state"]) player.addEventListener(type, () => this.#steer());
    player.addEventListener("crossed", () => this.#crossed());

    onEvent((event) => {
      if (event.type !== "connected" && !(event.type === "changed" && event.clip)) return;
      if (event.clip !== this.clipId) forgetFootage(event.clip);
      if (!event.clip || event.clip === this.clipId) this.reload();
    });
  }

  /** Shows a clip at `time`. Resolves to whether it did, which it doesn't if it fails or another is asked for first. */
  async open(clipId, time, { play = false, route = null } = {}) {
    const opening = ++this.#opening;
    let footage = clipId === this.#player.footage?.clip.id ? this.#player.footage : knownFootage(clipId);
    [this.clipId, this.#route, this.isOpening] = [clipId, null, false];
    if (!footage) {
      this.#vacate("loading");
      footage = await loadFootage(clipId).catch((error) => opening === this.#opening && this.#fail(error));
      if (!footage || opening !== this.#opening) return false;
    }
    const isAnotherClip = footage.clip.id !== this.#player.footage?.clip.id;
    this.#player.open(footage, Math.min(time, footage.clip.duration ?? time), { play });
    this.#take(route);
    this.#showOnTimeline(footage);
    if (isAnotherClip) this.#timeline.showAll();
    return true;
  }

  /** Plays an incident from a little before it or, with `peak`, pauses there. Resolves as `open` does. */
  async show(incident, { peak = null } = {}) {
    const opening = ++this.#opening;
    this.isOpening = true;
    const stops = await this.#stopsOf(incident);
    if (opening !== this.#opening) return false;
    this.isOpening = false;
    if (!stops.length) return false;
    const index = peak ? stops.findIndex(({ clip }) => clip === peak.clip) : 0;
    const route = index < 0 ? null : { key: routeKey(incident), stops, index };
    return this.open(peak?.clip ?? stops[0].clip, peak?.peak_time ?? stops[0].from, { play: !peak, route });
  }

  /** Takes in that the incident which is being played has grown or shrunk. */
  async update(incident) {
    const route = this.#route;
    if (!route || this.isOpening || route.key === routeKey(incident)) return;
    route.key = routeKey(incident);
    const stops = await this.#stopsOf(incident);
    const index = stops.findIndex(({ clip }) => clip === this.clipId);
    if (route === this.#route) this.#take(index < 0 ? null : { ...route, stops, index }, this.#player.loop !== null);
  }

  /** Lets playback run on, out of the incident. */
  release() {
    this.#take(null);
  }

  /** Whether it is on its way into the incident, through a file before it. */
  get isLeadingIn() {
    return Boolean(!this.isOpening && this.#route?.stops[this.#route.index].isLeadIn && this.#player.loop);
  }

  #stopsOf(incident) {
    if (!this.#acrossClips) return partIn(incident, this.clipId) ? [stopIn(incident, this.clipId)] : [];
    const key = routeKey(incident);
    if (this.#prepared.key !== key) this.#prepared = { key, stops: routeOf(incident) };
    return this.#prepared.stops;
  }

  /** The player repeats what lies in one clip by itself. */
  #take(route, repeats = true) {
    const stop = route?.stops[route.index];
    this.#route = route && { ...route, following: undefined };
    this.#player.loop = stop && repeats ? { start: stop.from, end: route.stops.length > 1 ? Infinity : stop.to } : null;
    this.#player.follow(null);
    this.#steer();
  }

  /** Has the next stop ready to follow, and after the last one goes round to the first. */
  async #steer() {
    const [route, player] = [this.#route, this.#player];
    const stop = route?.stops[route.index];
    if (!stop || this.isOpening || route.stops.length < 2 || stop.clip !== player.footage?.clip.id) return;
    const isLast = route.index === route.stops.length - 1;
    const following = isLast ? (player.isRepeating ? 0 : null) : route.index + 1;
    const next = route.stops[following];
    if (isLast && next && player.time > stop.to) {
      this.open(next.clip, next.from, { play: true, route: { ...route, index: 0 } });
    } else if (following !== route.following) {
      route.following = following;
      const footage = next && (await footageOf(next.clip));
      if (route === this.#route && following === route.following) player.follow(footage ?? null, next?.from);
    }
  }

  #crossed() {
    const { footage, loop } = this.#player;
    const route = this.#route;
    this.clipId = footage.clip.id;
    this.#take(route && { ...route, index: route.following }, loop !== null);
    this.#showOnTimeline(footage);
    this.#timeline.showAll();
  }

  /** Shows no clip, but the stage's `state`. */
  close(state, message) {
    this.#opening += 1;
    [this.clipId, this.#route, this.isOpening] = [null, null, false];
    this.#vacate(state, message);
  }

  /** Loads what `open` will need for `incident`. If that fails, `open` tries again and says so. */
  prepare = oneAtATime(async (incident) => {
    const [stop] = await this.#stopsOf(incident);
    const isOnShow = stop && stop.clip === this.#player.footage?.clip.id;
    const footage = isOnShow ? this.#player.footage : stop && (await footageOf(stop.clip));
    if (!footage) return;
    this.#player.prepare(footage, stop.from);
    if (!isOnShow) footage.curve?.look(0, footage.clip.duration, footage.clip.duration);
  });

  reload = oneAtATime(async () => {
    const earlier = this.#player.footage;
    if (!earlier) return;
    const footage = await loadFootage(earlier.clip.id, earlier).catch((error) => {
      // Other failures pass: the socket's return, or its next message, brings another try.
      if (error.status === 404 && earlier === this.#player.footage) this.#fail(error);
    });
    if (!footage || earlier !== this.#player.footage) return;
    this.#player.update(footage);
    this.#showOnTimeline(footage);
  }, REST_MS);

  #showOnTimeline({ clip, curve }) {
    // While a clip is being scored, its live scores hold the timeline.
    if (clip.status !== "processing") {
      this.#timeline.show({ curve });
      this.#timeline.setDuration(clip.duration ?? 0);
    }
    this.dispatchEvent(new Event("footage"));
  }

  #fail(error) {
    this.#vacate(
      "error",
      error.status === 404 ? "This clip has been deleted, or you may no longer see it." : error.message,
    );
  }

  #vacate(state, message) {
    this.#player.open(null, 0);
    this.#stage.whenVacant(state, message);
    this.#timeline.show({ curve: null });
    this.#timeline.setDuration(0);
    this.dispatchEvent(new Event("footage"));
  }
}
