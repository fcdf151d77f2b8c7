// Exports of evidence. A card follows each until its zip downloads, on whichever page this tab has moved to.

import { api } from "../api.js";
import { el, icon, on } from "../dom.js";
import { fileSize } from "../format.js";
import { attempt } from "../toast.js";

const POLL_MS = 500;
const RETRY_MS = 3000;
const SHOWN_MS = 20_000;
const STORE = `exports:${document.documentElement.dataset.user}`;

const following = new Set();
const remember = () => sessionStorage.setItem(STORE, JSON.stringify([...following]));
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const isUnderWay = ({ status }) => ["queued", "running"].includes(status);

function cardOf(id) {
  document.getElementById(`evidence-${id}`)?.remove();
  const [title, text] = [el("strong", {}, "Exporting"), el("p", { class: "muted small" })];
  const bar = el("progress", { "aria-label": "Export" });
  const cancel = el("button", { class: "button small" }, "Cancel");
  const buttons = el("div", { class: "row end" }, cancel);
  const card = el("div", { id: `evidence-${id}`, class: "card stack tight export-card" }, title, text, bar, buttons);
  document.getElementById("toasts").append(card);
  cancel.addEventListener("click", () =>
    attempt(cancel, async () => {
      await api.delete(`evidence/${id}/`);
      card.remove();
    }),
  );
  return { card, title, text, bar, buttons };
}

// The shelf is read aloud as it changes, so the same words are not set twice.
const say = (element, words) => element.textContent === words || (element.textContent = words);
const notice = (tone, words) => el("p", { class: `notice small ${tone}` }, icon("triangle-alert"), el("span", {}, words));

function showProgress({ title, text, bar }, evidence) {
  say(title, evidence.for_sharing ? "Making the blurred copy" : "Making the evidence zip");
  say(text, evidence.stage || "Waiting for its turn");
  if (evidence.progress) bar.value = evidence.progress;
}

function showOutcome({ card, title, text, bar, buttons }, evidence) {
  buttons.replaceChildren(el("button", { class: "button small", onclick: () => card.remove() }, "Close"));
  if (evidence.status !== "done") {
    say(title, "The export was not made");
    text.remove();
    return bar.replaceWith(notice("alarm", evidence.error || "It was cancelled."));
  }
  say(title, evidence.for_sharing ? "The blurred copy is ready" : "The evidence zip is ready");
  say(text, `${evidence.name}, ${fileSize(evidence.size)}`);
  bar.replaceWith(...evidence.warnings.slice(0, 3).map((words) => notice("warning", words)));
  // By its path, since behind a proxy the server may know itself by another address.
  const href = new URL(evidence.url).pathname;
  const link = el("a", { class: "button small", href, download: true }, "Download again");
  buttons.prepend(link);
  link.click();
  if (!evidence.warnings.length) setTimeout(() => card.matches(":hover, :focus-within") || card.remove(), SHOWN_MS);
}

async function follow(id, evidence) {
  if (following.has(id)) return;
  following.add(id);
  remember();
  const parts = cardOf(id);
  while (parts.card.isConnected && (!evidence || isUnderWay(evidence))) {
    if (evidence) {
      showProgress(parts, evidence);
      await pause(POLL_MS);
    }
    try {
      if (parts.card.isConnected) evidence = await api.get(`evidence/${id}/`);
    } catch (error) {
      if (error.status === 404) parts.card.remove();
      else await pause(RETRY_MS);
    }
  }
  following.delete(id);
  remember();
  if (parts.card.isConnected) showOutcome(parts, evidence);
  document.dispatchEvent(new Event("exported"));
}

// A button's data-evidence is "incidents/ID", or "cameras/ID" with data-after and data-before as ISO times.
// data-sharing asks for the blurred copy.
on("click", "[data-evidence]", (button, event) => {
  if (event.detail > 1) return;
  const { evidence: subject, after, before, sharing } = button.dataset;
  attempt(button, async () => {
    const evidence = await api.post(`${subject}/evidence/`, { after, before, for_sharing: sharing !== undefined });
    follow(evidence.id, evidence);
  });
});

for (const id of JSON.parse(sessionStorage.getItem(STORE)) ?? []) follow(id);
