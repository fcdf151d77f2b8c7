// Joins the parts that the clip page and the queue share. Sends "render" each time it has redrawn them.

import { on, pageData } from "../../dom.js";
import { onEvent } from "../../live.js";
import { defineCommands, refreshCommands } from "../common/commands.js";
import { oneAtATime } from "../common/one-at-a-time.js";
import { withPreferences } from "../common/preferences.js";
import { Player } from "../playback/player.js";
import { Stage } from "../playback/stage.js";
import { startTransport } from "../playback/transport.js";
import { Viewer } from "../playback/viewer.js";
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

const byId = (id) => document.getElementById(id);

export class Workbench extends EventTarget {
  segments = new Segments();
  player = new Player(byId("player"));
  stage = new Stage(byId("player"), this.player);
  timeline = new Timeline(byId("timeline"));
  viewer = new Viewer(this);
  #access = pageData("review-access");
  #page;
  #list;
  // The members of the current segment's group that waited when it was last fetched.
  #group = { id: undefined, memberIds: [] };
  #isDirty = false;

  /**
   * `page` has rows(currentId), the segments to list; acrossClips; and optionally onNearEnd(), for more rows, and
   * onNoneWaiting(), for when the last verdict is given.
   */
  constructor(page) {
    super();
    this.#page = page;
    this.selection = new Selection(this.segments, page.rows);
    this.decisions = new Decisions(this.segments, this.#access.user);
    this.#list = new SegmentList(byId("segments"), this.selection, { ...page, canJudge: this.canJudge });

    showHover(this.timeline, this.player);
    startTransport(byId("transport"), this);
    startJudging(this);
    startCorrections(this);
    defineCommands({ next: this.#moveCommand(1), previous: this.#moveCommand(-1) });

    for (const source of [this.segments, this.selection, this.decisions])
      source.addEventListener("change", this.render);
    this.viewer.addEventListener("footage", this.render);
    this.player.addEventListener("state", () => this.#prepareNext());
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

  /** Whether the user may give verdicts on this segment or clip. */
  canJudge = ({ camera }) => this.#access.reviewable_cameras.includes(camera);

  canShow(segment) {
    return this.#page.acrossClips || segment.clip === this.viewer.clipId;
  }

  get tickedCount() {
    return this.selection.rows.filter((segment) => this.selection.ticked.has(segment.id)).length;
  }

  /** The other waiting segments of the current one's group. */
  get similar() {
    if (!this.hasWholeGroup) return [];
    const others = this.#group.memberIds.filter((id) => id !== this.selection.currentId);
    return others.map((id) => this.segments.get(id)).filter((segment) => segment && isWaiting(segment));
  }

  get hasWholeGroup() {
    return this.#group.id === this.selection.current?.group;
  }

  moveToNextWaiting() {
    const next = this.selection.nextWaiting();
    if (next) return this.selection.select(next.id);
    this.player.pause();
    this.#page.onNoneWaiting?.();
  }

  /** Redraws once, however often it is called in one go. */
  render = () => {
    if (this.#isDirty) return;
    this.#isDirty = true;
    queueMicrotask(() => {
      this.#isDirty = false;
      this.#draw();
    });
  };

  #draw() {
    const { current, targets } = this.selection;
    const clip = this.player.footage?.clip;
    this.#list.render();
    this.timeline.show({
      segments: this.segments.ofClip(clip?.id),
      current: current?.clip === clip?.id ? current : null,
    });
    renderInspector(byId("inspector"), {
      segment: current,
      clip,
      similar: this.similar,
      hasMoreSimilar: this.#group.hasMore,
      ticked: this.tickedCount,
      canJudge: targets.length > 0 && targets.every(this.canJudge),
      lastStep: this.decisions.last,
    });
    refreshCommands();

    this.#prepareNext();
    this.dispatchEvent(new Event("render"));
  }

  /** Not before the current segment is on show, which a second download would delay. */
  #prepareNext() {
    const { current } = this.selection;
    const { footage, video } = this.player;
    const isLoading = footage?.videoUrl && video.readyState < video.HAVE_CURRENT_DATA;
    if (!current || current.clip !== footage?.clip.id || isLoading) return;
    const next = isWaiting(current) ? this.selection.nextWaiting() : this.selection.neighbour(1);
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
    const page = current.group ? await this.segments.fetchGroup(current.group).catch(() => null) : { ids: [] };
    if (page) this.#group = { id: current.group, memberIds: page.ids, hasMore: Boolean(page.next) };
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
