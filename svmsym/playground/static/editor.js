// A text area over a copy of its text. The copy wraps in the same places, and so can carry each
// line's number and verdict, and a mark on the character at fault.

import { element, onTyping, setValue } from "./widgets.js";

export class Editor {
  #area;
  #copy = element("div", { className: "copy", ariaHidden: true });
  #marked; // what the copy was last made for
  #text;

  // edited(text, gesture) is called on each key.
  constructor(area, edited) {
    this.#area = area;
    area.before(this.#copy);
    onTyping(area, edited);
  }

  show(text) {
    if (text === this.#text) return;
    setValue(this.#area, (this.#text = text));
    this.mark({});
  }

  // `at` counts characters from 0, and `verdicts` pairs lines, counted from 1, with their verdicts.
  mark({ at = -1, verdicts = [] }) {
    const wanted = JSON.stringify([this.#area.value, at, verdicts]);
    if (wanted === this.#marked) return;
    this.#marked = wanted;
    const verdictOf = new Map(verdicts);
    const lines = this.#area.value.split("\n").map((text, place) => {
      const characters = [...text];
      const column = at;
      const line = element("div", {}, text);
      at -= characters.length + 1;
      if (verdictOf.has(place + 1)) line.dataset.verdict = verdictOf.get(place + 1);
      if (column >= 0 && at < 0) {
        const mark = element("mark", {}, characters[column] ?? " ");
        const [before, after] = [characters.slice(0, column), characters.slice(column + 1)];
        line.replaceChildren(before.join(""), mark, after.join(""));
        line.dataset.verdict = "wrong";
      }
      return line;
    });
    this.#copy.replaceChildren(...lines);
  }
}
