// The uploads of one page: a queue of transfers, and the panel that shows them.

import { Idiomorph } from "../../vendor/idiomorph/idiomorph.esm.js";
import { el, icon, on } from "../dom.js";
import { counted, duration, fileSize } from "../format.js";
import { byName } from "./gather.js";
import { Transfer } from "./transfer.js";
import { forgetUnsent, noteUnsent, onUnsent } from "./unsent.js";

// Browsers open six connections to a server, and the page needs some of its own.
const AT_ONCE = 3;
const MOST_ROWS = 50;
const PACE_WINDOW_MS = 15000;

const sum = (transfers, field) => transfers.reduce((total, transfer) => total + transfer[field], 0);
const button = (action, label, attributes = {}) =>
  el("button", { class: "button small", "data-upload-action": action, ...attributes }, label);

function someNames(names) {
  const more = names.length - 3;
  return names.slice(0, 3).join(", ") + (more > 0 ? ` and ${more.toLocaleString("en")} more` : "");
}

function detail({ state, message, sent, size, clipId, name }) {
  if (state === "failed") return el("span", { class: "field-error", role: "alert" }, message);
  if (state === "duplicate") {
    return el(
      "span",
      { class: "muted small" },
      "Already on this camera. ",
      el("a", { href: `/clips/${clipId}/` }, "Open it"),
    );
  }
  const amount = sent < size ? `${fileSize(sent)} of ${fileSize(size)}` : "Finishing";
  const words = { preparing: "Preparing", reconnecting: "Connection lost. Trying again" }[state];
  return el(
    "div",
    { class: "meter" },
    el("progress", { max: size || 1, value: sent, "aria-label": `Upload of ${name}` }),
    el("span", { class: "muted small numeric" }, words ?? amount),
  );
}

function row(transfer, index) {
  const { name, state } = transfer;
  const label = `${transfer.isPending ? "Cancel" : "Dismiss"} ${name}`;
  return el(
    "li",
    { id: `upload-${index}`, "data-index": index },
    el("span", { class: "truncate", title: name }, name),
    detail(transfer),
    el(
      "span",
      { class: "row end" },
      state === "failed" && button("retry", "Try again"),
      button("cancel", icon("x"), { class: "button small quiet icon-only", "aria-label": label }),
    ),
  );
}

function unfinishedList(files) {
  const names = files.map(({ name, purpose }) => (purpose === "normal" ? `${name} (normal)` : name));
  return el(
    "div",
    {},
    el("p", { class: "hint" }, "Add the same files again to carry on from where they stopped."),
    el("p", { class: "upload-rows small", tabindex: 0 }, `Not finished: ${names.join(", ")}.`),
  );
}

export class UploadPanel {
  #transfers = [];
  #skipped = [];
  #unfinished = [];
  #pace = [];
  #drawing = false;

  /** `onAllSent` is called when the uploads have ended with no failure. */
  constructor({ element, camera, onAllSent = () => {} }) {
    Object.assign(this, { element, camera, onAllSent });
    // Leaving the page would stop the uploads. This listens on the window, so that a link's own handler goes first.
    window.addEventListener("click", (event) => {
      const link = event.target.closest?.("a[href]");
      const isPlain = !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey);
      if (!link || !isPlain || !this.isBusy || link.hash) return;
      event.preventDefault();
      window.open(link.href);
    });
    on("click", "[data-upload-action]", (pressed) => this.#act(pressed));
    window.addEventListener("beforeunload", (event) => this.isBusy && event.preventDefault());
    onUnsent(camera, (unsent) => {
      this.#unfinished = this.#unfinished.concat(unsent).sort((a, b) => byName(a.name, b.name));
      this.#changed();
    });
  }

  get isBusy() {
    return this.#transfers.some((transfer) => transfer.isPending);
  }

