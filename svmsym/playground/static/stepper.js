// The controls of SMO's steps: back, next, a slider and Play.

import { byId, setText } from "./widgets.js";

const WHOLE_RUN = 30_000; // milliseconds that playing aims for
const [SLOWEST, QUICKEST] = [900, 60]; // milliseconds a step

export class Stepper {
  #store;
  #last = 0;
  #isPlaying = false;
  #timer;

  constructor(store) {
    this.#store = store;
    const byHand = (id, type, step) =>
      byId(id).addEventListener(type, () => {
        this.pause();
        this.#goTo(step());
      });
    byHand("back", "click", () => store.state.step - 1);
    byHand("forward", "click", () => store.state.step + 1);
    byHand("step-slider", "input", () => byId("step-slider").valueAsNumber);
    byId("play").addEventListener("click", () => {
      const { step } = store.state;
      this.#setPlaying(!this.#isPlaying);
      if (this.#isPlaying) this.#goTo(step < this.#last ? step + 1 : 0);
    });
  }

  // Playing waits for each step to be drawn.
  show({ step = 0, steps = 0, error }) {
    this.#last = steps;
    setText("step-count", error ? "" : `step ${step} of ${steps}`);
    Object.assign(byId("step-slider"), { max: steps, value: step });
    byId("back").disabled = step === 0;
    byId("forward").disabled = step === steps;
    byId("play").disabled = steps === 0;
    this.#setPlaying(this.#isPlaying && step < steps);
    const pause = Math.min(Math.max(WHOLE_RUN / steps, QUICKEST), SLOWEST);
    if (this.#isPlaying) this.#timer = setTimeout(() => this.#goTo(step + 1), pause);
  }

  pause() {
    this.#setPlaying(false);
  }

  #setPlaying(isPlaying) {
    clearTimeout(this.#timer);
    this.#isPlaying = isPlaying;
    setText("play", isPlaying ? "Pause" : "Play");
  }

  #goTo(step) {
    this.#store.change((state) => (state.step = Math.max(step, 0)), this);
  }
}
