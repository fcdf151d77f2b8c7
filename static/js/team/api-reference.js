// The OpenAPI page. Calls tried here are made as the signed-in user.

import { api, csrfToken } from "../api.js";

const root = document.documentElement;

function followTheme() {
  const { theme } = root.dataset;
  const isDark = theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  root.classList.toggle("dark-mode", isDark);
}

document.addEventListener("themechange", followTheme);
followTheme();

const spec = await api.get("schema/");
// Calls take forms too, but Swagger UI would fill a form's every field with made-up values.
for (const { requestBody } of Object.values(spec.paths).flatMap(Object.values)) {
  const json = requestBody?.content["application/json"];
  if (json) requestBody.content = { "application/json": json };
}

window.SwaggerUIBundle({
  spec,
  dom_id: "#reference",
  defaultModelsExpandDepth: -1,
  validatorUrl: null, // It would send the schema's address to another site.
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = csrfToken();
    return request;
  },
});
