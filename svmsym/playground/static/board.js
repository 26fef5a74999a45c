// The plane with its grid, points and model. It is drawn in the screen's own pixels, so that
// numbers and marks keep their size on a small one.

import { SHAPE, windowOf } from "./view.js";
import { byId } from "./widgets.js";

const NUMBERED = 30; // more points than this are drawn smaller, and without their numbers
const className = (label) => (label > 0 ? "positive" : "negative");

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export class Board {
  #svg = byId("board");
  #state;
  #model = {};
  #width;
  #drawn = {}; // what the grid and the marks were last made for

  constructor(state) {
    this.#state = state;
    this.#width = this.#svg.clientWidth;
    new ResizeObserver(([{ contentRect }]) => {
      this.#width = contentRect.width;
      this.draw();
    }).observe(byId("frame"));
  }

  // The place in the plane of a pointer's event.
  at({ clientX, clientY }) {
    const { left, top } = this.#svg.getBoundingClientRect();
    const [[least], [, greatest]] = windowOf(this.#state.view);
    return [least + (clientX - left) / this.#unit, greatest - (clientY - top) / this.#unit];
  }

  showTask(task) {
    this.#svg.dataset.task = task;
    this.draw();
  }

  showModel(model) {
    this.#model = model;
    this.#drawModel();
  }

  // Singles out one point, or none.
  pointOut(chosen) {
    this.#nodes.forEach((node, place) => node.classList.toggle("pointed", place === chosen));
  }

  draw() {
    const { points, view } = this.#state;
    const hasClasses = this.#svg.dataset.task === "two classes";
    const labels = points.map((point) => (hasClasses ? point[2] : 0));
    const wanted = { grid: String([view, this.#width]), marks: String([labels, this.#width]) };
    const [hasNewGrid, hasNewMarks] = ["grid", "marks"].map((n) => wanted[n] !== this.#drawn[n]);
    // A model's lists of points are of no use once one is gone.
    if (points.length < this.#nodes.length) this.#model = { contours: this.#model.contours };
    this.#drawn = wanted;
    if (hasNewGrid) this.#drawGrid();
    if (hasNewMarks) this.#drawMarks(labels);
    this.#nodes.forEach((node, place) => {
      const [x, y] = points[place];
      const transform = `translate(${this.#pixel([x, y])})`;
      if (node.getAttribute("transform") === transform) return;
      node.setAttribute("transform", transform);
      node.firstChild.textContent = `point ${place + 1}: (${x}, ${y})`;
    });
    if (hasNewGrid || hasNewMarks) this.#drawModel();
  }

  get #nodes() {
    return [...byId("points").children];
  }

  get #unit() {
    return this.#width / this.#state.view[2];
  }

  #drawMarks(labels) {
    const isCrowded = labels.length > NUMBERED;
    const size = (isCrowded ? 5 : 7) * (this.#width < 500 ? 0.75 : 1);
    const side = 0.9 * size;
    const nodes = labels.map((label, place) =>
      shape(
        "g",
        { class: `point ${label ? className(label) : "plain"}`, tabindex: 0, "data-place": place },
        shape("title", {}),
        shape("circle", { class: "reach", r: isCrowded ? 2.6 * size : 18 }),
        shape("circle", { class: "halo", r: 2.9 * size }),
        shape("circle", { class: "ring", r: 1.85 * size }),
        label > 0
          ? shape("rect", { class: "mark", x: -side, y: -side, width: 2 * side, height: 2 * side })
          : shape("circle", { class: "mark", r: size }),
        shape("text", { x: 2 * size, y: -1.7 * size }, place + 1),
      ),
    );
    this.#svg.classList.toggle("crowded", isCrowded);
    byId("points").replaceChildren(...nodes);
  }

  #drawModel() {
    const { contours, support, pair, witness, overlap } = this.#model;
    const pointsAt = (places) => places.map((place) => this.#state.points[place]).filter(Boolean);
    this.#svg.classList.toggle("empty", !contours);
    this.#svg.classList.toggle("margins", Boolean(contours?.upper));
    this.#svg.classList.toggle("stepping", pair?.length > 0);
    for (const name of ["lower", "boundary", "upper"]) {
      const outline = (contours?.[name] ?? []).map((line) => this.#path(line)).join("");
      byId(name).setAttribute("d", outline);
      byId(`above-${name}`).setAttribute("d", outline);
    }
    const [supports, marked] = [new Set(support), new Set(pair ?? witness)];
    this.#nodes.forEach((node, place) => {
      node.classList.toggle("support", supports.has(place));
      node.classList.toggle("marked", marked.has(place));
    });
    byId("pair").setAttribute("d", this.#path(pointsAt(pair ?? [])));
    // At most four points make a witness in the plane, so each class's are the corners of its hull.
    const hulls = [-1, 1].map((label) => {
      const corners = pointsAt(overlap ? witness : []).filter((point) => point[2] === label);
      return shape("path", { class: className(label), d: this.#path(corners) });
    });
    byId("hulls").replaceChildren(...hulls);
    const cross = overlap ? `M${this.#pixel(overlap)}m-9,-9l18,18m0,-18l-18,18` : "";
    byId("overlap").setAttribute("d", cross);
  }

  #drawGrid() {
    const [width, height] = [this.#width, SHAPE * this.#width];
    const power = 10 ** Math.floor(Math.log10(100 / this.#unit));
    const ends = windowOf(this.#state.view);
    const digits = Math.log10(Math.max(...ends[0].map(Math.abs)) / Math.min(power, 1));
    const least = Math.max(40, 8 * digits + 24); // pixels, which the longest number needs
    const gap = power * ([1, 2, 5].find((multiple) => multiple * power * this.#unit >= least) ?? 10);
    const nodes = ends.flatMap(([low, high], axis) => {
      const first = Math.ceil(low / gap);
      return Array.from({ length: Math.ceil(high / gap) - first }, (_, count) => {
        const value = Number(((first + count) * gap).toPrecision(12));
        const at = this.#pixel([value, value])[axis];
        const d = axis ? `M0,${at}H${width}` : `M${at},0V${height}`;
        const line = shape("path", { d, class: value ? "" : "axis" });
        if (at < 25 || at > (axis ? height : width) - 25) return [line];
        const place = axis ? { x: 4, y: at - 3 } : { x: at + 3, y: height - 5 };
        return [line, shape("text", place, String(value).replace("-", "−"))];
      }).flat();
    });
    byId("grid").replaceChildren(...nodes);
  }

  #pixel([x, y]) {
    const [[left], [, top]] = windowOf(this.#state.view);
    return [x - left, top - y].map((length) => Math.round(100 * length * this.#unit) / 100);
  }

  #path(line) {
    return line.length ? `M${line.map((point) => this.#pixel(point)).join("L")}Z` : "";
  }
}
