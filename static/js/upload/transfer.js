// One clip on its way to the server, by the tus protocol.

import { apiUrl, csrfToken, errorOf } from "../api.js";

const { tus } = window;

// Each piece is small enough for a proxy's usual limits, and large enough that the requests cost nothing.
const PIECE_BYTES = 64 * 1024 * 1024;
// About ten minutes without any progress, which outlasts a restart of the server.
const RETRY_DELAYS_MS = [500, 1000, 2000, 3000, ...Array(120).fill(5000)];
// No answer, a clash with the dropped connection's own request, or a proxy whose server is away.
const PASSING_FAULTS = [0, 409, 423, 502, 503, 504];

const statusOf = (error) => error.originalResponse?.getStatus() ?? 0;

/** `state` is waiting, preparing, sending, reconnecting, done, duplicate, failed or cancelled. */
export class Transfer {
  state = "waiting";
  sent = 0;
  message = "";
  clipId = null;
  #upload = null;

  constructor({ clip, camera, purpose, onChange }) {
    Object.assign(this, { clip, camera, purpose, onChange, name: clip.name, size: clip.size });
    this.fingerprint = JSON.stringify([camera, purpose, clip.name, clip.size, clip.modified]);
  }

  get isUnderWay() {
    return ["preparing", "sending", "reconnecting"].includes(this.state);
  }

  get isPending() {
    return this.isUnderWay || this.state === "waiting";
  }

  #update(changes) {
    if (this.state === "cancelled") return;
    Object.assign(this, changes);
    this.onChange(this);
  }

  async start() {
    this.#update({ state: "preparing" });
    let body;
    try {
      body = await this.clip.read();
    } catch {
      return this.#update({ state: "failed", message: "The browser could not read this from your disk." });
    }
    const upload = new tus.Upload(body, this.#options());
    const [earlier] = await upload.findPreviousUploads();
    if (this.state === "cancelled") return;
    if (earlier) upload.resumeFromPreviousUpload(earlier);
    this.#upload = upload;
    upload.start();
  }

  #options() {
    return {
      endpoint: apiUrl("uploads/"),
      headers: { "X-CSRFToken": csrfToken() },
      metadata: { filename: this.name, camera: String(this.camera), purpose: this.purpose },
      chunkSize: PIECE_BYTES,
      retryDelays: RETRY_DELAYS_MS,
      fingerprint: async () => this.fingerprint,
      removeFingerprintOnSuccess: true,
      onAfterResponse: (request, response) => {
        // Left alone, the client takes any refusal to say how much has arrived as a cue to start again from nothing.
        if (request.getMethod() === "HEAD" && response.getStatus() >= 500) throw new Error("The server is away.");
      },
      onShouldRetry: (error) => {
        const passing = PASSING_FAULTS.includes(statusOf(error));
        if (passing) this.#update({ state: "reconnecting" });
        return passing;
      },
      onProgress: (sent, size) => this.#update({ state: "sending", sent, size }),
      onError: (error) => {
        this.#update({ state: "failed", message: errorOf(statusOf(error), error.originalResponse?.getBody()).message });
      },
      onSuccess: ({ lastResponse }) => {
        this.#upload = null;
        this.#update({
          state: lastResponse.getHeader("Oddframe-Duplicate") === "true" ? "duplicate" : "done",
          clipId: lastResponse.getHeader("Oddframe-Clip"),
          sent: this.size,
        });
      },
    };
  }

  retry() {
    this.#update({ state: "waiting", message: "" });
  }

  cancel() {
    this.#update({ state: "cancelled" });
    // If the server cannot be told, it clears the piece away by itself later.
    this.#upload?.abort(true).catch(() => {});
  }
}

/** Uploads to this camera that a closed or reloaded page left unfinished, each {name, forget()}. */
export async function unfinishedUploads(camera) {
  const storage = tus.defaultOptions.urlStorage;
  const stored = await storage.findAllUploads();
  return stored
    .filter(({ metadata }) => metadata.camera === String(camera))
    .map(({ metadata, urlStorageKey }) => ({
      name: metadata.filename,
      forget: () => storage.removeUpload(urlStorageKey),
    }));
}
