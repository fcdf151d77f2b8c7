// What every signed-in page does: the theme, notices, dialogs and menus.

import { on } from "./dom.js";
import { localizeTimes } from "./format.js";
import { onEvent } from "./live.js";
import "./reports/evidence.js";
import { toast } from "./toast.js";

const YEAR_SECONDS = 365 * 24 * 3600;
const root = document.documentElement;

function markTheme() {
  for (const button of document.querySelectorAll("[data-set-theme]")) {
    button.ariaPressed = button.dataset.setTheme === root.dataset.theme;
  }
}

on("click", "[data-set-theme]", (button) => {
  root.dataset.theme = button.dataset.setTheme;
  // In a cookie, so that the server draws the next page in this theme from the start.
  document.cookie = `theme=${root.dataset.theme}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
  markTheme();
  // For canvases, which CSS does not repaint.
  document.dispatchEvent(new Event("themechange"));
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
  document.dispatchEvent(new Event("themechange")),
);

on("click", "[data-open-dialog]", (button) => document.getElementById(button.dataset.openDialog).showModal());
on("click", "[data-close-dialog]", (button) => button.closest("dialog").close());
on("click", ".menu .menu-item", (item) => item.closest(".menu").hidePopover());

// A picture that cannot be loaded gives way to the icon behind it.
for (const type of ["load", "error"]) {
  const show = ({ target }) => target.matches?.(".thumbnail > img") && (target.hidden = type === "error");
  document.addEventListener(type, show, { capture: true });
}

onEvent((event) => event.type === "notice" && toast(event.text, { url: event.url, tone: event.urgent ? "alarm" : "accent" }));
// Back may bring a page out of memory just as it was left.
addEventListener("pageshow", (event) => event.persisted && location.reload());
// Signed out, reloading leads to the sign-in page and back here.
on("click", "[data-reload]", () => location.reload());

for (const message of document.querySelectorAll("[data-message]")) {
  toast(message.textContent, { tone: message.dataset.message === "error" ? "alarm" : "good" });
}
markTheme();
localizeTimes(document);
