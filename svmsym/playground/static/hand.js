// Pointers and keys on the board, turned into changes of the points.

import { windowOf } from "./view.js";
import { byId, radio } from "./widgets.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const TAP = 8; // pixels that a finger may stray in a tap
const [LEFT, RIGHT] = [0, 2]; // a mouse's buttons; a finger counts as the left one
const STOPS = 66; // coordinates have enough decimals for so many places across the board
const FARTHEST = 1e6;

export class Hand {
  #svg = byId("board");
  #store;
  #board;
  #mayAdd;
  #held = new Map(); // from each finger or mouse to where it went down, and any point that it drags

  constructor(store, board, mayAdd) {
    this.#store = store;
    this.#board = board;
    this.#mayAdd = mayAdd;
    const on = (type, act) => this.#svg.addEventListener(type, act, { passive: false });
    on("pointerdown", (event) => this.#press(event));
    on("pointermove", (event) => this.#drag(event));
    on("pointerup", (event) => this.#release(event));
    on("pointercancel", (event) => this.#held.delete(event.pointerId));
    on("keydown", (event) => this.#key(event));
    on("contextmenu", (event) => event.preventDefault());
    // A finger on a point drags it. Anywhere else it may scroll the page.
    on("touchstart", (event) => this.#pointOf(event) && event.preventDefault());
  }

  get #points() {
    return this.#store.state.points;
  }

  // Short decimals keep the exact solution readable.
  get #digits() {
    const { whole, view } = this.#store.state;
    return whole ? 0 : Math.max(0, Math.ceil(Math.log10(STOPS / view[2])));
  }

  #snapped(coordinates) {
    return windowOf(this.#store.state.view).map(([low, high], axis) => {
      const value = Math.min(Math.max(coordinates[axis], low, -FARTHEST), high, FARTHEST);
      return Number(value.toFixed(this.#digits)) + 0;
    });
  }

  #pointOf({ target }) {
    return this.#points[target.closest(".point")?.dataset.place];
  }

  // A mouse adds a point at once, and can go on to drag it. A finger must first prove to be a tap,
  // and one of several is none.
  #press(event) {
    if (![LEFT, RIGHT].includes(event.button)) return;
    const gesture = Symbol();
    let point = this.#pointOf(event);
    if (point && (event.button === RIGHT || radio("tool").value === "erase")) return this.#remove(point);
    const isMouse = event.pointerType === "mouse";
    const isWaiting = !point && !isMouse && this.#held.size === 0;
    if (!point && isMouse) point = this.#add(event, gesture);
    for (const other of this.#held.values()) other.isWaiting = false;
    this.#held.set(event.pointerId, { point, gesture, down: event, isWaiting });
    this.#svg.setPointerCapture(event.pointerId);
  }

  // A point keeps its distance from the pointer, so that taking hold of it does not move it.
  #drag(event) {
    const held = this.#held.get(event.pointerId);
    if (!held?.point) return;
    held.from ??= [...held.point];
    const [now, then] = [event, held.down].map((own) => this.#board.at(own));
    if (String(now) === String(then) && String(held.from) === String(held.point)) return;
    this.#move(held.point, now.map((value, axis) => held.from[axis] + value - then[axis]), held.gesture);
  }

  #release(event) {
    const { isWaiting, down } = this.#held.get(event.pointerId) ?? {};
    this.#held.delete(event.pointerId);
    if (!isWaiting) return;
    const strayed = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
    if (strayed <= TAP) this.#add(down, null);
  }

  #add(event, gesture) {
    const tool = radio("tool").value;
    if (tool === "erase" || !this.#mayAdd()) return null;
    const point = [...this.#snapped(this.#board.at(event)), event.button === RIGHT ? -tool : +tool];
    this.#store.change(({ points }) => points.push(point), gesture);
    return point;
  }

  #move(point, target, gesture) {
    const [x, y] = this.#snapped(target);
    if (!this.#points.includes(point) || (x === point[0] && y === point[1])) return;
    this.#store.change(() => point.splice(0, 2, x, y), gesture);
  }

  #remove(point) {
    this.#store.change(({ points }) => points.splice(points.indexOf(point), 1));
  }

  #key(event) {
    const point = this.#pointOf(event);
    const arrow = ARROWS[event.key];
    if (point && ["Delete", "Backspace"].includes(event.key)) this.#remove(point);
    if (!point || !arrow) return;
    event.preventDefault();
    this.#move(point, arrow.map((way, axis) => point[axis] + way * 10 ** -this.#digits), point);
  }
}
