import { apiUrl } from "../../api.js";

/** Points the CSV and JSON links at the incidents that match `filters`. */
export function linkExports(filters) {
  for (const link of document.querySelectorAll("[data-export]")) {
    link.href = apiUrl(`incidents/export.${link.dataset.export}`, filters);
  }
}
