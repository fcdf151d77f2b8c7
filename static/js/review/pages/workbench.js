// Joins the parts that the clip page and the queue share. Sends "render" each time it has redrawn them.

import { confirmAction } from "../../dialogs.js";
import { on, pageData } from "../../dom.js";
import { onEvent } from "../../live.js";
import { defineCommands, refreshCommands } from "../common/commands.js";
import { batched, oneAtATime } from "../common/one-at-a-time.js";
import { withPreferences } from "../common/preferences.js";
import { ROUNDING_SECONDS } from "../playback/frames.js";
import { Player } from "../playback/player.js";
import { Stage } from "../playback/stage.js";
import { startTransport } from "../playback/transport.js";
import { LEAD_SECONDS, Viewer } from "../playback/viewer.js";
import { renderInspector } from "../segments/inspector.js";
import { SegmentList } from "../segments/list.js";
import { isWaiting, Segments } from "../segments/segments.js";
import { Selection } from "../segments/selection.js";
import { showHover } from "../timeline/hover.js";
import { Timeline } from "../timeline/timeline.js";
import { startCorrections } from "../verdicts/corrections.js";
import { Decisions } from "../verdicts/decisions.js";
import { startJudging } from "../verdicts/judging.js";

const REST_MS = 500;
// In a long clip, the queue shows a segment with about this much around it.
const CONTEXT_SECONDS = 120;
// A verdict still goes to a segment when the picture is this far from it, unless it shows another.
const NEAR_SECONDS = 3;

const secondsFrom = ({ start, end }, time) => Math.max(start - time, time - end, 0);
const contains = ({ start, end }, time) => start <= time + ROUNDING_SECONDS && time + ROUNDING_SECONDS < end;
const byId = (id) => document.getElementById(id);

export class Workbench extends EventTarget {
  segments = new Segments();
  player = new Player(byId("player"));
  stage = new Stage(byId("player"), this.player);
  timeline = new Timeline(byId("timeline"));
  viewer = new Viewer(this);
  #page;
  #list;
  // The members of the current segment's group that waited when it was last fetched.
  #group = { key: undefined, memberIds: [] };
  // Those of the clip on show, as last drawn.
  #clipSegments = [];
  // Whether there was a picture, and of the current segment, when that was last checked.
  #pictureState = "";

