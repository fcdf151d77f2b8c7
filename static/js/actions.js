// Buttons and forms that make one API call, filters of lists, and regions that keep themselves current.

import { api } from "./api.js";
import { confirmAction, onSubmit } from "./dialogs.js";
import { on } from "./dom.js";
import { refreshRegions } from "./regions.js";
import { attempt, toast } from "./toast.js";
import { showSecretOf } from "./secrets.js";

const POLL_MS = 2000;

// data-call="METHOD path" sends data-body. With data-ask and data-warning it asks first.
// Afterwards it says data-done, or leaves for data-then.
on("click", "[data-call]", async (button, event) => {
  // By a double click's second half, another button may stand here: Retry in place of Cancel.
  if (event.detail > 1) return;
  const { call, body, ask, warning, done, then } = button.dataset;
  const [method, path] = call.split(" ");
  const question = { title: ask, text: warning, action: button.textContent.trim() };
  const danger = method === "delete" || button.matches(".danger");
  if (ask && !(await confirmAction({ ...question, danger }))) return;
  attempt(button, async () => {
    const answer = await api[method](path, body && JSON.parse(body));
    if (then) return location.assign(then);
    if (done) toast(done, { tone: "good" });
    await refreshRegions();
    showSecretOf(answer);
  });
});

// data-post="path" sends the form's fields. What was typed is then cleared, and what was chosen stays.
for (const form of document.querySelectorAll("form[data-post]")) {
  onSubmit(form, async (values) => {
    const answer = await api.post(form.dataset.post, values);
    for (const field of form.elements) if (field.type === "text") field.value = "";
    form.closest("dialog")?.close();
    showSecretOf(answer);
    await refreshRegions();
  });
}

on("change", "[data-filters]", (form) => {
  // Days are the reader's own, like the times that the page shows.
  if (form.elements.zone) form.elements.zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(chosen)}`);
  refreshRegions();
});

if (document.querySelector("[data-poll]")) setInterval(() => document.hidden || refreshRegions(), POLL_MS);
