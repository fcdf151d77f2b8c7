// Every incident that the page has heard of, by id. Sends "change".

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
export function standingOf(incident) {
  return incident.verdict ?? (incident.quieted_by ? "quieted" : "waiting");
}

export const isWaiting = (incident) => standingOf(incident) === "waiting";

/** Of those that wait, the first of the gravest kind. */
export function firstToSee(incidents) {
  const waiting = incidents.filter(isWaiting);
  return Object.keys(URGENT).flatMap((kind) => waiting.filter((incident) => incident.kind === kind))[0] ?? waiting[0];
}

export const isMark = (incident) => incident.kind === "missed";

export const incidentUrl = (id) => `/incidents/${id}/`;

export const segmentUrl = (segment) => `/clips/${segment.clip}/?segment=${segment.id}`;

/** Its strongest segment. There is none while it has only been seen live. */
export const leadOf = ({ segments, lead }) => segments.find(({ id }) => id === lead) ?? segments[0];

/** What of its clips was not judged. */
export const caveatOf = ({ segments }) => [...new Set(segments.map((each) => each.clip_caveat))].filter(Boolean).join(". ");

/** The incident as far as it lies in this clip, with `start` and `end` in the clip's seconds; or null. */
export function partIn(incident, clipId) {
  const segments = incident?.segments.filter(({ clip }) => clip === clipId);
  if (!segments?.length) return null;
  const [start, end] = [Math.min(...segments.map((each) => each.start)), Math.max(...segments.map((each) => each.end))];
  const { peak_time } = leadOf({ segments, lead: incident.lead });
  return { ...incident, segments, clip: clipId, start, end, length: end - start, peak_time };
}

export function* batches(items, size) {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

export class Incidents extends EventTarget {
  #saved = new Map();
  // Verdicts given here that the server has yet to take. The page shows them at once.
  #unsent = new Map();

  get(id) {
    const saved = this.#saved.get(id);
    return saved && this.#unsent.has(id) ? { ...saved, ...this.#unsent.get(id), verdict_at: null } : saved;
  }

  /** The incident as the server last gave it. */
  saved(id) {
    return this.#saved.get(id);
  }

  where(test) {
    return [...this.#saved.keys()].map((id) => this.get(id)).filter(test);
  }

  /** Their parts in this clip, in order. */
  ofClip(clipId) {
    const parts = [...this.#saved.keys()].map((id) => partIn(this.get(id), clipId));
    return parts.filter(Boolean).sort((one, other) => one.start - other.start);
  }

  /** The incident of this segment. */
  holding(segmentId) {
    return this.where(({ segments }) => segments.some(({ id }) => id === segmentId))[0];
  }

  /** The incident that this one has turned out to be part of, if any. */
  heirOf(id) {
    return this.#saved.has(id) ? undefined : this.where(({ merged }) => merged.includes(id))[0];
  }

  put(incidents) {
    for (const incident of incidents) {
      const known = this.#saved.get(incident.id);
      // A list that was on its way while a verdict was given must not bring back what stood before.
      if (known?.revision > incident.revision) continue;
      // A list gives only some segments of a long one.
      if (known && incident.segments.length < incident.segment_count) {
        const given = new Set(incident.segments.map(({ clip }) => clip));
        incident.segments.push(...known.segments.filter(({ clip }) => !given.has(clip)));
      }
      this.#saved.set(incident.id, incident);
      incident.merged.forEach((id) => this.#saved.delete(id));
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
    return { ids: results.map((incident) => incident.id), next };
  }

  async reloadClip(clipId) {
    const known = this.ofClip(clipId).map((incident) => incident.id);
    // One that has left this clip may go on in others.
    await this.reload(await this.#missing(known, { clip: clipId }));
  }

  /** Fetches these incidents anew, and forgets those that are gone. */
  async reload(ids) {
    for (const batch of batches(ids, PAGE_SIZE)) this.drop(await this.#missing(batch, { id: batch.join() }));
  }

  /** Fetches the waiting members of a group that match `filters`, as many as one decision can cover. */
  fetchGroup(group, filters) {
    return this.fetch("incidents/", { verdict: "none", ...filters, group, ordering: "-peak", limit: PAGE_SIZE });
  }

  /** Fetches all that match `filters`, and resolves to those of `ids` that are not among them. */
  async #missing(ids, filters) {
    let page = await this.fetch("incidents/", { ...filters, quieted: "any", limit: PAGE_SIZE });
    const present = new Set(page.ids);
    while (page.next) {
      page = await this.fetch(page.next);
      page.ids.forEach((id) => present.add(id));
    }
    return ids.filter((id) => !present.has(id));
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
