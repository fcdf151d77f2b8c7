// Sends what the reviewer decides, in order, and can undo each step. Sends "change" when `last` or a role does.

import { api } from "../../api.js";
import { counted } from "../../format.js";
import { toast } from "../../toast.js";
import { batches } from "../incidents/incidents.js";
import * as questions from "./questions.js";

const MOST_TRIES = 3;
const MOST_A_CALL = 2000;
const GONE = { status: 404, message: "The incident has joined another, or its clip was scored again or deleted." };

const isStale = (error) => [404, 409].includes(error.status);

export class Decisions extends EventTarget {
  user;
  #reviewable;
  #incidents;
  #ask;
  // Each step is {label, subjects, edits, onUndo}. Its edits, {id, revision}, name what the server is to undo:
  // incidents or, if the step names `clips`, segments of those.
  #history = [];
  #touched = new Set();
  #queue = Promise.resolve();
  #unfinished = 0;
  #isAsking = false;

  /** `ask(incident, question)` shows the incident and resolves to whether the user agrees. */
  constructor(incidents, { user, reviewable_cameras }, ask) {
    super();
    this.user = user;
    this.#reviewable = new Set(reviewable_cameras);
    this.#incidents = incidents;
    this.#ask = ask;
    addEventListener("beforeunload", (event) => this.#unfinished && event.preventDefault());
  }

  /** Whether the user may give verdicts on this incident or clip. */
  canJudge = ({ camera }) => this.#reviewable.has(camera);

  isContested = (incident) => questions.hasOthersVerdict(incident, this.user);

  /** The step that `undo` would take back. */
  get last() {
    return this.#isAsking ? undefined : this.#history.at(-1);
  }

  /** Whether a verdict was given to this incident, or taken back, since the page was opened. */
  hasTouched(id) {
    return this.#touched.has(id);
  }

  /** Gives verdicts, and resolves to the ids of those saved. Each of `changes` is {id, verdict or null, note}. */
  async judge(label, changes, onUndo) {
    const targets = changes.map(({ id }) => this.#incidents.get(id));
    targets.forEach(({ id }) => this.#touched.add(id));
    const assumed = changes.map((change) => ({ ...change, verdict_by: this.user }));
    const stopAssuming = this.#incidents.assume(targets.some(this.isContested) ? [] : assumed);
    const saved = new Set();
    await this.#act({ label, onUndo }, targets, async (edits) => {
      for (let tries = 1; ; tries += 1) {
        const unsaved = changes.filter(({ id }) => !saved.has(id));
        try {
          await this.#sendVerdicts(unsaved, saved, edits, stopAssuming);
          break;
        } catch (error) {
          if (!isStale(error) || tries === MOST_TRIES) throw error;
          await this.#lookAgain(unsaved.map(({ id }) => id));
        }
      }
      if (changes.some(({ id }) => !this.#incidents.saved(id))) throw GONE;
    });
    stopAssuming();
    return saved;
  }

  /** `part` is what of an incident lies in one clip. */
  moveEdges(part, { start, end }) {
    const [first, last] = [part.segments[0], part.segments.at(-1)];
    const [segment, edges] = first === last ? [first, { start, end }] : start === part.start ? [last, { end }] : [first, { start }];
    return this.#correct("Edges moved", part, [segment], questions.moveEdges, async ({ id, revision }) => {
      return (await api.patch(`segments/${id}/`, { ...edges, revision })).revision;
    });
  }

  removeMark(mark) {
    return this.#correct("Mark removed", mark, mark.segments, questions.removeMark, async ({ id, revision }) => {
      await api.delete(`segments/${id}/`, { revision });
      return revision + 1;
    });
  }

  /** Marks a missed incident in `clip`, and resolves to its id. */
  async mark(clip, { start, end }) {
    let id;
    await this.#act({ label: "Missed incident marked", clips: [clip.id] }, [clip], async (edits) => {
      const segment = await api.post("segments/", { clip: clip.id, start, end });
      edits.push({ id: segment.id, revision: segment.revision });
      await this.#incidents.reload([(id = segment.incident)]);
    });
    return id;
  }

  /** Undoes the last step. The server leaves alone whatever has changed again since. */
  undo() {
    const step = this.#history.pop();
    this.#changed();
    return this.#enqueue("Not undone.", step.subjects, async () => {
      const [undone, rows] = [[], step.clips ? "segments" : "incidents"];
      try {
        for (const batch of batches(step.edits, MOST_A_CALL)) {
          undone.push(...(await api.post(`${rows}/undo/`, { [rows]: batch })).undone);
        }
      } catch (error) {
        if (error.status === 0 || error.status >= 500) this.#history.push(step); // worth another try
        throw error;
      }
      if (undone.length) step.onUndo?.();
      await (step.clips ? this.#reloadClips(step.clips) : this.#incidents.reload(step.edits.map(({ id }) => id)));
      const left = step.edits.length - undone.length;
      if (left) throw new Error(`${counted(left, "incident")} changed again after your step, and that change stands.`);
    });
  }

  /** Runs `work(edits)` as one step. It can be undone at once, and is forgotten if it changes nothing. */
  async #act(facts, subjects, work) {
    const step = { ...facts, subjects, edits: [] };
    this.#history.push(step);
    this.#changed();
    await this.#enqueue("Not saved.", subjects, () => work(step.edits));
    if (!step.edits.length) this.#history = this.#history.filter((each) => each !== step);
    this.#changed();
    return step.edits;
  }

  /** Changes each of these segments of an incident by `send(segment)`, which resolves to its new revision. */
  #correct(label, incident, segments, question, send) {
    const clips = [...new Set(segments.map(({ clip }) => clip))];
    return this.#act({ label, clips }, [incident], async (edits) => {
      const now = this.#incidents.saved(incident.id);
      const present = now?.segments.filter(({ id }) => segments.some((each) => each.id === id));
      if (!present?.length) throw GONE;
      // Whoever has just made the same kind of change to this segment has been asked already.
      const [{ id, revision, moved_by }] = present;
      const alike = this.#history.filter((step) => step.label === label).flatMap((step) => step.edits);
      const wasAsked = alike.some((edit) => edit.id === id && edit.revision === revision);
      const work = { ...now, moved_by };
      if (!wasAsked && questions.hasOthersWork(work, this.user) && !(await this.#agrees(now, question(work)))) return;
      try {
        for (const segment of present) edits.push({ id: segment.id, revision: await send(segment) });
      } catch (error) {
        if (isStale(error)) await this.#reloadClips(clips);
        throw error.status === 404 ? GONE : error;
      }
      await this.#reloadClips(clips).catch(() => {}); // it is saved, and the news of that brings another try
    });
  }

  /** Other edges can join incidents, or part them. */
  async #reloadClips(clips) {
    for (const clip of clips) await this.#incidents.reloadClip(clip);
  }

  /** One call at a time, since each needs the revision that the one before it left. */
  #enqueue(failure, subjects, work) {
    this.#unfinished += 1;
    this.#queue = this.#queue
      .then(work)
      .catch(async (error) => toast(`${failure} ${await this.#causeOf(error, subjects)}`, { tone: "alarm" }))
      .finally(() => {
        this.#unfinished -= 1;
        this.#changed();
      });
    return this.#queue;
  }

  /** The API answers 404 both for what is deleted and for what the user may no longer see, so ask for the camera. */
  async #causeOf(error, subjects) {
    if (![403, 404].includes(error.status)) return error.message;
    for (const [id, name] of new Map(subjects.map((each) => [each.camera, each.camera_name]))) {
      const { role, status } = await api.get(`cameras/${id}/`).catch((refusal) => refusal);
      if (role !== "viewer" && status !== 404) continue;
      this.#reviewable.delete(id);
      const camera = name ? `“${name}”` : "this camera";
      return role ? `You no longer have the reviewer role on ${camera}.` : `You no longer have access to ${camera}.`;
    }
    return error.message;
  }

  async #sendVerdicts(changes, saved, edits, stopAssuming) {
    // Revisions are taken before asking, so a change made while the dialog is open gets a 409 and a new question.
    const standing = new Map(changes.map(({ id }) => [id, this.#incidents.saved(id)]).filter(([, incident]) => incident));
    const theirs = [...standing.values()].filter(this.isContested);
    if (theirs.length) {
      stopAssuming();
      const question = changes[0].verdict ? questions.replaceVerdicts : questions.takeBackVerdicts;
      if (!(await this.#agrees(theirs[0], question(theirs, standing.size)))) {
        theirs.forEach(({ id }) => standing.delete(id));
      }
    }
    const agreed = changes.filter(({ id }) => standing.has(id));
    for (const [note, alike] of Map.groupBy(agreed, (change) => change.note)) {
      for (const batch of batches(alike, MOST_A_CALL)) {
        const incidents = batch.map(({ id }) => ({ id, revision: standing.get(id).revision }));
        const { results } = await api.post("incidents/verdicts/", { verdict: batch[0].verdict, note, incidents });
        this.#incidents.put(results);
        for (const { id, revision } of results) {
          saved.add(id);
          if (revision !== standing.get(id).revision) edits.push({ id, revision });
        }
      }
    }
  }

  async #lookAgain(ids) {
    const seen = ids.map((id) => this.#incidents.saved(id));
    await this.#incidents.reload(ids);
    for (const before of seen) {
      const now = before && this.#incidents.saved(before.id);
      if (now && (now.length > before.length || now.kind !== before.kind)) {
        throw new Error("The incident now holds more than you saw. Look at it again.");
      }
    }
  }

  async #agrees(incident, question) {
    this.#isAsking = true;
    this.#changed();
    const answer = await this.#ask(incident, question);
    this.#isAsking = false;
    return answer;
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
