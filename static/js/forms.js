// Plain forms (signing in and out, passwords) send the present CSRF token, not the one that they were drawn with.

import { csrfToken } from "./api.js";
import { on } from "./dom.js";

on("submit", "form:has([name=csrfmiddlewaretoken])", (form) => {
  const field = form.elements.csrfmiddlewaretoken;
  field.value = csrfToken() || field.value;
});
