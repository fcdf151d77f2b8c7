// Joins the parts that the clip page and the queue share. Sends "render" each time it has redrawn them.

import { confirmAction } from "../../dialogs.js";
import { on, pageData } from "../../dom.js";
import { onEvent } from "../../live.js";
import { defineCommands, refreshCommands } from "../common/commands.js";
import { batched, oneAtATime } from "../common/one-at-a-time.js";
import { withPreferences } from "../common/preferences.js";
import { ROUNDING_SECONDS } from "../playback/frames.js";
import { Player } from "../playback/player.js";
import { LEAD_SECONDS } from "../playback/route.js";
import { Stage } from "../playback/stage.js";
import { startTransport } from "../playback/transport.js";
import { Viewer } from "../playback/viewer.js";
import { renderInspector } from "../incidents/inspector.js";
import { IncidentList } from "../incidents/list.js";
import { Incidents, isWaiting, leadOf, partIn } from "../incidents/incidents.js";
import { Selection } from "../incidents/selection.js";
import { showHover } from "../timeline/hover.js";
import { Timeline } from "../timeline/timeline.js";
import { startCorrections } from "../verdicts/corrections.js";
import { Decisions } from "../verdicts/decisions.js";
import { startJudging } from "../verdicts/judging.js";

const REST_MS = 500;
// In a long clip, the queue shows an incident with about this much around it.
const CONTEXT_SECONDS = 120;
// A verdict still goes to an incident when the picture is this far from it, unless it shows another.
const NEAR_SECONDS = 3;

const secondsFrom = ({ start, end }, time) => Math.max(start - time, time - end, 0);
const contains = ({ start, end }, time) => start <= time + ROUNDING_SECONDS && time + ROUNDING_SECONDS < end;
const byId = (id) => document.getElementById(id);

export class Workbench extends EventTarget {
  incidents = new Incidents();
  player = new Player(byId("player"));
  stage = new Stage(byId("player"), this.player);
  timeline = new Timeline(byId("timeline"));
  #page;
  #list;
  // The members of the current incident's group that waited when it was last fetched.
  #group = { key: undefined, memberIds: [] };
  // Those of the clip on show, as last drawn.
  #clipIncidents = [];
  // Whether there was a picture, and of the current incident, when that was last checked.
  #pictureState = "";
  // The id of the incident whose live picture is on show, as no clip holds it yet.
  #shownLive = null;

