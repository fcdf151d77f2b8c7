// The incidents of the stretch in view, and the verdict on the one at the playhead.

import { Idiomorph } from "../../vendor/idiomorph/idiomorph.esm.js";
import { api } from "../api.js";
import { confirmAction } from "../dialogs.js";
import { el, icon, on, pageData } from "../dom.js";
import { duration, recordingTime } from "../format.js";
import { defineCommands, refreshCommands } from "../review/common/commands.js";
import { fill, reasonsOf, reveal } from "../review/common/fields.js";
import { batched, oneAtATime } from "../review/common/one-at-a-time.js";
import { Incidents, incidentUrl, STANDINGS, standingOf, URGENT } from "../review/incidents/incidents.js";
import { Decisions } from "../review/verdicts/decisions.js";
import { toastError } from "../toast.js";
import { isoOf, secondsOf } from "./playlist.js";

export const INCIDENT_LEAD = 3; // seconds
const LISTED = 40;
const SETTLE_MS = 200;
const CLOSE_UP_SECONDS = 120;

const spanOf = (incident) => ({ start: secondsOf(incident.started_at), end: secondsOf(incident.ended_at) });
const isNear = ({ start, end }, moment) => start - INCIDENT_LEAD - 0.5 <= moment && moment <= end + INCIDENT_LEAD;

export class IncidentPanel {
  #root;
  #page;
  #kinds;
  #store = new Incidents();
  #decisions;
  #note = document.getElementById("note");
  #drafts = new Map();
  #currentId = null;
  #listed = { key: null, ids: [] };
  #timer;
  #departures = 0;
  #thumbnails = new Set();

