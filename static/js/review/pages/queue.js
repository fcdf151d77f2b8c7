// The queue: the incidents of every camera, one key a decision.

import { api } from "../../api.js";
import { counted } from "../../format.js";
import { onEvent } from "../../live.js";
import { refreshRegions } from "../../regions.js";
import { defineCommands, startCommands } from "../common/commands.js";
import { fill, reveal } from "../common/fields.js";
import { oneAtATime } from "../common/one-at-a-time.js";
import { momentUrl } from "../playback/transport.js";
import { isWaiting } from "../incidents/incidents.js";
import { linkExports } from "./exports.js";
import { QueueFeed } from "./queue-feed.js";
import { QueueFilters } from "./queue-filters.js";
import { Workbench } from "./workbench.js";

const REST_MS = 1000;

const form = document.getElementById("filters");
const listPanel = document.getElementById("segments");
const filters = new QueueFilters(form, start);
let feed = null;

const bench = new Workbench({
  acrossClips: true,
  rows: () => feed.rows(filters.foldsSimilar),
  filters: () => feed.query,
  isOpen,
  countSimilar,
  onShow: (ids) => feed.freshen(ids),
  onNearEnd: () => feed.isHeldBack || feed.loadMore(),
  onNoneOpen: () => filters.showsWaiting && selection.select(null),
});
const { incidents, selection, viewer, decisions } = bench;

/** A verdict moves on to a decided row only in a list of old verdicts, and never to one just decided. */
function isOpen(incident) {
  if (filters.show === "quieted") return !incident.verdict;
  if (["confirmed", "false_alarm"].includes(filters.show)) return !decisions.hasTouched(incident.id);
  return isWaiting(incident);
}

/** The server counts a whole group, of which a filter may hide some. A group never spans cameras. */
function countSimilar(incident) {
  if (!filters.hidesSome) return Math.max(incident.group_size - 1, 0);
  const count = feed.countSimilar(incident);
  return count && feed.hasMore ? `${count} or more` : count;
}

// What was decided here stays in the list, with its verdict, so that rows don't shift and a slip can be seen.
const isDecided = (id) => decisions.hasTouched(id) && Boolean(incidents.get(id)?.verdict);
const refresh = oneAtATime(() => feed.reload(), REST_MS);
const refreshUnjudged = oneAtATime(refreshRegions, REST_MS);

/** A filter by time cannot rule out what has no time, so the page says how much of that there is. */
const countUndated = oneAtATime(async () => {
  const { after, before, ...others } = filters.query;
  const query = { ...others, undated: "true" };
  const { count } = after || before ? await api.get("incidents/count/", query).catch(() => ({})) : {};
  const address = new URLSearchParams(location.search);
  for (const name of ["recorded_after", "recorded_before"]) address.delete(name);
  address.set("undated", "true");
  for (const link of document.querySelectorAll("a[data-field=undated]")) link.search = address;
  fill(document, { undated: `${counted(count ?? 0, "incident")} ${count === 1 ? "is" : "are"}` });
  reveal(document, { undated: count });
}, REST_MS);

function start() {
  countUndated();
  feed?.removeEventListener("change", bench.render);
  feed = new QueueFeed(incidents, filters.query, { isDecided, holds: selection.holds });
  feed.addEventListener("change", bench.render);
  selection.untickAll();
  selection.select(null);
  listPanel.querySelector(".segment-scroller").scrollTop = 0;
  linkExports(filters.query);
  feed.reload();
}

/** Why there is no incident to show, as a `data-when` of the stage. */
function vacancy() {
  if (feed.error) return "error";
  if (!feed.isLoaded || feed.hasMore) return "loading";
  return filters.hidesSome && !feed.ids.length ? "no-match" : "caught-up";
}

let shownVacancy = null;

function render() {
  const { rows, current } = selection;
  if (!current && incidents.heirOf(selection.currentId)) return; // the workbench is about to go there
  const first = !current && (filters.showsWaiting ? rows.find(isWaiting) : rows[0]);
  if (first) return selection.select(first.id);

  const state = current ? null : vacancy();
  if (state && state !== shownVacancy) viewer.close(state, feed.error?.message);
  if (state === "caught-up" && state !== shownVacancy) refreshUnjudged();
  if (state === "loading") feed.loadMore();
  shownVacancy = state;

  const count =
    feed.count === null
      ? ""
      : filters.showsWaiting
        ? `${feed.count.toLocaleString("en")} waiting`
        : counted(feed.count, "incident");
  const hiddenFilters = filters.narrowing.filter((field) => field.closest("[popover]")).length;
  fill(document, { count, "filter-count": hiddenFilters, error: feed.error?.message ?? "" });
  reveal(form, { "filter-count": hiddenFilters, clear: filters.narrowing.length });
  reveal(listPanel, {
    loading: !feed.isLoaded && !feed.error,
    stale: feed.error && rows.length,
    more: feed.isHeldBack,
  });
  document.querySelector(".workbench").classList.toggle("is-empty", !rows.length && state !== "loading");
}

onEvent(({ type }) => {
  if (["segments", "connected"].includes(type)) [refresh, countUndated].forEach((update) => update());
  if (["changed", "connected"].includes(type) && shownVacancy === "caught-up") refreshUnjudged();
});
defineCommands({
  "open-clip": { run: () => location.assign(momentUrl(bench)), enabled: () => bench.player.footage !== null },
  "load-more": { run: () => feed.loadMore() },
  reload: {
    run() {
      refresh();
      if (selection.current) selection.select(selection.currentId);
    },
  },
});
bench.addEventListener("render", render);
start();
startCommands();