  /**
   * `page` has:
   * - rows(), the incidents to list, and acrossClips;
   * - isOpen(incident), whether a verdict may move on to it, and onNoneOpen(), for when none is left;
   * - optionally filters(), the list's API parameters, countSimilar(incident), onShow(ids) and onNearEnd().
   */
  constructor(page) {
    super();
    this.#page = page;
    this.viewer = new Viewer(this, page.acrossClips);
    this.selection = new Selection(this.incidents, page.rows);
    this.decisions = new Decisions(this.incidents, pageData("review-access"), this.#askOver);
    this.#list = new IncidentList(byId("segments"), this.selection, { ...page, canJudge: this.decisions.canJudge });

    showHover(this.timeline, this.player);
    startTransport(byId("transport"), this);
    startJudging(this);
    startCorrections(this);
    defineCommands({ next: this.#moveCommand(1), previous: this.#moveCommand(-1) });

    for (const source of [this.incidents, this.selection, this.decisions])
      source.addEventListener("change", this.render);
    this.viewer.addEventListener("footage", this.render);
    this.player.addEventListener("crossed", () => this.#loadClipIncidents());
    this.player.addEventListener("state", () => this.#prepareNext());
    for (const type of ["time", "frame", "state"]) this.player.addEventListener(type, this.#onPlayback);
    withPreferences(this.render);
    this.selection.addEventListener("select", ({ detail }) => this.#showCurrent(detail));
    on("click", ".similar-strip a", (link, click) => {
      const incident = this.incidents.get(Number(link.dataset.incident));
      if (!this.canShow(incident) || click.ctrlKey || click.metaKey) return;
      click.preventDefault();
      this.selection.select(incident.id);
    });
    onEvent((event) => {
      const camera = this.player.footage?.clip.camera;
      const isAboutClip = event.camera === camera && (event.clip ?? this.viewer.clipId) === this.viewer.clipId;
      if (event.type === "connected" || (event.type === "segments" && isAboutClip)) this.#reloadSoon();
    });
  }

  canShow(incident) {
    return this.#page.acrossClips || partIn(incident, this.viewer.clipId) !== null;
  }

  /** What of the current incident lies in the clip on show, or null. */
  get part() {
    return partIn(this.selection.current, this.player.footage?.clip.id);
  }

  /** The incident of the clip on show that covers `time`; of several, one that waits. */
  incidentAt(time) {
    const here = this.#clipIncidents.filter((incident) => contains(incident, time));
    return here.find(isWaiting) ?? here[0];
  }

  /** Whether the picture that the browser shows is of the current incident. */
  get isOnScreen() {
    const { part } = this;
    const { hasPicture, shownTime, isRepeating } = this.player;
    if (this.#shownLive !== null) return this.#shownLive === this.selection.currentId && byId("sighting").complete;
    if (!this.selection.current || !hasPicture || this.viewer.isOpening) return false;
    if (!part) return this.viewer.isLeadingIn;
    const seconds = secondsFrom(part, shownTime) - ROUNDING_SECONDS;
    if (contains(part, shownTime) || (isRepeating && seconds <= LEAD_SECONDS)) return true;
    return seconds <= NEAR_SECONDS && !this.incidentAt(shownTime);
  }

  /** The other waiting incidents of the current one's group that the list's filters let through. */
  get similar() {
    if (!this.hasWholeGroup) return [];
    const others = this.#group.memberIds.filter((id) => id !== this.selection.currentId);
    return others.map((id) => this.incidents.get(id)).filter((incident) => incident && isWaiting(incident));
  }

  get hasWholeGroup() {
    return this.#group.key === this.#groupKey;
  }

  get #groupKey() {
    return JSON.stringify([this.selection.current?.group, this.#page.filters?.()]);
  }

  /** After a verdict, goes to the next row that is still open. */
  moveOn() {
    const next = this.selection.next(this.#page.isOpen);
    if (next) return this.selection.select(next.id);
    this.player.pause();
    this.#page.onNoneOpen();
  }

  render = batched(() => this.#draw());

  #draw() {
    const heir = this.incidents.heirOf(this.selection.currentId);
    if (heir) this.selection.select(heir.id, this.#page.acrossClips ? "play" : "stay");
    const clip = this.player.footage?.clip;
    this.#clipIncidents = this.incidents.ofClip(clip?.id);
    if (this.selection.current) this.#followPlayhead();
    const { current } = this.selection;
    if (current && this.#shownLive === current.id) this.#showCurrent("play");
    else if (current) this.viewer.update(current);
    this.#list.render();
    this.timeline.show({ segments: this.#clipIncidents, current: this.part });
    renderInspector(byId("inspector"), {
      selection: this.selection,
      decisions: this.decisions,
      clip,
      similar: this.similar,
      hasMoreSimilar: this.#group.hasMore,
    });
    refreshCommands();

    this.#prepareNext();
    this.dispatchEvent(new Event("render"));
  }

  #onPlayback = ({ type }) => {
    if (type !== "frame") this.#followPlayhead();
    const state = `${this.player.hasPicture} ${this.isOnScreen}`;
    if (state !== this.#pictureState) this.render();
    this.#pictureState = state;
  };

  /** However the playhead gets into another incident, that one becomes current, so that a verdict goes to it. */
  #followPlayhead() {
    const { current } = this.selection;
    const { time, footage, isRepeating, isPlaying, loop } = this.player;
    const { part } = this;
    const isLeadingIn = isPlaying && loop && time < part?.start;
    if (this.viewer.isOpening || isRepeating || isLeadingIn || this.timeline.draft) return;
    if (part && contains(part, time)) return;
    const incident = this.incidentAt(time);
    const isSameClip = incident?.clip === footage?.clip.id && (!current || part);
    if (incident && isSameClip && incident.id !== current?.id) this.selection.select(incident.id, "stay");
  }

  /** Asks with the incident on show, although the page may have moved on before the server told of a conflict. */
  #askOver = async (incident, question) => {
    const back = this.selection.currentId;
    const isAway = back !== incident.id && this.canShow(incident);
    if (isAway) this.selection.select(incident.id);
    if (!this.player.isRepeating) this.player.pause();
    const answer = await confirmAction(question);
    if (isAway) this.selection.select(back);
    return answer;
  };

  /** Not before the current incident is on show, which a second download would delay. */
  #prepareNext() {
    const { footage, video } = this.player;
    const isLoading = footage?.videoUrl && video.readyState < video.HAVE_CURRENT_DATA;
    if (!this.part || this.viewer.isOpening || isLoading) return;
    const next = this.selection.next(this.#page.isOpen) ?? this.selection.neighbour(1);
    if (next) this.viewer.prepare(next);
  }

  #moveCommand(direction) {
    return {
      run: () => this.selection.select(this.selection.neighbour(direction).id),
      enabled: () => this.selection.neighbour(direction) !== undefined,
    };
  }

  async #showCurrent(how) {
    const incident = this.selection.current;
    this.#shownLive = null;
    if (!incident) return;
    const clipBefore = this.viewer.clipId;
    if (!this.hasWholeGroup) this.#loadGroup();
    if (how === "stay") return this.viewer.release();
    if (!incident.segments.length) return this.#showLive(incident);

    const strongest = this.#page.acrossClips ? leadOf(incident) : partIn(incident, clipBefore);
    if (!(await this.viewer.show(incident, { peak: how === "peak" ? strongest : null }))) return;
    const isAnotherClip = this.viewer.clipId !== clipBefore;
    if (isAnotherClip) this.#loadClipIncidents();
    if (!this.part) return;
    if (isAnotherClip) this.timeline.centreOn(this.part, Math.max(CONTEXT_SECONDS, 3 * this.part.length));
    this.timeline.reveal(this.part);
  }

  #showLive({ id, thumbnail }) {
    const picture = byId("sighting");
    this.#shownLive = id;
    picture.onload = this.render;
    if (picture.getAttribute("src") !== thumbnail) picture.src = thumbnail;
    if (byId("player").dataset.state !== "sighting") this.viewer.close("sighting");
  }

  // If these two fail, the list and its verdicts still work, and the next news brings another try.
  #loadGroup = oneAtATime(async () => {
    const { current } = this.selection;
    if (!current) return;
    const key = this.#groupKey;
    const fetching = current.group && this.incidents.fetchGroup(current.group, this.#page.filters?.());
    const page = fetching ? await fetching.catch(() => null) : { ids: [] };
    if (page) this.#group = { key, memberIds: page.ids, hasMore: Boolean(page.next) };
    this.render();
  });

  #loadClipIncidents = oneAtATime(async () => {
    if (this.viewer.clipId) await this.incidents.reloadClip(this.viewer.clipId).catch(() => {});
  });

  #reloadSoon = oneAtATime(async () => {
    await this.#loadClipIncidents();
    await this.#loadGroup();
  }, REST_MS);
}
