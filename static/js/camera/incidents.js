// Pictures of the confirmed incidents that a setting would lose.

import { api } from "../api.js";
import { el } from "../dom.js";

const MOST_PICTURES = 6;

export async function incidentPictures(ids, signal) {
  const segments = await Promise.all(
    ids.slice(0, MOST_PICTURES).map((id) => api.get(`segments/${id}/`, {}, { signal })),
  );
  const picture = ({ id, clip, clip_name: name, thumbnail }) =>
    el(
      "a",
      { class: "thumbnail", href: `/clips/${clip}/?segment=${id}`, title: name },
      el("img", { src: thumbnail, alt: `Confirmed incident in ${name}` }),
    );
  return el("span", { class: "lost-incidents" }, segments.map(picture));
}
