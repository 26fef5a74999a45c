"""Time each public function on a small input and on one ten times as large. Prints a table.

    python benchmarks/functions.py [WORDS ...]

Only the rows whose names have one of the words are run. Each time is of one call in a process that
has made the small call before, so imports and derivations are left out; commands.py has those.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import milliseconds, print_header, print_row
from pebble import concurrent

import svmsym

PATIENCE = 25
"""Seconds after which a row is given up."""


def points(count, width=3, distance=0.8):
    random = np.random.default_rng([count, width])
    y = np.resize([1, -1], count)
    return {"x": (random.normal(size=(count, width)) + distance * y[:, None]).round(2), "y": y}


def apart(count):
    return points(count, distance=3.5)


def heights(count, width=3):
    x = points(count, width)["x"]
    return {"x": x, "y": (np.sin(x[:, 0]) + x[:, -1] / 2 + np.cos(7 * x.sum(axis=1)) / 4).round(2)}


def table(count, width=8):
    if not (path := Path(f"{count}-{width}.csv")).exists():
        np.savetxt(path, np.column_stack([*points(count, width, 0.4).values()]), "%g", ",")
    return path


def solved(problem, data, **options):
    return lambda: str(svmsym.solve(problem, data, **options))


def checked_answer(count):
    data = points(count)
    answer = {"w": svmsym.solve("soft-margin", data).primal["w"].round(4).tolist()}
    return lambda: str(svmsym.check_answer("soft-margin", data, answer))


def checked_working(lines):
    opening = "L = 1/2 ||w||^2 - sum_i a_i (y_i (w'x_i + b) - 1)\n"
    text = opening + "".join(f"{k} w = {k} sum_i a_i y_i x_i\n" for k in range(1, lines))
    return lambda: str(svmsym.check_working("hard-margin", text))


def derived(unknowns):
    names = [f"u{k}" for k in range(unknowns)]
    text = (
        f"index i in N\ngiven c[i]\nfind {', '.join(f'{u}[i]' for u in names)}\n"
        f"minimize sum[i]({' + '.join(f'({u}[i] - c[i])^2' for u in names)})\nsubject to\n"
    )
    return lambda: str(svmsym.derive(text + "".join(f"{u}[i] >= 0\n" for u in names)))


def graded(count):
    folder = f"sheets-{count}"
    svmsym.save_exercises(svmsym.exercise_set("soft-margin", count, seed=1), folder, "text")
    Path(handed_in := f"answers-{count}").mkdir()
    for template in Path(folder).rglob("sheet-*-answer.txt"):
        Path(handed_in, template.name).write_text(template.read_text().replace("= ?", "= 1"))
    return lambda: str(svmsym.grade(folder, handed_in))


def drawn(data, kind=None, **options):
    solution = svmsym.solve("soft-margin", data, witnesses=False, **options)
    return lambda: svmsym.plot(solution, kind).save("picture.png")


def drawn_estimator(count):
    x, y = points(count, 2).values()
    fitted = svmsym.SVC().fit(x, y)
    return lambda: svmsym.plot_estimator(fitted, x, y).save("picture.png")


def with_model(count, use):
    model, rows = svmsym.train(table(count // 10), folds=0).model, table(count)
    return lambda: use(model, rows)


def saved_and_loaded(model, _):
    svmsym.save_model(model, "model.json")
    svmsym.load_model("model.json")


def fitted(estimator, data):
    return lambda: estimator.fit(*data.values()).predict(data["x"])


def call(function, *arguments, **options):
    return lambda: str(function(*arguments, **options))


SOFT, RBF = "soft-margin", {"kernel": "rbf"}
# For each row: the smaller size, and a function of the size that prepares the call.
ROWS = {
    "derive, unknowns": (2, derived),
    "explicit": (30, lambda n: call(svmsym.derive(SOFT).explicit, points(n))),
    "lambdify": (1000, lambda n: call(svmsym.derive(SOFT).lambdify, points(n))),
    "solve, exact": (20, lambda n: solved(SOFT, points(n))),
    "solve, exact, regression": (10, lambda n: solved("epsilon-svr", heights(n))),
    "solve, exact, poly": (20, lambda n: solved(SOFT, points(n), kernel="poly", gamma=1)),
    "solve, linear": (3000, lambda n: solved(SOFT, points(n))),
    "solve, rbf, small": (30, lambda n: solved(SOFT, points(n), **RBF)),
    "solve, rbf": (500, lambda n: solved(SOFT, points(n), **RBF)),
    "solve, inseparable": (1000, lambda n: solved("hard-margin", points(n))),
    "solve, logistic": (1000, lambda n: solved("logistic", points(n))),
    "solve, lasso": (1000, lambda n: solved("lasso", heights(n, 30))),
    "solve, svdd, rbf": (300, lambda n: solved("svdd", {"x": points(n)["x"]}, **RBF)),
    "solve, C as a symbol": (2, lambda n: solved(SOFT, points(n), given={"C": "C"})),
    "check_answer": (20, checked_answer),
    "check_working, lines": (4, checked_working),
    "path": (10, lambda n: call(svmsym.path, SOFT, points(n))),
    "trace": (20, lambda n: call(svmsym.trace, SOFT, points(n))),
    "compare": (20, lambda n: call(svmsym.compare, SOFT, points(n))),
    "kernel, points": (4, lambda n: call(svmsym.kernel, "poly", apart(n), gamma=1)),
    "kernel, dimension": (2, lambda n: call(svmsym.kernel, "(1 + x.z)^2", dimension=n)),
    "exercise_set, sheets": (3, lambda n: call(svmsym.exercise_set, SOFT, n, seed=1)),
    "grade, sheets": (3, graded),
    "plot": (300, lambda n: drawn(points(n, 2), **RBF)),
    "plot_estimator": (300, drawn_estimator),
    "plot_grid": (100, lambda n: lambda: svmsym.plot_grid(SOFT, points(n, 2)).save("grid.png")),
    "perceptron": (50, lambda n: call(svmsym.perceptron, points(n))),
    "adaline": (50, lambda n: call(svmsym.adaline, points(n))),
    "sgd": (50, lambda n: call(svmsym.sgd, points(n))),
    "radius_margin": (100, lambda n: call(svmsym.radius_margin, apart(n))),
    "shatter": (1, lambda n: call(svmsym.shatter, {"x": points(n)["x"]})),
    "read_data": (20_000, lambda n: call(svmsym.read_data, table(n))),
    "train": (2000, lambda n: call(svmsym.train, table(n))),
    "tune": (200, lambda n: call(svmsym.tune, table(n))),
    "predict": (10_000, lambda n: with_model(n, svmsym.predict)),
    "save_model, load_model": (10_000, lambda n: with_model(n, saved_and_loaded)),
    "SVC": (2000, lambda n: fitted(svmsym.SVC(), points(n, 8, 0.4))),
    "NuSVR": (1000, lambda n: fitted(svmsym.NuSVR(), heights(n))),
    "estimator, logistic, rbf": (500, lambda n: fitted(svmsym.estimator("logistic"), points(n))),
}


@concurrent.process(timeout=PATIENCE, daemon=False)
def timed(name):
    size, prepared = ROWS[name]
    prepared(size + 1)()
    times = []
    for job in map(prepared, (size, 10 * size)):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return times


def main():
    print_header("function", "size", "ms", "ms at 10 times the size")
    for name, (size, _) in ROWS.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            try:
                cells = list(map(milliseconds, timed(name).result()))
            except TimeoutError:
                cells = ["", f"not done in {PATIENCE} s"]
            except svmsym.SvmsymError as error:
                cells = ["", f"refused: {error}"]
            print_row(name, f"{size:,}", *cells)


if __name__ == "__main__":
    os.environ["SVMSYM_COMPILE"] = "always"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
