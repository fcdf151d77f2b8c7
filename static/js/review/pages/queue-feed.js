// The incidents that match the queue's filters, a page at a time, kept current without moving under the reviewer.
// Sends "change".

import { api } from "../../api.js";
import { isWaiting } from "../incidents/incidents.js";

const PAGE_SIZE = 50;
const LARGEST_PAGE = 500;
// Thousands of incidents may fold into a few rows, so the list never fills. Past this many, more come only on request.
const MOST_UNASKED = 300;

export class QueueFeed extends EventTarget {
  ids = [];
  /** How many match on the server; null until that is known. */
  count = null;
  error = null;
  isLoaded = false;
  query;
  #incidents;
  #keeps;
  // Rows that are kept although they no longer match, and that have not been fetched since the last news.
  #outdated = new Set();
  #next = null;
  #work = Promise.resolve();
  #isLoadingMore = false;

  /** A row is kept when it no longer matches if `isDecided(id)` here, or if the selection `holds(id)`. */
  constructor(incidents, query, { isDecided, holds }) {
    super();
    this.#incidents = incidents;
    this.query = query;
    this.#keeps = { isDecided, holds };
  }

  get hasMore() {
    return this.#next !== null;
  }

  /** With `folded`, a group's first waiting incident stands for the rest of it, but for those that are held. */
  rows(folded) {
    const groups = new Set();
    return this.ids
      .map((id) => this.#incidents.get(id))
      .filter((incident) => {
        if (!incident) return false;
        if (!folded || !incident.group || !isWaiting(incident)) return true;
        const isFirst = !groups.has(incident.group);
        groups.add(incident.group);
        return isFirst || this.#keeps.holds(incident.id);
      });
  }

  /** Whether the next page is left for the user to ask for. */
  get isHeldBack() {
    return this.hasMore && this.#undecidedCount() >= MOST_UNASKED;
  }

  loadMore() {
    if (!this.hasMore || this.#isLoadingMore || this.error) return;
    this.#isLoadingMore = true;
    this.#inTurn(async () => {
      try {
        if (!this.hasMore) return;
        const page = await this.#incidents.fetch(this.#next);
        this.ids = [...new Set([...this.ids, ...page.ids])];
        this.#next = page.next;
      } finally {
        this.#isLoadingMore = false;
      }
    });
  }

  /** Reads the list from the top, as far as it had been read. */
  reload() {
    return this.#inTurn(async () => {
      this.#recount();
      const fresh = await this.#fetchAtLeast(this.#undecidedCount());
      this.ids = withKept(fresh.ids, this.ids, (id) => this.#keeps.isDecided(id) || this.#keeps.holds(id));
      const matching = new Set(fresh.ids);
      this.#outdated = new Set(this.ids.filter((id) => !matching.has(id)));
      this.#next = fresh.next;
      this.isLoaded = true;
    });
  }

  /** Kept rows can be thousands, so each is fetched again only when it is in view. */
  freshen(ids) {
    const outdated = ids.filter((id) => this.#outdated.delete(id));
    if (outdated.length) this.#incidents.reload(outdated).catch(() => {}); // the next news brings another try
  }

  /** How many other waiting incidents of this one's group are listed. */
  countSimilar({ id, group }) {
    const isAlike = (incident) => incident && incident.id !== id && incident.group === group && isWaiting(incident);
    return group ? this.ids.filter((each) => isAlike(this.#incidents.get(each))).length : 0;
  }

  #undecidedCount() {
    return this.ids.filter((id) => !this.#keeps.isDecided(id)).length;
  }

  /** The rows don't wait for this, and if it fails they say why. */
  async #recount() {
    const answer = await api.get("incidents/count/", this.query).catch(() => null);
    this.count = answer?.count ?? null;
    this.#changed();
  }

  async #fetchAtLeast(count) {
    const limit = Math.min(Math.max(count, PAGE_SIZE), LARGEST_PAGE);
    let { ids, next } = await this.#incidents.fetch("incidents/", { ...this.query, limit });
    while (next && ids.length < count) {
      const page = await this.#incidents.fetch(next);
      [ids, next] = [[...ids, ...page.ids], page.next];
    }
    return { ids, next };
  }

  #inTurn(work) {
    this.#work = this.#work
      .then(work)
      .then(
        () => (this.error = null),
        (error) => (this.error = error),
      )
      .then(() => this.#changed());
    return this.#work;
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

/** `fresh`, with each id of `old` that `isKept` put back after the row that it followed. */
function withKept(fresh, old, isKept) {
  const merged = [...new Set(fresh)];
  let place = 0;
  for (const id of old) {
    const index = merged.indexOf(id);
    if (index >= 0) place = index + 1;
    else if (isKept(id)) merged.splice(place++, 0, id);
  }
  return merged;
}