  /**
   * `page` has:
   * - rows(), the segments to list, and acrossClips;
   * - isOpen(segment), whether a verdict may move on to it, and onNoneOpen(), for when none is left;
   * - optionally filters(), the list's API parameters, countSimilar(segment), onShow(ids) and onNearEnd().
   */
  constructor(page) {
    super();
    this.#page = page;
    this.selection = new Selection(this.segments, page.rows);
    this.decisions = new Decisions(this.segments, pageData("review-access"), this.#askOver);
    this.#list = new SegmentList(byId("segments"), this.selection, { ...page, canJudge: this.decisions.canJudge });

    showHover(this.timeline, this.player);
    startTransport(byId("transport"), this);
    startJudging(this);
    startCorrections(this);
    defineCommands({ next: this.#moveCommand(1), previous: this.#moveCommand(-1) });

    for (const source of [this.segments, this.selection, this.decisions])
      source.addEventListener("change", this.render);
    this.viewer.addEventListener("footage", this.render);
    this.player.addEventListener("state", () => this.#prepareNext());
    for (const type of ["time", "frame", "state"]) this.player.addEventListener(type, this.#onPlayback);
    withPreferences(this.render);
    this.selection.addEventListener("select", ({ detail }) => this.#showCurrent(detail));
    on("click", ".similar-strip a", (link, click) => {
      const segment = this.segments.get(Number(link.dataset.segment));
      if (!this.canShow(segment) || click.ctrlKey || click.metaKey) return;
      click.preventDefault();
      this.selection.select(segment.id);
    });
    onEvent((event) => {
      const camera = this.player.footage?.clip.camera;
      const isAboutClip = event.camera === camera && (event.clip ?? this.viewer.clipId) === this.viewer.clipId;
      if (event.type === "connected" || (event.type === "segments" && isAboutClip)) this.#reloadSoon();
    });
  }

  canShow(segment) {
    return this.#page.acrossClips || segment.clip === this.viewer.clipId;
  }

  /** The segment of the clip on show that covers `time`; of several, one that waits. */
  segmentAt(time) {
    const here = this.#clipSegments.filter((segment) => contains(segment, time));
    return here.find(isWaiting) ?? here[0];
  }

  /** Whether the picture that the browser shows is of the current segment. */
  get isOnScreen() {
    const { current } = this.selection;
    const { hasPicture, footage, shownTime } = this.player;
    if (!current || !hasPicture || footage.clip.id !== current.clip) return false;
    const seconds = secondsFrom(current, shownTime);
    if (contains(current, shownTime) || (this.player.isRepeating && seconds <= LEAD_SECONDS)) return true;
    return seconds <= NEAR_SECONDS && !this.segmentAt(shownTime);
  }

  /** The other waiting segments of the current one's group that the list's filters let through. */
  get similar() {
    if (!this.hasWholeGroup) return [];
    const others = this.#group.memberIds.filter((id) => id !== this.selection.currentId);
    return others.map((id) => this.segments.get(id)).filter((segment) => segment && isWaiting(segment));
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
    const clip = this.player.footage?.clip;
    this.#clipSegments = this.segments.ofClip(clip?.id);
    if (this.selection.current) this.#followPlayhead();
    const { current } = this.selection;
    this.#list.render();
    this.timeline.show({ segments: this.#clipSegments, current: current?.clip === clip?.id ? current : null });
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

  /** However the playhead gets into another segment, that one becomes current, so that a verdict goes to it. */
  #followPlayhead() {
    const { current } = this.selection;
    const { time, footage, isRepeating } = this.player;
    if (isRepeating || this.timeline.draft || (current && contains(current, time))) return;
    const segment = this.segmentAt(time);
    const isSameClip = segment?.clip === footage?.clip.id && (!current || current.clip === segment?.clip);
    if (segment && isSameClip && segment.id !== current?.id) this.selection.select(segment.id, "stay");
  }

  /** Asks with the segment on show, although the page may have moved on before the server told of a conflict. */
  #askOver = async (segment, question) => {
    const back = this.selection.currentId;
    const isAway = back !== segment.id && this.canShow(segment);
    if (isAway) this.selection.select(segment.id);
    if (!this.player.isRepeating) this.player.pause();
    const answer = await confirmAction(question);
    if (isAway) this.selection.select(back);
    return answer;
  };

  /** Not before the current segment is on show, which a second download would delay. */
  #prepareNext() {
    const { current } = this.selection;
    const { footage, video } = this.player;
    const isLoading = footage?.videoUrl && video.readyState < video.HAVE_CURRENT_DATA;
    if (!current || current.clip !== footage?.clip.id || isLoading) return;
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
    const segment = this.selection.current;
    if (!segment) return;
    const isAnotherClip = segment.clip !== this.viewer.clipId;
    if (!this.hasWholeGroup) this.#loadGroup();
    if (how === "stay") return this.viewer.repeat(null);

    const play = how === "play";
    if (!(await this.viewer.open(segment.clip, play ? segment.start : segment.peak_time, { play, segment }))) return;
    if (isAnotherClip && this.#page.acrossClips) {
      this.timeline.centreOn(segment, Math.max(CONTEXT_SECONDS, 3 * segment.length));
      this.#loadClipSegments();
    }
    this.timeline.reveal(segment);
  }

  // If these two fail, the list and its verdicts still work, and the next news brings another try.
  #loadGroup = oneAtATime(async () => {
    const { current } = this.selection;
    if (!current) return;
    const key = this.#groupKey;
    const fetching = current.group && this.segments.fetchGroup(current.group, this.#page.filters?.());
    const page = fetching ? await fetching.catch(() => null) : { ids: [] };
    if (page) this.#group = { key, memberIds: page.ids, hasMore: Boolean(page.next) };
    this.render();
  });

  #loadClipSegments = oneAtATime(async () => {
    if (this.viewer.clipId) await this.segments.reloadClip(this.viewer.clipId).catch(() => {});
  });

  #reloadSoon = oneAtATime(async () => {
    await this.#loadClipSegments();
    await this.#loadGroup();
  }, REST_MS);
}
