// Every segment that the page has heard of, by id. Sends "change".

import { api } from "../../api.js";

const PAGE_SIZE = 200;

export const STANDINGS = {
  waiting: { label: "Waiting", tone: "warning" },
  confirmed: { label: "Confirmed", tone: "alarm" },
  false_alarm: { label: "False alarm", tone: "" },
  quieted: { label: "Quieted", tone: "" },
};

/** A key of STANDINGS. */
export function standingOf(segment) {
  return segment.verdict ?? (segment.quieted_by ? "quieted" : "waiting");
}

export const isWaiting = (segment) => standingOf(segment) === "waiting";

export const segmentUrl = (segment) => `/clips/${segment.clip}/?segment=${segment.id}`;

export class Segments extends EventTarget {
  #saved = new Map();
  // Verdicts given here that the server has yet to take. The page shows them at once.
  #unsent = new Map();

  get(id) {
    const saved = this.#saved.get(id);
    return saved && this.#unsent.has(id) ? { ...saved, ...this.#unsent.get(id), verdict_at: null } : saved;
  }

  /** The segment as the server last gave it. */
  saved(id) {
    return this.#saved.get(id);
  }

  where(test) {
    return [...this.#saved.keys()].map((id) => this.get(id)).filter(test);
  }

  ofClip(clipId) {
    return this.where((segment) => segment.clip === clipId).sort((one, other) => one.start - other.start);
  }

  put(segments) {
    for (const segment of segments) {
      // A list that was on its way while a verdict was given must not bring back what stood before.
      if (!(this.#saved.get(segment.id)?.revision > segment.revision)) this.#saved.set(segment.id, segment);
    }
    this.#changed();
  }

  drop(ids) {
    ids.forEach((id) => this.#saved.delete(id));
    this.#changed();
  }

  /** Shows `changes`, each {id, verdict, note}, until the function that this returns is called. */
  assume(changes) {
    changes.forEach((change) => this.#unsent.set(change.id, change));
    this.#changed();
    return () => {
      for (const change of changes) if (this.#unsent.get(change.id) === change) this.#unsent.delete(change.id);
      this.#changed();
    };
  }

  /** Fetches a page of a list, and resolves to {ids, next}. */
  async fetch(path, filters) {
    const { results, next } = await api.get(path, filters);
    this.put(results);
    return { ids: results.map((segment) => segment.id), next };
  }

  /** Fetches all that match `filters`, and resolves to their ids. */
  async fetchAll(filters) {
    let page = await this.fetch("segments/", { ...filters, limit: PAGE_SIZE });
    const ids = page.ids;
    while (page.next) {
      page = await this.fetch(page.next);
      ids.push(...page.ids);
    }
    return ids;
  }

  async reloadClip(clipId) {
    const before = this.ofClip(clipId).map((segment) => segment.id);
    const present = new Set(await this.fetchAll({ clip: clipId, quieted: "any", ordering: "start" }));
    this.drop(before.filter((id) => !present.has(id)));
  }

  /** Fetches the waiting members of a group, as many as one decision can cover. Resolves as `fetch` does. */
  fetchGroup(group) {
    return this.fetch("segments/", { group, verdict: "none", ordering: "-peak", limit: PAGE_SIZE });
  }

  /** Fetches one segment anew, and forgets it if it is gone. */
  async reload(id) {
    try {
      this.put([await api.get(`segments/${id}/`)]);
    } catch (error) {
      if (error.status !== 404) throw error;
      this.drop([id]);
    }
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
