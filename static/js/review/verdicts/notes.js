// The note field. What is typed is a draft, kept in the browser, until a verdict carries it to the server.

import { reveal } from "../common/fields.js";

export class Notes {
  field = document.getElementById("note");
  #selection;
  #decisions;
  // The incident that the field's draft is kept under. While rows are ticked, it is the one on show at the first tick.
  #owner = null;

  constructor(bench) {
    this.#selection = bench.selection;
    this.#decisions = bench.decisions;
    this.field.addEventListener("input", () => {
      this.#store(this.#owner, this.field.value);
      bench.render();
    });
    this.field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.field.blur();
    });
    // Playback that ran on into another incident would take the field with it.
    this.field.addEventListener("focus", () => bench.player.isRepeating || bench.player.pause());
    bench.addEventListener("render", () => this.#render());
  }

  /** Whether the field holds words that the server does not. */
  get isUnsaved() {
    const draft = this.#draft(this.#owner);
    return draft !== null && draft.trim() !== this.#saved(this.#owner);
  }

  /** The note that a verdict on `incident` would carry now: its own draft and the field's, or else what it has. */
  noteFor(incident) {
    const drafts = [incident, this.#owner].map((each) => this.#draft(each)).filter((draft) => draft !== null);
    if (!drafts.length) return this.#saved(incident);
    return [...new Set(drafts.map((draft) => draft.trim()))].join("\n").trim();
  }

  /** The drafts that go with a verdict on `targets`. Call `clear(ids)` with those saved, and `restore()` on Undo. */
  sentWith(targets) {
    const owner = this.#owner;
    const drafts = [owner, ...targets].map((each) => [each, this.#draft(each)]).filter(([, text]) => text !== null);
    const isOwnerATarget = targets.some(({ id }) => id === owner?.id);
    return {
      clear: (ids) => {
        for (const [incident, text] of drafts) {
          const isSaved = incident === owner && !isOwnerATarget ? ids.size > 0 : ids.has(incident.id);
          if (isSaved && this.#draft(incident) === text) this.#store(incident, null);
        }
      },
      restore: () => drafts.forEach(([incident, text]) => this.#store(incident, text)),
    };
  }

  /** Another reviewer's note is theirs, and never goes under this user's name. */
  #saved(incident) {
    return incident && !this.#decisions.isContested(incident) ? incident.note : "";
  }

  #key(incident) {
    return `oddframe.note.${this.#decisions.user}.${incident?.camera}.${incident?.id}`;
  }

  #draft(incident) {
    return localStorage.getItem(this.#key(incident));
  }

  #store(incident, text) {
    if (text === null || (!text && !this.#saved(incident))) localStorage.removeItem(this.#key(incident));
    else localStorage.setItem(this.#key(incident), text);
  }

  #render() {
    const { current, ticked } = this.#selection;
    if (!ticked.size) this.#owner = current;
    const text = this.#draft(this.#owner) ?? (ticked.size ? "" : this.#saved(current));
    if (this.field.value !== text) this.field.value = text;
    reveal(this.field.parentElement, { draft: this.isUnsaved });
  }
}
