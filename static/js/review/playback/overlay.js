// Draws what the scorer saw over the picture: boxes, trails and the signed graph. Units are the clip's pixels.

import { svg } from "../../dom.js";
import { preferences } from "../common/preferences.js";

// A track's box changes shape with each stride, so a trail averages so many positions on either side.
const SMOOTHING = 3;

const centre = (node) => [node.x + node.w / 2, node.y + node.h / 2];

function smoothed(points) {
  return points.map((_, index) => {
    const reach = Math.min(SMOOTHING, index, points.length - 1 - index);
    const near = points.slice(index - reach, index + reach + 1);
    return [0, 1].map((axis) => near.reduce((sum, point) => sum + point[axis], 0) / near.length);
  });
}

function trails(graphs) {
  const paths = new Map(graphs.at(-1).nodes.map((node) => [node.id, []]));
  for (const node of graphs.flatMap((graph) => graph.nodes)) paths.get(node.id)?.push(centre(node));
  const lines = [...paths.values()].map((points) => `M${smoothed(points).join("L")}`);
  return svg("path", { class: "trail", d: lines.join("") });
}

function signedGraph({ nodes, edges }) {
  const centres = new Map(nodes.map((node) => [node.id, centre(node)]));
  const lines = edges.map(([from, to, weight]) =>
    svg("path", {
      class: `edge ${weight < 0 ? "unlike" : "alike"}`,
      d: `M${centres.get(from)}L${centres.get(to)}`,
      opacity: 0.35 + 0.65 * Math.min(1, Math.abs(weight)),
    }),
  );
  // A line of no length with round caps is a dot that keeps its size however the picture is scaled.
  const dots = [...centres.values()].map((point) => `M${point}h0`).join("");
  return [...lines, svg("path", { class: "node-rim", d: dots }), svg("path", { class: "node", d: dots })];
}

function box({ x, y, w, h }) {
  return svg("rect", { class: "box", x, y, width: w, height: h });
}

export function drawOverlay(element, frame) {
  const graphs = frame?.graphs ?? [];
  const shapes = [];
  if (preferences.trails && graphs.length) shapes.push(trails(graphs));
  if (preferences.graph && graphs.length) shapes.push(...signedGraph(graphs.at(-1)));
  if (preferences.boxes && frame) shapes.push(...frame.boxes.map(box));
  element.replaceChildren(...shapes);
}
