"""The scene of a solution, of a fitted estimator, or of a problem with its data."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import Floats, Numbers
from svmsym.api.derivation import Derivation
from svmsym.api.options import DataOptions
from svmsym.api.solution import Solution
from svmsym.api.solving import solution_of
from svmsym.compile.instance import dense
from svmsym.data import DataTable
from svmsym.data.arrays import table_of
from svmsym.data.options import ReadOptions
from svmsym.data.reading import DataLike, loaded
from svmsym.errors import InputError
from svmsym.language.syntax import Name
from svmsym.language.task import task_of
from svmsym.models.classes import class_places, ordinal_scores
from svmsym.plots.scene import NEGLIGIBLE, Scene
from svmsym.render.arrays import entry_node
from svmsym.render.dialects import Unicode
from svmsym.render.numbers import is_short, number_text
from svmsym.render.solution import is_nonzero, per_point_columns
from svmsym.solving.options import SolverOptions
from svmsym.solving.solution import Contradiction
from svmsym.wording import option

MOST_POINTS = 10_000
MOST_NOTED = 8
"""The values of more support vectors than these would hide the rest."""
MOST_FACTS = 4
"""Unknowns of the model whose values stand above its picture."""


def drawable(rows: Any, remedy: str = "") -> Floats:
    if rows.ndim != 2 or rows.shape[1] not in (1, 2):
        raise InputError(
            f"a model is drawn for one or two features, and these data have {rows.shape[-1]}. "
            + (remedy or f"Leave columns out with {option('ignore')}.")
        )
    if rows.shape[0] > MOST_POINTS:
        raise InputError(f"a picture holds up to {MOST_POINTS:,} points, not {rows.shape[0]:,}")
    return np.asarray(dense(rows), dtype=np.float64)


def axis_names(name: str, dimension: int) -> tuple[str, ...]:
    indices = [(str(k + 1),) for k in range(dimension)] if dimension > 1 else [()]
    return tuple(Unicode().write(Name(name, index)) for index in indices)


def class_name(label: Any) -> str:
    return label if isinstance(label, str) else number_text(float(label))


def scene_of(solution: Solution) -> Scene:
    instance, problem = solution.instance, solution.instance.problem
    features, label = instance.task.require_features(), instance.task.label
    points = drawable(instance.task.by_point(instance.floats[features.name]))
    task = instance.task.require_kind()
    instance.task.require_outputs()
    scene = Scene(
        "classes" if task == "ordinal" else task,
        points,
        np.zeros(len(points)),
        axis_names(features.name, points.shape[1]),
        title=problem.title,
        status=solution.status,
    )
    if label is not None:
        targets = instance.floats[label.name]
        scene = replace(scene, targets=targets, target=Unicode().write(Name(label.name)))
        if task != "regression":
            class_set = instance.task.class_set
            usual = range(1, instance.sizes[class_set] + 1) if class_set else ("−1", "+1")
            classes = tuple(map(class_name, instance.classes.get(label.name, usual)))
            places = (targets - 1 if label.within else class_places(targets)).astype(np.float64)
            scene = replace(scene, targets=places, classes=classes)
    if solution.succeeded:
        return _with_figures(_with_model(scene, solution), solution)
    hulls = solution.witness.hulls if isinstance(solution.witness, Contradiction) else None
    if hulls is None or hulls.point is None:
        return scene
    return replace(scene, overlap=hulls.point.astype(np.float64))


def _with_model(scene: Scene, solution: Solution) -> Scene:
    decision, geometry = solution.decision, solution.geometry
    assert decision is not None
    if (decision.ndim > 1) != (scene.task == "classes"):
        raise InputError("a model is drawn from one value a point, or from one for each class")
    if solution.instance.task.kind == "ordinal":

        def scores(rows: Floats) -> Floats:
            return ordinal_scores(solution.predict(rows), len(scene.classes))

        return replace(scene, decide=scores)
    scene = replace(scene, decide=solution.predict, support=_support(scene, solution))
    if (constant := solution.constant) is not None:
        scene = replace(scene, constant=constant, decide=lambda rows: np.full(len(rows), constant))
    if geometry is None:
        return scene
    return replace(scene, margin=geometry.level, slacks=np.maximum(-geometry.room, 0))


def _with_figures(scene: Scene, solution: Solution) -> Scene:
    """With the values that are written on the picture."""
    write, exact = Unicode().write, solution.exact or {}
    symbols, count = solution.derivation.problem.symbols, len(scene.points)

    def text(name: str, at: Any = ...) -> str:
        values = np.ravel(
            np.asarray(exact.get(name, {**solution.dual, **solution.primal}[name]))[at]
        )
        texts = [number_text(v if is_short(v) and len(str(v)) < 7 else float(v), 3) for v in values]
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"

    model = {
        n: v
        for n, v in solution.primal.items()
        if symbols[n].sets[:1] != (solution.instance.task.points,)
    }
    facts = tuple(f"{write(Name(n))} = {text(n)}" for n, v in model.items() if v.size <= 2)
    scene = replace(scene, facts=facts[:MOST_FACTS])
    if scene.support is not None and scene.task != "classes" and scene.support.sum() <= MOST_NOTED:
        columns = per_point_columns(solution)
        sizes = {name: np.abs(column.astype(np.float64)) for name, column in columns.items()}
        notes = (
            "\n".join(
                f"{write(entry_node(name, [place]))} = {text(name, place)}"
                for name, size in sizes.items()
                if scene.support[place] and size[place] > NEGLIGIBLE * size.max() > 0
                if name in solution.dual or scene.slacks is None or scene.slacks[place] > 0
            )
            for place in range(count)
        )
        scene = replace(scene, notes=tuple(notes))
    if solution.geometry is None or solution.geometry.width is None:
        return scene
    space = " in feature space" * (not solution.kernel.is_linear)
    width = f"margin width {number_text(solution.geometry.width, 3)}{space}"
    scene = replace(scene, facts=(*scene.facts, width))
    if not solution.kernel.is_linear:
        return scene
    heights = scene.values(np.vstack([np.zeros(scene.dimension), np.eye(scene.dimension)]))
    normal = heights[1:] - heights[0]
    names = (n for n, v in model.items() if v.shape == normal.shape and np.allclose(v, normal))
    name = next((write(Name(name)) for name in names), scene.normal_name)
    return replace(scene, normal=normal, normal_name=name) if normal.any() else scene


def _support(scene: Scene, solution: Solution) -> Numbers | None:
    """The points that have a multiplier. A smooth loss gives one to all, so none is marked."""
    assert solution.decision is not None
    own = [
        np.abs(value) for value in solution.dual.values() if value.shape == solution.decision.shape
    ]
    if not own or (solution.geometry is None and scene.task != "classes"):
        return None
    sizes = np.max(own, axis=0)
    if scene.task == "classes":
        # A point's multiplier for its own class only takes up what the others leave.
        sizes = np.where(np.arange(sizes.shape[1]) == scene.targets[:, None], 0, sizes).max(axis=1)
    return is_nonzero(solution, sizes, NEGLIGIBLE)


def estimator_scene(estimator: Any, X: ArrayLike, y: ArrayLike | None = None) -> Scene:
    """Of a fitted estimator, on the data that it was fitted to."""
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError) as error:
        raise InputError(f"the estimator must be a fitted one. {error}") from None
    points = drawable(table_of(X).unscaled, "Fit the estimator to one or two columns.")
    names = tuple(map(str, getattr(X, "columns", axis_names("x", points.shape[1]))))
    support = getattr(estimator, "support_", None)
    scene = Scene(
        "novelty",
        points,
        np.zeros(len(points)),
        names,
        title=type(estimator).__name__,
        support=None if support is None else np.isin(np.arange(len(points)), support),
    )
    task = estimator.__sklearn_tags__().estimator_type
    if task in ("classifier", "regressor") and np.asarray(y).shape != (len(points),):
        raise InputError("this estimator is drawn with y, one label for each row")
    call = partial(_called, estimator, X)
    if task == "regressor":
        targets = table_of(points, y).real_labels()
        margin = getattr(estimator, "epsilon", None)
        decide = partial(call, "predict")
        return replace(scene, task="regression", targets=targets, decide=decide, margin=margin)
    scene = replace(scene, decide=partial(call, "decision_function"))
    if task != "classifier":
        return scene

    def wins(rows: Floats) -> Floats:
        return np.asarray(call("predict", rows)[:, None] == estimator.classes_)

    places = (np.asarray(y)[:, None] == estimator.classes_).argmax(axis=1).astype(np.float64)
    scene = replace(scene, targets=places, classes=tuple(map(class_name, estimator.classes_)))
    if len(scene.classes) > 2:
        return replace(scene, task="classes", decide=wins)
    return replace(scene, task="two classes", margin=None if support is None else 1.0)


def _called(estimator: Any, X: Any, method: str, rows: Floats) -> Floats:
    """An estimator that was fitted to named columns expects those names again."""
    named = type(X)(rows, columns=X.columns) if hasattr(X, "columns") else rows
    return np.asarray(getattr(estimator, method)(named))


def read_once(
    derivation: Derivation, data: DataLike, options: DataOptions
) -> tuple[DataLike, DataOptions]:
    """A file's contents, and the options that remain."""
    reading = replace(options.reading, labelled=bool(task_of(derivation.problem).labels))
    return loaded(data, reading), replace(options, reading=ReadOptions())


