// The menus of problems and examples. An example sets the whole problem, and inherits nothing.

import { fitted } from "./view.js";
import { byId, element } from "./widgets.js";

const onCircle = (radius, angle) => [radius * Math.cos(angle), radius * Math.sin(angle)];
const TUBE = { problem: "epsilon-svr", given: { epsilon: ["0.7", "0.1"] } };

// Random data sets. `centre` gives that of a point of one class, for a t between 0 and 1.
const SHAPES = {
  "Two clouds": { noise: 1.4, centre: (label) => [1.8 * label, 1.2 * label] },
  "Two moons": {
    noise: 0.55,
    kernel: "rbf",
    centre(label, t) {
      const [x, y] = onCircle(3.5, Math.PI * t);
      return [label * (x - 1.75), label * (y - 0.9)];
    },
  },
  "Two rings": {
    noise: 0.5,
    kernel: "poly",
    centre: (label, t) => onCircle(label > 0 ? 1.4 : 3.8, 2 * Math.PI * t),
  },
  "A noisy line": { ...TUBE, noise: 0.5, centre: (_, t) => [10 * t - 5, 5 * t - 2.5] },
  "A noisy wave": {
    ...TUBE,
    noise: 0.3,
    kernel: "rbf",
    centre: (_, t) => [10 * t - 5, 2 * Math.sin(10 * t - 5)],
  },
};
export const OPENING = {
  points: [
    [0, 1, -1], [1, 3, -1], [2, 0, -1], [4, 1, -1],
    [3, 6, 1], [4, 4, 1], [6, 6, 1], [7, 4, 1],
  ],
};
const GROUPS = { "two classes": "Two classes", novelty: "One class", regression: "Regression" };

function scattered({ noise, centre }, count) {
  return Array.from({ length: count }, (_, place) => {
    const label = place % 2 ? 1 : -1;
    // Box and Muller's transform gives two normal deviates.
    const radius = noise * Math.sqrt(-2 * Math.log(1 - Math.random()));
    const offset = onCircle(radius, 2 * Math.PI * Math.random());
    const point = centre(label, Math.random()).map((value, axis) => value + offset[axis]);
    return [...point.map((value) => Number(value.toFixed(1))), label];
  });
}

// The parts of the state that an example sets.
export function partsOf(menu, example) {
  const { problem = "soft-margin", points, given = {}, kernel = "linear", formula = "" } = example;
  const settings = { given, kernel, formula, kernel_line: "", parameters: {} };
  const primal = menu.problems[problem].text;
  return structuredClone({ primal, points, ...settings, view: fitted(points), step: 0 });
}

// Returns for each entry of the examples' menu a function that gives it.
export function fillMenus(menu) {
  const group = (id, label, options) => byId(id).append(element("optgroup", { label }, ...options));
  for (const [task, label] of Object.entries(GROUPS)) {
    const own = Object.entries(menu.problems).filter(([, problem]) => problem.task === task);
    group("problem", label, own.map(([name, { title }]) => new Option(title, name)));
  }
  const makers = [];
  const option = (name, make) => new Option(name, makers.push(make) - 1);
  for (const { title, cases } of menu.examples) {
    group("example", title, cases.map((each) => option(each.name, () => each)));
  }
  for (const count of [40, 200]) {
    const random = (shape) => () => ({ ...shape, points: scattered(shape, count) });
    const options = Object.entries(SHAPES).map(([name, shape]) => option(name, random(shape)));
    group("example", `${count} random points`, options);
  }
  return makers;
}
