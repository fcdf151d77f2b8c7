// Lays a second scorer's curve over the clip's own.

import { api } from "../../api.js";
import { onEvent } from "../../live.js";
import { toastError } from "../../toast.js";
import { setInAddress } from "../common/address.js";
import { defineCommands } from "../common/commands.js";
import { fill, reveal } from "../common/fields.js";
import { oneAtATime } from "../common/one-at-a-time.js";
import { Curve } from "./curve.js";

const REST_MS = 1000;

export function startComparing(bench, clipId) {
  const select = document.querySelector("[name=compare]");
  const legend = document.getElementById("comparison");
  let shownScorer = "";
  let awaited = "";

  function show(status, scorer) {
    shownScorer = status === "done" ? scorer : "";
    awaited = ["queued", "processing"].includes(status) ? scorer : "";
    bench.timeline.show({ otherCurve: shownScorer ? Curve.ofClip(clipId, scorer) : null });
    fill(legend, { scorer });
    reveal(legend, { curves: shownScorer, working: awaited, offer: status === "none" });
    setInAddress({ compare: status === "none" ? "" : scorer });
  }

  /** With `mayStart`, a scorer that has no curve for this clip is set to work. */
  async function look(scorer, mayStart) {
    const { results } = await api.get(`clips/${clipId}/curves/`);
    const curve = results.find((each) => each.scorer === scorer);
    if (curve && curve.status !== "failed") return curve.status;
    if (!mayStart && curve && scorer === awaited) throw new Error(curve.error);
    if (!mayStart) return "none";
    await api.post(`clips/${clipId}/curves/`, { scorer });
    return "queued";
  }

  let wantsToStart = false;
  const update = oneAtATime(async () => {
    const [scorer, mayStart] = [select.value, wantsToStart];
    wantsToStart = false;
    try {
      const status = scorer && (await look(scorer, mayStart));
      if (scorer === select.value) show(status, scorer);
    } catch (error) {
      toastError(error);
      select.value = "";
      show(null, "");
    }
  });
  const updateSoon = oneAtATime(update, REST_MS);

  function choose(mayStart) {
    wantsToStart = mayStart;
    update();
  }

  // Keys change a closed list at each option that they pass, and starting a scorer may mean minutes of training.
  let isBrowsing = false;
  select.addEventListener("keydown", ({ key }) => {
    isBrowsing = key !== "Enter";
    if (!isBrowsing && select.value) choose(true);
  });
  select.addEventListener("pointerdown", () => (isBrowsing = false));
  select.addEventListener("change", () => choose(!isBrowsing));
  defineCommands({ compare: { run: () => choose(true) } });
  onEvent((event) => {
    const isNews = event.type === "connected" || event.camera === bench.player.footage?.clip.camera;
    if (isNews && awaited) updateSoon();
  });
  bench.addEventListener("render", () => (select.disabled = !bench.player.footage?.isScored));

  select.value = new URLSearchParams(location.search).get("compare") ?? "";
  if (select.value) update();
  else select.value = "";
}
