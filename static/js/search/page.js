// The search page. The address holds the search, so that Back, a reload and a link all give it again.

import { api, apiUrl } from "../api.js";
import { el, icon } from "../dom.js";
import { counted } from "../format.js";
import { attempt } from "../toast.js";
import { askForArea } from "./area.js";
import { lengthOf, nameOf, whenOf } from "./describe.js";
import { noticesOf } from "./notices.js";
import { play } from "./player.js";

const FIELDS = ["q", "camera", "label", "after", "before", "area", "like"];
const POLL_MS = 2000;

const byId = (id) => document.getElementById(id);
const form = byId("search");
const cards = new Map(); // by passage, in the order shown
let answer;
let searching = new AbortController();
let poller;
let isPaged = false;

const inForm = () => Object.fromEntries(FIELDS.map((name) => [name, form.elements[name].value.trim()]));
const inAddress = () => Object.fromEntries(FIELDS.map((name) => [name, new URLSearchParams(location.search).get(name) ?? ""]));
const shownTracks = () => [...document.querySelectorAll(".search-result")].map((card) => card.track);

const forPlayer = {
  neighbour: (track, step) => shownTracks()[shownTracks().findIndex((each) => each.passage === track.passage) + step],
  changed: (track) => cards.get(track.passage)?.querySelector(".badge").replaceWith(badgeOf(track)),
  like: (track) => go({ like: track.id, q: "" }),
  closed: (track) => cards.get(track.passage)?.firstElementChild.focus(),
};

function badgeOf({ incident, confirmed }) {
  return el("span", { class: `badge ${confirmed ? "urgent" : "warning"}`, hidden: !incident }, confirmed ? "Incident" : "Flagged");
}

function cardOf(track) {
  const when = whenOf(track, { brief: true });
  const open = el(
    "button",
    { class: "search-open", type: "button", onclick: () => play(track, forPlayer) },
    el("span", { class: "thumbnail" }, icon("image"), el("img", { src: track.picture, alt: "", loading: "lazy" }), badgeOf(track)),
    el("span", { class: "truncate" }, el("strong", {}, nameOf(track)), el("span", { class: "muted small" }, ` · ${lengthOf(track)}`)),
    el("span", { class: "truncate small numeric", title: when }, when),
    el("span", { class: "truncate small muted" }, track.camera_name),
  );
  const label = { title: "More like this", "aria-label": `More like this: ${nameOf(track)}, ${when}` };
  const like = el("button", { class: "button small icon-only", type: "button", ...label, onclick: () => forPlayer.like(track) }, icon("scan"));
  return Object.assign(el("li", { class: "search-result" }, open, like), { track });
}

function showNotices(notices) {
  byId("notices").replaceChildren(...notices);
  byId("notices").hidden = !notices.length;
}

function showNothing(title, text) {
  const [heading, words] = byId("nothing").querySelectorAll("h2, p");
  [byId("nothing").hidden, heading.textContent, words.textContent] = [!title, title, text];
}

/** `tracks` are all that are to be shown. The cards of those that are shown already stay, and so does the focus. */
function showTracks(tracks) {
  const before = new Map(cards);
  cards.clear();
  for (const track of tracks.filter((each, at) => tracks.findIndex((other) => other.passage === each.passage) === at)) {
    const card = before.get(track.passage);
    const isSame = ["id", "fits", "started_at", "ended_at"].every((name) => card?.track[name] === track[name]);
    cards.set(track.passage, isSame ? card : cardOf(track));
  }
  const [fitting, others] = [true, false].map((fits) => [...cards.values()].filter((card) => card.track.fits === fits));
  const focused = document.activeElement;
  byId("fitting").replaceChildren(...fitting);
  byId("nearest").lastElementChild.replaceChildren(...others);
  focused.focus({ preventScroll: true });
  [byId("fitting").hidden, byId("nearest").hidden] = [!fitting.length, !others.length];
  byId("nearest-title").textContent = fitting.length ? "Less alike" : "The nearest";
  return { fitting: fitting.length, others: others.length };
}

