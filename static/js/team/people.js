// Inviting someone.

import { api } from "../api.js";
import { onSubmit } from "../dialogs.js";
import { showSecretOf } from "../secrets.js";

const form = document.getElementById("invite-form");

onSubmit(form, async ({ username, admin }) => {
  const person = await api.post("users/", { username, admin: Boolean(admin) });
  form.closest("dialog").close();
  await showSecretOf(person);
  location.assign(`${person.id}/`);
});
