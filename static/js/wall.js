// The wall: each live camera's newest picture, with its boxes and its last half minute of scores.

import { on } from "./dom.js";
import { connect } from "./live.js";
import { followEvents, refreshRegions } from "./regions.js";

const HISTORY_MS = 30_000;
const GAP_MS = 2000; // between two scores, that the curve does not bridge
const STALE_MS = 5000; // after which a picture must not pass for the present
const NARROWEST_TILE = 280;
const [CAPTION, GUTTER] = [42, 12];
const RED = "#f03030";
const NEWLINE = 10;

const cameras = new Map(); // by id: the newest message, its picture, when it came, and the scores so far
const clocks = new Map();

function timeOfDay(isoText, timeZone) {
  if (!clocks.has(timeZone)) {
    const known = Intl.supportedValuesOf("timeZone").includes(timeZone) || timeZone === "UTC";
    clocks.set(timeZone, new Intl.DateTimeFormat(undefined, { timeStyle: "medium", ...(known && { timeZone }) }));
  }
  return clocks.get(timeZone).format(new Date(isoText));
}

async function receive(blob) {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  const end = bytes.indexOf(NEWLINE);
  const facts = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const picture = await createImageBitmap(blob.slice(end + 1));
  const [before, at] = [cameras.get(facts.camera), Date.parse(facts.at)];
  if (before && at < before.at && before.at - at < HISTORY_MS) return picture.close(); // overtaken while it was decoded
  before?.picture.close();
  const history = (before?.history ?? []).filter((point) => point.at > at - HISTORY_MS && point.at < at);
  if (facts.score !== null) history.push({ at, score: facts.score });
  cameras.set(facts.camera, { facts, at, picture, history, cameAt: performance.now() });
  const tile = document.getElementById(`tile-${facts.camera}`);
  if (tile) paint(tile);
}

function paint(tile) {
  const camera = cameras.get(Number(tile.dataset.camera));
  const isStale = markIfStale(tile);
  if (!camera) return;
  const { facts, picture, history } = camera;
  const [screen, curve] = tile.querySelectorAll("canvas");
  [screen.width, screen.height] = [picture.width, picture.height];
  const pen = screen.getContext("2d");
  const scale = picture.width / facts.width;
  pen.drawImage(picture, 0, 0);
  [pen.strokeStyle, pen.lineWidth] = [RED, Math.max(2, picture.height / 160)];
  for (const { x, y, w, h } of facts.boxes) pen.strokeRect(x * scale, y * scale, w * scale, h * scale);

  const incident = isStale ? null : facts.incident;
  const badge = tile.querySelector(".tile-incident");
  tile.classList.toggle("has-incident", Boolean(incident));
  [badge.hidden, badge.textContent] = [!incident, incident?.reason ?? ""];
  tile.querySelector(".tile-clock").textContent = timeOfDay(facts.at, tile.dataset.zone);
  tile.querySelector(".tile-score").hidden = facts.score === null || isStale;
  tile.querySelector("[data-score]").textContent = facts.score?.toFixed(2) ?? "";
  drawCurve(curve, history, camera.at, facts.threshold);
}

function markIfStale(tile) {
  const cover = tile.querySelector(".tile-cover");
  const camera = cameras.get(Number(tile.dataset.camera));
  const isStale = !camera || performance.now() - camera.cameAt > STALE_MS;
  cover.hidden = !isStale && !("isSilent" in cover.dataset);
  return isStale;
}

function drawCurve(canvas, history, now, threshold) {
  const [width, height] = [128, 48];
  Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  const y = (score) => 2 + (1 - score) * (height - 4);
  [pen.strokeStyle, pen.fillStyle] = [getComputedStyle(canvas).color, "#8a94a1"];
  for (let x = 0; x < width; x += 8) pen.fillRect(x, y(threshold) - 1, 4, 2);
  [pen.lineWidth, pen.lineJoin] = [3, "round"];
  pen.beginPath();
  history.forEach(({ at, score }, index) => {
    const follows = index > 0 && at - history[index - 1].at < GAP_MS;
    pen[follows ? "lineTo" : "moveTo"](width * (1 - (now - at) / HISTORY_MS), y(score));
  });
  pen.stroke();
}

/** The number of columns that gives the largest tiles with all in view, or else the smallest that can be read. */
function arrange() {
  const list = document.getElementById("tiles");
  if (!list) return;
  const count = list.children.length;
  const isFull = document.fullscreenElement === list;
  const width = list.clientWidth - (isFull ? 2 * GUTTER : 0);
  const height = innerHeight - (isFull ? 0 : list.getBoundingClientRect().top + scrollY) - 2 * GUTTER;
  const across = (columns) => (width + GUTTER) / columns - GUTTER;
  const fitting = (columns) => {
    const tall = (height + GUTTER) / Math.ceil(count / columns) - GUTTER - CAPTION;
    return Math.min(across(columns), (tall * 16) / 9);
  };
  const most = Math.min(count, Math.max(1, Math.floor((width + GUTTER) / (NARROWEST_TILE + GUTTER))));
  const choices = Array.from({ length: most }, (_, index) => index + 1);
  const best = choices.reduce((one, other) => (fitting(other) > fitting(one) ? other : one));
  const fits = fitting(best) >= NARROWEST_TILE;
  list.style.setProperty("--columns", fits ? best : most);
  list.style.setProperty("--tile-width", fits ? `${Math.floor(fitting(best))}px` : "1fr");
}

function paintAll() {
  arrange();
  document.querySelectorAll(".tile").forEach(paint);
}

// Workers encode pictures only while a wall is open, so one that nobody can see hangs up.
let socket;
function followVisibility() {
  socket?.close();
  socket = document.hidden ? null : connect("/ws/wall/", { onBinary: (blob) => receive(blob).catch(reportError) });
}

on("click", "#fill-screen", () => document.getElementById("tiles").requestFullscreen?.());
document.addEventListener("visibilitychange", followVisibility);
document.addEventListener("regionsrefreshed", paintAll);
document.addEventListener("fullscreenchange", arrange);
addEventListener("resize", arrange);
setInterval(paintAll, 1000);
// With every worker gone, nobody sends news of the silence.
setInterval(() => !document.hidden && document.querySelector(".tile-cover:not([hidden])") && refreshRegions(), 10_000);
followEvents((event) => event.type === "changed" && event.clip === null);
followVisibility();
paintAll();
