// Asking before acting, and forms that are sent through the API.

import { el, nextEvent } from "./dom.js";
import { toastError } from "./toast.js";

/** Shows a dialog until one of its `buttons` is pressed, and resolves to that button's value. */
export async function showDialog({ title, text, field, buttons }) {
  const form = el(
    "form",
    { class: "stack", method: "dialog" },
    el("h2", { id: "dialog-title" }, title),
    el("p", { id: "dialog-text", class: "muted" }, text),
    field,
    el("div", { class: "row end" }, buttons),
  );
  const labels = { "aria-labelledby": "dialog-title", "aria-describedby": "dialog-text" };
  const dialog = document.body.appendChild(el("dialog", { class: field && "roomy", ...labels }, form));
  dialog.showModal();
  await nextEvent(dialog, ["close"]);
  dialog.remove();
  return dialog.returnValue;
}

/** Resolves to whether the user pressed the button labelled `action`. */
export async function confirmAction({ title, text, action, cancel = "Cancel", danger = false }) {
  const yes = el("button", { class: `button ${danger ? "danger" : "primary"}`, value: "yes" }, action);
  return (await showDialog({ title, text, buttons: [el("button", { class: "button" }, cancel), yes] })) === "yes";
}

function clearErrors(form) {
  form.querySelectorAll(".field-error").forEach((message) => message.remove());
  for (const field of form.elements) field.ariaInvalid = null;
}

function showErrors(form, error) {
  const say = (text) => el("p", { class: "field-error", role: "alert" }, text);
  const named = Object.entries(error.fields ?? {}).filter(([name]) => form.elements[name]?.closest?.(".field"));
  for (const [name, messages] of named) {
    form.elements[name].ariaInvalid = "true";
    form.elements[name].closest(".field").append(say(messages.join(" ")));
  }
  if (named.length) form.elements[named[0][0]].focus();
  else form.lastElementChild.before(say(error.message));
}

/** Sends `form` by `send(values)`. What the API refuses is shown beside its field, and what was typed stays. */
export function onSubmit(form, send) {
  const dialog = form.closest("dialog");
  dialog?.addEventListener("close", () => clearErrors(form));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    clearErrors(form);
    form.ariaBusy = "true";
    try {
      await send(Object.fromEntries(new FormData(form)));
    } catch (error) {
      if (dialog && !dialog.open) toastError(error);
      else showErrors(form, error);
    } finally {
      form.ariaBusy = null;
    }
  });
}
