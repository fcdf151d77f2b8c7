// One clip on its way to the server, by the tus protocol.

import { apiUrl, csrfToken, errorOf } from "../api.js";
import { forgetUnsent } from "./unsent.js";

const { tus } = window;

// Each piece is small enough for a proxy's usual limits, and large enough that the requests cost nothing.
const PIECE_BYTES = 64 * 1024 * 1024;
// A day without any progress, which is how long the server keeps what has arrived.
const RETRY_DELAYS_MS = [500, 1000, 2000, 3000, ...Array((24 * 3600) / 5).fill(5000)];
// No answer, a clash with the dropped connection's own request, or a server that is stopping or away.
const PASSING_FAULTS = [0, 409, 423, 502, 503, 504];
// A 500 may pass too, as when the database restarts. These tries take about half a minute.
const TRIES_AFTER_SERVER_ERROR = 9;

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
    this.fingerprint = JSON.stringify([camera, purpose, clip.folder, clip.name, clip.size, clip.modified]);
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
      onBeforeRequest: (request) => request.setHeader("X-CSRFToken", csrfToken()),
      metadata: { filename: this.name, folder: this.clip.folder, camera: String(this.camera), purpose: this.purpose },
      chunkSize: PIECE_BYTES,
      retryDelays: RETRY_DELAYS_MS,
      fingerprint: async () => this.fingerprint,
      removeFingerprintOnSuccess: true,
      onAfterResponse: (request, response) => {
        // Left alone, the client takes any refusal to say how much has arrived as a cue to start again from nothing.
        if (request.getMethod() === "HEAD" && response.getStatus() >= 500) throw new Error("The server is away.");
      },
      onShouldRetry: (error, tries) => {
        const status = statusOf(error);
        const passing = PASSING_FAULTS.includes(status) || (status === 500 && tries < TRIES_AFTER_SERVER_ERROR);
        if (passing) this.#update({ state: "reconnecting" });
        return passing;
      },
      onProgress: (sent, size) => this.#update({ state: "sending", sent, size }),
      onError: (error) => {
        this.#update({ state: "failed", message: errorOf(statusOf(error), error.originalResponse?.getBody()).message });
      },
      onSuccess: ({ lastResponse }) => {
        this.#upload = null;
        forgetUnsent(this);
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
    forgetUnsent(this);
    this.#update({ state: "cancelled" });
    // If the server cannot be told, it clears the piece away by itself later.
    this.#upload?.abort(true).catch(() => {});
  }
}
