// Sends what the reviewer decides, in order, and can take each step back. Sends "change" when `last` does.

import { api } from "../../api.js";
import { confirmAction } from "../../dialogs.js";
import { clock, counted, moment } from "../../format.js";
import { toast, toastError } from "../../toast.js";

const MOST_TRIES = 3;
const MOST_A_CALL = 2000;
const VERDICT_WORDS = { false_alarm: "a false alarm", confirmed: "confirmed" };

function askToReplace(theirs, total) {
  const [first] = theirs;
  const names = new Intl.ListFormat("en").format(new Set(theirs.map((segment) => segment.verdict_by)));
  const note = first.note ? ` Their note: “${first.note}”` : "";
  const text =
    total === 1
      ? `${names} marked the segment at ${clock(first.start)} of ${first.clip_name} as ${VERDICT_WORDS[first.verdict]} on ${moment(first.verdict_at)}.${note}`
      : `${names} already decided ${theirs.length} of these ${counted(total, "segment")}. The others get your verdict either way.`;
  return confirmAction({
    title: "Another reviewer got there first",
    text,
    action: "Replace with mine",
    cancel: "Keep theirs",
  });
}

export class Decisions extends EventTarget {
  #segments;
  #user;
  #history = [];
  #touched = new Set();
  #queue = Promise.resolve();
  #unfinished = 0;

  constructor(segments, user) {
    super();
    this.#segments = segments;
    this.#user = user;
    addEventListener("beforeunload", (event) => this.#unfinished && event.preventDefault());
  }

  /** The step that `undo` would take back: {label, segmentId}. */
  get last() {
    return this.#history.at(-1);
  }

  /** Whether a verdict was given to this segment, or taken back, since the page was opened. */
  hasTouched(id) {
    return this.#touched.has(id);
  }

  /** Gives verdicts, and resolves to whether any was saved. Each of `changes` is {id, verdict or null, note}. */
  async judge(label, changes) {
    let before = changes
      .map(({ id }) => this.#segments.get(id))
      .map(({ id, verdict, note }) => ({ id, verdict, note }));
    changes.forEach(({ id }) => this.#touched.add(id));
    const step = this.#record({ label, segmentId: changes[0].id, revert: () => this.#send(before) });
    await this.#send(changes, (sentIds) => (before = before.filter(({ id }) => sentIds.has(id))));
    if (!before.length) this.#forget(step);
    return before.length > 0;
  }

  moveEdges(segment, range) {
    const { id, start, end } = segment;
    return this.#enqueue(async () => {
      await this.#patchEdges(id, range);
      const revert = () => this.#enqueue(() => this.#patchEdges(id, { start, end }));
      this.#record({ label: "Edges moved", segmentId: id, revert });
    });
  }

  /** Marks a missed incident, and resolves to its id. */
  mark(clip, { start, end }) {
    return this.#enqueue(async () => {
      const id = await this.#create({ clip, start, end });
      this.#record({
        label: "Missed incident marked",
        segmentId: id,
        revert: () => this.#enqueue(() => this.#delete(id)),
      });
      return id;
    });
  }

  removeMark({ id, clip, start, end, note }) {
    return this.#enqueue(async () => {
      await this.#delete(id);
      // A mark that is brought back has a new id, so the steps that name the old one can no longer be undone.
      this.#history = this.#history.filter((step) => step.segmentId !== id);
      this.#record({
        label: "Mark removed",
        revert: () => this.#enqueue(() => this.#create({ clip, start, end, note })),
      });
    });
  }

  /** Takes back the last step, and returns it. */
  undo() {
    const step = this.last;
    this.#forget(step);
    step.revert();
    return step;
  }

  #record(step) {
    this.#history.push(step);
    this.dispatchEvent(new Event("change"));
    return step;
  }

  #forget(step) {
    this.#history = this.#history.filter((each) => each !== step);
    this.dispatchEvent(new Event("change"));
  }

  /** One call at a time, since each needs the revision that the one before it left. */
  #enqueue(work) {
    this.#unfinished += 1;
    this.#queue = this.#queue
      .then(work)
      .catch((error) => toastError({ message: `Not saved. ${error.message}` }))
      .finally(() => (this.#unfinished -= 1));
    return this.#queue;
  }

  #send(changes, onSettled) {
    const stopAssuming = this.#segments.assume(changes);
    const sentIds = new Set();
    return this.#enqueue(async () => {
      try {
        await this.#sendVerdicts(changes, sentIds);
      } finally {
        stopAssuming();
        onSettled?.(sentIds);
      }
    });
  }

  async #sendVerdicts(changes, sentIds) {
    for (let tries = 1; ; tries += 1) {
      changes = await this.#uncontested(changes.filter(({ id }) => !sentIds.has(id)));
      try {
        for (const alike of Map.groupBy(changes, ({ verdict, note }) => `${verdict} ${note}`).values()) {
          while (alike.length) await this.#post(alike.splice(0, MOST_A_CALL), sentIds);
        }
        return;
      } catch (error) {
        if (![404, 409].includes(error.status) || tries === MOST_TRIES) throw error;
        const seen = changes.map(({ id }) => this.#segments.saved(id));
        await Promise.all(changes.map(({ id }) => this.#segments.reload(id)));
        if (seen.some((segment) => this.#hasGrown(segment))) {
          throw new Error("The segment now covers more than you saw. Look at it again.");
        }
      }
    }
  }

  #hasGrown(seen) {
    const now = seen && this.#segments.saved(seen.id);
    return now && (now.first_frame < seen.first_frame || now.last_frame > seen.last_frame);
  }

  async #post(changes, sentIds) {
    const [{ verdict, note }] = changes;
    const segments = changes.map(({ id, revision }) => ({ id, revision }));
    this.#segments.put((await api.post("segments/verdicts/", { verdict, note, segments })).results);
    changes.forEach(({ id }) => sentIds.add(id));
  }

  /** Those of `changes` that replace no one else's verdict, or that the user says should, each with its revision. */
  async #uncontested(changes) {
    // As they stand before the question is asked: what changes while it is open must be asked about again.
    const standing = new Map(changes.map(({ id }) => [id, this.#segments.saved(id)]));
    const present = changes.filter(({ id }) => standing.get(id));
    if (present.length < changes.length) {
      toast("Not saved: the segment is gone, since its clip was scored again or deleted.", { tone: "alarm" });
    }
    const theirs = [...standing.values()].filter((segment) => segment?.verdict && segment.verdict_by !== this.#user);
    const replaces = !theirs.length || (await askToReplace(theirs, present.length));
    return present
      .filter(({ id }) => replaces || !theirs.includes(standing.get(id)))
      .map((change) => ({ ...change, revision: standing.get(change.id).revision }));
  }

  async #patchEdges(id, { start, end }) {
    try {
      const revision = this.#segments.saved(id)?.revision;
      this.#segments.put([await api.patch(`segments/${id}/`, { start, end, revision })]);
    } catch (error) {
      if ([404, 409].includes(error.status)) await this.#segments.reload(id);
      throw error;
    }
  }

  async #create(mark) {
    const segment = await api.post("segments/", mark);
    this.#segments.put([segment]);
    return segment.id;
  }

  async #delete(id) {
    const [agreed] = await this.#uncontested([{ id }]);
    if (!agreed) return;
    await api.delete(`segments/${id}/?revision=${agreed.revision}`);
    this.#segments.drop([id]);
  }
}
