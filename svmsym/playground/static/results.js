// The legend and the figures under the board, the table of solvers, and the rows of points.

import { byId, element, figure, setText } from "./widgets.js";

const SCORES = { "two classes": "accuracy", novelty: "inside", regression: "RMSE" };

// The legend names only what is on the board.
export function showLegend(task, { contours, level, support, pair, witness }) {
  const isFit = task === "regression";
  const entries = {
    positive: task === "two classes" && "class +1",
    negative: task === "two classes" && "class −1",
    plain: task !== "two classes" && "point",
    inside: task === "novelty" && contours && "inside, f > 0",
    outside: task === "novelty" && contours && "outside",
    boundary: contours?.boundary.length && (isFit ? "f" : "boundary, f = 0"),
    margin: level && (isFit ? `tube, f ± ${figure(level)}` : `margins, f = ±${figure(level)}`),
    support: support?.length && "support vector",
    marked: (pair?.length && "moved in this step") || (witness && "witness"),
  };
  const items = Object.entries(entries).filter(([, text]) => text);
  const item = ([className, text]) => element("li", {}, element("i", { className }), text);
  byId("legend").replaceChildren(...items.map(item));
}

export function showFigures(task, { score, support, width }, count) {
  const share = score == null ? "" : `${figure(100 * score)}%`;
  setText("accuracy-name", SCORES[task]);
  setText("accuracy", task === "regression" ? figure(score) : share);
  setText("support", support && `${support.length} of ${count}`);
  setText("width", figure(width));
  byId("width").parentNode.hidden = task !== "two classes";
}

export function showSolvers({ solvers = [], spectrum, error }) {
  const isSingular = spectrum && spectrum.rank < spectrum.order;
  const condition = figure(spectrum?.condition);
  setText("condition-name", `condition number${isSingular ? ` (rank ${spectrum.rank})` : ""}`);
  setText("condition", isSingular ? `∞${condition && `; ${condition} on its range`}` : condition);
  const cell = (text, properties) => element("td", properties, text);
  const rows = solvers.map(({ solver, status, steps, difference, reason }) => {
    const hasPoint = ["optimal", "stationary"].includes(status);
    const outcome = cell(hasPoint ? figure(difference, 2) : status, { title: reason });
    return element("tr", {}, cell(solver), cell(steps?.toLocaleString("en") ?? ""), outcome);
  });
  if (error) rows.push(element("tr", {}, cell(error, { colSpan: 3 })));
  byId("solvers").tBodies[0].replaceChildren(...rows);
}

// A row that starts with a point's number and that point are singled out together.
export function linkRows(report, board) {
  const placeOf = (node) => {
    const row = node.closest("tr");
    if (row) return /^\d+$/.test(row.cells[0].textContent) ? row.cells[0].textContent - 1 : NaN;
    return Number(node.closest(".point")?.dataset.place);
  };
  const pointOut = ({ target }) => {
    const place = placeOf(target);
    board.pointOut(place);
    for (const row of report.querySelectorAll("tr")) {
      row.classList.toggle("pointed", placeOf(row) === place);
    }
  };
  for (const node of [report, byId("board")]) node.addEventListener("pointerover", pointOut);
}
