"""What to write in place of a function that people expect, and that the language lacks."""

from collections.abc import Collection

from svmsym.language.source import suggestion

_INSTEAD = {
    "mean avg average": "Write a mean as sum[i](...)/N, where i runs from 1 to N.",
    "prod product": "There is no product over an index. Its logarithm is sum[i](log(...)).",
    "argmax argmin": (
        "A formula can use the value max[i](...) or min[i](...), but not the index that attains "
        "it. In `predict`, leave the class index free, and the class of the largest value wins."
    ),
    "sign sgn": "A formula cannot take a sign. In `predict`, leave it out: it is taken for you.",
    "hinge": "Write the hinge loss as max(0, 1 - t).",
    "relu pos": "Write the positive part as max(0, t).",
    "square pow power": "Write a power as t^2.",
    "norm1": "Write norm(v, 1).",
    "ln": "The natural logarithm is log(t).",
}
INSTEAD = {name: hint for names, hint in _INSTEAD.items() for name in names.split()}


def function_hint(name: str, known: Collection[str]) -> str:
    """For a call of something that is not among the `known` functions."""
    return INSTEAD.get(name) or suggestion(name, known) or f"The functions are {', '.join(known)}."
