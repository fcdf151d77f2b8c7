// Keeps server-rendered parts of a page current. An element with an id and `data-region` is replaced by its twin
// from a new copy of the page, keeping focus, scroll position and open menus.

import { Idiomorph } from "../vendor/idiomorph/idiomorph.esm.js";
import { localizeTimes } from "./format.js";

const REST_MS = 300;

let latest = Promise.resolve();
let waiting = null;

// What the user has opened, ticked or pressed is unknown to the server.
const OWN_STATE = ["open", "checked", "aria-busy"];
const callbacks = { beforeAttributeUpdated: (name) => !OWN_STATE.includes(name) };

async function load() {
  const address = location.href;
  const response = await fetch(address, { redirect: "manual" }).catch(() => null);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (address !== location.href) return;
  localizeTimes(page);
  for (const region of document.querySelectorAll("[data-region]")) {
    const twin = page.getElementById(region.id);
    if (twin) Idiomorph.morph(region, twin, { callbacks, ignoreActiveValue: true });
  }
  document.dispatchEvent(new Event("regionsrefreshed"));
}

/** Resolves once the regions show all that had happened by the time of the call. Bursts of calls share a request. */
export function refreshRegions() {
  if (!waiting) {
    waiting = latest.then(() => {
      waiting = null;
      return load();
    });
    const rest = () => new Promise((resolve) => setTimeout(resolve, REST_MS));
    latest = waiting.then(rest, rest);
  }
  return waiting;
}
