// Which segment is under review, and which are ticked for a bulk verdict.
// Sends "select" (with `detail` as given to `select`) and "change".

import { isWaiting } from "./segments.js";

export class Selection extends EventTarget {
  currentId = null;
  ticked = new Set();
  #segments;
  #listRows;

  /** `listRows(currentId)` gives the segments of the list, in order. */
  constructor(segments, listRows) {
    super();
    this.#segments = segments;
    this.#listRows = listRows;
  }

  get rows() {
    return this.#listRows(this.currentId);
  }

  get current() {
    return this.#segments.get(this.currentId) ?? null;
  }

  /** What a verdict would apply to. */
  get targets() {
    const ticked = this.rows.filter((segment) => this.ticked.has(segment.id));
    return ticked.length || !this.current ? ticked : [this.current];
  }

  /** `how` is "play" from its start, "peak" to pause at its highest score, or "stay" to leave the playhead alone. */
  select(id, how = "play") {
    this.currentId = id;
    this.dispatchEvent(new CustomEvent("select", { detail: how }));
    this.dispatchEvent(new Event("change"));
  }

  /** The row after (1) or before (-1) the current one. */
  neighbour(direction) {
    const { rows } = this;
    const index = rows.findIndex((segment) => segment.id === this.currentId);
    return index < 0 ? rows[0] : rows[index + direction];
  }

  /** The next row that waits for a verdict, going round to the top if need be. */
  nextWaiting() {
    const { rows } = this;
    const index = rows.findIndex((segment) => segment.id === this.currentId);
    return [...rows.slice(index + 1), ...rows.slice(0, Math.max(index, 0))].find(isWaiting);
  }

  tick(ids, isTicked) {
    for (const id of ids) this.ticked[isTicked ? "add" : "delete"](id);
    this.dispatchEvent(new Event("change"));
  }

  untickAll() {
    this.tick([...this.ticked], false);
  }
}