  add({ clips, skipped }, purpose) {
    if (!this.isBusy) {
      this.#transfers = this.#transfers.filter(({ state }) => state === "failed");
      this.#skipped = [];
    }
    const onChange = () => this.#changed();
    const known = new Map(this.#transfers.map((transfer) => [transfer.fingerprint, transfer]));
    for (const clip of clips) {
      const transfer = new Transfer({ clip, camera: this.camera, purpose, onChange });
      const earlier = known.get(transfer.fingerprint);
      // Two transfers of one file would both carry on the same upload.
      if (earlier?.isPending) continue;
      if (earlier?.state === "failed") earlier.state = "cancelled";
      this.#transfers.push(transfer);
      noteUnsent(transfer);
    }
    const added = new Set(this.#transfers.map(({ fingerprint }) => fingerprint));
    this.#unfinished = this.#unfinished.filter(({ fingerprint }) => !added.has(fingerprint));
    this.#skipped = this.#skipped.concat(skipped);
    this.#changed();
  }

  #act(pressed) {
    const action = pressed.dataset.uploadAction;
    const one = this.#transfers[pressed.closest("[data-index]")?.dataset.index];
    if (action === "retry") (one ? [one] : this.#withState("failed")).forEach((transfer) => transfer.retry());
    else if (one) one.cancel();
    else if (action === "cancel") this.#cancelPending();
    else {
      [...this.#unfinished, ...this.#transfers].forEach(forgetUnsent);
      this.#transfers = [];
      this.#skipped = [];
      this.#unfinished = [];
    }
    this.#changed();
  }

  #cancelPending() {
    // From the end, so that stopping one does not start the next.
    for (const transfer of this.#transfers.filter(({ isPending }) => isPending).reverse()) transfer.cancel();
  }

  #withState(...states) {
    return this.#transfers.filter(({ state }) => states.includes(state));
  }

  #changed() {
    if (this.#transfers.filter(({ isUnderWay }) => isUnderWay).length < AT_ONCE) {
      this.#transfers.find(({ state }) => state === "waiting")?.start();
    }
    if (!this.isBusy && this.#withState("done").length && !this.#withState("failed").length) this.onAllSent();
    if (this.#drawing) return;
    this.#drawing = true;
    requestAnimationFrame(() => {
      this.#drawing = false;
      this.#draw();
    });
  }

  #secondsLeft(sent, size) {
    const now = performance.now();
    this.#pace = [...this.#pace.filter((sample) => sample.at > now - PACE_WINDOW_MS), { at: now, sent }];
    const [first] = this.#pace;
    if (now - first.at < 3000 || sent <= first.sent) return null;
    return (((size - sent) / (sent - first.sent)) * (now - first.at)) / 1000;
  }

  #heading() {
    const title = (text) => el("h2", {}, text);
    if (this.isBusy) {
      const batch = this.#transfers.filter(({ state }) => state !== "failed" && state !== "cancelled");
      const [sent, size] = [sum(batch, "sent"), sum(batch, "size")];
      const left = this.#secondsLeft(sent, size);
      const facts = [
        `${this.#withState("done", "duplicate").length} of ${batch.length} sent`,
        `${fileSize(sent)} of ${fileSize(size)}`,
        left >= 10 && `about ${duration(left > 90 ? Math.round(left / 60) * 60 : left)} left`,
      ];
      return [
        el(
          "div",
          { class: "row spread" },
          el(
            "div",
            { class: "row" },
            title(`Uploading ${counted(batch.length, "clip")}`),
            el("span", { class: "muted small numeric" }, facts.filter(Boolean).join(" · ")),
          ),
          button("cancel", "Cancel all"),
        ),
        el("progress", { max: size || 1, value: sent, "aria-label": "All uploads" }),
        el("p", { class: "hint" }, "Keep this tab open. Until the uploads finish, its links open in a new tab."),
      ];
    }
    const [done, duplicates, failed] = ["done", "duplicate", "failed"].map((state) => this.#withState(state).length);
    const outcome = [
      done && `${counted(done, "clip")} uploaded`,
      duplicates && `${counted(duplicates, "clip")} already here`,
      failed && `${counted(failed, "upload")} failed`,
    ];
    const fallback = this.#unfinished.length ? counted(this.#unfinished.length, "unfinished upload") : "No footage found";
    return el(
      "div",
      { class: "row spread" },
      title(outcome.filter(Boolean).join(", ") || fallback),
      el("span", { class: "row" }, failed > 1 && button("retry", "Try all again"), button("close", "Dismiss")),
    );
  }

  #draw() {
    const rows = [...this.#transfers.entries()]
      .filter(([, transfer]) => transfer.isUnderWay || ["failed", "duplicate"].includes(transfer.state))
      .sort(([, a], [, b]) => (a.state === "duplicate") - (b.state === "duplicate"))
      .slice(0, MOST_ROWS)
      .map(([index, transfer]) => row(transfer, index));
    const content = el(
      "div",
      {},
      this.#heading(),
      rows.length > 0 && el("ul", { id: "upload-rows", class: "plain-list upload-rows" }, rows),
      this.#skipped.length > 0 && el("p", { class: "hint" }, `Left out, as not footage: ${someNames(this.#skipped)}.`),
      this.#unfinished.length > 0 && unfinishedList(this.#unfinished),
    );
    Idiomorph.morph(this.element, [...content.children], { morphStyle: "innerHTML" });
    const anyTransfer = this.#transfers.some(({ state }) => state !== "cancelled");
    this.element.hidden = !anyTransfer && !this.#skipped.length && !this.#unfinished.length;
  }
}