def fitted_scene(derivation: Derivation, data: DataLike, options: DataOptions) -> Scene:
    """A two-class problem serves a table with more classes, one against one."""
    label = task_of(derivation.problem).label
    if isinstance(data, DataTable):
        drawable(data.features)
    if not (
        isinstance(data, DataTable) and label and label.kind == "sign" and len(data.classes()) > 2
    ):
        solution = solution_of(derivation, data, options, SolverOptions(witnesses=False))
        return named(scene_of(solution), data)
    from svmsym.models.fitting import FitOptions
    from svmsym.training.training import training_of

    training = training_of(derivation.problem, data, options, FitOptions(compiled=False))
    model, points = training.model, drawable(data.features)
    count = len(model.classes)

    def wins(rows: Floats) -> Floats:
        return np.asarray(np.eye(count, dtype=bool)[model.winners(model.values(rows))])

    scene = Scene(
        "classes",
        points,
        np.searchsorted(list(data.classes()), np.asarray(data.labels)).astype(np.float64),
        axis_names("x", points.shape[1]),
        classes=model.classes,
        title=f"{training.title}, one against one",
        status=training.status,
        decide=wins,
    )
    return named(scene, data)


def named(scene: Scene, data: DataLike) -> Scene:
    """With the names in a table's header."""
    if not isinstance(data, DataTable):
        return scene
    target = data.encoding.label_name or scene.target
    return replace(scene, axes=data.names or scene.axes, target=target)
