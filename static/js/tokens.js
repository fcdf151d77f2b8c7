// A user's own API tokens.

import { api } from "./api.js";
import { confirmAction, onSubmit } from "./dialogs.js";
import { on } from "./dom.js";
import { refreshRegions } from "./regions.js";
import { attempt, toast } from "./toast.js";

const form = document.getElementById("token-form");
const shownOnce = document.getElementById("new-token");
const secret = document.getElementById("token-secret");

onSubmit(form, async ({ name }) => {
  const made = await api.post("tokens/", { name });
  form.reset();
  secret.value = made.token;
  shownOnce.dataset.token = made.id;
  shownOnce.hidden = false;
  secret.select();
  await refreshRegions();
});

// Browsers offer the clipboard only over HTTPS and on this machine. Elsewhere the selected text can still be copied.
document.getElementById("copy-token").hidden = !navigator.clipboard;
on("click", "#copy-token", (button) =>
  attempt(button, async () => {
    await navigator.clipboard.writeText(secret.value);
    toast("Token copied.", { tone: "good" });
  }),
);

on("click", "[data-revoke]", async (button) => {
  const { revoke: id, name } = button.dataset;
  const question = { title: `Revoke ${name}?`, text: "Programs that use this token are refused from now on." };
  if (!(await confirmAction({ ...question, action: "Revoke", danger: true }))) return;
  attempt(button, async () => {
    await api.delete(`tokens/${id}/`);
    if (shownOnce.dataset.token === id) shownOnce.hidden = true;
    await refreshRegions();
  });
});
