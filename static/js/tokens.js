// A user's own API tokens.

import { api } from "./api.js";
import { onSubmit } from "./dialogs.js";
import { refreshRegions } from "./regions.js";
import "./actions.js";
import { showSecretOf } from "./secrets.js";

const form = document.getElementById("token-form");

onSubmit(form, async ({ name }) => {
  showSecretOf(await api.post("tokens/", { name }));
  form.reset();
  await refreshRegions();
});
