// Ties each command to its keys, to the buttons that name it in `data-command`, and to the help dialog.

import { el, on } from "../../dom.js";
import { SHORTCUTS } from "./shortcuts.js";

const KEY_CAPS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const DOUBLE_TAP_MS = 400;
const TEXT_FIELDS = "textarea, select, input:not([type=checkbox])";

const shortcuts = {};
const commands = new Map();

const capsOf = (key) => key.split(/\+(?=.)/).map((part) => KEY_CAPS[part] ?? part);

/** The key as SHORTCUTS spells it. Caps Lock, and the Shift or AltGr that a layout needs for a sign, make no difference. */
function spell(event) {
  const isLetter = /^[a-z]$/i.test(event.key);
  const name = event.key === " " ? "Space" : isLetter ? event.key.toUpperCase() : event.key;
  if (event.getModifierState("AltGraph") || (event.altKey && "[]".includes(name) && !event.metaKey)) return name;
  const control = event.ctrlKey || event.metaKey ? "Ctrl+" : "";
  const shift = event.shiftKey && (isLetter || name.length > 1) ? "Shift+" : "";
  return `${control}${event.altKey ? "Alt+" : ""}${shift}${name}`;
}

function run(name) {
  const command = commands.get(name);
  if (command.enabled?.() === false) command.refused?.();
  else command.run();
  refreshCommands();
}

/** Each command has `run`. It may have `enabled` and `pressed`, and `refused`, which runs when it is not enabled. */
export function defineCommands(definitions) {
  for (const [name, command] of Object.entries(definitions)) commands.set(name, command);
}

export function refreshCommands() {
  for (const button of document.querySelectorAll("[data-command]")) {
    const command = commands.get(button.dataset.command);
    // Not `disabled`, which would throw a keyboard user's focus away.
    button.ariaDisabled = command.enabled?.() === false ? "true" : null;
    if (command.pressed) button.ariaPressed = command.pressed();
  }
}

function onKey(event) {
  if (event.isComposing || document.querySelector("dialog[open], .menu:popover-open")) return;
  if (event.target.matches(TEXT_FIELDS)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = spell(event);
  if (key === "Space" && event.target.matches("button, input, summary")) return;
  const name = [...commands.keys()].find((each) => shortcuts[each]?.keys.includes(key));
  if (!name) return;
  event.preventDefault();
  // A key that is held down must not decide a row of segments that nobody has seen.
  if (!event.repeat || shortcuts[name].repeats) run(name);
}

function helpSection([title, group]) {
  const rows = Object.entries(group)
    .filter(([name]) => commands.has(name))
    .flatMap(([, { keys, label }]) => [
      el("dt", {}, label),
      el(
        "dd",
        {},
        keys.map((key) => el("kbd", {}, capsOf(key).join(" "))),
      ),
    ]);
  return el("section", {}, el("h3", {}, title), el("dl", {}, rows));
}

/** Call once every command is defined. `groups` are the page's shortcuts, laid out like SHORTCUTS. */
export function startCommands(groups = SHORTCUTS) {
  Object.assign(shortcuts, ...Object.values(groups));
  const help = document.getElementById("help");
  defineCommands({ help: { run: () => help.showModal() } });
  help.querySelector(".shortcuts").append(...Object.entries(groups).map(helpSection));

  for (const button of document.querySelectorAll("[data-command]")) {
    const shortcut = shortcuts[button.dataset.command];
    if (!shortcut) continue;
    button.title = `${shortcut.label} (${capsOf(shortcut.keys[0]).join(" ")})`;
    button.ariaKeyShortcuts = shortcut.keys[0];
    if (!button.textContent.trim()) button.ariaLabel = shortcut.label;
  }

  document.addEventListener("keydown", onKey);

  // "mouse", "pen" or "touch"; null while the keyboard is in use.
  let pointer = null;
  document.addEventListener("pointerdown", (press) => (pointer = press.pointerType), { capture: true });
  document.addEventListener("keydown", () => (pointer = null), { capture: true });

  let lastClick = { button: null };
  on("click", "[data-command]", (button, { detail, timeStamp }) => {
    // Not every browser counts taps in `detail`.
    const isSecondTap = pointer === "touch" && button === lastClick.button && timeStamp - lastClick.at < DOUBLE_TAP_MS;
    lastClick = { button, at: timeStamp };
    const name = button.dataset.command;
    if (!(shortcuts[name]?.once && (detail > 1 || isSecondTap))) run(name);
  });

  // A control that was used with the mouse gives the keys back: Space must play, not press it again.
  on("click", "main :is(button, [type=checkbox])", (control) => pointer && control.blur());
  on("change", "main select", (select) => pointer && select.blur());
  refreshCommands();
}
