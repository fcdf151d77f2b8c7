// The segments that match the queue's filters, a page at a time, kept current without moving under the reviewer.
// Sends "change".

import { api } from "../../api.js";
import { isWaiting } from "../segments/segments.js";

const PAGE_SIZE = 50;
const LARGEST_PAGE = 500;
// Thousands of segments may fold into a few rows, so the list never fills. Past this many, more come only on request.
const MOST_UNASKED = 300;

export class QueueFeed extends EventTarget {
  ids = [];
  /** How many match on the server; null until that is known. */
  count = null;
  error = null;
  isLoaded = false;
  #segments;
  #query;
  #stays;
  #next = null;
  #work = Promise.resolve();
  #isLoadingMore = false;

  /** `stays(id)` says whether a row is kept when it no longer matches. */
  constructor(segments, query, stays) {
    super();
    this.#segments = segments;
    this.#query = query;
    this.#stays = stays;
  }

  get hasMore() {
    return this.#next !== null;
  }

  /** With `folded`, a group's first waiting segment stands for the rest of it, unless one is `currentId`. */
  rows(folded, currentId) {
    const groups = new Set();
    return this.ids
      .map((id) => this.#segments.get(id))
      .filter((segment) => {
        if (!segment) return false;
        if (!folded || !segment.group || !isWaiting(segment)) return true;
        const isFirst = !groups.has(segment.group);
        groups.add(segment.group);
        return isFirst || segment.id === currentId;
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
        const page = await this.#segments.fetch(this.#next);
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
      this.ids = withStayers(fresh.ids, this.ids, this.#stays);
      this.#next = fresh.next;
      this.isLoaded = true;
    });
  }

  #undecidedCount() {
    return this.ids.filter((id) => !this.#stays(id)).length;
  }

  /** The rows don't wait for this, and if it fails they say why. */
  async #recount() {
    const answer = await api.get("segments/count/", this.#query).catch(() => null);
    this.count = answer?.count ?? null;
    this.#changed();
  }

  async #fetchAtLeast(count) {
    const limit = Math.min(Math.max(count, PAGE_SIZE), LARGEST_PAGE);
    let { ids, next } = await this.#segments.fetch("segments/", { ...this.#query, limit });
    while (next && ids.length < count) {
      const page = await this.#segments.fetch(next);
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

/** `fresh`, with each id of `old` that stays put back after the row that it followed. */
function withStayers(fresh, old, stays) {
  const merged = [...new Set(fresh)];
  let place = 0;
  for (const id of old) {
    const index = merged.indexOf(id);
    if (index >= 0) place = index + 1;
    else if (stays(id)) merged.splice(place++, 0, id);
  }
  return merged;
}