  constructor(root, page, kinds) {
    [this.#root, this.#page, this.#kinds] = [root, page, kinds];
    const { ensemble, timeline } = page;
    this.#decisions = new Decisions(this.#store, pageData("review-access"), (_incident, question) =>
      confirmAction(question),
    );
    this.#store.addEventListener("change", () =>
      this.#choose(this.#store.heirOf(this.#currentId)?.id ?? this.#currentId),
    );
    root.querySelector(".incident-scroller").addEventListener("scroll", () => this.#loadThumbnails());
    for (const source of [this.#store, this.#decisions]) source.addEventListener("change", this.#render);
    ensemble.addEventListener("time", () => this.#follow());
    timeline.addEventListener("render", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(this.#load, this.#listed.key ? SETTLE_MS : 0);
      this.#follow();
    });
    on("click", ".incident-row", (link, click) => {
      if (click.ctrlKey || click.metaKey || click.shiftKey) return;
      click.preventDefault();
      this.open(Number(link.dataset.incident), { play: true }).catch(toastError);
    });

    this.#note.addEventListener("focus", () => ensemble.pause());
    this.#note.addEventListener("input", () => this.#drafts.set(this.#currentId, this.#note.value));
    this.#note.addEventListener(
      "keydown",
      ({ key, isComposing }) => key === "Enter" && !isComposing && this.#note.blur(),
    );
    const canJudge = () => Boolean(this.#incident) && this.#decisions.canJudge(this.#incident);
    const verdict = (value, label) => ({
      run: () => this.#judge(value, label),
      enabled: () => canJudge() && !this.#departures,
      pressed: () => this.#incident?.verdict === value,
    });
    defineCommands({
      dismiss: verdict("false_alarm", "False alarm"),
      confirm: verdict("confirmed", "Confirmed"),
      "take-back": {
        run: () => this.#judge(null, "Verdict removed"),
        enabled: () => canJudge() && Boolean(this.#incident.verdict),
      },
      note: { run: () => this.#note.focus(), enabled: canJudge },
      undo: { run: () => this.#decisions.undo(), enabled: () => Boolean(this.#decisions.last) },
    });
  }

  /** When the current incident starts and ends; null if there is none. */
  get current() {
    return this.#incident ? spanOf(this.#incident) : null;
  }

  get #incident() {
    return this.#store.get(this.#currentId);
  }

  /** "Unusual speed · cyclist", of an incident or its mark. */
  nameOf = ({ kind, label }) => {
    const name = this.#kinds[kind] ?? (kind === "missed" ? "Marked by a reviewer" : "Like a marked one");
    return label && !(kind in URGENT) ? `${name} · ${label}` : name;
  };

  /** Takes no verdict until `move` has settled, since it would be meant for where that leads. */
  leaving(move) {
    this.#departures += 1;
    return move.finally(() => {
      this.#departures -= 1;
      refreshCommands();
    });
  }

  /** Goes to a few seconds before an incident, which becomes the current one. */
  open(id, options) {
    return this.leaving(this.#open(id, options));
  }

  async #open(id, { play = false, isLink = false } = {}) {
    const { ensemble, timeline } = this.#page;
    const incident = this.#store.get(id) ?? (await api.get(`incidents/${id}/`));
    if (!incident.started_at || !timeline.lanes.some(({ camera }) => camera.id === incident.camera)) {
      throw new Error("That incident is not on this timeline: its time is unknown, or it is another camera’s.");
    }
    if (!this.#store.get(incident.id)) this.#store.put([incident]);
    const span = spanOf(incident);
    await this.#page.leadUpTo(span.start, INCIDENT_LEAD, {
      cameraId: incident.camera,
      clip: incident.segments[0]?.clip,
      isStep: !isLink,
    });
    if (isLink) timeline.centreOn(span, Math.max(CLOSE_UP_SECONDS, 3 * incident.length));
    this.#choose(incident.id);
    if (play) ensemble.play();
  }

  /** Fetches again, since the incidents have changed. */
  reload() {
    this.#listed.isStale = true;
    if (this.#currentId) this.#store.reload([this.#currentId]).catch(() => {}); // the next news brings another try
    return this.#load();
  }

  /** The incident that the playhead comes into becomes current, and stays so until a seek leads away from it. */
  #follow() {
    const { ensemble, timeline } = this.#page;
    const { moment } = ensemble;
    const { current } = this;
    if (current && current.start - INCIDENT_LEAD - 0.5 <= moment && moment <= current.end) return;
    const holds = ({ start, end }) => start <= moment && moment <= end;
    const mark = timeline.lanes.flatMap((lane) => lane.marks).find(holds);
    const id =
      mark?.id ?? this.#listed.ids.find((each) => this.#store.get(each) && holds(spanOf(this.#store.get(each))));
    const wasSought = ensemble.members.some((member) => member.isSeeking);
    if (id) this.#choose(id);
    else if (current && !isNear(current, moment) && (wasSought || moment > current.end + CLOSE_UP_SECONDS))
      this.#choose(null);
  }

  #choose(id) {
    if (id === this.#currentId) return;
    this.#currentId = this.#page.timeline.current = id;
    if (id && !this.#incident) this.#store.reload([id]).catch(toastError);
    this.#page.timeline.render();
    this.#render();
    this.#root.querySelector(`[data-incident="${id}"]`)?.scrollIntoView({ block: "nearest", container: "nearest" });
  }

  async #judge(verdict, label) {
    const id = this.#currentId;
    const saved = await this.#decisions.judge(label, [{ id, verdict, note: verdict ? this.#note.value.trim() : "" }]);
    if (saved.has(id)) this.#drafts.delete(id);
    this.#render();
  }

  #load = oneAtATime(async () => {
    const { start, end, lanes } = this.#page.timeline;
    const key = JSON.stringify([start, end, lanes.map(({ camera }) => camera.id)]);
    if (key === this.#listed.key && !this.#listed.isStale) return;
    this.#listed.isStale = false;
    const query = { after: isoOf(start), before: isoOf(end), ordering: "-urgency", limit: LISTED };
    try {
      const fetchFor = ({ camera }) => this.#store.fetch("incidents/", { ...query, camera: camera.id });
      const pages = await Promise.all(lanes.map(fetchFor));
      Object.assign(this.#listed, {
        key,
        error: null,
        ids: pages.flatMap((page) => page.ids),
        hasMore: pages.some((page) => page.next),
      });
    } catch (error) {
      Object.assign(this.#listed, { key, error, ids: [], hasMore: false });
    }
    this.#render();
  });

  #render = batched(() => {
    const root = this.#root;
    const { ids, hasMore, key, error } = this.#listed;
    const listed = ids.map((id) => this.#store.get(id)).filter((each) => each?.started_at);
    listed.sort((one, other) => spanOf(one).start - spanOf(other).start);
    Idiomorph.morph(
      root.querySelector("ul"),
      listed.map((each) => this.#row(each)),
      { morphStyle: "innerHTML" },
    );
    this.#loadThumbnails();
    const incident = this.#incident;
    const canJudge = incident && this.#decisions.canJudge(incident);
    const canUndo = this.#decisions.last?.subjects.some(({ id }) => id === incident?.id);
    fill(root, { count: key ? `${listed.length}${hasMore ? "+" : ""}` : "", none: error?.message ?? this.#whyNone() });
    reveal(root, {
      more: hasMore,
      none: key && !listed.length,
      current: incident,
      judging: canJudge,
      undo: canUndo,
      "take-back": canJudge && incident.verdict && !canUndo,
    });
    refreshCommands();
    if (!incident) return;
    const { label } = STANDINGS[standingOf(incident)];
    const note = this.#decisions.isContested(incident) || !canJudge ? incident.note : "";
    const by = incident.verdict ? ` by ${incident.verdict_by}${note && `: “${note}”`}` : "";
    fill(root, {
      name: this.nameOf(incident),
      reason: reasonsOf(incident)[0],
      standing: `${duration(incident.length)} · ${label}${by}`,
    });
    const text = this.#drafts.get(incident.id) ?? (note ? "" : incident.note);
    if (this.#note.value !== text) this.#note.value = text;
    for (const button of root.querySelectorAll("[data-evidence]")) button.dataset.evidence = `incidents/${incident.id}`;
    root.querySelector("[data-details]").href = incidentUrl(incident.id);
  });

  /** One at a time, and only those in sight. Each may take a decoding, and the video needs the connections more. */
  #loadThumbnails = oneAtATime(async () => {
    const { bottom, top } = this.#root.querySelector(".incident-scroller").getBoundingClientRect();
    const wanted = [...this.#root.querySelectorAll(".incident-row")].find((row) => {
      const url = this.#store.get(Number(row.dataset.incident))?.thumbnail;
      const place = url && !this.#thumbnails.has(url) && row.getBoundingClientRect();
      return place && place.top < bottom && place.bottom > top;
    });
    if (!wanted) return;
    if (document.querySelector(".screen.is-buffering")) return void setTimeout(this.#loadThumbnails, SETTLE_MS);
    const url = this.#store.get(Number(wanted.dataset.incident)).thumbnail;
    await el("img", { src: url })
      .decode()
      .catch(() => {}); // its icon stands in for it
    this.#thumbnails.add(url);
    this.#render();
  });

  /** An empty list says nothing of time that was not judged. */
  #whyNone() {
    const { lanes, start, end } = this.#page.timeline;
    const totals = lanes.filter((lane) => lane.data).map((lane) => lane.secondsBetween(start, end));
    const has = (...states) => totals.some((seconds) => states.some((state) => seconds[state] > 0.05));
    if (!has("judged", "partial"))
      return has("pending", "unjudged", "normal")
        ? "None of the footage in view has been judged."
        : "There is no footage in view.";
    return has("partial", "pending", "unjudged")
      ? "None so far, but some footage in view is not wholly judged."
      : "None in the footage that was judged.";
  }

  #row(incident) {
    const { id, started_at, thumbnail, camera, camera_name, kind } = incident;
    const { timeline } = this.#page;
    const standing = standingOf(incident);
    const tone = standing === "waiting" && kind in URGENT ? "urgent" : STANDINGS[standing].tone;
    const when = recordingTime(started_at, timeline.clock.timeZone, { brief: true });
    return el(
      "li",
      { id: `incident-${id}` },
      el(
        "a",
        {
          class: "incident-row",
          href: `/cameras/${camera}/?incident=${id}`,
          "data-incident": id,
          "aria-current": id === this.#currentId && "true",
        },
        el(
          "span",
          { class: "thumbnail" },
          icon("image"),
          this.#thumbnails.has(thumbnail) && el("img", { src: thumbnail, alt: "" }),
        ),
        el(
          "strong",
          { class: "small truncate" },
          (timeline.lanes.length > 1 ? `${camera_name}: ` : "") + this.nameOf(incident),
        ),
        el("span", { class: "when muted numeric truncate" }, when),
        el("span", { class: `badge ${tone}` }, STANDINGS[standing].label),
      ),
    );
  }
}
