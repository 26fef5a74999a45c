"""One small picture for each setting of one or two parameters, as in Zjevík (2011), appendix A."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import ceil, prod, sqrt
from typing import Any

from svmsym.api.derivation import Derivation
from svmsym.api.options import DataOptions
from svmsym.data.reading import DataLike
from svmsym.errors import InputError
from svmsym.plots.canvas import Picture, caption, panel, picture, setting_text
from svmsym.plots.fitting import fitted_scene, read_once
from svmsym.plots.models import draw_scene, summary
from svmsym.solving.path import varied_given

MOST_PANELS = 36
OF_KERNEL = ("kernel", "gamma", "degree", "coef0")


def usual_settings(derivation: Derivation, kernel: str) -> dict[str, list[str]]:
    """The first positive given, such as C, and the width of an RBF kernel."""
    try:
        given = varied_given(derivation.problem, None)
    except InputError:
        if kernel != "rbf":
            raise
        powers = {"gamma": [-5, -3, -1, 0, 2, 4]}
    else:
        both = {"gamma": [-3, 0, 3], given: [-2, 1, 4, 8]}
        powers = both if kernel == "rbf" else {given: [-6, -4, -2, 0, 4, 8]}
    return {name: [f"2^{power}" for power in own] for name, own in powers.items()}


def grid_picture(
    derivation: Derivation, data: DataLike, vary: Mapping[str, Sequence[Any]], options: DataOptions
) -> Picture:
    """The first name in `vary` changes down the rows, and the second along them."""
    vary = vary or usual_settings(derivation, options.chosen_kernel(derivation.problem).name)
    count = prod(map(len, vary.values()))
    if len(vary) > 2 or not 1 <= count <= MOST_PANELS:
        raise InputError(f"a grid varies one or two names, over 1 to {MOST_PANELS} settings in all")
    if both := [name for name in vary if name in options.given and name not in OF_KERNEL]:
        raise InputError(f"{both[0]} is both set and varied")
    if not all(isinstance(name, str) for name in vary.get("kernel", ())):
        raise InputError("the kernels to vary are names or formulas")
    data, options = read_once(derivation, data, options)
    columns = (
        len([*vary.values()][1]) if len(vary) == 2 else count if count < 5 else ceil(sqrt(count))
    )
    rows = ceil(count / columns)
    figure = picture(max(2.9 * columns, 5), 2.65 * rows + 0.9)
    for number, values in enumerate(product(*vary.values()), start=1):
        setting = dict(zip(vary, values, strict=True))
        given = {name: value for name, value in setting.items() if name not in OF_KERNEL}
        own = {name: value for name, value in setting.items() if name in OF_KERNEL}
        scene = fitted_scene(
            derivation, data, replace(options, **own, given={**options.given, **given})
        )
        axes = panel(figure, rows, columns, number)
        draw_scene(axes, replace(scene, slacks=None), size=0.4, resolution=120)
        axes.set(xticks=[], yticks=[], xlabel="", ylabel="")
        words = (f"{name}={value}".removeprefix("kernel=") for name, value in setting.items())
        caption(axes, f"{setting_text(', '.join(words))}\n{summary(scene)}", size=9)
    figure.headed(scene.title)
    figure.explained(*figure.axes)
    return figure
