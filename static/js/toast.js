// Short messages in a corner of the page.

import { el, icon } from "./dom.js";

const SHOWN_MS = 7000;
const MOST_AT_ONCE = 3;
const ICONS = { accent: "info", good: "circle-check", warning: "triangle-alert", alarm: "circle-alert" };

/** Shows `text`, with a link to `url` if given. Errors (tone "alarm") stay until closed. */
export function toast(text, { tone = "accent", url } = {}) {
  const shelf = document.getElementById("toasts");
  const close = () => element.remove();
  const element = el(
    "div",
    { class: `toast ${tone}` },
    icon(ICONS[tone]),
    el("p", {}, text),
    url && el("a", { class: "button small", href: url }, "Open"),
    el("button", { class: "button small quiet icon-only", "aria-label": "Dismiss", onclick: close }, icon("x")),
  );

  shelf.append(element);
  const shown = shelf.querySelectorAll(".toast");
  if (shown.length > MOST_AT_ONCE) (shelf.querySelector(".toast:not(.alarm)") ?? shown[0]).remove();

  const expire = () => (element.matches(":hover, :focus-within") ? setTimeout(expire, SHOWN_MS) : close());
  if (tone !== "alarm") setTimeout(expire, SHOWN_MS);
  return { close };
}

export function toastError(error) {
  if (error.name !== "AbortError") toast(error.message, { tone: "alarm" });
}

/** Runs `work`, with `button` marked busy and deaf to a second press meanwhile. A failure becomes a toast. */
export async function attempt(button, work) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    toastError(error);
  } finally {
    button.ariaBusy = null;
  }
}
