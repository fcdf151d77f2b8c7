// One user's roles and tokens.

import { api } from "../api.js";
import { onSubmit } from "../dialogs.js";
import { refreshRegions } from "../regions.js";
import "../actions.js";
import { showSecretOf } from "../secrets.js";

const form = document.getElementById("token-form");

onSubmit(form, async (values) => {
  const token = await api.post("tokens/", values);
  form.reset();
  form.closest("dialog").close();
  showSecretOf(token);
  await refreshRegions();
});
