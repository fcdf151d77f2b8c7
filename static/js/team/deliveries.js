// The delivery log.

import { api } from "../api.js";
import { on } from "../dom.js";
import { attempt } from "../toast.js";
import "../actions.js";

on("click", "[data-inspect]", (button) =>
  attempt(button, async () => {
    const { payload } = await api.get(`deliveries/${button.dataset.inspect}/`);
    document.getElementById("payload").textContent = JSON.stringify(payload, null, 2);
    document.getElementById("payload-dialog").showModal();
  }),
);
