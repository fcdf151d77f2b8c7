// Giving someone a role on a camera.

import { api } from "../api.js";
import { onSubmit } from "../dialogs.js";
import { refreshRegions } from "../regions.js";
import "../actions.js";

const form = document.getElementById("grant-form");

onSubmit(form, async (values) => {
  await api.post("grants/", values);
  form.elements.username.value = "";
  await refreshRegions();
});
