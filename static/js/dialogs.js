// Asking before acting, and forms that are sent through the API.

import { el } from "./dom.js";
import { toastError } from "./toast.js";

/** Resolves to whether the user pressed the button labelled `action`. */
export function confirmAction({ title, text, action, cancel = "Cancel", danger = false }) {
  const dialog = el(
    "dialog",
    { "aria-labelledby": "confirm-title", "aria-describedby": "confirm-text" },
    el(
      "form",
      { class: "stack", method: "dialog" },
      el("h2", { id: "confirm-title" }, title),
      el("p", { id: "confirm-text", class: "muted" }, text),
      el(
        "div",
        { class: "row end" },
        el("button", { class: "button" }, cancel),
        el("button", { class: `button ${danger ? "danger" : "primary"}`, value: "yes" }, action),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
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