function show(tracks) {
  const asked = inAddress();
  const { fitting, others } = showTracks(tracks);
  const isRanked = asked.q || asked.like;
  if (fitting) showNothing("");
  else if (asked.q && answer.words.state !== "ready") showNothing("Waiting for the text model", "This search runs as soon as it is here.");
  else if (others) showNothing("Nothing fits well", "Small or dark figures are hard to recognise, so look through the nearest, or search by area and time.");
  else if (answer.indexing) showNothing("Nothing found so far", "Results appear here as clips become searchable.");
  else if (Object.values(asked).some(Boolean)) showNothing("Nothing that moved matches", "Try a longer time, a larger area or fewer filters.");
  else showNothing("Nothing to search yet", "Whatever moves in your cameras' footage can be found here.");
  const count = `${counted(fitting, "result")}${answer.next && !others ? " so far" : ""}`;
  byId("summary").textContent = fitting ? `${count}, ${isRanked ? "best" : "latest"} first` : byId("nothing").querySelector("h2").textContent;
  byId("summary").classList.toggle("visually-hidden", !fitting);
  byId("more").hidden = !answer.next;
  showNotices(noticesOf(answer));
}

async function search({ isPoll = false } = {}) {
  searching.abort();
  clearTimeout(poller);
  const { signal } = (searching = new AbortController());
  document.body.classList.toggle("is-searching", !isPoll);
  try {
    const latest = await api.get("search/", inAddress(), { signal });
    // Results do not shift under somebody who is looking through them.
    const isInUse = isPaged || byId("player").open || scrollY > 0 || document.querySelector(".search-result:hover");
    const isHeld = isPoll && cards.size && isInUse;
    if (isHeld && latest.indexing) showNotices(noticesOf(latest));
    else if (isHeld) offerResults(latest);
    else {
      [answer, isPaged] = [latest, false];
      show(latest.results);
    }
    if (latest.indexing || latest.words.state === "downloading") poll();
  } catch (error) {
    if (signal.aborted) return;
    if (isPoll && !error.status) return poll();
    showTracks([]);
    showNotices([]);
    const isGone = error.status === 404;
    showNothing("This search could not be made", isGone ? "Its camera or its example is no longer here." : error.message);
    [byId("summary").textContent, byId("more").hidden] = ["This search could not be made", true];
    byId("summary").classList.add("visually-hidden");
  }
  document.body.classList.remove("is-searching");
}

function poll() {
  poller = setTimeout(() => (document.hidden ? poll() : search({ isPoll: true })), POLL_MS);
}

function offerResults(latest) {
  const again = el("button", { class: "button small", type: "button", onclick: () => search() }, "Search again");
  const news = el("p", { class: "notice small good" }, icon("circle-check"), el("span", {}, "More footage has become searchable."), again);
  showNotices([news, ...noticesOf(latest)]);
}

function fillForm(asked) {
  for (const name of FIELDS) form.elements[name].value = asked[name];
  byId("area-button").classList.toggle("is-set", Boolean(asked.area));
  byId("area-button").lastElementChild.textContent = asked.area ? "Change the area" : "Draw an area";
  byId("like-button").hidden = !asked.like;
  if (asked.like) byId("like-button").firstElementChild.src = apiUrl(`tracks/${Number(asked.like)}/picture/`);
  byId("clear").hidden = !Object.values(asked).some(Boolean);
}

function go(changes = {}) {
  const asked = { ...inForm(), ...changes };
  const query = new URLSearchParams(Object.entries(asked).filter(([, value]) => value));
  const url = new URL(query.size ? `?${query}` : location.pathname, location);
  if (url.href !== location.href) history.pushState(null, "", url);
  fillForm(asked);
  scrollTo(0, 0);
  search();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  go();
});
form.addEventListener("change", ({ target }) => {
  // An area belongs to one camera's picture. A year passes through 0002 as it is typed.
  if (target.name !== "q" && target.validity.valid) go(target.name === "camera" ? { area: "" } : {});
});
form.elements.q.addEventListener("input", ({ target }) => !target.value && inAddress().q && go());
byId("area-button").addEventListener("click", async () => {
  const changes = await askForArea(inForm());
  if (changes) go(changes);
});
for (const [id, names] of [["like-button", ["like"]], ["clear", FIELDS]]) {
  byId(id).addEventListener("click", () => {
    go(Object.fromEntries(names.map((name) => [name, ""])));
    form.elements.q.focus();
  });
}
byId("more").addEventListener("click", ({ currentTarget }) =>
  attempt(currentTarget, async () => {
    const [before, shown] = [answer, [...cards.values()].map((card) => card.track)];
    const next = await api.get(before.next);
    if (answer !== before) return;
    [answer, isPaged] = [next, true];
    show([...shown, ...next.results]);
    cards.get(next.results[0]?.passage)?.firstElementChild.focus();
  }),
);

function start() {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  fillForm(inAddress());
  search();
}

addEventListener("popstate", start);
start();
