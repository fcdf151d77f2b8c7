// Lays a second scorer's curve over the clip's own.

import { api } from "../../api.js";
import { onEvent } from "../../live.js";
import { toastError } from "../../toast.js";
import { setInAddress } from "../common/address.js";
import { fill, reveal } from "../common/fields.js";
import { oneAtATime } from "../common/one-at-a-time.js";
import { Curve } from "./curve.js";

const REST_MS = 1000;

export function startComparing(bench, clipId) {
  const select = document.querySelector("[name=compare]");
  const legend = document.getElementById("comparison");
  let shownScorer = "";

  function show(status, scorer) {
    shownScorer = status === "done" ? scorer : "";
    bench.timeline.show({ otherCurve: shownScorer ? Curve.ofClip(clipId, scorer) : null });
    fill(legend, { scorer });
    reveal(legend, { curves: shownScorer, working: status === "queued" || status === "processing" });
    setInAddress({ compare: scorer });
  }

  /** With `mayStart`, a scorer that has no curve for this clip is set to work. */
  async function look(scorer, mayStart) {
    const { results } = await api.get(`clips/${clipId}/curves/`);
    const curve = results.find((each) => each.scorer === scorer);
    if (curve && curve.status !== "failed") return curve.status;
    if (!mayStart) throw new Error(curve?.error || `This clip has not been scored with ${scorer}.`);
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

  select.addEventListener("change", () => {
    wantsToStart = true;
    update();
  });
  onEvent((event) => {
    const isNews = event.type === "connected" || event.camera === bench.player.footage?.clip.camera;
    if (isNews && select.value && select.value !== shownScorer) updateSoon();
  });
  bench.addEventListener("render", () => (select.disabled = !bench.player.footage?.isScored));

  select.value = new URLSearchParams(location.search).get("compare") ?? "";
  if (select.value) update();
  else select.value = "";
}
