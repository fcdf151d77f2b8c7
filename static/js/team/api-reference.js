// The OpenAPI page. Calls tried here are made as the signed-in user.

import { apiUrl, csrfToken } from "../api.js";

const root = document.documentElement;

function followTheme() {
  const { theme } = root.dataset;
  const isDark = theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  root.classList.toggle("dark-mode", isDark);
}

document.addEventListener("themechange", followTheme);
followTheme();

window.SwaggerUIBundle({
  url: apiUrl("schema/"),
  dom_id: "#reference",
  defaultModelsExpandDepth: -1,
  validatorUrl: null, // It would send the schema's address to another site.
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = csrfToken();
    return request;
  },
});
