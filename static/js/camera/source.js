// A camera's source and the room for its footage, on its Settings page. A new address is tried before it is saved.

import { api } from "../api.js";
import { confirmAction, onSubmit } from "../dialogs.js";
import { el, pageData } from "../dom.js";
import { refreshRegions } from "../regions.js";
import { toast } from "../toast.js";
import { cameraPath } from "./common.js";
import { isSame, Setting } from "./setting.js";

const KINDS = ["stream_url", "watch_folder"];
const SAVED = { stream_url: "Saved. Connecting to the camera.", watch_folder: "Saved. The folder is being watched." };

const form = document.getElementById("source-form");
const [button, anyway, preview] = ["source-button", "save-anyway", "stream-preview"].map((id) =>
  document.getElementById(id),
);
const sourceIn = (values) => Object.fromEntries(KINDS.map((name) => [name, values(name)]));
const chosen = () => sourceIn((name) => (form.elements.kind.value === name ? form.elements[name].value.trim() : ""));
const current = () => sourceIn((name) => pageData("saved-source")[name]);

let seen;
let tried = {}; // the address, and whether it gave a picture
let isForced = false;

function needsTrying() {
  const { stream_url: address } = chosen();
  if (form.elements.kind.value !== "stream_url" || (address && address === seen.stream_url)) return false;
  return !(tried.address === address && tried.works);
}

function showWhatApplies() {
  for (const field of form.querySelectorAll("[data-kind]")) {
    field.hidden = form.elements[field.dataset.kind].disabled = field.dataset.kind !== form.elements.kind.value;
  }
  const wasTried = tried.address === chosen().stream_url;
  button.textContent = needsTrying() ? "Show preview" : "Save source";
  button.classList.toggle("primary", !isSame(chosen(), seen));
  preview.hidden = !wasTried || tried.works === false;
  anyway.hidden = !(wasTried && tried.isUnreachable);
}

function show(source) {
  [seen, tried] = [source, {}];
  for (const name of KINDS) form.elements[name].value = source[name];
  for (const radio of form.elements.kind) radio.checked = radio.value === (KINDS.find((name) => source[name]) ?? "");
  showWhatApplies();
}

async function tryAddress(address) {
  tried = { address };
  preview.replaceChildren(el("p", { class: "row muted" }, el("span", { class: "spinner" }), "Asking the camera…"));
  showWhatApplies();
  try {
    const seen = await api.post(`${cameraPath}stream-preview/`, { stream_url: address });
    const facts = [seen.codec, `${seen.width}×${seen.height}`, seen.rate && `${seen.rate} frames/s`].filter(Boolean);
    preview.replaceChildren(
      el("img", { src: seen.picture, alt: "What the camera shows now" }),
      el("p", { class: "muted small" }, `${facts.join(", ")}. Not saved yet.`),
    );
    tried.works = true;
  } catch (error) {
    Object.assign(tried, { works: false, isUnreachable: error.code === "refused" });
    if (tried.isUnreachable) error.fields = { stream_url: [error.message] };
    throw error;
  } finally {
    showWhatApplies();
  }
}

async function save(source) {
  try {
    const saved = await api.patch(cameraPath, { ...source, seen });
    show(sourceIn((name) => saved[name]));
  } catch (error) {
    if (error.status !== 409) throw error;
    await refreshRegions();
    seen = current();
    const theirs = seen.stream_url || seen.watch_folder || "uploads only";
    const question = { title: "This was changed elsewhere", text: `The source is now ${theirs}.` };
    const replace = await confirmAction({ ...question, action: "Replace with mine", cancel: "Keep theirs" });
    return replace ? save(source) : show(seen);
  }
  toast(SAVED[form.elements.kind.value] ?? "Saved. This camera has no source.", { tone: "good" });
  await refreshRegions();
}

show(current());
form.addEventListener("input", showWhatApplies);
form.addEventListener("submit", (event) => (isForced = event.submitter === anyway));
onSubmit(form, async () => {
  const source = chosen();
  if (needsTrying() && !isForced) return tryAddress(source.stream_url);
  const ends = !form.elements.kind.value && !isSame(source, seen);
  const text = "Nothing new will be recorded or judged, and a saved password is forgotten. Its clips stay.";
  if (!ends || (await confirmAction({ title: "Stop watching this camera?", text, action: "Stop", danger: true }))) {
    await save(source);
  }
});
document.addEventListener("regionsrefreshed", () => {
  if (isSame(chosen(), seen) && !isSame(current(), seen)) show(current());
});

const roomForm = document.getElementById("room-form");
const gigabytes = roomForm.elements.footage_limit_gb;
const limit = new Setting("footage_limit_gb", {
  read: () => (gigabytes.value ? gigabytes.valueAsNumber : null),
  show: (value) => (gigabytes.value = value ?? ""),
  inWords: (value) => (value ? `${value} GB` : "automatic"),
});
limit.reset();
onSubmit(roomForm, async () => {
  const { used } = await api.get(`${cameraPath}room/`);
  const excess = used / 1e9 - (limit.read() ?? Infinity);
  const question = {
    title: `Keep only ${limit.read()} GB?`,
    text: `About ${Number(excess.toPrecision(2))} GB of the oldest footage will be deleted shortly, for good.`,
  };
  if (excess <= 0 || (await confirmAction({ ...question, action: "Save limit", danger: true }))) {
    await limit.save("Limit saved.");
  }
});
