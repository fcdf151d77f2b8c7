// Which incident is under review, and which are ticked for a bulk verdict.
// Sends "select" (with `detail` as given to `select`) and "change".

export class Selection extends EventTarget {
  currentId = null;
  ticked = new Set();
  #incidents;
  #listRows;

  /** `listRows()` gives the incidents of the list, in order. */
  constructor(incidents, listRows) {
    super();
    this.#incidents = incidents;
    this.#listRows = listRows;
  }

  get rows() {
    return this.#listRows();
  }

  get current() {
    return this.#incidents.get(this.currentId) ?? null;
  }

  /** What a verdict would apply to. Once rows are ticked, that is never any other, whatever becomes of them. */
  get targets() {
    const ids = this.ticked.size ? [...this.ticked] : [this.currentId];
    return ids.map((id) => this.#incidents.get(id)).filter(Boolean);
  }

  /** Whether a row must stay listed even when it no longer matches the list's filter. */
  holds = (id) => id === this.currentId || this.ticked.has(id);

  /** `how` is "play" from its start, "peak" to pause at its highest score, or "stay" to leave the playhead alone. */
  select(id, how = "play") {
    this.currentId = id;
    this.dispatchEvent(new CustomEvent("select", { detail: how }));
    this.dispatchEvent(new Event("change"));
  }

  /** The row after (1) or before (-1) the current one. */
  neighbour(direction) {
    const { rows } = this;
    const index = rows.findIndex((incident) => incident.id === this.currentId);
    return index < 0 ? rows[0] : rows[index + direction];
  }

  /** The next row that passes `test`, going round to the top if need be. */
  next(test) {
    const { rows } = this;
    const index = rows.findIndex((incident) => incident.id === this.currentId);
    return [...rows.slice(index + 1), ...rows.slice(0, Math.max(index, 0))].find(test);
  }

  tick(ids, isTicked) {
    for (const id of ids) this.ticked[isTicked ? "add" : "delete"](id);
    this.dispatchEvent(new Event("change"));
  }

  untickAll() {
    this.tick([...this.ticked], false);
  }
}
