// Polygons drawn over a picture, by pointer or keyboard. A point is [x, y], in shares of the picture's width and height.

import { el, icon, svg } from "../dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.01;
const LONG_STEP = 0.05;
const SMALLEST_SIDE = 0.02;

const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);
const tidy = (point) => point.map((value) => Math.round(clamp(value) * 10000) / 10000);
const middle = (points) =>
  tidy([0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length));
const rectangle = ([x1, y1], [x2, y2]) => [
  [x1, y1],
  [x2, y1],
  [x2, y2],
  [x1, y2],
];
const edgeMiddle = (zone, corner) => middle([zone[corner], zone[(corner + 1) % zone.length]]);

/** The zone moved by `offset`, or as far as the picture's edges allow without changing its shape. */
function shifted(zone, offset) {
  const [dx, dy] = offset.map((distance, axis) => {
    const values = zone.map((point) => point[axis]);
    return clamp(distance, -Math.min(...values), 1 - Math.max(...values));
  });
  return zone.map(([x, y]) => tidy([x + dx, y + dy]));
}

/** Which zone, and which of its corners or edges, an element stands for. */
function partOf(element) {
  const data = element.closest("[data-zone]")?.dataset ?? {};
  return Object.fromEntries(Object.entries(data).map(([name, value]) => [name, Number(value)]));
}

export class ZoneEditor {
  constructor({ layer, zones, editable, onChange }) {
    Object.assign(this, { layer, editable, onChange });
    if (editable) {
      layer.addEventListener("pointerdown", (event) => event.button === 0 && this.#press(event));
      layer.addEventListener("keydown", (event) => this.#key(event));
      // With the pointer captured, the event's own target is the layer.
      layer.addEventListener("dblclick", (event) => {
        const { zone, corner } = partOf(document.elementFromPoint(event.clientX, event.clientY));
        if (corner !== undefined) this.#removeCorner(zone, corner);
      });
    }
    this.show(zones);
  }

  show(zones) {
    this.zones = structuredClone(zones);
    this.#draw();
  }

  addZone() {
    const offset = (this.zones.length % 6) * LONG_STEP;
    this.zones.push(shifted(rectangle([0.3, 0.3], [0.55, 0.55]), [offset, offset]));
    this.#draw({ zone: this.zones.length - 1 });
  }

  removeZone(zone) {
    this.zones.splice(zone, 1);
    this.#draw();
  }

  #addCorner(zone, after) {
    this.zones[zone].splice(after + 1, 0, edgeMiddle(this.zones[zone], after));
    this.#draw({ zone, corner: after + 1 });
  }

  #removeCorner(zone, corner) {
    if (this.zones[zone].length <= 3) return;
    this.zones[zone].splice(corner, 1);
    this.#draw({ zone, corner: Math.max(corner - 1, 0) });
  }

  #key(event) {
    const { zone, corner } = partOf(event.target);
    const wholeZone = corner === undefined;
    if (event.key in ARROWS) {
      const [dx, dy] = ARROWS[event.key].map((sign) => sign * (event.shiftKey ? LONG_STEP : STEP));
      if (wholeZone) this.zones[zone] = shifted(this.zones[zone], [dx, dy]);
      else [this.zones[zone][corner]] = shifted([this.zones[zone][corner]], [dx, dy]);
      this.#draw({ zone, corner });
    } else if (event.key === "Delete" || event.key === "Backspace") {
      if (wholeZone) this.removeZone(zone);
      else this.#removeCorner(zone, corner);
    } else if (event.key === "Enter" && !wholeZone) {
      this.#addCorner(zone, corner);
    } else return;
    event.preventDefault();
  }

  #pointAt({ clientX, clientY }) {
    const { left, top, width, height } = this.layer.getBoundingClientRect();
    return tidy([(clientX - left) / width, (clientY - top) / height]);
  }

  #press(event) {
    event.preventDefault();
    const start = this.#pointAt(event);
    const part = partOf(event.target);
    const zone = part.zone ?? this.zones.length;
    const corner = part.edge === undefined ? part.corner : part.edge + 1;
    if (part.edge !== undefined) this.#addCorner(zone, part.edge);
    const before = this.zones[zone];

    const drag = (move) => {
      const point = this.#pointAt(move);
      const offset = point.map((value, axis) => value - start[axis]);
      if (corner !== undefined) this.zones[zone][corner] = point;
      else if (before) this.zones[zone] = shifted(before, offset);
      else if (offset.every((side) => Math.abs(side) >= SMALLEST_SIDE)) this.zones[zone] = rectangle(start, point);
      this.#draw({ zone, corner });
    };
    this.layer.setPointerCapture(event.pointerId);
    this.layer.addEventListener("pointermove", drag);
    this.layer.addEventListener("lostpointercapture", () => this.layer.removeEventListener("pointermove", drag), {
      once: true,
    });
    this.#focus({ zone, corner });
  }

  #handles(points, zone) {
    const handle = (tag, [x, y], attributes, content) => {
      const element = el(tag, { "data-zone": zone, ...attributes }, content);
      Object.assign(element.style, { left: `${x * 100}%`, top: `${y * 100}%` });
      return element;
    };
    const button = (point, name, attributes, content) => {
      const [across, down] = point.map((share) => Math.round(share * 100));
      const label = `${name}, ${across}% across and ${down}% down`;
      return handle("button", point, { type: "button", "aria-label": label, ...attributes }, content);
    };
    if (!this.editable) return [handle("span", middle(points), { class: "zone-number" }, String(zone + 1))];
    return [
      ...points.map((_, edge) =>
        handle("span", edgeMiddle(points, edge), { class: "zone-edge", "data-edge": edge }, icon("plus")),
      ),
      button(middle(points), `Zone ${zone + 1}`, { class: "zone-number" }, String(zone + 1)),
      ...points.map((point, corner) =>
        button(point, `Corner ${corner + 1} of zone ${zone + 1}`, { class: "zone-corner", "data-corner": corner }),
      ),
    ];
  }

  #focus({ zone, corner }) {
    const part = corner === undefined ? ".zone-number" : `[data-corner="${corner}"]`;
    this.layer.querySelector(`${part}[data-zone="${zone}"]`)?.focus({ preventScroll: true });
  }

  #draw(focused) {
    const shapes = this.zones.map((points, zone) => svg("polygon", { points: points.join(" "), "data-zone": zone }));
    this.layer.replaceChildren(
      svg(
        "svg",
        { class: "zone-shapes", viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
        shapes,
      ),
      ...this.zones.flatMap((points, zone) => this.#handles(points, zone)),
    );
    if (focused) this.#focus(focused);
    this.onChange(this.zones);
  }
}
