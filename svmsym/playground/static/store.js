// The one state of the page. It is kept in the address, and its changes can be undone.

const SAVING = 150; // milliseconds of rest before a gesture reaches the address: browsers refuse a flood
const MOST_STEPS = 500;
const isText = (value) => typeof value === "string";
const isList = (value, count, isEntry) =>
  Array.isArray(value) && value.length === (count ?? value.length) && value.every(isEntry);
const isMap = (value, isEntry) => value?.constructor === Object && Object.values(value).every(isEntry);

// Each part of the state, with what a link must hold for it. The server's State says what they are.
const PARTS = {
  primal: isText,
  points: (points) =>
    isList(points, null, (point) => isList(point, 3, Number.isFinite) && Math.abs(point[2]) === 1),
  given: (given) => isMap(given, (setting) => isList(setting, 2, isText)),
  kernel: isText,
  formula: isText,
  kernel_line: isText,
  parameters: (parameters) => isMap(parameters, isText),
  working: isText,
  example: isText,
  whole: (whole) => typeof whole === "boolean",
  view: (view) => isList(view, 3, Number.isFinite) && view[2] > 0, // the centre, and the width
  tab: (tab) => ["edit", "derivation", "exact", "step", "working"].includes(tab),
  step: (step) => Number.isSafeInteger(step) && step >= 0,
};

export class Store {
  state;
  isLinkDamaged = false;
  #opening;
  #notify;
  #past = [];
  #future = [];
  #current;
  #gesture = null;
  #saving = null;

  // notify() is called after each change.
  constructor(opening, notify) {
    this.#opening = opening;
    this.#notify = notify;
    this.state = this.#linked();
    this.#current = this.#snapshot();
    for (const type of ["pointerup", "change"]) addEventListener(type, () => this.#save(true));
    addEventListener("hashchange", () => this.change((state) => Object.assign(state, this.#linked())));
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  // Changes in a row that name the same gesture, as those of one drag do, are undone together.
  change(edit, gesture = null) {
    this.isLinkDamaged = false;
    edit(this.state);
    const now = this.#snapshot();
    if (now !== this.#current) {
      const goesOn = gesture !== null && gesture === this.#gesture;
      if (!goesOn) this.#past = [...this.#past.slice(-MOST_STEPS), this.#current];
      this.#future = [];
      this.#gesture = gesture;
      this.#arrive(now);
    }
    this.#save(gesture === null);
    this.#notify();
  }

  // For what follows from the last change, and so is no step of its own.
  amend(parts) {
    Object.assign(this.state, structuredClone(parts));
    this.#arrive(this.#snapshot());
    this.#save(false);
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.#current);
    this.#current = from.pop();
    this.#gesture = null;
    Object.assign(this.state, JSON.parse(this.#current));
    this.#save(true);
    this.#notify();
  }

  // A step that ends where it began is no step.
  #arrive(now) {
    this.#current = now;
    if (this.#past.at(-1) !== now) return;
    this.#past.pop();
    this.#gesture = null;
  }

  // Turning to another panel, or to another of SMO's steps, loses nothing that undo should restore.
  #snapshot() {
    return JSON.stringify({ ...this.state, tab: undefined, step: undefined });
  }

  #save(atOnce) {
    clearTimeout(this.#saving);
    this.#saving = atOnce ? null : setTimeout(() => this.#save(true), SAVING);
    const address = atOnce && `#${encoded(this.state)}`;
    if (address && address !== location.hash) history.replaceState(null, "", address);
  }

  #linked() {
    const state = structuredClone(this.#opening);
    const parts = location.hash ? decoded(location.hash.slice(1)) : {};
    const names = Object.keys(PARTS).filter((name) => parts?.[name] !== undefined);
    this.isLinkDamaged = !parts || !names.every((name) => PARTS[name](parts[name]));
    if (!this.isLinkDamaged) for (const name of names) state[name] = parts[name];
    return state;
  }
}

export const base64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

// JSON in the base 64 of addresses, whose characters no mail program takes for a link's end.
function encoded(state) {
  const text = base64(new TextEncoder().encode(JSON.stringify(state)));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function decoded(text) {
  try {
    const characters = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(characters, (c) => c.charCodeAt(0))));
  } catch {
    return null;
  }
}
