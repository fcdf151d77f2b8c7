// The note field. What is typed is a draft, kept in the browser, until a verdict carries it to the server.

import { reveal } from "../common/fields.js";

export class Notes {
  field = document.getElementById("note");
  #selection;
  #decisions;
  // The segment that the field's draft is kept under. While rows are ticked, it is the one on show at the first tick.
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
    // Playback that ran on into another segment would take the field with it.
    this.field.addEventListener("focus", () => bench.player.isRepeating || bench.player.pause());
    bench.addEventListener("render", () => this.#render());
  }

  /** Whether the field holds words that the server does not. */
  get isUnsaved() {
    const draft = this.#draft(this.#owner);
    return draft !== null && draft.trim() !== this.#saved(this.#owner);
  }

  /** The note that a verdict on `segment` would carry now: its own draft and the field's, or else what it has. */
  noteFor(segment) {
    const drafts = [segment, this.#owner].map((each) => this.#draft(each)).filter((draft) => draft !== null);
    if (!drafts.length) return this.#saved(segment);
    return [...new Set(drafts.map((draft) => draft.trim()))].join("\n").trim();
  }

  /** The drafts that go with a verdict on `targets`. Call `clear(ids)` with those saved, and `restore()` on Undo. */
  sentWith(targets) {
    const owner = this.#owner;
    const drafts = [owner, ...targets].map((each) => [each, this.#draft(each)]).filter(([, text]) => text !== null);
    const isOwnerATarget = targets.some(({ id }) => id === owner?.id);
    return {
      clear: (ids) => {
        for (const [segment, text] of drafts) {
          const isSaved = segment === owner && !isOwnerATarget ? ids.size > 0 : ids.has(segment.id);
          if (isSaved && this.#draft(segment) === text) this.#store(segment, null);
        }
      },
      restore: () => drafts.forEach(([segment, text]) => this.#store(segment, text)),
    };
  }

  /** Another reviewer's note is theirs, and never goes under this user's name. */
  #saved(segment) {
    return segment && !this.#decisions.isContested(segment) ? segment.note : "";
  }

  #key(segment) {
    return `oddframe.note.${this.#decisions.user}.${segment?.clip}.${segment?.id}`;
  }

  #draft(segment) {
    return localStorage.getItem(this.#key(segment));
  }

  #store(segment, text) {
    if (text === null || (!text && !this.#saved(segment))) localStorage.removeItem(this.#key(segment));
    else localStorage.setItem(this.#key(segment), text);
  }

  #render() {
    const { current, ticked } = this.#selection;
    if (!ticked.size) this.#owner = current;
    const text = this.#draft(this.#owner) ?? (ticked.size ? "" : this.#saved(current));
    if (this.field.value !== text) this.field.value = text;
    reveal(this.field.parentElement, { draft: this.isUnsaved });
  }
}
