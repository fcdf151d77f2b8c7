// Sends what the reviewer decides, in order, and can undo each step. Sends "change" when `last` or a role does.

import { api } from "../../api.js";
import { counted } from "../../format.js";
import { toast } from "../../toast.js";
import { batches } from "../segments/segments.js";
import * as questions from "./questions.js";

const MOST_TRIES = 3;
const MOST_A_CALL = 2000;
const GONE = { status: 404, message: "The segment is gone, since its clip was scored again or deleted." };

const isStale = (error) => [404, 409].includes(error.status);

export class Decisions extends EventTarget {
  user;
  #reviewable;
  #segments;
  #ask;
  // Each step is {label, subjects, edits, onUndo}. Its edits, {id, revision}, name what the server is to undo.
  #history = [];
  #touched = new Set();
  #queue = Promise.resolve();
  #unfinished = 0;
  #isAsking = false;

  /** `ask(segment, question)` shows the segment and resolves to whether the user agrees. */
  constructor(segments, { user, reviewable_cameras }, ask) {
    super();
    this.user = user;
    this.#reviewable = new Set(reviewable_cameras);
    this.#segments = segments;
    this.#ask = ask;
    addEventListener("beforeunload", (event) => this.#unfinished && event.preventDefault());
  }

  /** Whether the user may give verdicts on this segment or clip. */
  canJudge = ({ camera }) => this.#reviewable.has(camera);

  isContested = (segment) => questions.hasOthersVerdict(segment, this.user);

  /** The step that `undo` would take back. */
  get last() {
    return this.#isAsking ? undefined : this.#history.at(-1);
  }

  /** Whether a verdict was given to this segment, or taken back, since the page was opened. */
  hasTouched(id) {
    return this.#touched.has(id);
  }

  /** Gives verdicts, and resolves to the ids of those saved. Each of `changes` is {id, verdict or null, note}. */
  async judge(label, changes, onUndo) {
    const targets = changes.map(({ id }) => this.#segments.get(id));
    targets.forEach(({ id }) => this.#touched.add(id));
    const assumed = changes.map((change) => ({ ...change, verdict_by: this.user }));
    const stopAssuming = this.#segments.assume(targets.some(this.isContested) ? [] : assumed);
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
      if (changes.some(({ id }) => !this.#segments.saved(id))) throw GONE;
    });
    stopAssuming();
    return saved;
  }

  moveEdges(segment, { start, end }) {
    return this.#correct("Edges moved", segment, questions.moveEdges, async ({ id, revision }) => {
      const moved = await api.patch(`segments/${id}/`, { start, end, revision });
      this.#segments.put([moved]);
      return moved.revision;
    });
  }

  removeMark(segment) {
    return this.#correct("Mark removed", segment, questions.removeMark, async ({ id, revision }) => {
      await api.delete(`segments/${id}/`, { revision });
      this.#segments.drop([id]);
      return revision + 1;
    });
  }

  /** Marks a missed incident in `clip`, and resolves to its id. */
  async mark(clip, { start, end }) {
    const edits = await this.#act({ label: "Missed incident marked" }, [clip], async (made) => {
      const segment = await api.post("segments/", { clip: clip.id, start, end });
      this.#segments.put([segment]);
      made.push({ id: segment.id, revision: segment.revision });
    });
    return edits[0]?.id;
  }

  /** Undoes the last step. The server leaves alone whatever has changed again since. */
  undo() {
    const step = this.#history.pop();
    this.#changed();
    return this.#enqueue("Not undone.", step.subjects, async () => {
      const undone = [];
      try {
        for (const segments of batches(step.edits, MOST_A_CALL)) {
          undone.push(...(await api.post("segments/undo/", { segments })).undone);
        }
      } catch (error) {
        if (error.status === 0 || error.status >= 500) this.#history.push(step); // worth another try
        throw error;
      }
      if (undone.length) step.onUndo?.();
      await this.#segments.reload(step.edits.map(({ id }) => id));
      const left = step.edits.length - undone.length;
      if (left) throw new Error(`${counted(left, "segment")} changed again after your step, and that change stands.`);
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

  /** Changes one segment by `send(segment)`, which resolves to its new revision. */
  #correct(label, segment, question, send) {
    const { id } = segment;
    return this.#act({ label }, [segment], async (edits) => {
      const now = this.#segments.saved(id);
      if (!now) throw GONE;
      // Whoever has just made the same kind of change to this segment has been asked already.
      const alike = this.#history.filter((step) => step.label === label).flatMap((step) => step.edits);
      const wasAsked = alike.some((edit) => edit.id === id && edit.revision === now.revision);
      if (!wasAsked && questions.hasOthersWork(now, this.user) && !(await this.#agrees(now, question(now)))) return;
      try {
        edits.push({ id, revision: await send(now) });
      } catch (error) {
        if (isStale(error)) await this.#segments.reload([id]);
        throw error.status === 404 ? GONE : error;
      }
    });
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
    const standing = new Map(changes.map(({ id }) => [id, this.#segments.saved(id)]).filter(([, segment]) => segment));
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
        const segments = batch.map(({ id }) => ({ id, revision: standing.get(id).revision }));
        const { results } = await api.post("segments/verdicts/", { verdict: batch[0].verdict, note, segments });
        this.#segments.put(results);
        for (const { id, revision } of results) {
          saved.add(id);
          if (revision !== standing.get(id).revision) edits.push({ id, revision });
        }
      }
    }
  }

  async #lookAgain(ids) {
    const seen = ids.map((id) => this.#segments.saved(id));
    await this.#segments.reload(ids);
    for (const before of seen) {
      const now = before && this.#segments.saved(before.id);
      if (now && (now.first_frame < before.first_frame || now.last_frame > before.last_frame)) {
        throw new Error("The segment now covers more than you saw. Look at it again.");
      }
    }
  }

  async #agrees(segment, question) {
    this.#isAsking = true;
    this.#changed();
    const answer = await this.#ask(segment, question);
    this.#isAsking = false;
    return answer;
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
