// Every segment that the page has heard of, by id. Sends "change".

import { api } from "../../api.js";

const PAGE_SIZE = 200;

export const STANDINGS = {
  waiting: { label: "Waiting", tone: "warning" },
  confirmed: { label: "Confirmed", tone: "alarm" },
  false_alarm: { label: "False alarm", tone: "" },
  quieted: { label: "Quieted", tone: "" },
};

/** The kinds that must not be overlooked, gravest first. */
export const URGENT = { person_down: "Person down", left_object: "Left object" };

/** A key of STANDINGS. */
export function standingOf(segment) {
  return segment.verdict ?? (segment.quieted_by ? "quieted" : "waiting");
}

export const isWaiting = (segment) => standingOf(segment) === "waiting";

/** Of those that wait, the first of the gravest kind. */
export function firstToSee(segments) {
  const waiting = segments.filter(isWaiting);
  return Object.keys(URGENT).flatMap((kind) => waiting.filter((segment) => segment.kind === kind))[0] ?? waiting[0];
}

export const segmentUrl = (segment) => `/clips/${segment.clip}/?segment=${segment.id}`;

export function* batches(items, size) {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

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

  /** Shows `changes`, each {id, verdict, verdict_by, note}, until the function that this returns is called. */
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

  reloadClip(clipId) {
    const known = this.ofClip(clipId).map((segment) => segment.id);
    return this.#replace(known, { clip: clipId });
  }

  /** Fetches these segments anew, and forgets those that are gone. */
  async reload(ids) {
    for (const batch of batches(ids, PAGE_SIZE)) await this.#replace(batch, { id: batch.join() });
  }

  /** Fetches the waiting members of a group that match `filters`, as many as one decision can cover. */
  fetchGroup(group, filters) {
    return this.fetch("segments/", { verdict: "none", ...filters, group, ordering: "-peak", limit: PAGE_SIZE });
  }

  /** Fetches all that match `filters`, and forgets those of `ids` that are not among them. */
  async #replace(ids, filters) {
    let page = await this.fetch("segments/", { ...filters, quieted: "any", ordering: "start", limit: PAGE_SIZE });
    const present = new Set(page.ids);
    while (page.next) {
      page = await this.fetch(page.next);
      page.ids.forEach((id) => present.add(id));
    }
    this.drop(ids.filter((id) => !present.has(id)));
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
