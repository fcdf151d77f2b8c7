// Keeps server-rendered parts of a page current. An element with an id and `data-region` is replaced by its twin
// from a new copy of the page, keeping focus, scroll position and open menus.

import { Idiomorph } from "../vendor/idiomorph/idiomorph.esm.js";
import { localizeTimes } from "./format.js";
import { fetchPage, report } from "./freshness.js";
import { onEvent } from "./live.js";

const SHORTEST_REST_MS = 400;
const LONGEST_REST_MS = 2000;
const REST_PER_LOAD = 6;
const RETRY_MS = 3000;
const EXPIRY_MS = 15_000;

let latest = Promise.resolve();
let waiting = null;
let retry;

// What the user has opened, ticked or pressed is unknown to the server.
const OWN_STATE = ["open", "checked", "aria-busy"];
const callbacks = { beforeAttributeUpdated: (name) => !OWN_STATE.includes(name) };

async function load() {
  const address = location.href;
  const { page, trouble } = await fetchPage();
  report("page", trouble);
  clearTimeout(retry);
  if (trouble && trouble !== "gone") retry = setTimeout(refreshRegions, RETRY_MS);
  if (trouble || address !== location.href) return;
  // Idiomorph would leave whatever has the focus as it was: a button's label, or a whole table.
  const ignoreActiveValue = document.activeElement.matches("input, textarea, select");
  localizeTimes(page);
  for (const region of document.querySelectorAll("[data-region]")) {
    const twin = page.getElementById(region.id);
    if (twin) Idiomorph.morph(region, twin, { callbacks, ignoreActiveValue });
  }
  document.dispatchEvent(new Event("regionsrefreshed"));
}

/** Resolves once the regions show all that had happened by the time of the call. Bursts of calls share a request. */
export function refreshRegions() {
  const start = () => {
    waiting = null;
    return load();
  };
  latest = waiting ??= latest.then(start, start);
  return latest;
}

/** Refreshes the regions after each live event that `concernsPage`. Returns a function that stops this. */
export function followEvents(concernsPage = () => true) {
  let isStale = false;
  let isResting = false;
  let isStopped = false;

  async function catchUp() {
    if (!isStale || isResting || isStopped || document.hidden) return;
    [isStale, isResting] = [false, true];
    const began = performance.now();
    await refreshRegions().catch(reportError);
    // The server may share its cores with the workers, so the slower it answers, the less often it is asked.
    const rest = Math.min(SHORTEST_REST_MS + REST_PER_LOAD * (performance.now() - began), LONGEST_REST_MS);
    setTimeout(() => {
      isResting = false;
      catchUp();
    }, rest);
  }

  onEvent((event) => {
    isStale ||= event.type === "connected" || ("camera" in event && concernsPage(event));
    catchUp();
  });
  // With every worker dead, no event comes to say that a camera is no longer live.
  setInterval(() => {
    isStale ||= document.querySelector("[data-expires]") !== null;
    catchUp();
  }, EXPIRY_MS);
  document.addEventListener("visibilitychange", catchUp);
  return () => (isStopped = true);
}
