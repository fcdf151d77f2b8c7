// What is known of each frame of a clip: its number, time, score, boxes and graph. Fetched in short chunks.

import { api } from "../../api.js";
import { preferences } from "../common/preferences.js";

const CHUNK_SECONDS = 10;
const CHUNKS_KEPT = 12;
const RETRY_MS = 1000;
const TRAIL_SECONDS = 2;
// Times are rounded on their way through containers, JSON and links.
export const ROUNDING_SECONDS = 0.001;

/** The index of the last of the rising `times` that is at most `time`; 0 if there is none. */
export function indexAt(times, time) {
  let [low, high] = [0, times.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (times[middle] <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}

function frameOf(chunk, time) {
  const index = indexAt(chunk.times, time + ROUNDING_SECONDS);
  const number = chunk.first_frame + index;
  const trailFrom = chunk.first_frame + indexAt(chunk.times, time - TRAIL_SECONDS);
  return {
    number,
    time: chunk.times[index],
    nextTime: chunk.times[index + 1] ?? null,
    score: chunk.scores[index],
    boxes: chunk.boxes.filter((box) => box.frame === number),
    // Not every frame is analysed. These are the graphs of the last moments, ending with the one in force.
    graphs: (chunk.graph ?? []).filter((graph) => graph.frame >= trailFrom && graph.frame <= number),
  };
}

export class Frames {
  #clipId;
  #chunks = new Map();

  constructor(clipId) {
    this.#clipId = clipId;
  }

  /** The frame on show at `time`, or undefined until its chunk has come. */
  at(time) {
    const { data } = this.#chunk(time);
    return data && frameOf(data, time);
  }

  /** The frame on show at `time`, or null if it cannot be had. */
  async load(time) {
    const data = await this.#chunk(time).loading;
    return data && frameOf(data, time);
  }

  /** Fetches what follows `time` before playback gets there. */
  readAhead(time, duration) {
    this.#chunk(Math.min(time + CHUNK_SECONDS, duration));
  }

  #chunk(time) {
    const start = Math.floor((time + ROUNDING_SECONDS) / CHUNK_SECONDS) * CHUNK_SECONDS;
    const graph = preferences.graph || preferences.trails;
    const key = `${start} ${graph}`;
    const chunk = this.#chunks.get(key) ?? this.#fetch(key, start, graph);
    // A Map keeps the order of insertion, so its first key is the one longest unused.
    this.#chunks.delete(key);
    this.#chunks.set(key, chunk);
    if (this.#chunks.size > CHUNKS_KEPT) this.#chunks.delete(this.#chunks.keys().next().value);
    return chunk;
  }

  #fetch(key, start, graph) {
    const query = { start: Math.max(0, start - TRAIL_SECONDS), end: start + CHUNK_SECONDS, graph };
    const chunk = {};
    chunk.loading = api.get(`clips/${this.#clipId}/overlay/`, query).then(
      (data) => (chunk.data = data),
      async () => {
        // Ask again soon, but not for every frame that plays meanwhile.
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        this.#chunks.delete(key);
        return null;
      },
    );
    return chunk;
  }
}
