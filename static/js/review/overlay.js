// Draws what the scorer saw over the picture: boxes, trails and the signed graph. Units are the clip's pixels.

import { svg } from "../dom.js";
import { preferences } from "./preferences.js";

const centre = (node) => `${node.x + node.w / 2} ${node.y + node.h / 2}`;
const feet = (node) => `${node.x + node.w / 2} ${node.y + node.h}`;

function trails(graphs) {
  const paths = new Map(graphs.at(-1).nodes.map((node) => [node.id, []]));
  for (const node of graphs.flatMap((graph) => graph.nodes)) paths.get(node.id)?.push(feet(node));
  return svg("path", { class: "trail", d: [...paths.values()].map((points) => `M${points.join("L")}`).join("") });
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
