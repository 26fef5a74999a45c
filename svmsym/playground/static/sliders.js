// Rows of sliders as the server describes them, each with a field and a place for its fault.

import { element, onTyping, setValue, showNote } from "./widgets.js";

export class Sliders {
  #box;
  #prefix;
  #set;
  #rows = new Map();
  #sliders = [];

  // set(slider, text, gesture, isTyped) is called with each new value. A field's id is prefix + name.
  constructor(box, prefix, set) {
    this.#box = box;
    this.#prefix = prefix;
    this.#set = set;
  }

  // A row that stays is kept, since it may be under the hand.
  show(sliders) {
    this.#sliders = sliders;
    const names = sliders.map(({ name }) => name);
    if (String(names) !== String([...this.#rows.keys()])) {
      this.#rows = new Map(names.map((name) => [name, this.#rows.get(name) ?? this.#row(name)]));
      this.#box.replaceChildren(...[...this.#rows.values()].map(({ node }) => node));
    }
    for (const slider of sliders) this.#rows.get(slider.name).show(slider);
  }

  // While the server cannot describe them, the last sliders stay, with the values that are set now.
  showTexts(textOf) {
    const updated = (slider) => {
      const text = textOf(slider.name) ?? slider.start;
      const place = slider.stops.includes(text) ? slider.stops.indexOf(text) : null;
      return text === slider.text ? slider : { ...slider, text, place, fault: "" };
    };
    this.show(this.#sliders.map(updated));
  }

  #row(name) {
    let slider, gesture;
    const id = this.#prefix + name;
    const label = element("label", { htmlFor: id });
    const range = element("input", { type: "range" });
    const field = element("input", { id, className: "value", spellcheck: false, maxLength: 100 });
    const fault = element("p", { id: `${id}-fault`, className: "fault", role: "alert" });
    const write = (text) => {
      setValue(field, text);
      field.size = Math.max(text.length + 1, 8);
    };
    field.setAttribute("aria-describedby", fault.id);
    range.addEventListener("input", () => {
      write(slider.stops[range.value]);
      this.#set(slider, field.value, (gesture ??= Symbol()), false);
    });
    range.addEventListener("change", () => (gesture = null));
    onTyping(field, (text, typing) => {
      write(text);
      this.#set(slider, text, typing, true);
    });
    return {
      node: element("div", {}, element("div", { className: "row" }, label, range, field), fault),
      show(latest) {
        slider = latest;
        label.textContent = range.ariaLabel = slider.label;
        range.max = slider.stops.length - 1;
        range.value = slider.place ?? range.value;
        range.ariaValueText = slider.text;
        write(slider.text);
        field.ariaInvalid = Boolean(slider.fault);
        showNote(fault, slider.fault);
      },
    };
  }
}
