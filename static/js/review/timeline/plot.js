// Paints the timeline: the score curves, their thresholds and the segments' bands.

import uPlot from "../../../vendor/uplot/uPlot.esm.js";
import { el } from "../../dom.js";
import { clock } from "../../format.js";
import { indexAt } from "../playback/frames.js";
import { standingOf } from "../incidents/incidents.js";

const TICK_SECONDS = [
  0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600,
];
const FONT_PIXELS = 11;
const MOST_POINTS_FOR_BOLD = 400;
const LANE_PIXELS = 5;
const NARROWEST_BAND_PIXELS = 3;
const INKS = ["score", "over", "other", "text", "grid", "waiting", "confirmed", "false_alarm", "quieted"];

/** A canvas knows nothing of CSS variables, so have an element resolve them. */
function readInks(host) {
  const probe = host.appendChild(el("span"));
  const inks = INKS.map((name) => {
    probe.style.color = `var(--ink-${name})`;
    return [name, getComputedStyle(probe).color];
  });
  probe.remove();
  return Object.fromEntries(inks);
}

/** Makes a plot in `host` of `scene`, which has start, end, curve, otherCurve, segments and current. */
export function createPlot(host, scene) {
  let inks = readInks(host);
  const font = `${FONT_PIXELS}px ${getComputedStyle(host).fontFamily}`;

  function paintBands(plot) {
    const { ctx, bbox } = plot;
    ctx.save();
    for (const segment of scene.segments) {
      if (segment.end < scene.start || segment.start > scene.end) continue;
      const left = plot.valToPos(Math.max(segment.start, scene.start), "x", true);
      const right = plot.valToPos(Math.min(segment.end, scene.end), "x", true);
      const width = Math.max(right - left, NARROWEST_BAND_PIXELS * uPlot.pxRatio);
      const x = (left + right - width) / 2;
      ctx.fillStyle = inks[standingOf(segment)];
      ctx.globalAlpha = segment.id === scene.current?.id ? 0.13 : 0.07;
      ctx.fillRect(x, 0, width, bbox.top + bbox.height);
      ctx.globalAlpha = 1;
      ctx.fillRect(x, 0, width, LANE_PIXELS * uPlot.pxRatio);
    }
    ctx.restore();
  }

  function paintThreshold(plot, curve, ink) {
    if (!curve?.threshold) return;
    const { ctx, bbox } = plot;
    const y = Math.round(plot.valToPos(curve.threshold, "y", true)) + 0.5;
    ctx.save();
    ctx.strokeStyle = ink;
    ctx.lineWidth = uPlot.pxRatio;
    ctx.setLineDash([4 * uPlot.pxRatio, 4 * uPlot.pxRatio]);
    ctx.stroke(new Path2D(`M${bbox.left} ${y}h${bbox.width}`));
    ctx.restore();
  }

  /** The curve turns red where it is over the threshold. */
  function scoreStroke(plot) {
    const y = plot.valToPos(scene.curve?.threshold ?? 2, "y", true);
    if (!Number.isFinite(y)) return inks.score;
    const gradient = plot.ctx.createLinearGradient(0, y - 0.5, 0, y + 0.5);
    gradient.addColorStop(0, inks.over);
    gradient.addColorStop(1, inks.score);
    return gradient;
  }

  const line = { points: { show: false }, spanGaps: true };
  const axis = { stroke: () => inks.text, font, ticks: { show: false }, gap: 3 };
  const plot = new uPlot(
    {
      width: host.clientWidth,
      height: host.clientHeight,
      padding: [LANE_PIXELS + 4, 28, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      select: { show: false },
      scales: { x: { time: false, range: () => [scene.start, scene.end] }, y: { range: () => [0, 1] } },
      axes: [
        {
          ...axis,
          size: 18,
          space: 80,
          incrs: TICK_SECONDS,
          grid: { stroke: () => inks.grid, width: 1 },
          values: (_plot, ticks, _axis, _space, step) =>
            ticks.map((tick) => clock(tick, step < 0.1 ? 2 : Number(step < 1))),
        },
        {
          ...axis,
          size: 34,
          grid: { show: false },
          splits: () => (scene.curve?.threshold ? [scene.curve.threshold] : []),
          values: (_plot, ticks) => ticks.map((tick) => tick.toFixed(2)),
        },
      ],
      series: [{}, { ...line, stroke: scoreStroke }, { ...line, stroke: () => inks.other }],
      hooks: {
        drawAxes: [paintBands],
        draw: [
          (painted) => paintThreshold(painted, scene.otherCurve, inks.other),
          (painted) => paintThreshold(painted, scene.curve, inks.text),
        ],
      },
    },
    [[], [], []],
    host,
  );

  let joined = { tables: [], data: null };
  const nothing = [[], []];

  function paint() {
    const tables = [scene.curve?.table ?? nothing, scene.otherCurve?.table ?? nothing];
    if (tables.some((table, index) => table !== joined.tables[index])) joined = { tables, data: uPlot.join(tables) };
    // A dense curve is easier to read, and quicker to paint, as a thin line.
    const [times] = joined.data;
    const isDense = indexAt(times, scene.end) - indexAt(times, scene.start) > MOST_POINTS_FOR_BOLD;
    for (const series of plot.series.slice(1)) series.width = isDense ? 1 : 1.5;
    plot.setData(joined.data);
    plot.redraw(true, true);
  }

  new ResizeObserver(() => plot.setSize({ width: host.clientWidth, height: host.clientHeight })).observe(host);
  document.addEventListener("themechange", () => {
    inks = readInks(host);
    paint();
  });
  return { paint, area: plot.over };
}
